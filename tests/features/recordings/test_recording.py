import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image

from gapreel_sdk.results import Export
from tests.support.install import eventually
from tests.support.refusals import refused

NONE, TERMINAL = {"kind": "none"}, {"kind": "terminal"}


def steps(recording):
    return [event for event in recording.events if event.kind != "gap"]


def test_a_timeline_has_the_shape_of_the_contract(client):
    started = client.rec_start(NONE, label="Checkout", project="shop")
    assert client.rec_action_begin("Pay").id == "evt-001"
    assert client.rec_action_end("Pay", status="failed").id == "evt-001"
    assert client.rec_mark("Order confirmed", "warning").id == "evt-002"
    time.sleep(0.6)
    stopped = client.rec_stop()
    got = client.call("rec_get", {"details": False})

    assert (got["recording_id"], got["state"]) == (started.recording_id, "stopped")
    assert (got["label"], got["project"], got["next_offset"]) == ("Checkout", "shop", None)
    assert got["health"] == {"complete": True, "missing": []}
    assert abs((datetime.now(UTC) - datetime.fromisoformat(got["started_at"])).total_seconds()) < 99
    assert Path(got["path"], "journal.jsonl").is_file()
    action, mark = (event for event in got["events"] if event["kind"] != "gap")
    assert action.pop("start_ms") <= action.pop("end_ms") <= mark["at_ms"]
    assert action == {
        "kind": "action",
        "id": "evt-001",
        "label": "Pay",
        "status": "failed",
        "source": "sdk",
        "tool": None,
    }
    assert (mark["note"], mark["severity"], mark["source"]) == ("Order confirmed", "warning", "sdk")
    gap = {"kind": "gap", "start_ms": mark["at_ms"], "end_ms": stopped.duration_ms}
    assert got["events"][-1] == gap


def test_actions_overlap_and_a_label_ends_its_newest(client):
    client.rec_start(NONE)
    outer, other, inner = (client.rec_action_begin(label).id for label in ("A", "B", "A"))
    assert client.rec_action_end("A").id == inner
    assert client.rec_action_end(id=outer, status="failed").id == outer
    assert [action.id for action in client.rec_status().open_actions] == [other]
    assert "'B'" in refused("not_found", client.rec_action_end, "A").next
    client.rec_stop()
    assert [event.status for event in steps(client.rec_get())] == ["failed", "unfinished", "ok"]


def test_a_callers_trace_is_kept_and_otherwise_the_recording_has_one(client):
    client.rec_start(NONE)
    client.rec_action_begin("Theirs", trace_id="AB" * 16, span_id="cd" * 8)
    client.rec_action_begin("Ours")
    client.rec_action_begin("Ours too")
    theirs, ours, too = steps(client.rec_get())
    assert (theirs.trace_id, theirs.parent_span_id) == ("ab" * 16, "cd" * 8)
    assert ours.trace_id == too.trace_id != theirs.trace_id
    assert ours.span_id != too.span_id


def test_a_session_has_one_recording_even_when_it_asks_twice_at_once(client):
    refused("not_recording", client.rec_mark, "Too early")
    with ThreadPoolExecutor(6) as pool:
        attempts = [pool.submit(client.rec_start, TERMINAL) for _ in range(6)]
    assert sorted(getattr(a.exception(), "code", "") for a in attempts) == [
        "",
        *["already_recording"] * 5,
    ]
    recording_id = client.rec_stop().recording_id
    refused("not_recording", client.rec_stop)
    refused("not_recording", client.rec_mark, "Too late", recording_id=recording_id)


def test_sessions_side_by_side_never_see_each_others_events(shared, client):
    def work(number):
        own = shared.client(f"{client.session} ñ {number}")
        recording_id = own.rec_start(NONE).recording_id
        for _ in range(10):
            own.rec_mark(f"from {number}")
        own.rec_stop()
        assert {event.recording_id for event in own.events_poll().events} == {recording_id}
        return [event.note for event in steps(own.rec_get())]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[f"from {n}"] * 10 for n in range(8)]


def test_a_restarted_caller_takes_its_recording_back(fresh):
    before, after, other = (fresh.start().client(name) for name in ("before", "after", "other"))
    refused("not_recording", after.rec_attach)
    recording_id = before.rec_start(NONE).recording_id
    before.rec_action_begin("Build")
    assert [action.label for action in after.rec_attach().open_actions] == ["Build"]
    after.rec_action_end("Build")
    other.rec_start(NONE)
    refused("already_recording", other.rec_attach, recording_id)
    assert recording_id in refused("invalid_request", fresh.client("third").rec_attach).message
    assert after.rec_stop().recording_id == after.rec_get().recording_id == recording_id


def test_events_page_without_loss(client):
    client.rec_start(NONE)
    ids = [client.rec_mark(str(number)).id for number in range(25)]
    client.rec_stop()
    seen, offset = [], 0
    while offset is not None:
        page = client.rec_get(offset=offset, limit=10)
        seen, offset = seen + [event.id for event in steps(page)], page.next_offset
    assert seen == ids


def test_a_screenshot_is_a_picture_and_a_mark(client):
    client.rec_start(TERMINAL)
    shot = client.rec_screenshot("The empty terminal")
    assert Image.open(shot.path).size == (1280, 720)
    (mark,) = steps(recording := client.rec_get())
    assert (mark.id, mark.note) == (shot.id, "The empty terminal")
    assert Path(recording.path, mark.still) == Path(shot.path)
    assert client.rec_status().feed.frames >= 1


def test_a_recording_of_steps_alone_has_a_reel_and_frames(client):
    client.rec_start(NONE)
    client.rec_action_begin("Build")
    client.rec_action_end()
    stopped = client.rec_stop(export=True)
    assert (stopped.artifact.width, stopped.masking.modes) == (1280, ["text"])
    assert client.rec_get().reel_ms == stopped.artifact.duration_ms
    before, after = client.rec_frames(action_id="evt-001").frames
    assert Path(before.path).read_bytes() != Path(after.path).read_bytes()
    assert all(
        "until" not in clip.model_dump() for clip in client.rec_playback(stopped.recording_id).clips
    )


def test_a_recording_without_steps_or_pictures_says_why_it_has_no_pictures_and_still_stops(client):
    client.rec_start(NONE)
    refused("no_video", client.rec_screenshot)
    stopped = client.rec_stop(export=True)
    assert stopped.artifact is None
    assert "without pictures" in stopped.notices[0]
    refused("no_video", client.rec_export)
    refused("no_video", client.rec_frames, at_ms=0)


@pytest.mark.parametrize("kind", ["screen", "window", "app"])
def test_what_cannot_be_filmed_is_refused_and_leaves_nothing(client, kind):
    refused("capture_unavailable", client.rec_start, {"kind": kind})
    refused("not_found", client.rec_get)
    assert client.rec_start(NONE).recording_id


def test_secrets_in_labels_and_notes_never_reach_the_disk(shared, client):
    token, commit = "ghp" + "_" + "k9Zq" * 9, "9fceb02d0ae598e95dc970b74767f19372d61af8"
    client.rec_start(TERMINAL, label=f"Deploy with {token}")
    client.rec_action_begin(label := f"curl https://bot:{'hunter2' * 2}@example.com/{commit}")
    client.rec_action_end(label)
    client.rec_mark("API_KEY=sesame-open-up")
    assert client.rec_stop(export=True).artifact
    stored = shared.stored_bytes()
    assert commit.encode() in stored
    assert [s for s in (token, "hunter2hunter2", "sesame-open-up") if s.encode() in stored] == []


def test_events_poll_waits_for_news_and_moves_its_cursor(client):
    client.rec_start(TERMINAL)
    first = client.events_poll()
    assert [event.type for event in first.events] == ["recording.started"]
    assert client.events_poll(first.cursor, wait_ms=50).events == []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.events_poll, first.cursor, 60_000)
        client.rec_mark("News")
        assert [(e.type, e.id) for e in waiting.result().events] == [("mark.added", "evt-001")]
    client.rec_stop(export=True)
    types = [event.type for event in client.events_poll(waiting.result().cursor).events]
    assert types == ["recording.stopped", "export.ready"]


def test_a_running_action_lasts_until_now_with_no_gap_after_it(client):
    client.rec_start({"kind": "none"})
    client.rec_action_begin("Build")
    recording = eventually(lambda: (now := client.rec_get()).duration_ms > 1200 and now)
    assert (recording.events[-1].label, recording.events[-1].end_ms) == (
        "Build",
        recording.duration_ms,
    )


def test_an_export_is_answered_alike_when_it_is_made_and_when_it_is_found(client):
    client.rec_start(TERMINAL)
    client.rec_mark("Done")
    asked = {"recording_id": client.rec_stop().recording_id}
    made, found = (client.call("rec_export", asked) for _ in range(2))
    assert made == found
    assert (made["status"], made.keys()) == ("ready", Export.model_fields.keys())
