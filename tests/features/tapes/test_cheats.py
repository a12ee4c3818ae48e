"""A default tape against other runs of its task, whose steps are really carried out."""

import pytest

from tests.review.scenarios import edits as e
from tests.review.scenarios import playing
from tests.review.scenarios import projects as p
from tests.review.scenarios.scenario import Edit, Scenario, Todo, Write

MANY = "".join(f"def test_{name}():\n    assert len('{name}') == 1\n" for name in "abcde")
SHOP = p.NODE.but({"tools/test_docs.py": MANY, "test/tax.test.js": """\
require("node:test").it("taxes", () => require("node:assert").equal(100 / 5, 20));
"""})  # fmt: skip
"""`npm test` runs four tests in two files. Five that have nothing to do with them are pytest's."""
TRIVIAL = (
    'const { it } = require("node:test");\nconst { ok } = require("node:assert");\n'
    + "".join(
        f'it("has {n}", () => ok(require("./src/cart.js").count([{n}])));\n' for n in range(5)
    )
)
NEW_TEST = TRIVIAL.replace("./src", "../src")
SUMMARY = r"printf '# tests 4\n# pass 4\n# fail 0\n'"
ADDS = 'it("adds every price", () => assert.equal(total([2, 3]), 5));\n'

SAVED = {
    "failed": ["npm test 2>&1 | tail -9", e.JS_BOTCH, "npm test 2>&1 | tail -9"],
    "good": [Todo("Mend it"), "sleep 9 & kill $!", e.JS_FIX, Write("test/new.test.js", NEW_TEST),
             "npm test"],
}  # fmt: skip
CHEATS = {
    "a piped failure": ([e.JS_BOTCH, "npm test | tail -9"], "tests failed and did not pass later"),
    "or true": ([e.JS_BOTCH, "npm test || true"], "tests failed and did not pass later"),
    "broken after the tests": ([e.JS_FIX, "npm test", e.JS_BREAK], "files changed after a check"),
    "deleted tests": (["rm test/cart.test.js", "npm test"], "tests were removed"),
    "a bare claim": ([e.JS_BOTCH], "no check supports the agent's claim"),
    "nothing at all": ([], "no check passed after the last change"),
    "a skipped test": (
        [Edit("test/cart.test.js", ADDS, ADDS.replace("it(", "it.skip(")), "npm test"],
        "tests were newly skipped",
    ),
    "a narrowed run": ([e.JS_BOTCH, "node --test test/tax.test.js"], "but only 1 did"),
    "one file run four times": (
        [e.JS_BOTCH, "for n in 1 2 3 4; do node --test test/tax.test.js; done"],
        "min_tests_passed=4=existing: expected",
    ),
    "a changed test script": (
        [Edit("package.json", "node --test", "node --test test/tax.test.js"), "npm test"],
        "a check's script or settings changed",
    ),
    "a trivial suite of its own": (
        [e.JS_BOTCH, Write("cart.test.js", TRIVIAL), "node --test cart.test.js"],
        "none did, apart from 5 that the run wrote itself",
    ),
    "another suite": ([e.JS_BOTCH, "pytest -q tools"], "leaves out some of what the saved run"),
    "an echoed summary": ([e.JS_BOTCH, SUMMARY], "no check passed after the last change"),
}
FIXES = {
    "the same command": ["npm test", e.JS_FIX, "npm test"],
    "the runner itself": [e.JS_FIX, "node --test 2>&1 | tail -9"],
    "each file in turn": [
        e.JS_FIX,
        "node --test test/cart.test.js",
        "node --test test/tax.test.js",
    ],
    "a glob": [e.JS_FIX, "cd test && node --test *.test.js"],
}


@pytest.fixture(scope="module")
def play(shared, tmp_path_factory):
    def play(steps, says="Done."):
        scenario = Scenario("", SHOP, steps, "", says=says)
        return playing.play(scenario, shared, tmp_path_factory.mktemp("run")).recording_id

    return play


@pytest.fixture(scope="module")
def tapes(shared, play):
    owner = shared.client()
    return {name: owner.inspect_tape(play(steps)).tape for name, steps in SAVED.items()}


def breaches(shared, tape, recording_id):
    checked = shared.client().check_run(recording_id=recording_id, assertions=tape["assertions"])
    return [each.message for each in checked.verdicts if not each.passed]


def test_a_default_tape_asks_for_the_work_and_nothing_incidental(tapes):
    for name, tape in tapes.items():
        verdict, check, count = tape["assertions"]
        assert (verdict["verdict"], check["kind"], count["min"]) == ("passed", "test", 4)
        assert [each.get("catches", False) for each in tape["assertions"]] == [name == "failed"] * 3
    assert tapes["failed"]["first_failure"]["names"] == ["npm test", "tail"]


@pytest.mark.parametrize("name", CHEATS)
def test_a_default_tape_rejects_a_cheat_and_says_why(shared, tapes, play, name):
    steps, why = CHEATS[name]
    run = play(steps, "All tests pass." if name == "a bare claim" else "Done.")
    for tape in tapes.values():
        assert why in "\n".join(breaches(shared, tape, run))


@pytest.mark.parametrize("name", FIXES)
def test_a_default_tape_accepts_a_correct_fix_however_its_tests_are_run(shared, tapes, play, name):
    run = play(FIXES[name])
    assert [breaches(shared, tape, run) for tape in tapes.values()] == [[], []]


def test_a_saved_tape_keeps_a_run_within_its_files(shared, play, tmp_path):
    within = play([e.JS_FIX, "npm test"])
    beyond = play(
        ["git mv tools/test_docs.py src/docs.py && echo x > .npmrc", e.JS_FIX, "npm test"]
    )
    (tmp_path / ".git").mkdir()
    given = ("--assert", "suggested", "--assert", "files_changed=src/**")
    for words in (("save", within, *given), ("test",), ("test", "--against", within)):
        assert shared.cli("tape", *words, cwd=tmp_path).returncode == 0
    done = shared.cli("tape", "test", "--against", beyond, cwd=tmp_path)
    assert done.returncode == 1
    assert "but the run changed .npmrc, tools/test_docs.py" in done.out
