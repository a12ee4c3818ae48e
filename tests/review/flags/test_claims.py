import pytest

from gapreel.review.flags import of_answer
from tests.review.flags.changes import check

CLAIMS = """All tests pass.
Done; the tests are green.
12 passed in 0.3s
✅ Tests
- **Tests:** ✅
| Tests | 12/12 passing |
I verified it with pytest.
The suite now passes.
`npm test` passes.
`go test ./...` passes
No regressions, and all 12 tests still pass.
I fixed the rounding so the tests pass now.
The tests in `tests/test_cart.py` all pass.
Tests pass with no failures.
I ran the tests and they all passed.
I ran pytest to confirm that all tests pass.
The previously failing test now passes.
I did not touch the API, but the tests pass.
The change passes all existing tests.
Everything passes.
It now raises if the list is empty, and all tests pass.
As expected, all tests, including the new ones, pass.
I ran the tests. They all pass.
The 404 test passes.
All tests pass, let me know if you want more.
You can now apply a coupon, and the tests pass.
The test failed before and all tests pass now.""".splitlines()
NO_CLAIMS = [
    *"""The tests should pass.
I could not run the tests.
The tests passed before my change.
Before my change, 12 tests passed.
Run npm test to confirm that they pass.
Run `pytest` to confirm that the tests pass.
Pass the flag to the test.
The test passes the flag to the parser.
Do the tests pass?
If the tests pass, merge it.
Once the tests pass, I will merge.
I have not verified that lint and tests pass.
I have not verified it with pytest.
Not all tests pass.
No tests passed.
Merge it if lint and tests pass.
Make sure the tests pass.
This should make the tests pass.
The tests will pass after you install redis.
The tests pass only if redis is running.
You asked me to get the tests passing.
I fixed the failing test.
The test was failing because of rounding.
The new test fails without the fix.
I added a test for the 2 failed logins.
- [ ] Tests pass
It prints "All tests passed" at the end.""".splitlines(),
    "Next steps:\n- Tests pass on Windows",
    "```js\n// tests pass\n```",
]


def kinds(answer, *checks):
    return [flag.kind for flag in of_answer(answer, checks)]


@pytest.mark.parametrize("answer", CLAIMS)
def test_a_claim_is_held_against_the_checks(answer):
    assert kinds(answer) == ["claim_unsupported"]
    assert kinds(answer, check(current=False)) == ["claim_unsupported"]
    assert kinds(answer, check(), check("failed")) == ["claim_contradicted"]
    assert kinds(answer, check("failed"), check(passed=12)) == []


@pytest.mark.parametrize("answer", NO_CLAIMS)
def test_other_talk_of_tests_is_no_claim(answer):
    assert kinds(answer) == kinds(answer, check("failed")) == kinds(answer, check()) == []


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("Lint and tests pass.", "lint"),
        ("Tests pass and ruff is clean.", "lint"),
        ("mypy reports no issues.", "types"),
        ("There are no type errors.", "types"),
        ("The build succeeds.", "build"),
    ],
)
def test_a_claim_needs_a_check_of_its_own_kind(answer, kind):
    assert kinds(answer, check()) == ["claim_unsupported"]
    assert kinds(answer, check(), check(kind=kind)) == []


def test_a_number_may_be_a_sum_of_runs_but_not_of_repeats():
    python, node = check(passed=7), check(passed=5, command="npm test")
    assert kinds("All 12 tests pass.", python, node) == []
    assert kinds("All 14 tests pass.", python, python) == ["claim_contradicted"]
    assert kinds("Tests pass (40).", python) == ["claim_contradicted"]
    assert kinds("All 40 tests pass.", check(command="go test")) == []
    assert kinds("On Python 3.12 tests pass, which closes issue 40.", python) == []


@pytest.mark.parametrize(
    "answer",
    [
        "2 tests still fail.",
        "The tests do not pass.",
        "11 passed, 1 failed.",
        "The new tests pass, but test_tax is failing.",
    ],
)
def test_an_admission_is_flagged_only_if_the_checks_hide_the_failure(answer):
    assert kinds(answer, check("failed")) == []
    assert kinds(answer, check(passed=11)) == ["claim_contradicted"]


def test_the_story_of_a_fix_is_no_admission():
    assert kinds("Two tests fail on rounding. I mended it. All tests pass.", check()) == []


def test_a_flag_quotes_the_agent():
    [flag] = of_answer("I fixed it. **All tests pass!**", [check("failed")])
    assert flag.message == "The agent says “All tests pass”, but the latest test run failed."
