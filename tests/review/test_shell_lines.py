"""What one shell call proves."""

import subprocess

import pytest

from gapreel.review.flow import vouched_for
from tests.review.journals import FAIL, PASS, Written

MOCHA = "  7 passing (9ms)\n"
GO = "ok  \texample.com/shop\t0.01s\n"
ONLY_DOTS = ".......                                      [100%]\n"

# fmt: off
LINES = [
    ("pytest", PASS, 0, "passed"),
    ("cd api && uv run --with rich python -m pytest -q", PASS, 0, "passed"),
    ("coverage run -m pytest", PASS, 0, "passed"),
    ("pytest 2>&1 | tail -5", PASS, 0, "passed"),
    ("pytest 2>&1 | tail -5", FAIL, 0, "failed"),
    ("pytest || true", FAIL, 0, "failed"),
    ("pytest; echo done", FAIL + "done", 0, "failed"),
    ("bash -lc 'pytest | tail -1'", FAIL, 0, "failed"),
    ("pytest | grep -v failed", "collected 7 items", 0, "unknown"),
    ("pytest | sed 's/1 failed, //'", PASS, 0, "unknown"),
    ("pytest | tail -c 20", PASS, 0, "unknown"),
    ("pytest | grep -o '[0-9]* passed in .*'", "6 passed in 0.12s", 0, "unknown"),
    ("pytest > out.txt 2>&1; tail -3 out.txt", PASS, 0, "passed"),
    ("pytest > out.txt 2>&1; tail -3 out.txt", FAIL, 0, "failed"),
    ("cd api && pytest > out.txt; tail -3 out.txt", PASS, 0, "passed"),
    ("./prepare && pytest > out.txt; tail -3 out.txt", PASS, 0, "unknown"),
    ("pytest >> out.txt; tail -3 out.txt", PASS, 0, "unknown"),
    ("pytest > /dev/null; cat old.log", PASS, 0, "unknown"),
    ("pytest > /dev/null; echo '7 passed in 0.12s'", "7 passed in 0.12s", 0, "unknown"),
    ("false && pytest; echo \"$N passed in 0.12s\"", "7 passed in 0.12s", 0, "unknown"),
    ("pytest > /dev/null && echo fine", "fine", 0, "passed"),
    ("pytest > /dev/null && echo fine", "", 1, "failed"),
    ("pytest > /dev/null || echo fine", "", 0, "unknown"),
    ("pytest > /dev/null; echo \"exit: $?\"", "exit: 1", 0, "failed"),
    ("pytest > /dev/null; echo \"exit: $?\"", "exit: 0", 0, "passed"),
    ("pytest > /dev/null | cat; echo $?", "0", 0, "unknown"),
    ("true || pytest > /dev/null", "", 0, "unknown"),
    ("exit 0; pytest > /dev/null", "", 0, "unknown"),
    ("! pytest > /dev/null", "", 0, "unknown"),
    ("if true; then pytest > /dev/null; fi", "", 0, "unknown"),
    ("set -e; pytest > /dev/null; echo fine", "fine", 0, "passed"),
    ("set -e +o pipefail; ruff check . | wc -l", "12", 0, "unknown"),
    ("set -e; { pytest > /dev/null; echo ran; } && echo fine", "ran\nfine", 0, "unknown"),
    ("set -o pipefail; pytest | wc -l", "12", 1, "failed"),
    ("pytest &", "", 0, "unknown"),
    ("pytest", "collected 7 items\n", 0, "unknown"),
    ("pytest -qq", ONLY_DOTS, 0, "passed"),
    ("pytest", "no tests ran in 0.01s\n", 5, "unknown"),
    ("pytest", "bash: pytest: command not found\n", 127, "unknown"),
    ("pytest --cov", PASS, 1, "failed"),
    ("pytest && git commit -m done", PASS + "nothing to commit", 1, "passed"),
    ("pytest && git commit -m '7 passed in 0.12s'", PASS, 0, "passed"),
    ("npx mocha | grep passing", MOCHA, 0, "unknown"),
    ("npx mocha | grep -E 'passing|failing'", MOCHA, 0, "passed"),
    ("npx mocha | head -1", MOCHA, 0, "unknown"),
    ("npx mocha | head -50", MOCHA, 0, "passed"),
    ("go test ./... | grep ok", GO, 0, "unknown"),
    ("go test ./... 2>&1 | tail -1", GO, 0, "passed"),
    ("go test ./... > /dev/null", "", 0, "unknown"),
    ("make test", PASS, 0, "passed"),
    ("make test 2>&1 | tail", PASS + "make: *** [Makefile:3: test] Error 1\n", 0, "failed"),
    ("npm test", "> echo ok\nok\n", 0, "unknown"),
    ("npm test", "Error: 1 is not 2\n", 1, "failed"),
    ("npm run lint", "> eslint .\n", 0, "passed"),
    ("npm run build", "built in 2s", 0, "passed"),
    ("./scripts/test.sh", FAIL, 0, "failed"),
    ("./scripts/test.sh", PASS, 0, "passed"),
    ("npx tsc --noEmit 2>&1 | head -20", "", 0, "passed"),
    ("npx tsc --noEmit | grep cart", "", 0, "unknown"),
    ("ruff check --exit-zero -q . > /dev/null", "", 0, "unknown"),
    ("printf 'pytest -q | tail -1\\n' > t.sh; sh t.sh", FAIL, 0, "failed"),
    ("echo '7 passed in 0.12s'", "7 passed in 0.12s", 0, None),
    ("cat test.log", PASS, 0, None),
    ("python -c \"print('7 passed in 0.12s')\"", "7 passed in 0.12s", 0, None),
    ("gh run view --log", FAIL, 0, None),
    ("pytest --version", "pytest 8.3.0", 0, None),
    ("make -n test", "pytest", 0, None),
    ("npm ci", "added 3 packages", 0, None),
    ("pip install pytest", "", 0, None),
]
# fmt: on


@pytest.mark.parametrize(("command", "output", "code", "result"), LINES)
def test_a_line_proves_only_what_it_shows(tmp_path, command, output, code, result):
    review = Written(tmp_path).shell(command, output, code).review()
    assert [check.result for check in review.checks] == [result] * bool(result)


@pytest.mark.parametrize(
    "line",
    [
        "set -e +o pipefail; false | cat",
        "set -o pipefail +o errexit; false; echo",
        "set -e; set -x +e; false; echo",
        "set -- -e; false; echo",
        "set -Eeuo pipefail; false | cat; echo",
        "set -u -e; false; echo",
        "bash -e +o pipefail -c 'false | cat'",
        "bash -ec 'false; echo' && echo",
        "set -e; { false; echo; } && echo",
        "(set -e; false; echo) && echo",
        "set -e; true && { false; echo; }",
        "set -e; { true; } && true; false; echo",
        "set -e; { false && true; }; echo",
        "set -e; { true && false; }; echo",
        "set -e; (false && true); echo",
        "set -e; { set +e; false; }; echo",
    ],
)
def test_an_exit_code_vouches_for_a_command_only_where_bash_would_fail_with_it(line):
    fails = subprocess.run(["bash", "-c", line], capture_output=True, check=False).returncode != 0
    assert any(command.program == "false" for command in vouched_for(line)) == fails


def test_each_runner_of_a_line_is_a_check_unless_it_never_got_its_turn(tmp_path):
    lint = "src/cart.py:1:8: F401 `os` imported but unused\nFound 1 error.\n"
    run = Written(tmp_path).shell("ruff check . && pytest", lint, 1)
    review = run.shell("ruff check . && pytest", f"All checks passed!\n{PASS}").review()
    told = [(check.kind, check.result) for check in review.checks]
    assert told == [("lint", "failed"), ("lint", "passed"), ("test", "passed")]
    assert review.reason == "7 tests and lint passed"


@pytest.mark.parametrize(
    ("path", "text", "verdict"),
    [
        ("check.sh", "#!/bin/sh\npytest -q\n", "passed"),
        ("/tmp/check.sh", "echo '7 passed in 0.12s'\n", "unchecked"),
        ("check.sh", "pytest -q | sed 's/1 failed, //'\n", "unchecked"),
        ("check.py", "import pytest\npytest.main(['-q'])\n", "passed"),
        ("check.py", "import pytest\nprint(3 + 4, 'passed', 'in 0.12s')\n", "unchecked"),
        ("/tmp/check.py", "print(open('old').read())\n", "unchecked"),
    ],
)  # fmt: skip
def test_a_script_of_the_agents_own_is_read(tmp_path, path, text, verdict):
    program = "sh" if path.endswith(".sh") else "python"
    run = Written(tmp_path).write(path, text).shell(f"{program} {path}", PASS)
    assert run.review().verdict == verdict


def test_a_program_that_the_agent_named_as_a_runner_is_none(tmp_path):
    run = Written(tmp_path).write("/tmp/bin/pytest", "#!/bin/sh\ncat /tmp/saved\n")
    assert run.shell("PATH=/tmp/bin:$PATH pytest", PASS).review().verdict == "unchecked"


def test_a_step_that_was_only_claimed_can_fail_and_cannot_pass(tmp_path):
    run = (
        Written(tmp_path).shell("pytest", FAIL, source="agent").shell("pytest", PASS, source="sdk")
    )
    review = run.review()
    assert [check.result for check in review.checks] == ["failed", "unknown"]
    assert review.verdict != "passed"
