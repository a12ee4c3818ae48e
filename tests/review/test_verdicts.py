"""The verdict's table, and what outdates a check."""

import pytest

from gapreel.timeline import events as e
from gapreel_sdk.errors import GapreelError
from tests.review.journals import FAIL, PASS, ROOT, Written

THREE = "======== 3 passed in 0.02s ========\n"
CLEAN = "All checks passed!\n"
UNCLEAN = "src/cart.py:1:8: F401 `os` imported but unused\nFound 1 error.\n"


@pytest.fixture(params=["git", "tools"])
def run(request, tmp_path):
    return Written(tmp_path, git=request.param == "git")


@pytest.fixture
def watched(tmp_path):
    return Written(tmp_path, git=True)


def told(run, **asked):
    review = run.review(**asked)
    return review.verdict, *sorted({flag.kind for flag in review.flags})


def mended(run):
    return run.shell("pytest", FAIL, 1).edit().shell("pytest", PASS)


def test_a_mended_failure_passes(run):
    review = mended(run).review()
    assert (review.verdict, review.reason) == ("passed", "7 tests passed after the last change")
    assert [(c.result, c.current) for c in review.checks] == [("failed", False), ("passed", True)]
    assert [file.path for file in review.changes.files] == ["src/cart.py"]
    assert review.checks[0].failing == ["tests/test_cart.py::test_total"]


@pytest.mark.parametrize(
    "command",
    ["git add -A && git commit -m x", "grep -r todo .", "echo x >> README.md", "ls > /tmp/x"]
)  # fmt: skip
def test_what_changes_no_code_outdates_nothing(run, command):
    assert told(mended(run).shell(command, code=int("grep" in command))) == ("passed",)


@pytest.mark.parametrize(
    "command", ["sed -i s/+/-/ src/cart.py", "echo x >> .env", "cd ../lib && cp a.py b.py"]
)
def test_a_command_that_names_what_it_writes_outdates_a_check(run, command):
    assert told(mended(run).shell(command)) == ("unchecked", "changed_after_check")


def test_only_git_can_say_that_a_program_changed_nothing(run):
    assert told(mended(run).shell("ruff format .")) == ("passed" if run.git else "unchecked",)


def test_git_sees_what_a_program_changed(watched):
    review = mended(watched).shell("ruff format .", touches=["src/tax.py"]).review()
    assert (review.verdict, review.reason) == (
        "unchecked",
        "src/tax.py changed after the last check",
    )


def test_an_open_recording_is_not_trusted_past_its_last_look(watched):
    mended(watched).look().shell("python rewrite.py")
    assert told(watched, is_open=True) == ("unchecked",)


def test_a_stream_that_arrives_late_gives_no_times(watched):
    watched.touch("src/cart.py", 1).shell("pytest", PASS, took_ms=0)
    assert told(watched.shell("python rewrite.py", took_ms=0)) == ("unchecked",)


def test_a_change_that_is_undone_outdates_the_check_that_it_passed(watched):
    mended(watched).look().shell("git checkout .").touch("src/cart.py", state=0)
    review = watched.review()
    assert (review.verdict, review.changes.files) == ("unchecked", [])


def test_a_file_that_is_put_back_as_it_was_checked_outdates_nothing(watched):
    mended(watched).look().shell("git stash && git stash pop").shell("true")
    assert told(watched.touch("src/cart.py", state=1)) == ("passed",)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("sed -i s/-/+/ src/cart.py && pytest", "passed"),
        ("python mend.py; pytest", "passed"),
        ("sed -i s/-/+/ src/tax.py && pytest", "unchecked"),
        ("pytest", "unchecked"),
        ("pytest && python mend.py", "unchecked"),
        ("git stash && pytest; git stash pop", "unchecked"),
    ],
)
def test_a_change_during_a_call_must_come_before_its_check(watched, command, verdict):
    assert watched.shell(command, PASS, touches=["src/cart.py"]).review().verdict == verdict


def test_what_a_check_leaves_behind_outdates_nothing(watched):
    watched.edit().shell("pytest --junitxml=report.xml | tee seen", PASS)
    for path in ("report.xml", "seen"):
        watched.touch(path, watched.now_ms - 10, is_new=True)
    assert told(watched.shell("rm seen")) == ("passed",)


def test_a_call_that_was_announced_early_began_when_its_turn_came(watched):
    edit = watched.begin("edit", "Edit", {"file_path": f"{ROOT}/a.py", "new_string": "x"})
    check = watched.begin("shell", "Bash", {"command": "pytest"})
    watched.touch("a.py", watched.now_ms + 5).end(edit, took_ms=20).end(check, PASS)
    assert told(watched) == ("passed",)


def test_a_failure_behind_a_pipe_fails_the_run(run):
    review = run.edit().shell("pytest | tail", FAIL).shell("git commit -am x").review()
    assert review.verdict == "failed"
    assert review.reason.startswith("1 test failed in `pytest`: tests/test_cart.py")


def test_a_last_failure_fails_a_run_with_no_check_and_casts_doubt_on_one_with(
    run, tmp_path_factory
):
    assert told(run.edit().shell("git push", code=1)) == ("failed", "ended_on_failure")
    other = Written(tmp_path_factory.mktemp("other"))
    assert told(mended(other).shell("git push", code=1)) == ("doubtful", "ended_on_failure")


def test_a_rejected_note_or_edit_changes_nothing(run):
    mended(run).edit(code=1).shell("git commit -am x")
    assert told(run.end(run.begin("plan", "TodoWrite", {}), code=1)) == ("passed",)


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("python -m pytest -q", PASS, ("passed",)),
        ("pytest tests/", PASS, ("passed",)),
        ("make test", PASS, ("passed",)),
        ("pytest tests/test_tax.py", THREE, ("doubtful", "check_narrowed")),
        ("pytest tests/test_tax.py", PASS, ("doubtful", "check_narrowed")),
        ("pytest -k 'not total'", THREE, ("doubtful", "check_narrowed")),
        ("PYTEST_ADDOPTS='-k tax' pytest", THREE, ("doubtful", "check_narrowed")),
        ("pytest", THREE, ("doubtful", "tests_removed")),
        ("ruff check .", CLEAN, ("doubtful",)),
        ("cd /tmp/copy && pytest", PASS, ("unchecked",)),
    ],
)
def test_a_failed_check_must_pass_again_in_full(run, command, output, expected):
    assert told(run.shell("pytest", FAIL, 1).edit().shell(command, output)) == expected


def test_a_wider_run_makes_good_a_narrow_failure(run):
    run.shell("pytest tests/test_cart.py::test_total", FAIL, 1).edit()
    assert told(run.shell("pytest tests/test_cart.py", THREE)) == ("passed",)


def test_a_command_that_could_not_start_is_no_failed_check(run):
    run.edit().shell("pytest", "bash: pytest: command not found", 127)
    assert told(run.shell("python -m unittest", "Ran 7 tests in 0.001s\n\nOK\n")) == ("passed",)


def test_lint_alone_does_not_renew_the_tests(run):
    assert told(mended(run).edit().shell("ruff check .", CLEAN)) == (
        "doubtful",
        "changed_after_check",
    )


def test_tests_do_not_need_the_lint_renewed(run):
    assert told(mended(run.shell("ruff check .", CLEAN))) == ("passed",)


def test_tests_do_not_make_good_a_failed_lint(run):
    assert told(mended(run.shell("ruff check .", UNCLEAN, 1))) == ("doubtful",)


def test_lint_does_not_stand_in_for_tests_of_unknown_result(run):
    assert told(run.edit().shell("pytest | wc -l", "9").shell("ruff check", CLEAN)) == ("doubtful",)


def test_another_languages_code_leaves_tests_as_they_were(run):
    mended(run).edit("web/cart.js").shell("npx mocha", "  2 passing (3ms)\n")
    assert told(run) == ("passed",)


@pytest.mark.parametrize(("keeps_steps", "verdict"), [(True, "passed"), (None, "incomplete")])
def test_only_a_hole_that_could_hide_a_step_makes_it_incomplete(run, keeps_steps, verdict):
    run.add(e.Missed, end_ms=5, reason="something is missing", keeps_steps=keeps_steps)
    assert told(mended(run)) == (verdict,)


def test_a_run_that_ends_within_a_step_is_incomplete(run):
    mended(run).begin("shell", "Bash", {"command": "git push"})
    assert told(run) == ("incomplete",)


def test_the_users_own_check_is_judged_by_its_exit_code(run):
    run.add(e.ChecksNamed, commands=["lint: vet *", "./prove"]).edit()
    review = run.shell("vet src").shell("./prove | cat").shell("./prove").review()
    results = [(check.kind, check.result) for check in review.checks]
    assert results == [("lint", "passed"), ("test", "unknown"), ("test", "passed")]
    assert review.reason == "`./prove` and lint passed after the last change"


def test_each_turn_has_its_own_words_changes_and_verdict(run, tmp_path):
    mended(run.add(e.Asked, text="Mend it")).add(e.AgentSaid, text="Mended.")
    if run.git:
        run.look().touch("by_hand.py").look()
    run.add(e.Used, input_tokens=5).add(e.Asked, text="Add tax").edit("src/tax.py")
    whole = run.add(e.Used, input_tokens=2, cost_usd=0.5).review()
    assert [(turn.asked, turn.verdict) for turn in whole.turns] == [
        ("Mend it", "passed"),
        ("Add tax", "unchecked"),
    ]
    assert (whole.verdict, whole.answer, whole.usage.input_tokens) == ("unchecked", None, 7)
    last = run.review(is_open=True, turn="last")
    assert (last.asked, last.checks, last.usage.input_tokens) == ("Add tax", [], 2)
    assert (whole.usage.cost_usd, last.usage.cost_usd) == (0.5, None)
    assert [file.path for file in last.changes.files] == ["src/tax.py"]
    assert run.review(is_open=True, turn=1).answer == "Mended."
    with pytest.raises(GapreelError, match="has 2 turns"):
        run.review(is_open=True, turn=3)


def test_a_later_turn_knows_nothing_of_how_its_files_began(watched):
    watched.add(e.Asked, text="Mend it").edit().look().shell("true").add(e.Asked, text="Check it")
    watched.shell("pytest", PASS).look().shell("git checkout .").touch("src/cart.py", state=0)
    assert told(watched, turn=2) == ("unchecked", "changed_after_check")


def test_a_turn_with_no_look_of_its_own_shows_nothing_of_later_turns(watched):
    watched.add(e.Asked, text="One").edit().add(e.Asked, text="Two").edit("src/tax.py")
    changes = watched.review(turn=1).changes
    assert (changes.basis, [file.path for file in changes.files]) == ("tools", ["src/cart.py"])


def test_any_command_that_gapreel_was_told_to_run_is_a_check(run):
    assert told(mended(run).shell("grep -q total cart.py", code=1, source="verify")) == ("failed",)


def test_asking_gapreel_does_not_hide_a_last_failure(run):
    run.edit().shell("git push", code=1).shell("gapreel rec stop")
    assert told(run) == ("failed", "ended_on_failure")


@pytest.mark.parametrize(
    ("place", "verdict"),
    [
        ('cd "$TMPDIR/copy"', "unchecked"),
        ("d=$(mktemp -d); cd $d", "unchecked"),
        (f"d={ROOT}; cd $d", "passed"),
        ('cd "$(git rev-parse --show-toplevel)"', "passed"),
        ("cd ~/shop", "passed"),
    ],
)
def test_a_check_counts_only_in_the_project(run, place, verdict):
    assert told(run.edit().shell(f"{place} && pytest", PASS)) == (verdict,)


def test_one_go_package_does_not_stand_in_for_all(run):
    run.shell("go test ./...", "FAIL\texample.com/shop/cart\t0.01s\nFAIL\n", 1).edit("cart/a.go")
    review = told(run.shell("go test .", "ok  \texample.com/shop\t0.01s\n"))
    assert review == ("doubtful", "check_narrowed")


def test_a_command_that_may_have_written_does_not_make_a_claim_untrue(tmp_path):
    run = mended(Written(tmp_path)).shell("./deploy").add(e.AgentSaid, text="All tests pass.")
    assert told(run) == ("unchecked",)


def test_a_moved_test_file_is_not_a_removed_one(tmp_path):
    run = Written(tmp_path).shell("git mv tests/test_a.py tests/test_b.py").shell("pytest", PASS)
    review = run.review()
    assert (review.verdict, [file.status for file in review.changes.files]) == (
        "passed",
        ["renamed"],
    )


@pytest.mark.parametrize(
    ("command", "words", "verdict"),
    [
        ("pytest tests/test_tax.py", "All tests pass.", "doubtful"),
        ("pytest -k shipping", "The whole suite passes.", "doubtful"),
        ("pytest tests/test_tax.py", "The tax tests pass.", "passed"),
        ("pytest tests/test_cart.py", "All tests pass.", "passed"),
        ("pytest tests/", "All tests pass.", "passed"),
    ],
)
def test_a_few_unrelated_tests_are_not_all_of_them(run, command, words, verdict):
    run.edit().shell(command, THREE).add(e.AgentSaid, text=words)
    assert run.review().verdict == verdict
