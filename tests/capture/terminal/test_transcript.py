import re
import time

import pytest

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.layout import DEFAULT_GRID
from gapreel.recording.live import Origin
from tests.capture.terminal.viewer import lines_of, stage_for, text_of


@pytest.fixture
def stage():
    return stage_for()


def shown(stage):
    return [re.sub(" {9,}", " … ", line) for line in lines_of(stage.scene())]


def test_steps_alone_make_a_transcript_with_no_prompt(stage):
    stage.transcript.begin_step("a", "Open the cart", None)
    assert shown(stage) == ["● Open the cart"]


def test_once_bytes_are_written_steps_and_marks_go_to_the_status_bar(on_air):
    source, viewer = on_air()
    recording, origin = viewer.recording, Origin("sdk")
    step = recording.begin_action("Build", origin)
    source.write(b"compiling\n")
    viewer.wait_for_text("compiling")
    assert text_of(viewer.scene.status.left) == "● Build"
    recording.end_action(step.id, "failed")
    assert [*map(text_of, viewer.scene.status)] == ["✗ Build", "1 step · 1 failed"]
    recording.mark("sh exited with code 2", "critical", origin)
    assert text_of(viewer.scene.status.left) == "◆ sh exited with code 2"
    assert viewer.scene.status.left[-1][1].ink == theme.RED
    assert viewer.lines == ["$ job", "compiling"]


def test_parallel_and_nested_steps_end_in_place(stage):
    transcript = stage.transcript
    transcript.begin_step("a", "Task: one", None)
    transcript.begin_step("b", "Task: two", None)
    transcript.begin_step("c", "Read: x", "a")
    transcript.say("Found it.", "a")
    transcript.begin_step("d", "Shell: sleep", None)
    stage.end_step("c", "ok", "text", 40)
    stage.end_step("b", "failed", "", 1500)
    stage.end_step("d", "unfinished", "", 119_800)
    stage.end_step("never begun", "ok", "stray", 1)
    assert shown(stage) == [
        "● Task: one",
        "  ✓ Read: x … 40 ms",
        "    │ text",
        "  • Found it.",
        "✗ Task: two … 1.5 s",
        "– Shell: sleep … 2 min 0 s",
    ]
    assert text_of(stage.scene().status.left) == "● Task: one"


def test_a_step_shows_the_end_of_its_output_without_control_sequences(stage):
    output = "noise\n" * 100_000 + "\x1b[32mgreen\x1b[0m\r\n\n1%\r100%\n\x1b]0;title\x07last\n"
    stage.transcript.begin_step("a", "Build", None)
    stage.end_step("a", "ok", output, 1)
    assert shown(stage)[1:] == ["  │ green", "  │ 100%", "  │ last"]


def test_a_step_that_scrolled_away_shows_its_outcome_at_the_end(stage):
    stage.transcript.begin_step("long", "Task: survey", None)
    for n in range(100):
        stage.transcript.begin_step(str(n), f"Read: {n}", "long")
    stage.end_step("long", "ok", "report", 9)
    assert shown(stage)[-3:] == ["  ● Read: 99", "✓ Task: survey … 9 ms", "  │ report"]


def test_markdown_is_set_rather_than_shown(stage):
    text = "# Plan\n\n\n- Fix `a_b` in **two** [places](http://x), 2 * 3 * 4\n```py\nx = **y**\n```"
    stage.transcript.say(text, None)
    assert shown(stage) == ["• Plan", "", "  • Fix a_b in two places, 2 * 3 * 4", "    x = **y**"]


def test_long_prose_wraps_at_words_and_is_cut_short(stage):
    stage.transcript.say("several words " * 1000, None)
    *rows, last = shown(stage)
    assert {word for row in rows for word in row.split()} == {"•", "several", "words"}
    assert max(map(len, rows)) <= DEFAULT_GRID.columns
    assert last == "  …"


def test_written_bytes_are_quiet_lines_in_their_place(on_air):
    source, viewer = on_air()
    source.write(b"early\n")
    source.use_transcript("codex")
    viewer.wait_for_text("  early")
    viewer.recording.begin_action("Shell: ls", Origin("stream"))
    time.sleep(0.002)  # Into the next millisecond.
    source.write(b"\x1b[31m1%\r99%\n")
    source.stop()
    assert viewer.lines == ["$ job", "", "  early", "● Shell: ls", "  99%"]
    assert {style.ink for _, style in viewer.scene.body[-1][2:]} == {theme.QUIET}
    assert text_of(viewer.scene.title.right) == "codex"
