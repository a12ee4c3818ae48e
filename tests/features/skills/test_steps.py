"""Which of a run's steps a skill keeps, and how they are spelled."""

import pytest

from gapreel.timeline import events as e
from tests.features.skills.journals import PROJECT, call, journal, run_in, sh, write


@pytest.fixture
def kept(tmp_path):
    def subjects(*calls, **header):
        return [step.subject for step in run_in(journal(tmp_path, *calls, **header)).steps]

    return subjects


def test_only_what_announces_a_step_is_its_reason(tmp_path):
    speeches = ["That failed. Now I'll build lib.so instead:", "Odd, that was green yesterday."]
    first, second = (e.AgentSaid(at_ms=0, text=text) for text in speeches)
    steps = run_in(journal(tmp_path, first, sh("make"), sh("sync"), second, sh("make"))).steps
    assert [step.why for step in steps] == ["build lib.so instead", "", ""]


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("gapreel rec begin 'a; b' && make && gapreel rec end a", ["make"]),
        ("CI=1 gapreel run --label x -- npm test | tail", ["CI=1 npm test"]),
        ("/opt/bin/gapreel rec get last --json | jq .data", []),
        ("uv run gapreel status; python -m gapreel status", []),
        (
            "pip install gapreel && echo 'gapreel run'",
            ["pip install gapreel && echo 'gapreel run'"],
        ),
        ("cat >f <<'EOF'\ngapreel status\nEOF", ["cat >f <<'EOF'\ngapreel status\nEOF"]),
        ("gapreel rec mark x; (make)", ["(make)"]),
        ("(make && gapreel rec mark x)", ["(make)"]),
        ("gapreel rec mark x && cat >f <<EOF\nhi\nEOF", ["cat >f <<EOF\nhi\nEOF"]),
        ('echo "$(gapreel rec get last)"', ['echo "$(true)"']),
        ("if make; then gapreel rec mark x; fi", ["if make; then true; fi"]),
    ],
)
def test_gapreels_own_commands_are_taken_out_of_a_line(kept, typed, left):
    assert kept(sh(typed)) == left


@pytest.mark.parametrize(
    ("typed", "relative"),
    [
        (f"cd {PROJECT} && make -C {PROJECT}/lib", "make -C ./lib"),
        (f"cd {PROJECT}/web && cp {PROJECT}/LICENSE .", "cd ./web && cp ../LICENSE ."),
        (f"cp {PROJECT}-old/a /home/bob/b /Users/eve", "cp ~/code/shop-old/a ~/b ~"),
        ("cp '/home/maria/a b' \"/home/maria/c\"", 'cp "$HOME"\'/a b\' "$HOME/c"'),
        (r"type C:\Users\Jane Doe\a.txt", r"type ~\a.txt"),
        ("curl http://localhost:3000/home/feed", "curl http://localhost:3000/home/feed"),
    ],
)
def test_paths_are_relative_and_still_lead_to_the_same_place(kept, typed, relative):
    assert kept(sh(typed)) == [relative]


def test_a_run_in_a_subfolder_reaches_the_rest_of_its_project(tmp_path):
    calls = [write(f"{PROJECT}/README.md", "x"), write(f"{PROJECT}/web/a.js", "x")]
    run = run_in(journal(tmp_path, *calls, cwd=f"{PROJECT}/web"))
    assert ([step.subject for step in run.steps], run.folder) == (["../README.md", "a.js"], "web")


def test_only_claude_codes_shell_stays_where_it_went(kept):
    calls = [sh("cd web"), sh("npm ci"), sh(f"cd {PROJECT} && make")]
    assert kept(*calls) == ["cd web && npm ci", "make"]
    assert kept(*calls, agent="codex") == ["npm ci", "make"]


@pytest.mark.parametrize("line", ["(cd api && make); cd web", "cd web 2>/dev/null && make"])
def test_the_shell_follows_each_cd_outside_a_subshell(kept, line):
    assert kept(sh(line), sh("npm ci"))[-1] == "cd web && npm ci"


def test_the_shell_has_moved_though_the_tests_behind_a_pipe_failed(kept):
    failing = e.ActionEnded(at_ms=0, id="evt-001", status="failed", exit_code=0)
    assert kept(sh("cd web && npm test | tail"), failing, sh("make")) == ["cd web && make"]


def test_the_reason_for_several_edits_is_told_once(tmp_path):
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]
    said = e.AgentSaid(at_ms=0, text="Let me rename both.")
    steps = run_in(journal(tmp_path, said, call("MultiEdit", file_path="f", edits=edits))).steps
    assert [step.why for step in steps] == ["rename both", ""]


def test_a_patch_is_a_step_for_each_of_its_files(tmp_path):
    patch = "*** Add File: a\n+one\n++two\n*** Update File: b\n@@\n-x\n+y\n"
    told = call("apply_patch", command=f"*** Begin Patch\n{patch}*** End Patch\n")
    named = call("apply_patch", changes=[{"path": f"{PROJECT}/c", "kind": "update"}])
    steps = run_in(journal(tmp_path, told, named, agent="codex")).steps
    assert [(step.kind, step.subject, step.details) for step in steps] == [
        ("write", "a", {"content": "one\n+two\n"}),
        ("edit", "b", {"patch": "@@\n-x\n+y\n"}),
        ("edit", "c", {}),
    ]


def test_a_run_whose_failure_was_lost_to_damage_is_not_taken_for_a_good_one(tmp_path):
    path = journal(tmp_path, sh("a"), sh("b", status="failed"))
    path.write_bytes(path.read_bytes().replace(b"failed", b"faimed"))
    assert "damaged" in run_in(path).warning
