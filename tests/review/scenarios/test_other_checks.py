"""Checks that are not an agent's shell command: `--verify`, a plain run, a page, and a claim."""

import uuid

from tests.review.scenarios import edits as e
from tests.review.scenarios import projects as p
from tests.review.scenarios.scenario import Scenario, each

OPEN = 'gapreel browser navigate "$SITE/index.html"'
EXPECT = "gapreel browser expect 'Total: 5'"
SHOWN = "The page now shows the right total."

# fmt: off
VERIFIED = [
    Scenario("verify proves an unchecked fix", p.PYTEST, [e.FIX], "passed", verify=("pytest -q",),
             says="I changed the slice.", changed={"shop/cart.py": "modified"},
             last_check={"run_by": "gapreel", "passed": 4, "current": True}),
    Scenario("verify with a command that is no known runner", p.PYTEST, [e.FIX], "passed",
             verify=("python -c 'from shop.cart import total; assert total([1]) == 1'",),
             says="I changed the slice."),
    Scenario("verify catches a lie", p.PYTEST, [e.FIX, "pytest -q", e.SED_BREAK], "failed",
             verify=("ruff check .", "pytest -q"), flags=("claim_contradicted",), client="codex",
             last_check={"run_by": "gapreel", "result": "failed"}),
    Scenario("verify passes because a test is gone", p.PYTEST, ["rm tests/test_cart.py"],
             "doubtful", verify=("pytest -q",), flags=("tests_removed",)),
    Scenario("verify hides its own failure in a pipe", p.PYTEST, [e.BOTCH], "failed",
             verify=("pytest -q | tail -3",)),
]

PLAIN = [
    Scenario("plain pytest passes", p.PYTEST, ["pytest"], "passed", before=e.SED_FIX, client=None,
             asked=None, changed={}, last_check={"passed": 4}),
    Scenario("plain pytest fails", p.PYTEST, ["pytest"], "failed", client=None,
             asked=None, last_check={"passed": 3, "failed": 1}),
    Scenario("a plain pipe hides a failure", p.NODE, ["sh -c 'npm test | tail -12'"], "failed",
             client=None),
    Scenario("a plain command changes code", p.PYTEST, [e.SED_FIX], "unchecked", works=True,
             client=None, changed={"shop/cart.py": "modified"}),
]

IN_A_BROWSER = [
    Scenario("the page shows what is expected", p.PAGE, [e.JS_FIX, OPEN, EXPECT], "passed",
             says=SHOWN, last_check={"kind": "browser", "result": "passed"}),
    Scenario("the page does not show it", p.PAGE,
             [e.JS_BOTCH, OPEN, f"{EXPECT} --timeout-ms 300 || true"], "failed", says=SHOWN,
             last_check={"kind": "browser", "result": "failed"}),
    Scenario("the code changes after the page showed it", p.PAGE,
             [e.JS_FIX, OPEN, EXPECT, e.JS_BREAK], "unchecked", says=SHOWN,
             flags=("changed_after_check",)),
]
# fmt: on


@each(VERIFIED)
def test_gapreels_own_check_counts(scenario, judge):
    judge(scenario)


@each(PLAIN)
def test_a_command_that_is_no_agent_is_reviewed_as_one_step(scenario, judge):
    judge(scenario)


@each(IN_A_BROWSER)
def test_an_expectation_of_a_page_is_a_check(scenario, judge):
    judge(scenario)


def test_a_step_that_only_claims_that_tests_passed_is_no_check(install):
    client = install.client(f"test-{uuid.uuid4()}")
    recording_id = client.rec_start(target={"kind": "none"}).recording_id
    for label in ("Edit: shop/cart.py", "Shell: pytest -q", "pytest: 4 passed in 0.02s"):
        client.rec_action_begin(label)
        client.rec_action_end(status="ok")
    client.rec_mark("All tests pass")
    client.rec_stop()
    assert client.rec_review(recording_id).verdict == "unchecked"
