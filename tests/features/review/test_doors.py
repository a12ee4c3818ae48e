"""The review on the command line and over MCP."""

import json
import os
import pty
import re
from contextlib import suppress

import pytest

from gapreel.mcp.review import shortened_review
from gapreel.review import review_of
from gapreel.timeline.model import read_timeline
from tests.features.review.journals import FAILING, PASSING, Work, honest, huge, lying
from tests.support.mcp import McpClient
from tests.support.refusals import refused

GREEN = re.compile(r"\x1b\[(?:\d+;)*32m([^\x1b]*)")


@pytest.fixture(scope="module")
def ids(shared):
    root = shared.home / "recordings"
    hostile = "\x1b]0;title\x07\x9b2J\u202e"
    works = {
        "passed": honest(root, project="doors"),
        "failed": lying(root, project="doors"),
        "idle": Work(root, project="doors").ask(hostile).say(hostile),
        "hostile": Work(root).shell(f"pytest '{hostile}'", FAILING).look({hostile: f"+{hostile}"}),
        "turns": Work(root).ask("One").shell("pytest", FAILING).ask("Two").shell("pytest", PASSING),
    }
    for name in ("idle", "hostile", "turns"):
        works[name].done()
    shared.data("reindex")
    return {name: work.folder.id for name, work in works.items()}


def on_a_terminal(install, *words):
    ours, theirs = pty.openpty()
    with install.popen(*words, stdout=theirs, env={"TERM": "xterm", "COLUMNS": "200"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while more := os.read(ours, 65536):
                shown += more
    os.close(ours)
    return shown.decode()


def test_the_review_leads_with_its_verdict_and_has_each_part(shared, ids):
    lines = shared.cli("review", ids["failed"]).out.splitlines()
    assert lines[0].startswith("FAILED: 1 test failed")
    headings = [line[:9].strip() for line in lines[1:] if line[:9].strip()]
    assert headings == ["Flags", "Asked", "Changed", "Checked", "Claim"]
    assert "tests/test_tax.py::test_rounding" in map(str.strip, lines)
    assert "+    return n / 5" not in lines
    assert "+    return n / 5" in shared.cli("review", ids["failed"], "--patch").out.splitlines()
    assert "```diff\n@@" in shared.cli("review", ids["failed"], "--markdown").out


@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]], ids=str)
def test_require_exits_with_1_on_any_other_verdict_and_still_answers(shared, ids, form):
    for name, code in {"passed": 0, "failed": 1, "idle": 1}.items():
        done = shared.cli("review", ids[name], "--require", "passed", *form)
        assert (done.returncode, "tax" in done.out or name == "idle") == (code, True)


def test_with_no_id_it_is_of_the_last_recording_and_an_empty_id_is_refused(shared):
    ran = json.loads(shared.cli("run", "--target", "none", "--json", "--", "true").out)["data"]
    assert shared.data("review")["recording_id"] == ran["recording_id"]
    assert shared.envelope("review", "")[1]["code"] == "invalid_request"


def test_only_what_passed_is_green_on_a_terminal(shared, ids):
    def green(*words):
        return "".join(GREEN.findall(on_a_terminal(shared, *words)))

    assert green("review", ids["passed"]).startswith("PASSED: ")
    assert green("review", ids["failed"]) == green("review", ids["idle"]) == ""
    assert green("review", ids["failed"], "--patch") == "+    return n / 5"
    listed = green("rec", "list", "--project", "doors")
    assert re.findall(r"\b[0-9a-f]{8}\b", listed) == [ids["passed"][-8:]]


@pytest.mark.parametrize("form", ["--patch", "--markdown"])
def test_recorded_text_cannot_steer_the_terminal(shared, ids, form):
    for name in ("idle", "hostile"):
        shown = re.sub(r"\x1b\[[\d;]*m", "", on_a_terminal(shared, "review", ids[name], form))
        assert "title" in shown and not re.search("[\x1b\x07\x9b\u202e]", shown)


def test_the_library_shows_the_verdict_and_filters_by_it(shared, ids):
    _, row = shared.cli("rec", "list", "--project", "doors", "--verdict", "failed").out.splitlines()
    assert row.split()[:2] == [ids["failed"], "failed"]
    for verb in ("get", "evidence"):
        assert shared.cli("rec", verb, ids["failed"]).out.startswith("FAILED: 1 test failed")


def test_a_version_1_step_whose_runner_failed_has_no_tick(shared):
    work = lying(shared.home / "recordings")
    lines = map(json.loads, work.folder.journal.read_bytes().splitlines())
    old = [{k: v for k, v in line.items() if k not in ("pos", "crc")} for line in lines]
    old[0]["version"] = 1
    work.folder.journal.write_text("".join(f"{json.dumps(line)}\n" for line in old))
    assert "✗ Shell: pytest | tail -3" in shared.cli("rec", "get", work.folder.id).out


def test_a_turn_is_reviewed_and_exported_by_itself(shared, client, ids):
    turns = ids["turns"]
    assert shared.cli("review", turns, "--turn", "1").out.startswith("FAILED (turn 1): ")
    assert shared.cli("review", turns, "--turn", "last").out.startswith("PASSED (turn 2): ")
    last = shared.data("rec", "export", turns, "--turn", "last")
    assert [each["included"] for each in last["placements"]] == [False, True]
    assert client.rec_export(turns, turn=2).export_id == last["export_id"]
    assert [each.included for each in client.rec_export(turns, turn=1).placements] == [True, False]
    refused("not_found", client.rec_export, turns, turn=3)
    for wrong in (0, "first", True, "9" * 5000):
        refusal = refused("invalid_request", client.rec_review, turns, turn=wrong)
        assert refusal.message.endswith("turn: Input should be a number from 1, or 'last'.")
    refused("invalid_request", client.rec_export, turns, turn=1, range={"to_action": "evt-001"})
    for wrong in ("0", "first", "²"):
        assert shared.envelope("review", turns, "--turn", wrong)[0] == 2


def test_a_model_gets_a_huge_review_cut_short_and_is_told_what_is_left_out(shared):
    recording_id = huge(shared.home / "recordings").folder.id
    shared.data("grants", "add", "reviewer", "--scope", "rec:read")
    with McpClient(shared, "--profile", "evidence", name="reviewer") as agent:
        result = agent.call("rec_review", recording_id=recording_id, patch=True)
        assert agent.data("rec_review", recording_id=recording_id, turn="2")["turn"] == 2
    review = result["structuredContent"]
    assert len(result["content"][0]["text"]) < 50_000
    assert review["verdict"] == "failed"
    assert {"files": 370, "checks": 390, "turns": 2}.items() <= review["omitted"].items()


def test_a_short_review_reaches_a_model_whole_and_an_early_failure_is_never_cut(tmp_path):
    review = review_of(honest(tmp_path).timeline, patch=True).model_dump()
    assert shortened_review(review) == review
    work = Work(tmp_path).shell("pytest tests/early", FAILING, "failed")
    for n in range(30):
        work.shell(f"pytest tests/later_{n}", PASSING)
    work.done()
    checks = shortened_review(review_of(work.timeline).model_dump())["checks"]
    assert (len(checks), checks[0]["result"]) == (10, "failed")


def test_a_review_of_megabytes_arrives_whole(shared):
    work = Work(shared.home / "recordings")
    for number in range(30):
        work.ask(f"{number} " + "é" * 40_000)
    timeline = read_timeline(work.done().journal)
    assert shared.client().rec_review(work.folder.id) == review_of(timeline)
