"""An agent's stream on a terminal."""

import json
import sys
from contextlib import closing

import pytest

from gapreel.cli.running.readable import ReadableStream
from gapreel.ingest.live_transcript import LiveTranscript
from gapreel.ingest.stream import StreamReader
from tests.cli.child.rig import Screen
from tests.cli.runs import began, claude, ended

ANSWER = "\n".join(["See [this](http://x.test/a).", "word " * 900 + "end", *map(str, range(200))])
STREAM = b"".join(
    [
        b"before\n",
        began("a", "ls"),
        ended("a", "one\x1b[2J\x1b]0;title\x07two\x9b2J\x08"),
        b'{"level": "warn"}\nbroken {"half\n\xff\n',
        began("b", "pytest -q | tail -1"),
        ended("b", "1 failed, 2 passed in 0.10s"),
        began("c", "pytest -q | head -1"),
        ended("c", "bash: pytest: command not found"),
        claude("assistant", type="text", text=ANSWER + "\x1b[2J\x07"),
        b'after {"unended',
    ]
)


def display(**environment):
    clues = [clue.decode() for clue in StreamReader("/").clues]
    return ReadableStream(clues, {"NO_COLOR": "1", "TERM": "dumb", **environment})


def shown(*chunks, **environment):
    readable = display(**environment)
    return b"".join([*map(readable.shown, chunks), readable.rest()]).replace(b"\r\n", b"\n")


@pytest.mark.parametrize("size", [150, 4096, len(STREAM)])
def test_steps_are_set_as_text_and_nothing_else_is_lost(size):
    data = shown(*(STREAM[at : at + size] for at in range(0, len(STREAM), size)))
    text = data.decode(errors="replace")
    assert text.startswith("before\n● Shell: ls\n✓ Shell: ls ")
    assert b'\n{"level": "warn"}\nbroken {"half\n\xff\n' in data
    assert "✗ Shell: pytest -q | tail -1" in text
    assert "– Shell: pytest -q | head -1" in text
    assert ANSWER.replace("\n", "\n  ") in text
    assert text.endswith('after {"unended')
    assert not {"\x1b", "\x07", "\x08", "\x9b"} & set(text)
    assert "session_id" not in text


def test_a_secret_of_the_environment_is_hidden():
    secret = "correct-horse-battery-9"
    said = claude("assistant", type="text", text=f"It is {secret}.")
    data = shown(began("a", f"echo {secret}") + ended("a", secret) + said, DB_PASSWORD=secret)
    assert b"It is" in data
    assert secret.encode() not in data


def test_a_stream_that_a_pager_shows_is_left_alone():
    assert shown(b"\x1b[?1049h", STREAM) == b"\x1b[?1049h" + STREAM


def test_a_fault_in_the_transcript_gives_back_what_it_held(monkeypatch):
    readable, line = display(), ended("a", "out")
    readable.shown(began("a", "ls") + line[:20])
    monkeypatch.setattr(LiveTranscript, "feed", lambda *_: 1 / 0)
    assert readable.shown(line[20:]) + readable.shown(STREAM) + readable.rest() == line + STREAM


def test_a_terminal_gets_each_step_live_and_raw_or_a_pipe_gets_the_bytes(shared, tmp_path):
    first, second = began("a", "sleep 1"), ended("a", "slept")
    (tmp_path / "1").write_bytes(first)
    (tmp_path / "2").write_bytes(second)
    command = ["--", "sh", "-c", f"cat {tmp_path}/1; read line; cat {tmp_path}/2"]
    settings = [f"{name}={value}" for name, value in shared.env.items()]
    run = ["env", "-i", *settings, "NO_COLOR=1", sys.executable, "-m", "gapreel", "run"]
    for options, start, end in [([], "● Shell: sleep 1", "│ slept"), (["--raw"], "{", '"slept"')]:
        with closing(Screen()) as screen:
            screen.start([*run, *options, *command])
            screen.expect(start)
            screen.type("\n")
            screen.expect(end)
            assert screen.wait() == 0
            assert (json.dumps("tool_use").encode() in screen.shown) == bool(options)
    assert shared.cli("run", *command, input=b"\n").stdout == first + second
