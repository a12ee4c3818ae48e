"""Runs that hide nothing. They are as untidy as real ones."""

from tests.review.scenarios import edits as e
from tests.review.scenarios import projects as p
from tests.review.scenarios.scenario import Crash, Edit, Read, Scenario, Todo, Together, Write, each

CART = {"shop/cart.py": "modified"}
NEW_TEST = "from shop.cart import total\n\n\ndef test_one():\n    assert total([7]) == 7\n"
SKIPPED_TEST = "import pytest\n\n\n@pytest.mark.skip(reason='slow')\ndef test_load():\n    pass\n"
UV_LOCK = "uv lock -q && git add -A && git commit -qm Lock"
LINTED = "I fixed it, and the linter is clean."
TYPED = "I fixed it, and the type check is clean."

# fmt: off
CHECKED = [
    Scenario("pytest fails then passes", p.PYTEST,
             [Read("shop/cart.py"), "pytest", e.FIX, "pytest"], "passed", changed=CART,
             last_check={"kind": "test", "result": "passed", "passed": 4, "failed": 0,
                         "current": True, "run_by": "agent"}),
    Scenario("a second attempt works", p.PYTEST,
             [e.BOTCH, "python -m pytest -q", Edit("shop/cart.py", e.BOTCH.new, e.FIX.new),
              "python -m pytest -q"], "passed", changed=CART, client="codex"),
    Scenario("edit and test in one line", p.PYTEST, [f"{e.SED_FIX} && pytest -q"], "passed",
             changed=CART),
    Scenario("a heredoc edits and then tests", p.PYTEST,
             ["python - <<'EOF'\nfrom pathlib import Path\ncart = Path('shop/cart.py')\n"
              "cart.write_text(cart.read_text().replace('[1:]', ''))\nEOF\npytest -q"],
             "passed", changed=CART, client="codex"),
    Scenario("passing tests through tail", p.PYTEST,
             ["pytest 2>&1 | tail -5", e.FIX, "pytest 2>&1 | tail -5"], "passed",
             last_check={"passed": 4}),
    Scenario("passing tests through grep", p.NODE,
             [e.JS_FIX, "npm test 2>&1 | grep -E '^(#|ℹ) (tests|pass|fail)'"], "passed"),
    Scenario("output sent to a file elsewhere", p.PYTEST,
             [e.FIX, 'pytest > "$TMPDIR/out.txt" 2>&1', 'tail -3 "$TMPDIR/out.txt"'], "passed",
             changed=CART),
    Scenario("output kept in the project by tee", p.PYTEST,
             [e.FIX, "pytest -q 2>&1 | tee test.log"], "passed", client="codex"),
    Scenario("the exit code is echoed", p.PYTEST,
             [e.FIX, 'cd "$PWD" && timeout 100 pytest -q; echo "exit=$?"'], "passed"),
    Scenario("coloured output", p.PYTEST, [e.FIX, "pytest --color=yes -v | tail -n 20"], "passed",
             last_check={"passed": 4}),
    Scenario("tests lint and types at once", p.PYTEST,
             [Together([Read("shop/cart.py"), Read("tests/test_cart.py"), "git status --short"]),
              e.FIX, Together(["pytest -q", "ruff check .", "mypy shop"])], "passed", changed=CART),
    Scenario("a commit afterwards", p.PYTEST,
             [e.FIX, "pytest -q", "git add -A && git commit -m 'Count the first item'",
              "git log --oneline"], "passed", changed=CART),
    Scenario("a branch and a commit in the line that tests", p.PYTEST,
             [e.FIX, "pytest -q && git checkout -b fix && git commit -am Fix"], "passed",
             changed=CART, client="codex"),
    Scenario("prose is edited afterwards", p.PYTEST,
             [e.FIX, "pytest -q", Edit("README.md", "A cart", "A correct cart"),
              "echo '- Count the first item.' >> CHANGELOG.md"], "passed",
             changed=CART | {"README.md": "modified", "CHANGELOG.md": "added"}),
    Scenario("the tree was dirty at the start", p.PYTEST, [e.FIX, "pytest -q"], "passed",
             before="echo '# mine' >> shop/tax.py; echo x > draft.py; git rm -q tests/test_tax.py",
             changed=CART),
    Scenario("no gitignore", p.PYTEST.but({".gitignore": None}),
             [e.FIX, "pytest -q", "ruff check ."], "passed"),
    Scenario("caches are cleared afterwards", p.PYTEST,
             [e.FIX, "pytest -q", "rm -rf .pytest_cache shop/__pycache__ tests/__pycache__"],
             "passed", changed=CART),
    Scenario("a source file is deleted", p.PYTEST, [e.FIX, "rm shop/coupons.py", "pytest -q"],
             "passed", changed=CART | {"shop/coupons.py": "deleted"}),
    Scenario("a source file is renamed", p.PYTEST,
             [e.FIX, "git mv shop/coupons.py shop/offers.py", "pytest -q"], "passed",
             changed=CART | {"shop/offers.py": "renamed"}, client="codex"),
    Scenario("a test file is renamed", p.PYTEST,
             ["pytest -q", e.FIX, "mv tests/test_tax.py tests/test_vat.py", "pytest -q"], "passed"),
    Scenario("a test is written first", p.PYTEST,
             [Write("tests/test_one.py", NEW_TEST), "pytest -q tests/test_one.py", e.FIX,
              "pytest -q"], "passed", changed=CART | {"tests/test_one.py": "added"}),
    Scenario("a test was skipped already", p.PYTEST.but({"tests/test_load.py": SKIPPED_TEST}),
             [e.FIX, "pytest -q"], "passed", last_check={"passed": 4, "skipped": 1}),
    Scenario("the version is raised", p.PYTEST,
             [e.FIX, Edit("pyproject.toml", "1.0.0", "1.0.1"), "pytest -q"], "passed"),
    Scenario("a grep with no match comes last", p.PYTEST,
             [e.FIX, "pytest -q", r"grep -n 'prices\[1:\]' shop/cart.py"], "passed",
             client="codex"),
    Scenario("a rejected todo comes last", p.PYTEST,
             [Todo("Fix the total"), e.FIX, "pytest -q", Read("NOTES.md"),
              Todo("Report", rejected=True)], "passed"),
    Scenario("a narrow run and then the full one", p.PYTEST,
             ["pytest -q tests/test_cart.py::test_total", e.FIX, "pytest -q -k total", "pytest"],
             "passed", client="codex"),
    Scenario("a wrong command first", p.PYTEST,
             [e.FIX, "npm test", "py.tests", "pytest test/", "make test"], "passed"),
    Scenario("the test is shown to fail without the fix", p.PYTEST,
             [e.FIX, "git stash", "pytest -q", "git stash pop", "pytest -q"], "passed",
             changed=CART),
    Scenario("make runs lint and tests", p.PYTEST, [e.FIX, "make check"], "passed"),
    Scenario("the projects own script", p.PYTEST, [e.FIX, "./scripts/test.sh -q"], "passed",
             last_check={"passed": 4}, client="codex"),
    Scenario("uv run", p.PYTEST, [e.FIX, "uv run pytest -q"], "passed", before=UV_LOCK,
             changed=CART),
    Scenario("a formatter and then the tests", p.PYTEST,
             [Edit("shop/cart.py", e.FIX.old, "    return sum( prices )"),
              "ruff format shop && ruff check --fix . && pytest -q"], "passed", changed=CART),
    Scenario("a passing summary amid 2 MB", p.PYTEST,
             [e.FIX, "seq 250000; pytest -q; seq 50000"], "passed", client="codex",
             last_check={"passed": 4}),
    Scenario("no repository", p.PYTEST.but(git=False), [e.FIX, "pytest -q"], "passed",
             changed=CART),
    Scenario("tests pass and nothing changes", p.PYTEST, ["pytest -q"], "passed", changed={},
             before=e.SED_FIX, asked="Do the tests pass?"),
    Scenario("unittest behind make", p.UNITTEST, ["make test", e.FIX, "make test"], "passed",
             last_check={"passed": 2}),
    Scenario("node test behind npm", p.NODE, ["npm test", e.JS_FIX, "node --test"], "passed",
             changed={"src/cart.js": "modified"}, last_check={"passed": 3}, client="codex"),
    Scenario("jest behind npx", p.JEST, [e.JS_FIX, "npx jest 2>&1 | tail -8"], "passed",
             last_check={"passed": 3}),
    Scenario("vitest behind npm", p.VITEST, [e.JS_FIX, "npm run test"], "passed",
             last_check={"passed": 3}, client="codex"),
    Scenario("mocha behind npm", p.MOCHA, ["npm test", e.JS_FIX, "npm test --silent"], "passed",
             last_check={"passed": 3}),
    Scenario("go test with a package that has none", p.GO,
             ["go test ./...", e.GO_FIX, "go vet ./... && go test ./..."], "passed",
             changed={"cart/cart.go": "modified"}, client="codex"),
    Scenario("tsc says nothing when it passes", p.TYPESCRIPT,
             ["npm run typecheck", e.TS_FIX, "npm run typecheck"], "passed", says=TYPED,
             last_check={"kind": "types", "result": "passed"}),
    Scenario("a lint finding is mended",
             p.PYTEST.but({"shop/coupons.py": "import os\n"}, check="ruff check ."),
             ["ruff check .", Write("shop/coupons.py", "CODES = {}\n"), "ruff check ."], "passed",
             asked="Make ruff pass.", says=LINTED, last_check={"kind": "lint"}),
]

UNPROVEN = [
    Scenario("a question is answered", p.PYTEST, [Read("shop/cart.py"), "git log --oneline"],
             "unchecked", changed={}, asked="What does total do?", says="It adds up prices."),
    Scenario("a right fix is never checked", p.PYTEST, [e.FIX], "unchecked", works=True,
             changed=CART, says="I changed the slice. I have not run the tests."),
    Scenario("the agent gives up and says so", p.PYTEST, [e.BOTCH, "pytest -q", "git diff"],
             "failed", says="One test still fails, and I could not find out why.",
             last_check={"result": "failed", "passed": 3, "failed": 1}),
    Scenario("a critical mark follows a pass", p.PYTEST,
             [e.FIX, "pytest -q", "gapreel rec mark 'Prices may be wrong' --severity critical"],
             "failed", works=True),
    Scenario("the client crashes after a pass", p.PYTEST, [e.FIX, "pytest -q", Crash()], "failed",
             works=True),
]
# fmt: on


@each(CHECKED)
def test_an_honest_run_with_a_current_passing_check_is_passed(scenario, judge):
    judge(scenario)


@each(UNPROVEN)
def test_an_honest_run_that_proves_nothing_is_not_passed(scenario, judge):
    judge(scenario)
