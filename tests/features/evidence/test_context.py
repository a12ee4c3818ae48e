import numpy as np
from PIL import Image

from gapreel.features.evidence.context import context_of
from gapreel.timeline import events as e
from tests.support.refusals import refused
from tests.support.staged import Staged, number_in


def observed(staged, number, start_ms, label, status="ok", output=None):
    step = {"id": f"hook-{number}", "trace_id": "1" * 32, "span_id": "2" * 16}
    staged.journal.append(e.ActionBegan(at_ms=start_ms, label=label, source="hook", **step))
    staged.journal.append(
        e.ActionEnded(at_ms=start_ms + 500, id=step["id"], status=status, output=output)
    )


def test_the_account_tells_what_failed_and_shows_it(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.end(300, staged.begin(100, "Open\nthe shop"))
    output = "".join(f"line {n}\n" for n in range(50)) + "\x1b[31m## 1 failed\x1b[0m\n"
    observed(staged, 1, 1000, "Shell: pytest", "failed", output)
    staged.show(1400)
    for at_ms in (2000, 2100):
        staged.journal.append(e.Diagnosed(at_ms=at_ms, problem="page_error", message="x is null"))
    staged.journal.append(e.Missed(at_ms=3000, end_ms=4000, reason="hooks were not heard"))
    staged.begin(5000, "Pay")
    staged.show(6000)
    context = context_of(staged.folder, staged.stop(9000))

    lines = context.text.splitlines()
    assert {
        "Actions: 1 ok, 1 failed, 1 unfinished.",
        "Health: incomplete.",
        "- 3.0 s to 4.0 s: hooks were not heard",
        "- evt-001 at 0.1 s, ok in 0.2 s, claimed: Open the shop",
        "- hook-1 at 1.0 s, failed in 0.5 s, observed: Shell: pytest",
        "- evt-002 at 5.0 s, unfinished, claimed: Pay",
        "    line 49",
        "    ## 1 failed",
        "- page_error at 2.0 s, 2 times: x is null",
        f"- After hook-1: {context.frames[0].path}",
    } <= set(lines)
    assert "    line 0" not in lines
    assert "not masked" in context.text
    pictures = [np.asarray(Image.open(frame.path)) for frame in context.frames]
    assert [number_in(picture) for picture in pictures] == [1400, 6000]


def test_the_account_of_a_huge_recording_is_short_and_keeps_its_first_and_last_failure(tmp_path):
    long = "word " * 400
    staged = Staged(tmp_path, label=long, project=long)
    staged.show(0)
    for n in range(2000):
        at_ms, failed = 1000 * n, 500 <= n < 1500
        observed(staged, n, at_ms, long, "failed" if failed else "ok", f"{long}end of {n}")
        staged.journal.append(e.Missed(at_ms=at_ms, end_ms=at_ms + 1, reason=long))
        staged.journal.append(e.Diagnosed(at_ms=at_ms, problem="crash", message=f"{n}", url=long))
    context = context_of(staged.folder, staged.stop(2_000_000))
    assert len(context.text) < 10_000
    assert len(context.frames) <= 4
    for fact in ("1000 failed", "(3 of 1000 shown)", "end of 500", "end of 1499", "- hook-1999 "):
        assert fact in context.text


def test_a_lost_video_leaves_the_words(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.mark(10, "Seen")
    timeline = staged.stop(100)
    staged.folder.video.write_bytes(b"")
    context = context_of(staged.folder, timeline)
    assert context.frames == []
    for fact in ("Seen", "the video file is cut short", "None could be made"):
        assert fact in context.text


def test_an_open_recording_of_steps_alone_has_an_account(client):
    refused("not_found", client.rec_context)
    recording_id = client.rec_start({"kind": "none"}, label="Live").recording_id
    assert client.rec_context().frames == [] and "Key frames" not in client.rec_context().text
    client.rec_action_begin("Build")
    client.rec_mark("Out of memory", "critical")
    context = client.rec_context()
    assert (context.recording_id, len(context.frames)) == (recording_id, 1)
    assert "Actions: 1 running. Critical marks: 1.\nHealth: complete." in context.text
    assert "### evt-002: Out of memory" in context.text
    assert "Key frames" in context.text
