"""What `run` leaves out of a flood, and what it never does."""

import json
import random

import pytest

from gapreel.cli import outbox
from gapreel.cli.outbox import HEAD_BYTES, TAIL_BYTES, Outbox
from gapreel_sdk.feed import OUTPUT_HEAD
from tests.harnesses.reading import FIXTURES, interpreted, read

TEXT = b"a line of text\n" * 4000
LOG = b'{"level": "info"}\n' * 3000
HOLE = b"<hole>"


def sent(*chunks):
    """What the daemon gets on each descriptor, if nothing is taken until all is printed."""
    box, streams = Outbox(), {1: b"", 2: b""}
    for chunk in chunks:
        box.add_output(*(chunk if isinstance(chunk, tuple) else ("stdout", chunk)), 0)
    hole = b""
    while box:
        if isinstance(message := box.take(), str):
            hole = HOLE if json.loads(message).get("only_text") else b"<dropped>"
        else:
            streams[message[0]] += hole + message[OUTPUT_HEAD.size :]
            hole = b""
    return streams


@pytest.mark.parametrize(
    "chunk",
    [TEXT, b"x" * 60_000, b"\x1b[32mok?\x1b[0m\n" * 4000, LOG],
    ids=["plain", "one line", "coloured", "JSON"],
)
def test_of_a_flood_only_the_ends_are_sent_and_the_hole_is_marked(chunk):
    head, tail = sent(*[chunk] * 100)[1].split(HOLE)
    assert HEAD_BYTES <= len(head) < HEAD_BYTES + len(chunk)
    assert TAIL_BYTES <= len(tail) < TAIL_BYTES + len(chunk)
    assert (chunk * 10).startswith(head) and (chunk * 10).endswith(tail)


def test_less_than_a_tail_is_sent_whole():
    lines = [b"line %d\n" % n for n in range(1000)]
    assert sent(*lines)[1] == b"".join(lines)


@pytest.mark.parametrize(
    "pieces",
    [
        [b'{"type": "assistant", "text": "', *[b"x" * 60_000] * 10, b'"}\n'],
        [b'\n{"text": "', *[b"x" * 60_000] * 10, b'", "type": "result"}\n'],
        [b'\n{"ty', b'pe": "result"}\n'],
        [b'\n{"payload_type": "run.started"}\n'],
        [b"\n\x1b[?1049h\n"],
        [b"\x1b[0m\n\x1b", b"[", b"?25l\n"],
        [b"\x1b[0m\n\x1b[", b"?1049l\n"],
        [b"\x1b]1337;File=:", *[b"QUJD" * 15_000] * 10, b"\x07\n"],
    ],
)
@pytest.mark.parametrize("around", [TEXT, b"\x1b[1m" + TEXT], ids=["plain", "coloured"])
def test_agents_lines_and_modes_survive_a_flood(pieces, around):
    text = sent(*[around] * 20, *pieces, *[around] * 20)[1]
    assert (text.count(HOLE), b"".join(pieces) in text) == (2, True)


@pytest.mark.parametrize(
    ("before", "flood"),
    [
        (b"above the bar\n", b"\r50%" * 15_000),
        (b"\x1b[31mred from here\n", TEXT),
        (b"an answer\n", ("stderr", TEXT)),
    ],
)
def test_a_flood_of_another_kind_does_not_replace_what_came_before(before, flood):
    assert sent(before, *[flood] * 20)[1].startswith(before)


def test_once_json_may_be_an_agents_all_of_it_is_sent():
    chunks = [*[LOG] * 20, b'{"type": "system"}\n', *[LOG] * 20]
    text = sent(*chunks)[1]
    assert (text.count(HOLE), text.endswith(b"".join(chunks[18:]))) == (1, True)


@pytest.mark.parametrize("capture", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_no_agents_line_is_taken_for_text(monkeypatch, capture):
    monkeypatch.setattr(outbox, "TAIL_BYTES", 1)
    data = capture.read_bytes()
    arrived = sent(LOG, *data.splitlines(keepends=True), TEXT, TEXT)[1].replace(HOLE, b"")
    assert interpreted(read(arrived)) == interpreted(read(data))


@pytest.mark.parametrize("seed", range(20))
def test_whatever_is_printed_only_marked_holes_are_missing(monkeypatch, seed):
    monkeypatch.setattr(outbox, "TAIL_BYTES", 30)
    chance = random.Random(seed)
    forms = [b"<%d>\n"] * 30 + [b"<%d>", b"{<%d>", b"\x1b[1m<%d>\n"]
    chunks = [chance.choice(forms) % n for n in range(500)]
    whole, (first, *rest) = b"".join(chunks), sent(*chunks)[1].split(HOLE)
    assert whole.startswith(first)
    assert whole.endswith(rest[-1])
    assert all(len(piece) >= 30 and piece in whole for piece in rest)
    assert b"".join([first, *rest]).count(b"{") == whole.count(b"{")


def test_when_the_daemon_is_too_far_behind_the_oldest_is_dropped_and_it_is_told(monkeypatch):
    monkeypatch.setattr(outbox, "MOST_BYTES", 30)
    assert sent(b"{1}", b"{2}", b"{3}")[1] == b"<dropped>{2}{3}"


def test_a_spinners_frames_may_wait_and_go_together_but_nothing_else_may():
    box, frames = Outbox(), [b"\x1b[?25l\r%d Working on it" % turn for turn in range(5)]
    box.add_output("stdout", frames[0], 0)
    assert not box.has_only_redraws
    box.take()
    for frame in frames[1:]:
        box.add_output("stdout", frame, 0)
        assert box.has_only_redraws
    box.add_output("stdout", last := b"\x1b[?25h\rIt is done, with 3 warnings\n", 0)
    assert not box.has_only_redraws
    assert box.take()[OUTPUT_HEAD.size :] == b"".join([*frames[1:], last])
    for line in (b"compiling one\n", b"compiling two\n"):
        box.add_output("stdout", line, 0)
        assert not box.has_only_redraws
