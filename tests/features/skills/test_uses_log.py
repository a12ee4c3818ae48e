"""The log of outcomes, and the hit rates that come of it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gapreel.features.skills.ledger import SkillLedger
from gapreel.features.skills.outcomes import bench, report
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import SkillOutcome
from gapreel_sdk.home import Home
from tests.support.refusals import refused

FROZEN = Path(__file__).parents[2] / "formats" / "skill-logs-v1"


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def log(home):
    ledger = SkillLedger(home)

    def log(*words, revision="a", **more):
        return report(ledger, SkillOutcome("release", *words, **more), revision, Scrubber())

    return log


def reread(home, revision="a"):
    return bench("release", SkillLedger(home).outcomes.of("release"), revision)


@pytest.mark.parametrize(
    ("hits", "uses", "interval"),
    [
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
        (3, 3, (0.4385, 1)),
    ],
)
def test_a_hit_rate_comes_with_its_sample_size_and_wilsons_interval(
    log, home, hits, uses, interval
):
    for n in range(uses):
        log("success" if n < hits else "failure")
    found = reread(home)
    assert (found.hits, found.uses, found.interval) == (hits, uses, interval)
    assert found.hit_rate == pytest.approx(hits / uses, abs=1e-4)


def test_uses_are_tallied_and_those_of_the_present_text_told_apart(log, home):
    log("failure", retries=3)
    log("partial", interventions=2)
    log("success", retries=1, revision="b")
    found = log("success", revision="b").skill
    assert found == reread(home, "b")
    assert (found.hit_rate, found.clean_hits, found.partial, found.failures) == (0.5, 1, 1, 1)
    assert (found.retries, found.interventions) == (4, 2)
    assert (found.current.hits, found.current.uses) == (2, 2)
    assert [use.retries for use in found.latest] == [0, 1, 0, 3]


def test_a_recording_counts_once_and_corrections_are_only_appended(log, home):
    first = log("failure", recording_id="rec_1").use
    before = home.skill_outcomes.read_bytes()
    second = log("success", recording_id="rec_1")
    assert (second.undone, second.skill.uses, second.skill.hits) == (first, 1, 1)
    assert log(undo=True).skill.latest == [first] == reread(home).latest
    assert log(undo=True).skill.hit_rate is None
    refused("not_found", log, undo=True)
    assert home.skill_outcomes.read_bytes().startswith(before)


def test_labels_are_no_uses_and_ignore_case_and_spacing(log, home):
    assert log(labels=["Needs  review", "needs review", "ci"]).skill.labels == [
        "Needs review",
        "ci",
    ]
    log(remove_labels=["NEEDS REVIEW"], labels=["reviewed\u2028now", "CI"])
    assert (reread(home).labels, reread(home).uses) == (["ci", "reviewed now"], 0)


@pytest.mark.parametrize(
    ("code", "asked"),
    [
        ("invalid_request", {}),
        ("invalid_request", {"retries": 1, "labels": ["x"]}),
        ("invalid_request", {"outcome": "success", "undo": True}),
        ("not_found", {"outcome": "success", "remove_labels": ["absent"]}),
        ("too_large", {"outcome": "success", "labels": list("abcdefghijklmnopqrst")}),
    ],
)
def test_a_refused_report_logs_nothing(log, home, code, asked):
    log(labels=["kept"])
    before = home.skill_outcomes.read_bytes()
    refused(code, log, **asked)
    assert home.skill_outcomes.read_bytes() == before


def test_secrets_in_notes_and_labels_are_not_stored(log, home):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    assert log("failure", note=f"used {token}", labels=[token]).use.note == "used [redacted]"
    assert token not in home.skill_outcomes.read_text()


def test_reports_at_the_same_time_are_all_kept(log, home):
    with ThreadPoolExecutor(8) as pool:
        sizes = sorted(each.skill.uses for each in pool.map(log, ["success"] * 80))
    assert (sizes, reread(home).uses) == (list(range(1, 81)), 80)


def test_a_log_that_was_edited_or_torn_loses_only_its_bad_lines(log, home):
    log("success")
    log("failure")
    one, two = home.skill_outcomes.read_text().splitlines()
    later_kind = json.dumps({"version": 1, "kind": "rating"})
    lines = ["\ufeff" + one, "", "[]", later_kind, two[:-9]]
    home.skill_outcomes.write_bytes("\r\n".join(lines).encode())
    logged = log("partial")
    assert [use.outcome for use in reread(home).latest] == ["partial", "success"]
    assert logged.skill == reread(home)
    assert "do not count: 3, 4, 5." in logged.notices[0]


def test_version_1_logs_open_whole(home):
    shutil.copytree(FROZEN, home.path, dirs_exist_ok=True)
    found = reread(home, "5b0f7c1e9a2d4c36")
    assert (found.uses, found.hits, found.current.uses, found.labels) == (2, 1, 1, ["reviewed"])
    assert [use.note for use in found.latest] == [None, "The tag existed"]
    before, after = SkillLedger(home).evaluations.of("release").change
    assert (before.score, after.score) == (80, 100)


def test_a_log_from_a_later_release_is_refused_and_left_alone(log, home):
    home.skill_outcomes.write_text('{"version": 2}\n')
    for _ in range(2):
        assert "Upgrade" in refused("unreadable", log, "success").next
    assert home.skill_outcomes.read_text() == '{"version": 2}\n'
