"""Skills from the real clients' runs and a real browser's: found, and good enough to follow."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.browser.conftest import site
from tests.features.skills.reading import blocks, valid
from tests.ingest.hooks.clients import install_hooks
from tests.support.agents import OfflineAgent, client_argv, shell_call
from tests.support.components import require_program
from tests.support.install import BIN

__all__ = ["site"]

SECRET = "walnut-harbour-7391"
CHECK = "grep -q 1.4.0 dist/stamp && grep -q Faster NOTES.md && echo all good\n"
NOTES = {
    "claude": {"name": "Write", "input": {"file_path": "NOTES.md", "content": "Faster.\n"}},
    "codex": {
        "name": "apply_patch",
        "input": "*** Begin Patch\n*** Add File: NOTES.md\n+Faster.\n*** End Patch\n",
    },
}


def released(client, scratch, *then):
    """The agent, once it has made a release and `gapreel` has made a skill of that."""
    project = scratch.resolve() / "project"
    stamp = f"DEPLOY_PASSWORD={SECRET} sh -c 'echo 1.4.0' > {project}/dist/stamp"
    turns = [
        {"calls": [shell_call(client, "sh release.sh")]},
        {"text": "I will write notes for the $58.32 plan.", "calls": [NOTES[client]]},
        {"calls": [shell_call(client, f"mkdir dist && {stamp} && ls {scratch}/home >/dev/null")]},
        {"calls": [shell_call(client, "gapreel --version")]},
        {"calls": [shell_call(client, "sh check.sh")]},
        {"text": "Released."},
    ]
    # Only a client that has loaded the skill sends its text. Codex passes the Markdown on as it is.
    price = {"AS-claude": "$58.32", "AS-codex": "\\$58.32"}
    loaded = [
        {"match": f"write notes for the {each} plan\n", "turns": [{"text": f"LOADED {name}"}]}
        for name, each in price.items()
    ]
    agent = OfflineAgent(client, [*loaded, {"match": "Release 1.4.0", "turns": turns}], scratch)
    (project / "check.sh").write_text(CHECK)
    if client == "codex":
        install_hooks(agent, f"{BIN / 'gapreel'} hook codex")
    commands = [
        f"gapreel run --target none -- {agent.command('Release 1.4.0 with notes')} >/dev/null",
        "gapreel skill distill last",
        "gapreel skill link",
        *then,
    ]
    done = agent.with_gapreel(" && ".join(commands), env={"DEPLOY_PASSWORD": SECRET})
    assert done.returncode == 0, done.stderr.decode()
    assert b"Run `gapreel skill link` to give it to Claude Code." in done.stderr
    return agent


def follow(agent):
    """Do as the skill says, in a project that has seen nothing of the run."""
    folder = agent.home / ".agents/skills/release-notes"
    text = (folder / "SKILL.md").read_text(encoding="utf-8")
    assert "Release 1.4.0 with notes" in valid(folder).description
    assert not re.search(f"{SECRET}|{agent.scratch}|gapreel --version", text)
    elsewhere = agent.scratch / "elsewhere"
    elsewhere.mkdir()
    (elsewhere / "check.sh").write_text(CHECK)
    commands = blocks(text.replace("{{deploy_password}}", "another"))
    (elsewhere / re.search("- `(.*)`: write notes", text)[1]).write_text("Faster still.")
    options = {"cwd": elsewhere, "env": {"HOME": str(agent.home)}, "text": True}
    outputs = [subprocess.check_output(command, shell=True, **options) for command in commands]
    assert outputs == ["", "all good\n"]


def test_a_skill_from_claude_codes_run_is_found_by_both_clients(tmp_path):
    calls = {"claude": "/release-notes" + " word" * 60, "codex": "$release-notes"}
    asking = [f"{shlex.join(client_argv(name, call))} >../{name}" for name, call in calls.items()]
    agent = released("claude", tmp_path, *asking)
    for client in calls:
        assert f"LOADED AS-{client}" in (tmp_path / client).read_text()
    follow(agent)


@pytest.mark.long
def test_a_skill_from_codexs_run_can_be_followed_and_doctor_knows_both(tmp_path):
    follow(released("codex", tmp_path, "gapreel doctor --json >../doctor"))
    checks = json.loads((tmp_path / "doctor").read_text())["data"]["checks"]
    told = {check["name"]: check["detail"] for check in checks}
    assert told["claude-code"].endswith("no Gapreel hooks here. It sees every skill (1).")
    assert told["codex"] == "Hooks work (user). It sees every skill (1)."


@pytest.mark.long
def test_a_browser_flows_skill_replays_as_it_says(fresh, site):
    require_program("chromium")
    form = """<label>Name <input id=n></label><label>Password <input type=password></label>
    <button onclick="document.body.append('Hello ' + n.value)">Sign in</button>"""
    owner = fresh.start().client()
    owner.browser_tab_new()
    recording_id = owner.rec_start(target={"kind": "none"}, label="Sign in").recording_id
    owner.browser_navigate(url=site.add(form))
    owner.browser_fill(role="textbox", text="Name", value="Ada")
    owner.browser_fill(selector="[type=password]", value=SECRET)
    owner.browser_click(role="button", text="Sign in")
    owner.browser_expect(text="Hello Ada")
    owner.rec_stop()
    made = owner.skill_distill(recording_id, "sign-in")
    folder = fresh.root / "home/.agents/skills/sign-in"
    valid(folder)
    assert not any(SECRET in (folder / path).read_text(encoding="utf-8") for path in made.files)
    shutil.copy(folder / "assets/replay.yaml", fresh.cwd)
    [variable] = re.findall(r"GAPREEL_PARAM_\w+", made.text)
    words = re.search("`gapreel (replay .*?)`", made.text)[1].split()
    assert fresh.data(*words, env={variable: "another"})["passed"]
    fresh.data("daemon", "stop")
