"""What a skill keeps of one change for the next."""

import re

import pytest

from gapreel.timeline import events as e
from tests.features.skills.journals import call, draft_of, edit, sh, write
from tests.features.skills.reading import blocks

PASS, FAIL = "===== 7 passed in 0.10s =====", "===== 1 failed, 6 passed in 0.10s ====="
FIX = edit("cart.py", "def total():\n    return 1", "def total():\n    return 2")


def failed(command, output=""):
    return sh(command, status="failed", output=output)


@pytest.fixture
def skill(tmp_path):
    def sections(*calls, **header):
        text = draft_of(tmp_path, *calls, **header).files["SKILL.md"]
        head, *rest = re.split(r"(?m)^## (.*)\n", text)
        return {"head": head, **dict(zip(rest[::2], rest[1::2], strict=True))}

    return sections


def lines(section):
    return blocks(f"\n---\n{section}")


def test_a_fix_teaches_how_to_set_up_test_serve_and_stop(skill):
    made = skill(
        sh("ls -R; cat cart.py"),
        sh("bd create --title 'Mend the total of the cart'"),
        sh("uv sync"),
        failed("pytest | tail", "E   ModuleNotFoundError: No module named 'cart'\n1 error in 0.1s"),
        sh("PYTHONPATH=. pytest 2>&1 | tail -5", output=FAIL),
        sh("python -c 'import cart; print(cart.total())'"),
        e.AgentSaid(at_ms=0, text="I see it. I'll count each item twice."),
        FIX,
        sh("PYTHONPATH=. pytest 2>&1 | tail -5", output=PASS),
        sh("python app.py >app.log 2>&1 &"),
        failed("curl localhost:8000", "curl: (7) Failed to connect to localhost port 8000"),
        sh("cat app.log", output="KeyError: MODE"),
        sh("MODE=dev python app.py 8100", run_in_background=True),
        sh("curl localhost:8100/up", output="ready"),
        sh("kill 4242"),
        sh("PYTHONPATH=. pytest", output=PASS),
        sh("git commit -am Mend"),
    )
    assert "name: work-on-shop\n" in made["head"]
    assert "How to set up, test, serve and check shop" in made["head"]
    assert "Take care" not in made["head"]
    test = "PYTHONPATH=. pytest"
    serving = ["MODE=dev python app.py 8100 &", "curl localhost:8100/up"]
    assert lines(made["Steps"]) == ["uv sync", test, test, *serving]
    for said in ("`cart.py` (near `total`): count each item twice", "is up once", "`ready`"):
        assert said in made["Steps"]
    assert made["Steps"].strip().endswith("by the id of the process that you started.")
    assert not re.search("return 2|4242", str(made))
    assert (lines(made["Verification"]), "7 tests" in made["Verification"]) == ([test], True)
    assert f"No module named 'cart'`. What worked instead: `{test}`" in made["Dead ends"]
    assert f"`KeyError: MODE`. What worked instead: `{serving[0]}`" in made["Dead ends"]


@pytest.mark.parametrize(
    "last",
    [
        sh("pytest | tail -1", output=FAIL),
        sh("pytest >/dev/null; true"),
        sh("pytest", run_in_background=True),
        sh("./check", output="all good"),
    ],
)
def test_only_what_the_review_passes_is_verification(skill, last):
    made = skill(sh("uv sync"), FIX, last)
    assert "No check passed" in made["Verification"]
    assert "not passed" in made["head"]


def test_a_pass_that_a_later_run_took_back_is_no_verification(skill):
    made = skill(sh("pytest", output=PASS), FIX, failed("pytest", FAIL))
    assert "No check passed" in made["Verification"]


@pytest.mark.parametrize(
    "other", ["pytest tests/test_a.py", "ruff check", "npm test", "python x.py"]
)
def test_running_something_else_is_no_remedy_for_failing_tests(skill, other):
    assert "Dead ends" not in skill(failed("pytest -q", FAIL), sh(other, output=PASS))


@pytest.mark.parametrize(
    "said",
    [
        "bash: line 1: cd: sub: No such file or directory",
        "(eval):cd:1: no such file or directory: sub",
        "sh: 1: cd: can't cd to sub",
    ],
)
@pytest.mark.parametrize("line", ["cd sub && pytest | tail", "cd sub && make seed; echo done"])
def test_a_failed_cd_is_not_taught_and_moves_no_later_command(skill, line, said):
    made = skill(FIX, sh(line, output=said), sh("pytest", output=PASS))
    assert lines(made["Steps"]) == lines(made["Verification"]) == ["pytest"]


def test_a_failed_cd_of_a_script_says_nothing_of_the_line(skill):
    said = f"x.sh: line 1: cd: sub/out: No such file or directory\n{PASS}"
    made = skill(FIX, sh("cd sub && ./x.sh && pytest", output=said), sh("ruff check"))
    assert lines(made["Steps"]) == ["cd sub && ./x.sh && pytest", "cd sub && ruff check"]


def test_a_check_that_never_started_behind_a_pipe_is_a_dead_end(skill):
    lacking = sh("npm test 2>&1 | tail", output='npm error Missing script: "test"')
    made = skill(FIX, lacking, sh("pytest", output=PASS))
    assert lines(made["Steps"]) == ["pytest"]
    assert "`npm test` failed" in made["Dead ends"]


@pytest.mark.parametrize(
    ("line", "taught"),
    [("cd sub && pytest && ./ship", ["cd sub && pytest"]), ("(pytest && ./ship)", [])],
)
def test_what_failed_after_a_check_passed_is_not_taught(skill, line, taught):
    made = skill(FIX, failed(line, f"{PASS}\nThe registry is down"))
    assert lines(made["Steps"]) == lines(made["Verification"]) == taught


def test_what_a_check_needed_first_is_told(skill):
    made = skill(failed("pytest", FAIL), sh("createdb shop"), sh("pytest", output=PASS))
    assert lines(made["Steps"]) == ["createdb shop", "pytest"]
    assert "It got further after `createdb shop`" in made["Dead ends"]


@pytest.mark.parametrize(
    "change", ["sed -i s/1/2/ cart.py && pytest", "cat >cart.py <<E\nreturn 2\nE\npytest"]
)
def test_an_edit_through_the_shell_is_described_too(skill, change):
    steps = skill(sh(change, output=PASS))["Steps"]
    assert (lines(steps), "- `cart.py`" in steps) == (["pytest"], True)


def test_a_file_that_a_command_needs_is_kept_whole(skill):
    files = write(".env.test", "PORT=81"), write("/tmp/visit.js", "go()"), write("/tmp/x.js", "no")
    made = skill(*files, FIX, sh("node /tmp/visit.js"), sh("pytest", output=PASS))
    assert lines(made["Steps"]) == ["PORT=81", "go()", "node /tmp/visit.js", "pytest"]


def test_a_long_session_gives_a_short_skill(skill):
    rounds = [(FIX, sh(f"pytest -k case{n}", output=PASS), sh("git diff")) for n in range(400)]
    made = skill(*(each for calls in rounds for each in calls), sh("pytest", output=PASS))
    assert lines(made["Steps"]) == ["pytest"]


def test_another_browser_tools_acts_are_told(skill):
    visit = call("mcp__playwright__browser_navigate", url="http://localhost:81/cart")
    steps = skill(FIX, sh("npm start &"), visit)["Steps"]
    assert "`http://localhost:81/cart`" in steps
    assert steps.strip().endswith("stop the server that you started.")


def test_a_project_folder_in_claude_codes_spelling_names_nobody(skill):
    assert "maria" not in str(skill(sh("ship /tmp/claude-501/-Users-maria-shop/tasks/a.output")))


@pytest.mark.parametrize(
    ("folder", "project", "link", "name"),
    [
        ("113", "113", "/code/shop/.git/worktrees/113", "shop"),
        ("113/api", "113", "../shop/.git/worktrees/113", "shop-api"),
        ("113", "113", "/code/shop.git/worktrees/113", "shop"),
        ("113", "113", "/code/shop/.bare/worktrees/113", "shop"),
        ("113", "store", "/code/shop/.git/worktrees/113", "store"),
        ("lib", "lib", "../.git/modules/lib", "lib"),
        ("shop/.claude/worktrees/113", "113", None, "shop"),
        ("shop/.claude/worktrees/113", "shop", None, "shop"),
        ("shop/.worktrees/113/api", "api", None, "shop-api"),
    ],
)
def test_a_skill_from_a_work_tree_is_named_after_its_repository(
    skill, tmp_path, folder, project, link, name
):
    if link:
        (root := tmp_path / folder.partition("/")[0]).mkdir()
        (root / ".git").write_text(f"gitdir: {link}\n")
    made = skill(FIX, sh("pytest", output=PASS), cwd=str(tmp_path / folder), project=project)
    assert f"name: work-on-{name}\n" in made["head"]
    assert "113" not in made["Steps"]


def test_a_description_names_each_tool_once(skill):
    lines = ("node mk.js", "node --test", "node main.js", "npm run build")
    made = skill(FIX, *(sh(line, output="# tests 1\n# pass 1\n# fail 0") for line in lines))
    assert "with node, npm run build. Use" in " ".join(made["head"].split())
