"""From an installed wheel and an empty HOME to a reel on the pull request, in two commands."""

import json
import shlex
import shutil
import sys

import pytest

from tests.e2e.pull_request_user import TALK
from tests.e2e.test_install import PINS, ROOT, wheel
from tests.pull_requests.checkout import CHECK, begin_branch
from tests.support import ffmpeg
from tests.support.agents import OfflineAgent, shell_call
from tests.support.components import require_program, uv
from tests.support.github import real_gh

NEXT_STEPS = {
    "no pull request": "gh pr create",
    "no gh": "Install it from https://cli.github.com",
    "refused token": "Replace the token in GH_TOKEN",
    "failed upload": "Run this again, or post the text alone with --no-reel",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("wheel")
    venv = scratch / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "-c", PINS, wheel(scratch), cwd=scratch)
    yield venv / "bin"
    shutil.rmtree(venv)


def script(client, project, installed):
    def shell(command):
        return shell_call(client, command)

    if client == "codex":
        lines = "-def total(prices): return 0\n+def total(prices):\n+    return sum(prices)"
        patch = f"*** Begin Patch\n*** Update File: cart.py\n@@\n{lines}\n*** End Patch\n"
        fix = [{"name": "apply_patch", "input": patch}]
    else:
        file = {"file_path": str(project / "cart.py")}
        edit = {"old_string": " return 0", "new_string": "\n    return sum(prices)"}
        fix = [{"name": "Read", "input": file}, {"name": "Edit", "input": file | edit}]
    fee = shell("sed -i 's/sum(prices)/sum(prices) + 1/' cart.py; echo 'FEE = 1' > fees.py")
    work = [
        [shell(CHECK), *fix],
        [shell(CHECK), shell("git commit -qam 'Fix the total'")],
        [fee, shell(CHECK), shell("git add . && git commit -qm 'Add a fee'")],
        # Codex starts a login shell, which in an empty HOME has only the system's PATH.
        [shell(f"{installed}/gapreel pr comment --yes 2> ../told")],
    ]
    conversations = [
        {"match": prompt, "turns": [*({"calls": [call]} for call in calls), {"text": answer}]}
        for (prompt, answer), calls in zip(TALK.items(), work, strict=True)
    ]
    # Each request holds the earlier prompts too, and the model takes the first that matches.
    return conversations[::-1]


@pytest.mark.timeout(900)
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_init_and_pr_comment_keep_one_comment_up_to_date(installed, client, tmp_path):
    require_program("tmux")
    conversations = script(client, tmp_path.resolve() / "project", installed)
    agent = OfflineAgent(client, conversations, tmp_path)
    if client == "claude":
        shutil.rmtree(agent.home / ".codex")
        assert list(agent.home.iterdir()) == []
    begin_branch(agent.project)
    # The checkout is on this one program's path, and not on that of any that it starts.
    start = f"import runpy, sys; sys.path[0] = {str(ROOT)!r}; "
    start += "runpy.run_module('tests.e2e.pull_request_user', run_name='__main__')"
    user = shlex.join([sys.executable, "-c", start, client, str(real_gh())])
    done = agent.run(user, env={"TERM": "xterm-256color"}, path=[installed], timeout=600)
    assert done.returncode == 0, done.stderr.decode()
    seen = json.loads(done.stdout)

    for mishap, step in NEXT_STEPS.items():
        assert (seen[mishap]["code"], seen[mishap]["comments"]) == (1, [])
        assert step in seen[mishap]["said"] and "The reel is at /" in seen[mishap]["said"]

    [first], [second] = seen["first"]["comments"], seen["second"]["comments"]
    assert (seen["first"]["code"], seen["second"]["code"], first["url"]) == (0, 0, second["url"])
    for name, comment, verdict, diffstat in (
        ("first", first, "Passed", "1 file, +2 -1"),
        ("second", second, "Failed", "2 files, +3 -1"),
    ):
        headline = comment["body"].split("\n")[1]
        assert f" {verdict}: 1 test {verdict.lower()}" in headline, comment["body"]
        assert f"**Changed:** {diffstat}" in comment["body"]
        [reel] = tmp_path.glob(f"{name} *.mp4")
        assert ffmpeg.decodes_cleanly(reel)
        last = ffmpeg.seek(reel, ffmpeg.duration_ms(reel) - 200)
        assert verdict.lower() in ffmpeg.read_text(last, tmp_path).lower()

    name = "claude-code" if client == "claude" else client
    assert f"gapreel grants add {name} --scope share:create" in (tmp_path / "told").read_text()
    assert (seen["uploads"], seen["notifications"]) == (2, 1)
