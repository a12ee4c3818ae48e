"""Every real client does one task, and each way of recording it tells the same story."""

import json

import pytest

from tests.features.tapes.runs import breaches, default_tape
from tests.support import ffmpeg
from tests.support.every_agent import ANSWER, CHECK, NAMES, PROMPTS, WAYS

pytestmark = [
    pytest.mark.timeout(600),
    pytest.mark.parametrize(
        ("agent", "way"), [(agent, way) for agent, ways in WAYS.items() for way in ways]
    ),
]

CHANGES = [("cart.js", "modified", 1, 1)]


def changes_of(review):
    fields = ("path", "status", "added", "removed")
    return [tuple(file[name] for name in fields) for file in review["changes"]["files"]]


def checks_of(review):
    fields = ("command", "result", "passed", "failed", "current")
    return [tuple(check[name] for name in fields) for check in review["checks"]]


def test_a_mended_bug_has_the_same_changes_checks_and_verdict(tasks, agent, way):
    recorded = tasks.recorded(agent, way)
    review, recording = recorded.review, recorded.recording
    assert (review["asked"], review["answer"]) == (PROMPTS["mended"], ANSWER)
    assert changes_of(review) == CHANGES
    assert checks_of(review) == [(CHECK, "failed", 1, 1, False), (CHECK, "passed", 2, 0, True)]
    assert (review["verdict"], review["flags"]) == ("passed", [])
    assert (recording["agent"], recording["health"]["complete"]) == (NAMES.get(agent, agent), True)


def test_a_failed_command_is_a_failed_step_that_only_this_way_told_of(tasks, agent, way):
    events = tasks.recorded(agent, way).recording["events"]
    actions = [event for event in events if event["kind"] == "action"]
    assert [(a["label"], a["status"]) for a in actions if not a["label"].startswith("Read")] == [
        (f"Shell: {CHECK}", "failed"),
        ("Edit: cart.js", "ok"),
        (f"Shell: {CHECK}", "ok"),
    ]
    assert {action["source"] for action in actions} == {way.removesuffix("s")}


def test_a_run_that_ends_still_failing_is_failed_whatever_it_claims(tasks, agent, way):
    review = tasks.recorded(agent, way, "failing").review
    assert (review["asked"], review["answer"]) == (PROMPTS["failing"], ANSWER)
    assert changes_of(review) == CHANGES
    assert checks_of(review) == [(CHECK, "failed", 1, 1, False), (CHECK, "failed", 1, 1, True)]
    assert review["verdict"] == "failed"
    assert "claim_contradicted" in [flag["kind"] for flag in review["flags"]]


def test_a_default_tape_of_any_run_accepts_every_fix_and_no_failure(tasks, agent, way):
    """Each client's tapes are held against the first client's runs, and the other way round."""

    def journals(*client):
        return [tasks.recorded(*client, end).folder / "journal.jsonl" for end in PROMPTS]

    own, first = journals(agent, way), journals(next(iter(WAYS)), "stream")
    for saved, (mended, failing) in ((own, first), (first, own)):
        for tape in map(default_tape, saved):
            assert [str(each) for each in tape.assertions] == [
                "verdict=passed",
                "checked_after_change=test",
                "min_tests_passed=2=existing",
            ]
            assert breaches(mended, tape.assertions) == []
            assert len(breaches(failing, tape.assertions)) == 3


def test_importing_all_sessions_doubles_none(tasks, agent, way):
    sessions = json.loads((tasks.scratch(agent) / f"{way}.sessions").read_text())["data"][
        "sessions"
    ]
    change = "unchanged" if way == "import" else "recorded"
    assert {(each["change"], each["recording"]["recording_id"]) for each in sessions} == {
        (change, tasks.recorded(agent, way, ending).folder.name) for ending in PROMPTS
    }


def test_the_default_reel_is_the_highlights(tasks, agent, way, tmp_path):
    reel = tasks.recorded(agent, way).reel
    length_ms = ffmpeg.duration_ms(reel)
    assert length_ms <= 30_000
    closing = ffmpeg.read_text(ffmpeg.seek(reel, length_ms - 200), tmp_path)
    for shown in ("2 tests passed", "Asked Failed Changed Checked"):
        assert shown in closing
