"""Readiness: each check can be lost alone, says why, and is remembered when it moves."""

import pytest

from gapreel.features.skills import store
from gapreel.features.skills.ledger import SkillLedger
from gapreel.features.skills.readiness import evaluate
from gapreel.setup import skill as own
from gapreel.setup.user import User
from gapreel_sdk.home import Home
from tests.support.written_skills import UNVERIFIED, WHOLE, write_skill

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def listed(tmp_path):
    """Each time with a new ledger, as after a restart."""
    user = User({"HOME": str(tmp_path)}, tmp_path)

    def listed(text, name="release"):
        own.install(user) if name == own.NAME else write_skill(tmp_path, name, text)
        return evaluate(SkillLedger(Home(tmp_path)), store.find(user, name), user)

    return listed


def lost(skill):
    checks = skill.readiness.checks
    assert sum(check.points for check in checks) == skill.readiness.score
    assert sum(check.out_of for check in checks) == 100
    return {c.name: c.out_of - c.points for c in checks if c.points != c.out_of}


@pytest.mark.parametrize(
    ("edits", "status", "expected", "words"),
    [
        ({"description:": "model: big\ndescription:"}, "ready", {"format": 5}, "line 3"),
        ({"NAME": "other"}, "ready", {"format": 5}, "named other"),
        ({"git push --tags": f"login {TOKEN}"}, "flagged", {"safety": 20}, "line 24: a secret"),
        ({"git push --tags": "rm -rf /"}, "flagged", {"safety": 20}, "destructive"),
        ({"git push --tags": "cat /home/ada/x"}, "flagged", {"safety": 20}, "home"),
        ({"Use when asked": "Made"}, "ready", {"trigger": 5}, "Only its body"),
        ({"Use when asked": "Made", "When to use": "A"}, "incomplete", {"trigger": 10}, "not say"),
        ({"--tags": "{{remote}}"}, "ready", {"inputs": 5}, "for remote."),
        ({"1. ": "- ", "2. ": "- "}, "ready", {"steps": 10}, "not numbered"),
        ({"1. ": "- ", "2. ": "- ", "Steps": "A"}, "incomplete", {"steps": 20}, "no steps"),
        ({"`npm test`": "it"}, "ready", {"verification": 10}, "only prose"),
        ({"Run `npm test`.": "<!-- `x` -->"}, "incomplete", {"verification": 20}, "Nothing says"),
        (
            {"## Verification": "```\n## Verification\n```"},
            "incomplete",
            {"verification": 20},
            "Nothing says",
        ),
        ({"## Verification": "", "2. Run": "2. Check"}, "ready", {"verification": 10}, "A step"),
        ({"Set the version": "TODO"}, "incomplete", {"finished": 10}, "TODO"),
        ({"--tags": "[redacted]"}, "incomplete", {"finished": 10}, "an input"),
    ],
)
def test_a_fault_costs_its_own_check_and_is_named(listed, edits, status, expected, words):
    text = WHOLE
    for old, new in edits.items():
        text = text.replace(old, new)
    skill = listed(text)
    assert (skill.status, lost(skill)) == (status, expected)
    assert words in next(c.detail for c in skill.readiness.checks if c.name in expected)
    assert TOKEN not in skill.model_dump_json()


@pytest.mark.parametrize(
    "text",
    [
        WHOLE,
        "\ufeff" + WHOLE.replace("\n", "\r\n"),
        WHOLE.replace("## Verification", "VERIFICATION:\n---"),
        WHOLE.replace("## Verification", "### 4. **Verify** ✅"),
        WHOLE.replace("1. Set", "### Step 1\nSet").replace("2. Run", "### Step 2\nRun"),
        WHOLE.replace("git push --tags", "grep TODO ${{matrix}} {{.Name}}"),
    ],
)
def test_a_whole_skill_scores_100_however_it_is_typed(listed, text):
    skill = listed(text)
    assert (skill.origin, skill.status, lost(skill)) == ("external", "ready", {})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# Only a title", "no front matter"),
        ("---\nname: release\n---\nBody", "no description"),
        ("---\nname: [\n---\n", "line"),
        (WHOLE.encode("utf-16"), "UTF-8"),
        (WHOLE + "x" * 300_000, "256 KiB"),
    ],
    ids=range(5),
)
def test_a_skill_that_cannot_be_read_is_listed_as_invalid_with_the_cause(listed, text, words):
    skill = listed(text)
    assert (skill.status, skill.readiness.score) == ("invalid", 0)
    assert words in skill.readiness.checks[0].detail


def test_gapreels_own_skill_is_known_and_ready(listed):
    skill = listed(None, own.NAME)
    assert (skill.origin, skill.status, skill.edited) == ("gapreel", "ready", False)


def test_the_last_change_outlasts_looks_and_edits_that_move_nothing(listed, tmp_path):
    assert listed(UNVERIFIED).readiness.last_change is None
    for text in (WHOLE, WHOLE, WHOLE.replace("\n", "\r\n"), WHOLE + "\nThat is all.\n"):
        change = listed(text).readiness.last_change
        assert (change.previous, change.delta, change.reasons) == (80, 20, ["verification +20"])
    change = listed(UNVERIFIED.replace("Set", "TODO")).readiness.last_change
    assert (change.delta, change.reasons) == (-30, ["verification -20", "finished -10"])
    assert len(Home(tmp_path).skill_evaluations.read_text().splitlines()) == 4
    assert not Home(tmp_path).skill_outcomes.exists()
