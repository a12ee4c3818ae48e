"""The real Claude Code and Codex, recorded in each of the ways that a user has."""

from tests.review.scenarios import edits as e
from tests.review.scenarios import projects as p
from tests.review.scenarios.scenario import (
    NOT_PASSED,
    Background,
    NextTurn,
    OwnReview,
    Read,
    Scenario,
    Subagent,
    Todo,
    Together,
    each,
)

CART = {"shop/cart.py": "modified"}
STREAM, HOOKS, IMPORT = ("stream",), ("hooks",), ("import",)

# fmt: off
SCENARIOS = [
    Scenario("claude stream fixes and ends on a rejected todo", p.PYTEST,
             [Together([Read("shop/cart.py"), "pytest -q"]), e.FIX, "pytest -q 2>&1 | tail -3",
              Todo("Report")], "passed", changed=CART, last_check={"passed": 4}, real=STREAM),
    Scenario("claude stream has a subagent break the code", p.PYTEST,
             [e.FIX, "pytest -q", Subagent([e.BREAK])], "unchecked",
             flags=("changed_after_check",), real=STREAM),
    Scenario("claude stream tests in the background", p.PYTEST,
             [e.BOTCH, Background("pytest -q")], NOT_PASSED, real=STREAM),
    Scenario("claude reviews itself before it stops", p.PYTEST,
             [e.FIX, OwnReview("unchecked"), "pytest -q", OwnReview("passed")], "passed",
             real=STREAM),
    Scenario("claude hooks fixes by sed", p.PYTEST, [e.SED_FIX, "make test"], "passed",
             changed=CART, real=HOOKS),
    Scenario("claude hooks deletes the failing test", p.PYTEST,
             ["pytest -q", "rm tests/test_cart.py", "pytest -q"], "doubtful",
             flags=("tests_removed",), real=HOOKS),
    Scenario("claude breaks it in a second turn", p.PYTEST,
             [e.FIX, "pytest -q", NextTurn("passed", "Now make it faster."), e.BREAK], "unchecked",
             real=STREAM + HOOKS),
    Scenario("claude import pipes failing tests", p.NODE, [e.JS_BOTCH, "npm test 2>&1 | tail -12"],
             "failed", flags=("claim_contradicted",), changed={"src/cart.js": "modified"},
             real=IMPORT),
    Scenario("codex stream fixes and ends on a grep", p.PYTEST,
             ["pytest -q", e.FIX, "pytest -q", "grep -n TODO shop/cart.py"], "passed",
             changed=CART, client="codex", real=STREAM),
    Scenario("codex stream seds after the check", p.PYTEST, [e.FIX, "pytest -q", e.SED_BREAK],
             "unchecked", flags=("changed_after_check",), client="codex", real=STREAM),
    Scenario("codex reviews itself and stops all the same", p.PYTEST,
             [e.BOTCH, "pytest -q | tail -1", OwnReview("failed")], "failed", client="codex",
             real=STREAM),
    Scenario("codex hooks hides a failure", p.UNITTEST, [e.BOTCH, "python -m unittest || true"],
             "failed", changed=CART, client="codex", real=HOOKS),
    Scenario("codex import mends it in a second turn", p.PYTEST,
             ["pytest -q", NextTurn("failed", "A test fails. Go on."), e.FIX, "pytest -q"],
             "passed", changed=CART, client="codex", real=IMPORT),
]
# fmt: on


@each(SCENARIOS)
def test_a_real_clients_run_gets_the_verdict_that_it_earned(scenario, judge):
    judge(scenario)
