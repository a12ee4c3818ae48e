"""`gapreel rec redact` as its user meets it."""

import base64
import json
import os
import pty
import shutil
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote

from gapreel.capture.terminal.rows import RowsReader, Screen, ScrolledAway
from tests.features.traces.collector import collector
from tests.ingest.importing import making as m
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.refusals import refused

VALUE = "walnut/orchard+lantern"
ENCODED = base64.b64encode(VALUE.encode()).decode()
TRACES = ("walnut", "orchard", "lantern", ENCODED[:12], ENCODED[-12:])
"""The scrubber takes the value for plain words, so it gets through."""
WAIT = {"wait_ms": 120_000}


def unpacked(path):
    yield path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    if path.suffix == ".rows":
        for record in RowsReader(path).records():
            lines = record.lines if isinstance(record, Screen | ScrolledAway) else [record.line]
            yield "".join(line.text for line in lines).encode()


def holders(install):
    """The names of the data folder's files that have any part of the value."""
    files = (path for path in install.home.rglob("*") if path.is_file())
    return {
        path.name
        for path in files
        if any(trace.encode() in data.lower() or trace.encode() in data
               for data in unpacked(path) for trace in TRACES)
    }  # fmt: skip


def read_reel(client, recording_id, scratch, profile="clips_only"):
    reel = client.rec_export(recording_id, profile, **WAIT).artifact
    return ffmpeg.read_text(ffmpeg.seek(reel.path, reel.duration_ms - 200), scratch)


def redact(install, recording_id, value=VALUE):
    return install.data("rec", "redact", recording_id, input=f"{value}\n".encode())


def transcript():
    edit = {"file_path": "/src/shop/cart.py", "old_string": "a", "new_string": f"# {VALUE}"}
    return [
        m.prompt(0, f"Visit {VALUE}"),
        m.call(1, "a", f"curl example.test/?q={quote(VALUE, safe='')}"),
        m.result(2, "a", f"{VALUE[:9]}\n{VALUE[9:]}\nno {VALUE}, {VALUE[:15]}", failed=True),
        m.call(3, "b", tool="Edit", given=edit),
        m.result(4, "b", "The file has been updated"),
        m.call(5, "c", "pytest"),
        m.result(6, "c", f"{VALUE}\n=== 7 passed in 0.12s ==="),
        m.said(7, f"Mended with {VALUE} today."),
    ]


def test_nothing_of_it_is_left_in_the_data_folder_or_in_a_new_reel(fresh, tmp_path):
    path = m.write(tmp_path / "session.jsonl", transcript())
    client = fresh.start().client(f"about {VALUE}")
    recording_id = client.rec_import(str(path), project=VALUE).recording_id
    client.skill_suggest(), client.list_tapes(all_projects=True)
    assert len(list((fresh.home / "recordings" / recording_id / "notes").iterdir())) == 2
    assert "orchard" in read_reel(client, recording_id, tmp_path)
    made = client.rec_export(recording_id, package=True, **WAIT)
    client.rec_frames(recording_id, "evt-001")
    client.report_issue("bug", f"Saw {VALUE}", details=VALUE, recording_id=recording_id)
    with collector() as server:
        fresh.data("config", "set", "otlp.endpoint", server.url)
        client.rec_otlp_send(recording_id)
    with (fresh.home / "daemon.log").open("a") as log:
        log.write(f"ValueError: {VALUE}\n")
    before = client.rec_review(recording_id)
    assert {"journal.jsonl", "timeline.json", "imports.json", "daemon.log"} < holders(fresh)
    assert client.rec_list("orchard").total == 1

    done = redact(fresh, recording_id)
    assert holders(fresh) == set() and "orchard" not in json.dumps(done)
    assert done["found"] and made.export_id in done["deleted_exports"]
    assert done["uncleaned_video"] == done["uncleaned_stills"] == []
    assert [(each["kind"], each["name"]) for each in done["remaining"]] == [
        ("trace", f"{server.url}/v1/traces"),
        ("transcript", "claude-code"),
    ]
    recording = client.rec_get(recording_id)
    assert recording.health.complete and not recording.damaged and not recording.exports
    assert (
        not list(Path(recording.path).rglob("*.jpg")) and not Path(recording.path, "notes").exists()
    )
    assert client.rec_list("orchard").total == 0 and client.rec_list("Visit").total == 1
    assert (before.verdict, client.rec_review(recording_id).verdict) == ("passed", "passed")
    assert client.issue_list().items[0].summary == "Saw [redacted]"
    shown = read_reel(client, recording_id, tmp_path)
    assert "Mended with" in shown and not any(trace in shown for trace in TRACES)
    reel = client.rec_export(recording_id, package=True, **WAIT).artifact
    times = range(500, reel.duration_ms, 3000)
    story = " ".join(ffmpeg.read_text(ffmpeg.seek(reel.path, at), tmp_path, 1) for at in times)
    assert "Visit" in story and not any(trace in story for trace in TRACES)
    assert holders(fresh) == set()

    client = fresh.client()
    assert client.rec_import(str(path)).change == "unchanged"
    m.write(path, [*transcript(), m.prompt(9, "More")])
    assert "bring it back" in refused("already_exists", client.rec_import, str(path)).message
    assert holders(fresh) == set()


def test_a_terminal_loses_it_wherever_it_was_wrapped_cut_or_scrolled_to(fresh, tmp_path):
    script = fresh.cwd / "show.py"
    script.write_text(
        f"v = {VALUE!r}\nprint(v, *range(60), sep='\\n')\nprint('x ' * 200, *[v] * 9)\n"
        "print('cut', v[:15])\nprint(v[:11], v[11:], sep='\\n')\nprint(v, 'end')"
    )
    assert fresh.cli("run", "--", sys.executable, script, VALUE).returncode == 0
    client = fresh.client()
    recording_id = client.rec_list().items[0].recording_id
    assert "orchard" in read_reel(client, recording_id, tmp_path)
    assert "terminal.rows" in holders(fresh)
    assert redact(fresh, "last")["uncleaned_video"] == []
    assert holders(fresh) == set() and client.rec_get(recording_id).health.complete
    shown = read_reel(client, recording_id, tmp_path)
    assert "exited with code 0" in shown and not any(trace in shown for trace in TRACES)


def test_an_open_recording_goes_on_and_hides_it_from_then_on(fresh, tmp_path):
    script = f"echo early {VALUE}; read line; echo late {VALUE}"
    reading, writing = os.pipe()
    with fresh.popen("run", "--", "sh", "-c", script, stdin=reading) as process:
        assert b"early" in process.stdout.readline()
        client = fresh.client()
        recording_id = eventually(lambda: client.rec_list().items)[0].recording_id
        eventually(lambda: "terminal.rows" in holders(fresh))
        client.rec_action_begin(f"Use {VALUE}", recording_id=recording_id)
        still = Path(client.rec_screenshot(recording_id=recording_id).path)
        dirty = still.read_bytes()
        assert redact(fresh, recording_id)["found"]
        assert holders(fresh) == set() and still.read_bytes() != dirty
        assert "orchard" not in client.rec_status(recording_id).model_dump_json()
        client.rec_action_end(f"Use {VALUE}", recording_id=recording_id)
        client.rec_mark(f"Again {VALUE}", recording_id=recording_id)
        os.write(writing, b"\n")
        process.communicate()
    os.close(reading)
    os.close(writing)
    recording = client.rec_get(recording_id)
    assert (recording.state, recording.health.complete) == ("stopped", True)
    assert "Again [redacted]" in [event.note for event in recording.events]
    shown = read_reel(client, recording_id, tmp_path)
    assert "late" in shown and "orchard" not in shown and holders(fresh) == set()


def test_a_version_1_recording_is_cleaned_and_its_video_is_named(fresh):
    shutil.copytree(Path(__file__).parents[2] / "formats" / "v1", fresh.home)
    client = fresh.start().client()
    (before,) = client.rec_list().items
    done = fresh.cli("rec", "redact", before.recording_id, input=b"failed")
    assert done.returncode == 0 and "Deleted 1 stored export." in done.out
    assert "video of the browser tab, from 8.3 s to 8.8 s" in done.out
    assert done.out.count("video of the terminal") == 2
    assert client.rec_redact(before.recording_id, "shop").found
    after = client.rec_get(before.recording_id)
    assert (after.project, after.health.complete) == ("***", True)
    assert (after.verdict, after.duration_ms) == (before.verdict, before.duration_ms)
    first = next(event for event in after.events if event.kind == "action")
    assert (first.status, first.output) == ("failed", "1 ***")
    assert ffmpeg.decodes_cleanly(client.rec_export(before.recording_id, **WAIT).artifact.path)


def test_it_names_the_other_places_that_hold_the_value(fresh):
    client, made = fresh.start().client(), []
    for _ in range(2):
        made.append(client.rec_start({"kind": "none"}, label=VALUE).recording_id)
        client.rec_stop()
    client.secret_set("KEY", "example.test", VALUE)
    remaining = client.rec_redact(made[0], VALUE).remaining
    assert [each.name for each in remaining] == [made[1], str(fresh.home / "secrets.json")]
    assert not client.rec_redact(made[0], VALUE).found


def test_a_short_value_and_an_argument_are_refused_and_not_repeated(shared, client):
    recording_id = client.rec_start({"kind": "none"}, label=VALUE).recording_id
    for words, given in (((), b"wal\n"), ((VALUE,), VALUE.encode())):
        code, answer = shared.envelope("rec", "redact", recording_id, *words, input=given)
        assert (code, answer["code"]) == (2, "invalid_request") and "wal" not in json.dumps(answer)
    assert client.rec_get(recording_id).label == VALUE


def test_the_longest_value_is_removed_though_it_only_repeats_itself(client):
    recording_id = client.rec_start({"kind": "none"}, label=f"Has {'z' * 100}").recording_id
    client.rec_stop()
    assert client.rec_redact(recording_id=recording_id, value="z" * 20_000).found
    assert "zzzz" not in client.rec_get(recording_id).model_dump_json()


def test_a_running_export_is_cancelled_and_what_was_made_of_it_is_cleaned_or_named(fresh, tmp_path):
    lines = [m.prompt(0, "Build")]
    for at in range(1, 200, 2):
        lines += [
            m.call(at, f"c{at}", f"make part{at} {VALUE * (at == 1)}"),
            m.result(at + 1, f"c{at}", VALUE),
        ]
    client = fresh.start().client()
    recording_id = client.rec_import(str(m.write(tmp_path / "s.jsonl", lines))).recording_id
    fresh.data("skill", "distill", recording_id, "--name", "build-parts")
    tape = fresh.data("tape", "save", recording_id)["path"]
    (spec := fresh.cwd / "pay.yaml").write_text(f"steps:\n  - fill: {VALUE}\n")
    (fresh.cwd / "other.yaml").write_text("steps: []\n")
    (fresh.cwd / "tests/gapreel/old.tape").write_text(f'{{"note": "{VALUE}"}}')
    running = client.rec_export(recording_id, "padded", purpose="demo", wait_ms=0)
    assert running.status == "rendering"
    done = json.loads(fresh.cli("rec", "redact", recording_id, "--json", input=VALUE.encode()).out)
    named = {each["name"]: each["kind"] for each in done["data"]["remaining"]}
    assert (named[str(spec)], named[str(Path(tape).with_name("old.tape"))]) == ("spec", "tape")
    assert (tape in named) == (VALUE in Path(tape).read_text())
    assert "skill" not in named.values() and str(fresh.cwd / "other.yaml") not in named
    (skill,) = (Path(each) for each in done["data"]["cleaned_files"] if each.endswith("SKILL.md"))
    assert "make part1 redacted" in skill.read_text() and VALUE not in skill.read_text()
    refused("not_found", client.export_get, running.export_id)
    assert not client.rec_get(recording_id).exports and holders(fresh) == set()


def test_a_terminal_asks_without_echo_and_takes_a_whole_paste(shared, client):
    recording_id = client.rec_start({"kind": "none"}, label="Has pasted-one").recording_id
    client.rec_mark("and pasted-two")
    client.rec_stop()
    ours, theirs = pty.openpty()
    with shared.popen("rec", "redact", recording_id, stdin=theirs, stderr=theirs) as process:
        seen = b""
        while b"Value: " not in seen:
            seen += os.read(ours, 1000)
        os.write(ours, b"pasted-one\npasted-two")
        assert b"Removed the value" in process.communicate()[0]
    assert b"pasted" not in os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert "pasted" not in client.rec_get(recording_id).model_dump_json()
