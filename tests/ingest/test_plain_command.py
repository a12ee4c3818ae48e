"""What is kept of a command that is no agent."""

import json
import re
import sys

import pytest

from gapreel.capture.terminal.printed_text import PrintedText
from gapreel.timeline.scrub import Scrubber
from tests.cli.runs import began, project, recorded


def command_lines(install, done):
    journal = install.home / "recordings" / recorded(done)[0] / "journal.jsonl"
    lines = map(json.loads, journal.read_text().splitlines())
    return [line for line in lines if line.get("kind") == "command"]


def run(install, *command, **options):
    return install.cli("run", "--target", "none", "--", *command, **options)


@pytest.mark.parametrize(("works", "verdict"), [(True, "passed"), (False, "failed")])
def test_a_plain_command_may_be_a_check_and_is_no_action(shared, tmp_path, works, verdict):
    done = run(
        shared, sys.executable, "-m", "pytest", "--color=yes", **project(tmp_path, works=works)
    )
    recording_id, *tally = recorded(done)
    (check,) = shared.client().rec_review(recording_id).checks
    assert (tally, check.result, check.run_by) == ([0, "plain"], verdict, "gapreel")
    assert done.err.startswith(f"{verdict.upper()}: ")


def test_its_line_and_both_streams_are_kept_scrubbed_and_nothing_more_is_said(shared):
    script = 'echo "out $0"\necho err >&2; exit 3'
    secret = "walnut'harbour-8841"
    done = run(shared, "sh", "-c", script, secret, env={"DEPLOY_TOKEN": secret})
    (line,) = command_lines(shared, done)
    assert (line["command"], line["exit_code"]) == (f"sh -c '{script}' [redacted]", 3)
    assert sorted(line["output"].splitlines()) == ["err", "out [redacted]"]
    assert len(done.err.splitlines()) == 2


def test_an_agent_has_no_such_line(shared):
    assert command_lines(shared, run(shared, "cat", input=began("a", "ls"))) == []


def test_a_floods_gap_is_told_in_its_output_and_its_findings(shared):
    script = "yes rustle | head -3000000; echo '=== 2 passed in 0.10s ==='"
    (line,) = command_lines(shared, run(shared, "sh", "-c", script))
    assert line["output"].endswith("2 passed in 0.10s ===\n")
    gap = re.search(r"2 passed.*\[([\d,]+) characters left out\]", line["findings"], re.DOTALL)
    assert int(gap[1].replace(",", "")) > 20_000_000


def test_nothing_is_kept_of_a_command_or_a_check_that_enters_a_denied_folder(fresh):
    (fresh.cwd / "private").mkdir()
    (fresh.cwd / "private" / "notes").write_text("dear diary")
    fresh.data("config", "set", "capture.deny_cwd_prefixes", str(fresh.cwd / "private"))
    script = "cd private && cat notes"
    done = fresh.cli("run", "--target", "none", "--verify", script, "sh", "-c", script)
    assert (done.returncode, done.out, b"diary" in fresh.stored_bytes()) == (0, "dear diary", False)


def left(*pieces, most=1000):
    kept = PrintedText(most)
    for piece in pieces:
        kept.cut() if piece is None else kept.add(piece.encode())
    return kept.lines(Scrubber())


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("\x1b[32m2 passed\x1b[0m\r\n\x1b]0;title\x07", "2 passed\n"),
        ("10%\r50%\r100%\nnext", "100%\nnext"),
        ("kept\nTests 1\nTime 1\n\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[GTests 2", "kept\nTests 2\n\n"),
        ("a\nb\nc\n\x1b[2A\x1b[Jd", "a\nd"),
        ("typo\b\bpe", "type"),
        ("pin \x1b[8m4821\x1b[28m set", "pin      set"),
        ("before\n\x1b[?1049h\x1b[Hmenu\x1b[?1049lafter", "before\nafter"),
    ],
)
def test_output_is_kept_as_a_terminal_leaves_it(raw, text):
    assert left(raw) == text


@pytest.mark.parametrize("start", ["", "line\n" * 150])
def test_concealment_holds_across_a_gap(start):
    text = left(start, "\x1b[8m", *["hidden\n"] * 400, "\x1b[mshown")
    assert ("hidden" in text, "left out" in text, text[-5:]) == (False, True, "shown")


def test_a_line_that_a_gap_has_cut_is_left_out_whole():
    assert left("one\nhalf of", None, " a secret\ntwo").split() == [
        *("one", "…", "[0", "characters", "left", "out]", "…", "two")
    ]
