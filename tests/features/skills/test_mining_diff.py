"""Aligning two runs into constants and parameters."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.features.skills.parameters import compare
from gapreel.features.skills.runs import Run
from gapreel.features.skills.steps import Step
from gapreel.features.skills.values import Value, templates
from gapreel_sdk import GapreelError
from tests.support.staged import header


def run(*steps, label="Task"):
    """A step is a command, or a kind, a subject and its details."""
    whole = [("shell", step) if isinstance(step, str) else step for step in steps]
    return Run(header(label=label), [Step(f"evt-{n}", *s) for n, s in enumerate(whole, 1)], 0)


def found(ours, theirs):
    return {each.name: tuple(each.value) for each in compare(run(*ours), run(*theirs)).parameters}


def release(version, file):
    return [
        ("write", f"docs/{file}", {"content": f"# Release {version}\n\nSee {file}.\n"}),
        f"cp docs/{file} backup/old_{file}.bak",
        f"tar czf dist/app-{version}.tar.gz docs/{file}",
        "pip install left-pad==1.2.3",
        f"cat docs/{file}",
        f'git commit -am "Ship v{version} with {file}" && git tag myapp{version}',
        f"cp dist/app-{version}.tar.gz out/{version}-{file}.tgz",
    ]


@pytest.mark.parametrize("versions", [("1.2.3", "1.2.4"), ("0.9", "10.0.0-rc.1"), ("2.0", "2.0.1")])
@pytest.mark.parametrize(
    "files",
    [
        ("notes.md", "changes.md"),
        ("notes.md", "log.txt"),
        ("notes.md", "release-notes.md"),
        ("user_guide.md", "admin_guide.md"),
        ("data.csv", "data_v2.csv"),
        ("report1.csv", "report2.csv"),
        ("a.md", "b.md"),
        ("übersicht.md", "änderungen.md"),
    ],
)
def test_a_version_and_a_file_name_are_exactly_two_parameters(versions, files):
    ours, theirs = (run(*release(*each)) for each in zip(versions, files, strict=True))
    comparison = compare(ours, theirs)
    assert {each.name: each.value for each in comparison.parameters} == {
        "version": versions,
        "file": files,
    }
    assert comparison.shared.steps == run(*release("{{version}}", "{{file}}")).steps


def test_extra_steps_on_either_side_shift_nothing_and_add_no_parameter():
    ours, theirs = release("1.2.3", "notes.md"), release("2.0.0", "changes.md")
    ours[1:1] = ["git fetch", ("read", "src/cart.py"), ("read", "src/till.py")]
    theirs[1:1] = ["git stash", ("read", "src/login.py"), "ls tests"]
    theirs[-1:-1] = ["cp README.md /tmp/x", "npm run lint"]
    comparison = compare(run(*ours), run(*theirs))
    assert [each.name for each in comparison.parameters] == ["file", "version"]
    assert comparison.shared.steps[-1].subject == release("{{version}}", "{{file}}")[-1]
    alone = [(bool(a), bool(b)) for (a, b), _ in comparison.rows if not (a and b)]
    assert sorted(alone) == [(False, True)] * 5 + [(True, False)] * 3


@pytest.mark.parametrize(
    ("ours", "theirs", "parameters"),
    [
        (["make"], ["make"], {}),
        (["npm run build"], ["npm run lint"], {}),
        (["ls src", "make"], ["ls tests", "make"], {}),
        (["cat README.md", "make"], ["cat package.json", "make"], {}),
        (["cat a.txt", "make"], ["cat b.txt", "make"], {"file": ("a.txt", "b.txt")}),
        ([("read", "cart.py"), "make"], [("read", "till.py"), "make"], {}),
        (["python one.py"], ["python two.py"], {"file": ("one.py", "two.py")}),
        (["git tag v1"], ["git tag v2"], {"version": ("1", "2")}),
        (
            [("browser", "Enter card name", {"value": "Ann"})],
            [("browser", "Enter card name", {"value": "Bob"})],
            {"card_name": ("Ann", "Bob")},
        ),
        (["git push"], ["git push --tags"], {"options": ("", "--tags")}),
        (["git add a b c"], ["git add d"], {"text": ("a b c", "d")}),
        (["go --env=test"], ["go --env=live"], {"env": ("test", "live")}),
        (["PORT=80 serve"], ["PORT=81 serve"], {"port": ("80", "81")}),
        (["mv a/a.md ."], ["mv b/b.md ."], {"name": ("a", "b")}),
        (
            ["get log-2026-01-02.gz"],
            ["get log-2026-03-04.gz"],
            {"date": ("2026-01-02", "2026-03-04")},
        ),
        (
            ['git commit -m "Mend the cart"'],
            ['git commit -m "Add a page for the till"'],
            {"message": ("Mend the cart", "Add a page for the till")},
        ),
        (
            ["./ship.sh staging", "make deploy-staging", "warm prestagingdb"],
            ["./ship.sh live", "make deploy-live", "warm prelivedb"],
            {"value": ("staging", "live")},
        ),
        (
            ["zip notes-1.2.zip notes.md"],
            ["zip todo-1.3.zip todo.md"],
            {"name": ("notes", "todo"), "version": ("1.2", "1.3")},
        ),
        (
            ["bump 1.0 1.1", "git tag 1.1"],
            ["bump 1.1 1.2", "git tag 1.2"],
            {"version_2": ("1.0", "1.1"), "version": ("1.1", "1.2")},
        ),
        (["fill '{{version}}' 1.0"], ["fill '{{version}}' 1.1"], {"version_2": ("1.0", "1.1")}),
        (
            [("write", "N.md", {"content": "Now\n- Mended the cart\n- A quicker till\nBye\n"})],
            [("write", "N.md", {"content": "Now\n- Added the search\nBye\n"})],
            {"text": ("Mended the cart\n- A quicker till", "Added the search")},
        ),
    ],
)
def test_what_differs_is_named_for_what_it_is(ours, theirs, parameters):
    assert found(ours, theirs) == parameters


@pytest.mark.parametrize(
    "details",
    [
        lambda old, new: {"old": f'"version": "{old}"', "new": f'"version": "{new}"'},
        lambda old, new: {"patch": f'@@\n-  "version": "{old}"\n+  "version": "{new}"\n'},
    ],
)
def test_what_an_edit_found_in_its_file_is_no_parameter(details):
    ours, theirs = (
        run(("edit", "package.json", details(old, new)), f"git tag v{new}")
        for old, new in [("1.2.2", "1.2.3"), ("1.2.3", "1.3.0")]
    )
    comparison = compare(ours, theirs)
    assert [each.value for each in comparison.parameters] == [("1.2.3", "1.3.0")]
    assert comparison.shared.steps[0].details == details("…", "{{version}}")


def test_steps_taken_in_another_order_are_kept():
    ours, theirs = run("npm ci", "git tag v1.0", "make"), run("git tag v1.1", "make", "npm ci")
    steps = compare(ours, theirs).shared.steps
    assert [step.subject for step in steps] == ["npm ci", "git tag v{{version}}", "make"]


def test_the_label_and_outputs_keep_no_value_of_one_run():
    ours, theirs = (
        run(
            ("shell", f"ship {v}", {}, f"Ship {v}", f"sent {v}"),
            label=f"Ship {v}0, {v}",
        )
        for v in ("1.2", "1.3")
    )
    shared = compare(ours, theirs).shared
    assert shared.header.label == "Ship 1.20, {{version}}"
    assert (shared.steps[0].why, shared.steps[0].output) == ("Ship {{version}}", "sent {{version}}")


@pytest.mark.parametrize(
    ("rename", "said"),
    [({"v": "x"}, "no input 'v'"), ({"file": "a b"}, "cannot be"), ({"file": "version"}, "Two")],
)
def test_a_wrong_renaming_is_refused(rename, said):
    with pytest.raises(GapreelError, match=said):
        compare(run("ship 1.0 a.md"), run("ship 1.1 b.md"), rename)


_PIECES = st.sampled_from([*"ab-._/'\"=é\n", " ", " ", "1.2", "1.2.3", "7", "notes", "Log", ".md"])
_TEXTS = st.lists(_PIECES, max_size=12).map("".join)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(_TEXTS, _TEXTS), max_size=3))
def test_a_template_with_a_runs_values_gives_that_runs_words_again(pairs):
    for pair, template in zip(pairs, templates(pairs), strict=True):
        for side, text in enumerate(pair):
            filled = "".join(part[side] if isinstance(part, Value) else part for part in template)
            assert filled.split() == text.split()
