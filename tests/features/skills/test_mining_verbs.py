"""`skill diff`, `parametrize` and `suggest`, through the daemon."""

import json
import shlex

import pytest

from gapreel.timeline import events as e
from gapreel_sdk import GapreelError
from tests.features.skills.journals import PROJECT, call, edit, journal, sh, write
from tests.support.agents import OfflineAgent, shell_call
from tests.support.consent import agent

TOKENS = ["ghp_" + letter * 18 + "0123456789abcdefgh" for letter in "QZ"]


def recorded(apart, *calls, **header):
    return journal(apart.home, *calls, **header).parent.name


def release(old, version, file, token, *extra):
    return (
        call("Read", file_path=f"{PROJECT}/src/{old}.js"),
        *extra,
        edit(f"{PROJECT}/package.json", f'"version": "{old}"', f'"version": "{version}"'),
        write(f"{PROJECT}/docs/{file}", f"# {version}\n"),
        sh(f"/home/maria/bin/sign --key /home/maria/.keys/app docs/{file}"),
        sh(f"git tag v{version}"),
        sh(f"GH_TOKEN={token} gh release create v{version} -F docs/{file}"),
        sh("npm test", output=f"shop@{version} in {PROJECT}\n  12 passing (4ms)\n"),
    )


def test_a_suggestion_leads_to_a_skill_and_is_then_not_made_again(apart):
    first = release("1.2.2", "1.2.3", "notes.md", TOKENS[0], sh("npm ci"))
    a = recorded(apart, *first, label="Release 1.2.3")
    b = recorded(apart, *release("1.2.3", "1.3.0", "changes.md", TOKENS[1]))
    owner = apart.client()
    owner.catalog_reindex()

    shown = apart.cli("skill", "diff", a, b).out
    rows = [line.split() for line in shown.splitlines()]
    assert [row[:3] for row in rows[-3:]] == [
        ["parameter", "A", "B"],
        ["version", "1.2.3", "1.3.0"],
        ["file", "notes.md", "changes.md"],
    ]
    assert [row[1] for row in rows if "ci" in row] == ["A"]

    offered = apart.cli("skill", "suggest").out
    assert "Edit *.json → Edit *.md → sign → git tag → gh release create → npm test" in offered
    assert owner.skill_suggest(project="another").items == []
    command = shlex.split(offered.splitlines()[2])
    made = apart.data(*command[1:], "--rename", "file=notes")
    assert [each["name"] for each in made["parameters"]] == ["version", "notes"]
    text = (apart.root / "home/.agents/skills" / made["name"] / "SKILL.md").read_text()
    assert "gh release create v{{version}} -F docs/{{notes}}" in text
    assert (made["origin"], sorted(made["recording_ids"])) == ("parametrized", sorted([a, b]))
    again = owner.skill_suggest()
    assert (again.items, again.covered_by) == ([], [made["name"]])

    whole = owner.skill_parametrize(a, b, draft=True)
    assert whole.notices == ["Left out, since only run A has it: npm ci"]
    for planted in ("maria", "QQQ", "ZZZ", "0123456789abcdefgh"):
        assert planted not in shown + offered + text + whole.model_dump_json()


def test_a_suggestion_repeats_no_secret_or_home_folder_of_a_label(apart):
    ids = {"at_ms": 0, "source": "sdk", "trace_id": "1" * 32, "span_id": "1" * 16}
    labels = ["Copy /home/maria/site", f"Sign in with {TOKENS[0]}", "Upload it"]
    lines = [
        line
        for n, label in enumerate(labels)
        for line in (
            e.ActionBegan(id=f"evt-{n}", label=label, **ids),
            e.ActionEnded(id=f"evt-{n}", at_ms=0, status="ok"),
        )
    ]
    made = [recorded(apart, *lines) for _ in range(3)]
    apart.client().catalog_reindex()
    (apart.home / "recordings" / made[0] / "journal.jsonl").write_text("torn")
    found = apart.client().skill_suggest()
    (item,) = found.items
    assert item.steps == ["Copy ~/site", "Sign in with *", "Upload it"]
    assert found.notices == [f"{made[0]} cannot be read, and was left out."]


def test_what_stands_where_the_other_run_had_a_secret_is_no_example(apart):
    a, b = (recorded(apart, sh(f"login {word}")) for word in ("walnut-harbour", "[redacted]"))
    made = apart.client().skill_parametrize(a, b, draft=True)
    assert made.parameters == []
    assert "walnut" not in made.text


def test_the_gate_sees_what_a_placeholder_stood_for(apart):
    a, b = (recorded(apart, sh(f"rm -rf {path}"), sh("make")) for path in ("build", "/"))
    with pytest.raises(GapreelError, match=r"line \d+: a destructive command") as refused:
        apart.client().skill_parametrize(a, b, name="clean")
    assert refused.value.code == "skill_blocked"
    assert not (apart.root / "home/.agents/skills/clean").exists()
    assert apart.client().skill_parametrize(a, b, draft=True).findings


def test_an_agent_installs_nothing_unasked(apart):
    a, b = (recorded(apart, sh(f"ship {version}")) for version in ("1.0", "1.1"))
    with pytest.raises(GapreelError) as refused:
        agent(apart, None, "rec:read").skill_parametrize(a, b, name="ship")
    assert refused.value.code in ("approval_required", "confirmation_unavailable")
    assert not (apart.root / "home/.agents/skills/ship").exists()


def test_runs_that_cannot_be_compared_are_refused_with_the_cause(apart):
    good, other = recorded(apart, sh("make"), sh("make dist")), recorded(apart, sh("npm ci"))
    backwards = {"from_action": "evt-002", "to_action": "evt-001"}
    for arguments, cause in [
        ((good, good), "Both runs are"),
        ((good, "rec_00000000"), "no recording"),
        ((good, other), "share no step"),
        ((good, recorded(apart, sh("make", status="failed"))), "no step that succeeded"),
        ((good, other, backwards), "comes after"),
        ((good, other, {"from_action": "evt-9"}), "no action or mark"),
    ]:
        with pytest.raises(GapreelError, match=cause):
            apart.client().skill_parametrize(*arguments)


def _conversation(client, version, file, *extra):
    notes = f"# Release {version}\n"
    writing = {
        "claude": {"name": "Write", "input": {"file_path": f"docs/{file}", "content": notes}},
        "codex": {
            "name": "apply_patch",
            "input": f"*** Begin Patch\n*** Add File: docs/{file}\n+{notes}*** End Patch\n",
        },
    }
    commands = [
        *extra,
        f"echo {version} > VERSION",
        f"cp docs/{file} docs/old_{file}.bak",
        f"GH_TOKEN={TOKENS[0]} tar czf app-{version}.tar.gz docs/{file} VERSION",
        f"gzip -t app-{version}.tar.gz",
    ]
    calls = [writing[client], *(shell_call(client, each) for each in commands)]
    return {"match": file, "turns": [*({"calls": [each]} for each in calls), {"text": "Done."}]}


@pytest.mark.long
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_two_real_runs_give_their_version_and_file_name(client, tmp_path):
    script = [
        _conversation(client, "1.2.3", "notes.md"),
        _conversation(client, "1.10.0", "changes.txt", "ls", "cat missing", "touch stamp"),
    ]
    real = OfflineAgent(client, script, tmp_path)
    prompts = ["Release 1.2.3 with notes.md", "Release 1.10.0 with changes.txt"]
    runs = "".join(f"gapreel run --target none -- {real.command(each)}; " for each in prompts)
    ids = "$(gapreel rec list | grep -o 'rec_[0-9a-f]*' | tac)"
    done = real.with_gapreel(
        f"{runs} gapreel skill suggest --json >../offered.json;"
        f"gapreel skill parametrize {ids} --json >../made.json; gapreel daemon stop",
    )
    assert done.returncode == 0, done.stderr
    offered, made = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("offered", "made"))
    assert {p["name"]: (p["a"], p["b"]) for p in made["data"]["parameters"]} == {
        "version": ("1.2.3", "1.10.0"),
        "file": ("notes.md", "changes.txt"),
    }
    text = (real.home / ".agents/skills" / made["data"]["name"] / "SKILL.md").read_text()
    assert "tar czf app-{{version}}.tar.gz docs/{{file}} VERSION" in text
    assert [item["steps"][-3:] for item in offered["data"]["items"]] == [["cp", "tar", "gzip"]]
    assert not any(planted in text + str(offered) for planted in (TOKENS[0], str(tmp_path)))
