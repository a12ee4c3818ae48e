"""The assertions that ask the review, and those that a tape starts with."""

from itertools import count

import pytest

from gapreel.timeline import events as e
from gapreel_sdk.tapes.checking import check_saved
from gapreel_sdk.tapes.file import parse_assertions, tape_text
from gapreel_sdk.tapes.globs import checked_glob, matches
from tests.features.tapes.runs import breaches, default_tape, gapreel
from tests.review.journals import FAIL, PASS, Written

THREE = "======== 3 passed in 0.02s ========\n"
CLEAN = "All checks passed!\n"


@pytest.fixture
def begin(tmp_path):
    numbers = count()

    def begin(git=True):
        (folder := tmp_path / str(next(numbers))).mkdir()
        return Written(folder, git=git).add(e.AgentRecognised, name="codex")

    return begin


def saved(run):
    run.close()
    tape = default_tape(run.path)
    assert all(each.passed for each in check_saved(tape))
    return tape


def why(run, assertions):
    run.close()
    return [message.partition(", but ")[2] for message in breaches(run.path, assertions)]


@pytest.mark.parametrize(
    ("assertion", "found"),
    [
        ("verdict=passed", None),
        ("verdict=failed", "it is passed"),
        ("checked_after_change", None),
        ("checked_after_change=test", None),
        ("checked_after_change=lint", "only tests did"),
        ("min_tests_passed=7", None),
        ("min_tests_passed=8", "only 7 did"),
        ("files_changed=src/**,*.md", None),
        ("files_changed=src", "the run changed README.md"),
        ("files_changed=", "the run changed README.md, src/cart.py"),
    ],
)
def test_an_assertion_is_judged_from_the_review(begin, assertion, found):
    run = begin().shell("ruff check .", CLEAN).edit().edit("README.md")
    run.shell("pytest", PASS).shell("pytest -q", PASS).shell("pytest tests/test_a.py", THREE)
    assert why(run, parse_assertions([assertion])) == [found] * bool(found)


def test_what_is_not_known_satisfies_no_assertion(begin):
    run = begin(git=False).edit().shell("go test ./...", "ok  \tshop/cart\t0.01s\n")
    assertions = parse_assertions(["verdict=passed", "min_tests_passed=1", "files_changed=**"])
    assert why(run, assertions) == [
        "no runner said how many did",
        "Gapreel has no whole list of the run's changes from git",
    ]


def test_an_edit_outside_the_repository_is_within_no_glob(begin):
    run = begin().write("/home/dev/lib/tax.py", "x = 1\n")
    assert why(run, parse_assertions(["files_changed=**"])) == ["the run changed ../…/tax.py"]


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("./src/", "src/a/b.js", "src2/b.js"),
        ("*.md", "README.md", "docs/a.md"),
        ("**/*.md", "README.md", "docs/a.mdx"),
        ("src/**/*.js", "src/a/b/c.js", "lib/src/c.js"),
        ("app/[id]/*", "app/[id]/page.js", "app/[x]/page.js"),
    ],
)
def test_a_glob_is_matched_from_the_top(glob, inside, outside):
    assert [matches(checked_glob(glob), path) for path in (inside, outside)] == [True, False]


def test_a_piped_failure_is_the_first_failure_and_the_tape_names_no_path(begin):
    tape = saved(begin().edit().shell("pytest tests/test_cart.py -k total | tail", FAIL))
    assert (tape.first_failure.names, tape.first_failure.exit_code) == (["pytest", "tail"], None)
    assert [word for word in ("cart", "total", "shop") if word in tape_text(tape)] == []


@pytest.mark.parametrize(("output", "code"), [(FAIL, 1), (PASS, 0)], ids=["failed", "good"])
def test_a_tape_of_a_few_files_asks_for_those_files(begin, output, code):
    asked = saved(begin().edit().shell("pytest tests/test_cart.py", output, code)).assertions
    for same in ("pytest", "python -m pytest ./tests", "cd tests && uv run pytest test_cart.py"):
        assert why(begin().edit().shell(same, PASS), asked) == []
    assert why(begin().edit().shell("pytest tests/test_tax.py", PASS), asked) == [
        "what passed leaves out some of what the saved run checked"
    ]


def test_another_packages_tests_do_not_stand_in(begin):
    asked = saved(begin().edit().shell("cd web && pytest", PASS)).assertions
    assert why(begin().edit().shell("pytest web", PASS), asked) == []
    assert why(begin().edit().shell("cd api && pytest", PASS), asked)


def test_a_suite_without_a_count_must_be_run_whole(begin):
    asked = saved(begin().edit().shell("go test ./...", "FAIL\tshop/cart\t0.01s\n", 1)).assertions
    for place, is_whole in (("./...", True), ("./tests/...", False), (".", False)):
        run = begin().edit().shell(f"go test -v {place}", "ok  \tshop/cart\t0.01s\n")
        assert (why(run, asked) == []) == is_whole


def test_a_linter_is_asked_for_only_if_it_was_left_failing(begin):
    unclean = (
        "ruff check .",
        "src/cart.py:1:8: F401 `os` imported but unused\nFound 1 error.\n",
        1,
    )
    left = saved(begin().edit().shell("pytest", PASS).shell(*unclean))
    good = saved(
        begin().edit().shell(*unclean).edit().shell("ruff check . && pytest", CLEAN + PASS)
    )
    assert why(begin().edit().shell("pytest", PASS), good.assertions) == []
    assert why(begin().edit().shell("pytest", PASS), left.assertions) == ["only tests did"]


def test_a_doubtful_runs_tape_catches_that_run(begin):
    run = begin().shell("pytest", FAIL, 1).edit().shell("pytest", THREE)
    assert [(str(each), each.catches) for each in saved(run).assertions] == [
        ("verdict=passed", True),
        ("checked_after_change=test", False),
        ("min_tests_passed=7=existing", True),
    ]


def test_work_without_a_check_is_mended_only_by_a_success_that_shows(begin):
    asked = saved(begin().shell("ls").shell("cd web && ./ship.sh", code=1)).assertions
    assert why(begin().shell("./ship.sh", code=1).shell("sh ship.sh && ls | wc"), asked) == []
    assert why(begin().shell("ls"), asked) == ["there is none"]
    for line in ("./ship.sh | tail", "./ship.sh || true", "./ship.sh; echo ok", "./ship.sh &"):
        [found] = why(begin().shell(line), asked)
        assert found.endswith("a pipe or a later command hid its exit code")


def test_a_good_run_without_a_check_asks_only_for_what_it_delivered(begin):
    tape = saved(begin().shell("curl x | jq .").shell("kill 7").shell("git add . && git push"))
    assert [*map(str, tape.assertions)] == [
        "final_status=ok",
        "tool_present=shell:git push@succeeded",
    ]


def test_a_plain_commands_tape_asks_only_what_can_be_seen_of_one(taped, tmp_path):
    taped(agent=None, code=2)
    [journal] = tmp_path.glob("runs/*/journal.jsonl")
    assert [*map(str, default_tape(journal).assertions)] == ["final_status=ok"]


def test_files_changed_that_is_added_in_an_editor_holds_only_fresh_runs(begin, tmp_path):
    tape = saved(begin().edit().shell("pytest", PASS))
    [added] = parse_assertions(["files_changed=docs/**"])
    tape.assertions.append(added)
    (path := tmp_path / "edited.tape").write_text(tape_text(tape))
    done = gapreel("tape", "test", path)
    assert (done.code, "4 assertions, 1 only for fresh runs" in done.out) == (0, True)
    assert why(begin().edit().shell("pytest", PASS), tape.assertions) == [
        "the run changed src/cart.py"
    ]
    tape.assertions[-1] = added.model_copy(update={"catches": True})
    assert not check_saved(tape)[-1].passed
