"""Text under SGR 8, which no terminal shows."""

import pytest

from gapreel.capture.terminal.backlog import Backlog
from gapreel.cli.outbox import TAIL_BYTES, Outbox
from tests.capture.terminal.viewer import all_text, lines_of, stage_for
from tests.harnesses.reading import jsonl, tool_result, tool_use
from tests.support import ffmpeg

CASES = [
    ("a\x1b[8mfig\x1b[28mb", "a   b"),
    ("a\x1b[1;38;5;8;08;4mfig\x1b[mb", "a   b"),
    ("a\x1b[8mf\x1b[31;7mi\x1b[22;39mg\x1b[0mb", "a   b"),
    ("a\x1b[8mfig\nfig", "a"),
    ("a\x1b[38;5;8mb\x1b[48;2;8;8;8mc\x1b[38:5:8md\x1b[8;0me", "abcde"),
]


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        *CASES,
        ("e\x1b[8m\u0301漢\x1b[0mb", "e  b"),
        ("\x1b[8m\x1b7\x1b[0m\x1b8fig\x1b[0m\x1b[2bb", "     b"),
    ],
)
def test_concealed_output_keeps_its_place_and_is_not_drawn(output, shown):
    stage = stage_for()
    stage.print(output.encode())
    assert lines_of(stage.scene())[1:] == [shown]


def test_neither_its_colour_nor_its_underline_is_drawn():
    stage = stage_for()
    stage.print(b"\x1b[38;2;255;0;255;4;7;9;8mfig\x1b[0m.")
    styles = [style for row in stage.scene().body for _, style in row]
    assert not any(0xFF00FF in (each.ink, each.paper) or each.underline for each in styles)


@pytest.mark.parametrize(("output", "shown"), CASES)
def test_a_steps_output_is_concealed_too(output, shown):
    stage = stage_for()
    stage.transcript.begin_step("a", "Ask", None)
    stage.end_step("a", "ok", output, 1)
    assert lines_of(stage.scene())[1:] == [f"  │ {shown}"]


def test_the_rest_of_a_partly_concealed_secret_is_still_hidden():
    output = "\x1b[8mplum-\x1b[0mquince-medlar\n"
    printed, told = (stage_for(secrets=["plum-quince-medlar"]) for _ in range(2))
    printed.print(output.encode())
    told.transcript.say(output, None)
    assert "quince" not in all_text(printed.scene()) + all_text(told.scene())


@pytest.mark.parametrize("ending", [b"", b"\x1b[0m"])
def test_concealment_is_right_after_a_flood_of_which_most_was_dropped(ending):
    flood = b"\x1b[32mfig\n" * (TAIL_BYTES // 9)
    outbox, backlog, stage = Outbox(), Backlog(26), stage_for()
    for data in (b"\x1b[32m\n\x1b[1;8m\n", *[flood] * 4, flood + ending + flood):
        outbox.add_output("stdout", data, 0)
    while outbox:
        if isinstance(message := outbox.take(), bytes):
            backlog.add(message[message.index(b"\x1b") :])
    backlog.skip()
    backlog.add(b"fig\n" * 5 + b"." * 5000 + b"\nfig")
    backlog.shed(20_000)
    stage.print(backlog.take(backlog.written))
    assert ("fig" in all_text(stage.scene())) == bool(ending)


def test_a_long_output_is_concealed_before_it_is_shortened(shared, tmp_path):
    output = "kept\n" * 2000 + "\x1b[8m" + "damson\n" * 2000 + "\x1b[28mfinished"
    stream = jsonl(tool_use("a", command="ask"), tool_result("a", output))
    reel = ("--profile", "clips_only", "-o", tmp_path / "reel.mp4")
    done = shared.cli("run", *reel, "--", "cat", input=stream)
    seen = ffmpeg.read_text(ffmpeg.all_frames(tmp_path / "reel.mp4")[-1][1], tmp_path)
    assert done.returncode == 0 and "finished" in seen and "damson" not in seen
    assert b"damson" not in shared.stored_bytes()
