"""A redacted journal is whole, and its verdict is no better than before."""

import asyncio
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from gapreel.capture.terminal.cells import Line, Style
from gapreel.capture.terminal.rows import QuietLine, RowsReader, RowsWriter
from gapreel.capture.terminal.rows.blocks import whole_blocks
from gapreel.features.exports import Exports
from gapreel.recording.announcements import Announcer
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.redacting import redact_text
from gapreel.review import review_of, standing
from gapreel.timeline import events as e
from gapreel.timeline.excerpt import excerpt
from gapreel.timeline.model import read_timeline
from gapreel.timeline.redaction import Redaction
from gapreel.timeline.secrets.unwanted import Unwanted
from gapreel_sdk.home import Home
from tests.review.journals import FAIL, PASS, Written

ID = "rec_0123456789abcdef"
VALUE = "plum orchard lantern"
BEST_FIRST = ["passed", "doubtful", "unchecked", "incomplete", "failed"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "recordings" / ID).mkdir(parents=True)
    return Written(tmp_path / "recordings" / ID, recording_id=ID)


def redact(run, value):
    with closing(Library(Home(run.path.parents[2]))) as library:
        return redact_text(library, Folder(run.path.parent), None, Redaction(Unwanted(value)))


def piped_failure(run):
    run.edit().shell("pytest | tail -3", FAIL)


def narrowed(run):
    run.edit().shell("pytest tests/north", FAIL, 1).edit().shell("pytest tests/south", PASS)


def skipped(run):
    run.edit("tests/test_cart.py", "def test_a():", "@pytest.mark.skip\ndef test_a():")
    run.shell("pytest", PASS)


def changed_after(run):
    run.edit().shell("pytest", PASS).shell("sed -i s/a/b/ src/cart.py")


def two_turns(run):
    run.add(e.Asked, text="One").edit().shell("pytest | tail", FAIL)
    run.add(e.Asked, text="Two").edit().shell("pytest", PASS)


@pytest.mark.parametrize(
    ("story", "values"),
    [
        (piped_failure, ["failed", "FAILED"]),
        (piped_failure, ["FAILED tests/test_cart.py::test_total\n1 failed, "]),
        (piped_failure, ["pytest"]),
        (narrowed, ["tests/north\ntests/south"]),
        (skipped, ["mark.skip"]),
        (changed_after, ["sed -i s/a/b/ src/cart.py"]),
        (two_turns, ["failed", "FAILED"]),
    ],
)
def test_removing_evidence_improves_no_verdict(run, story, values):
    story(run)
    before, had_failed = run.review(), standing(read_timeline(run.path))[3]
    assert any(turn.verdict != "passed" for turn in before.turns)
    for value in values:
        assert redact(run, value)
    timeline = read_timeline(run.path)
    after = review_of(timeline)
    assert timeline.redactions[0].judged and not timeline.holes
    for was, now in zip((before, *before.turns), (after, *after.turns), strict=True):
        assert BEST_FIRST.index(now.verdict) >= BEST_FIRST.index(was.verdict)
    failing = {check.action_id for check in before.checks if check.result == "failed"}
    assert all(check.result == "failed" for check in after.checks if check.action_id in failing)
    assert standing(timeline)[3] >= had_failed
    part = excerpt(timeline, timeline.steps[:2], (1, timeline.steps[1].end_ms + 1))
    assert review_of(part).verdict != "passed"


def test_removing_a_secret_leaves_the_review_as_it_was(run):
    run.edit().shell(f"KEY='{VALUE}' pytest", f"using {VALUE}\n{PASS}")
    before = run.review()
    assert redact(run, VALUE) and not redact(run, VALUE)
    timeline = read_timeline(run.path)
    (line,) = timeline.redactions
    assert line.model_dump(exclude_none=True).keys() == {"kind", "at_ms", "when"}
    assert (review_of(timeline).verdict, review_of(timeline).reason) == ("passed", before.reason)


def test_damage_is_neither_hidden_nor_added(run):
    run.shell("ls", f"one {VALUE}").shell("ls", f"two {VALUE}").close()
    torn = f'{{"kind":"said","at_ms":9,"text":"{VALUE}'.encode()
    run.path.write_bytes(run.path.read_bytes().replace(b"one ", b"One ") + torn)
    holes = read_timeline(run.path).holes
    assert redact(run, VALUE)
    assert len(holes) == 1 and read_timeline(run.path).holes == holes
    assert b"orchard" not in run.path.read_bytes()


def test_an_export_of_a_timeline_from_before_is_cancelled(run):
    run.shell(f"echo {VALUE}").close()
    stale, folder = read_timeline(run.path), Folder(run.path.parent)
    redact(run, VALUE)

    async def export():
        caller = SimpleNamespace(name="owner", session="s")
        return await Exports(Announcer()).plain_reel(folder, stale, caller, 60_000)

    assert asyncio.run(export()).status == "cancelled" and not folder.exports.exists()


def test_rows_that_damage_has_made_unreadable_are_wiped(run):
    run.close()
    rows = Folder(run.path.parent).rows
    with closing(RowsWriter(rows)) as writer:
        for at_ms, text in enumerate(["first", VALUE]):
            writer.add(QuietLine(at_ms, at_ms, Line(((text, Style()),))))
            writer.flush()
    content = bytearray(rows.read_bytes())
    first, second, _ = whole_blocks(content)
    content[first.end - 1] ^= 1
    rows.write_bytes(content)
    assert not redact(run, VALUE)
    assert second.payload(bytes(content)) not in rows.read_bytes() and RowsReader(rows).losses


KILLED = """
import os, sys
from pathlib import Path
from types import SimpleNamespace
from gapreel.timeline.redaction import Redaction
from tests.features.redaction.test_journal import VALUE, redact

def of_line(self, stored, whole=Redaction.of_line):
    return os.kill(os.getpid(), 9) if self.lines == 150 else whole(self, stored)

Redaction.of_line = of_line
redact(SimpleNamespace(path=Path(sys.argv[1])), VALUE)
"""


def test_a_kill_midway_leaves_it_whole_and_a_second_call_finishes(run, pytestconfig):
    for _ in range(300):
        run.shell("ls", f"{VALUE} " * 20)
    run.close()
    before = run.path.read_bytes()
    done = subprocess.run([sys.executable, "-c", KILLED, run.path], cwd=pytestconfig.rootpath)
    assert done.returncode == -9 and run.path.read_bytes() == before
    assert len(list(run.path.parent.iterdir())) == 2
    assert redact(run, VALUE)
    assert list(run.path.parent.iterdir()) == [run.path]
    assert b"orchard" not in run.path.read_bytes() and not read_timeline(run.path).holes
