import json
import re

from gapreel.recording import plugins
from gapreel.recording.live import Origin
from gapreel.recording.plugins import process, sink
from tests.support.install import eventually, has_ended

SDK = Origin("sdk")


def test_a_sink_never_sees_a_secret_that_is_learnt_while_its_event_is_held(rig, site, monkeypatch):
    monkeypatch.setattr(sink, "HOLD_S", 600)
    monkeypatch.setattr(plugins, "CLOSING_S", 60)
    rig.sinks("log")
    recording = rig.start()
    began = recording.begin_action("Use plum-tree-river", SDK, input={"w": ["plum-tree-river"]})
    recording.end_action(began.id, "ok")
    recording.scrubber.add("plum-tree-river")
    rig.wait(rig.open_recordings.stop(recording))
    rig.open_recordings.plugins.close()
    text = (site / "seen").read_text()
    seen = [json.loads(line) for line in text.splitlines()]
    assert [each["kind"] for each in seen] == ["recording", "call", "result", "end", "redacted"]
    assert {each["recording_id"] for each in seen} == {recording.id}
    assert "plum" not in text and seen[1]["text"].startswith("Use ")


def test_a_stuck_sink_costs_the_recording_nothing_and_ends_with_the_daemon(rig, site, monkeypatch):
    monkeypatch.setattr(sink, "HOLD_S", 0)
    monkeypatch.setattr(sink, "MOST_EVENTS", 5)
    monkeypatch.setattr(plugins, "CLOSING_S", 0)
    rig.sinks("stuck")
    recording, pid_file = rig.start(), site / "stuck"
    pid = int(eventually(lambda: pid_file.exists() and pid_file.read_text()))
    for number in range(20):
        recording.mark(f"Mark {number}", "info", SDK)
    assert len(rig.timeline(recording).steps) == 20 and not rig.holes(recording)
    assert rig.open_recordings.plugins.notices() == [
        "The sink stuck has missed 15 events: it fell too far behind."
    ]
    rig.open_recordings.plugins.close()
    eventually(lambda: has_ended(pid))


def test_a_sink_that_crashes_misses_only_the_event_that_it_crashed_on(rig, site, monkeypatch):
    monkeypatch.setattr(sink, "HOLD_S", 0)
    monkeypatch.setattr(process, "REST_S", 0.2)
    rig.sinks("fragile")
    recording, seen = rig.start(), site / "seen"
    for note in ("crash", "Next", "Last"):
        recording.mark(note, "info", SDK)
    eventually(lambda: seen.exists() and "Last" in seen.read_text())
    assert rig.open_recordings.plugins.notices() == [
        "The sink fragile has missed 1 event: it crashed."
    ]


def test_a_missing_sink_is_shown_and_breaks_nothing(rig, monkeypatch):
    monkeypatch.setattr(sink, "HOLD_S", 0)
    rig.sinks("absent")
    recording = rig.start()
    (notice,) = eventually(rig.open_recordings.plugins.notices)
    assert re.fullmatch("The sink absent has missed 1 event: it is not installed.", notice)
    assert not rig.holes(recording)
