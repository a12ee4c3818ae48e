"""A user who runs `init`, talks to an agent's TUI, and comments on the pull request.

It runs where the agent does, with only a loopback interface, and prints what GitHub then held.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.pull_requests.checkout import push
from tests.support.github import github
from tests.support.install import PATIENCE_S

COMMANDS = {
    "claude": "claude --permission-mode default --allowedTools Bash,Read,Edit",
    # Codex's sandbox would not let it commit.
    "codex": "codex --no-daemon -m gpt-5.5 -s danger-full-access -a never",
}
TALK = {
    "Fix the total": "Summed.",
    "Test and commit": "Committed.",
    "Add a fee": "Charged.",
    "Post it yourself": "Tried.",
}
SCRATCH = Path.cwd().parent


def sh(*words, **env):
    return subprocess.run(words, env=os.environ | env, capture_output=True, text=True)


def tmux(*words):
    return sh("tmux", "-S", SCRATCH / "tmux", *words).stdout


def until_shown(text, nudge=()):
    """Agents drop keys that come too early, so `nudge` is pressed until it takes."""
    deadline = time.monotonic() + PATIENCE_S
    while text not in (shown := tmux("capture-pane", "-p")):
        assert time.monotonic() < deadline, shown
        time.sleep(0.3 if nudge else 0.05)
        if nudge and text not in tmux("capture-pane", "-p"):
            tmux("send-keys", *nudge)


def ask(prompt):
    until_shown(prompt, nudge=("C-u", prompt))
    until_shown(TALK[prompt], nudge=("Enter",))


def skip_claudes_welcome():
    """It wants the internet."""
    path = Path.home() / ".claude.json"
    welcomed = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(Path.cwd()): {"hasTrustDialogAccepted": True}},
    }
    path.write_text(json.dumps(json.loads(path.read_text()) | welcomed))


def main(client, hub):
    seen = {}

    def comment(name, **env):
        done = sh("gapreel", "pr", "comment", **env)
        held = [each for pull in hub.pulls for each in pull.comments]
        videos = [video for each in held for video in hub.videos(each)]
        for number, video in enumerate(videos):
            (SCRATCH / f"{name} {number}.mp4").write_bytes(video)
        comments = [{"url": each.url, "body": each.body} for each in held]
        seen[name] = {"code": done.returncode, "said": done.stderr, "comments": comments}

    without_gh = os.environ["PATH"]
    os.environ.update(hub.env(without_gh))
    done = sh("gapreel", "init", "--yes")
    assert done.returncode == 0, done
    if client == "codex":
        review = sh(sys.executable, Path(__file__).parents[1] / "setup" / "codex_review.py")
        assert review.returncode == 0, review
    else:
        skip_claudes_welcome()
    tmux("new-session", "-d", "-x", "120", "-y", "50", COMMANDS[client])
    if client == "codex":
        until_shown("2. Use existing model")
        until_shown("permissions:", nudge=("2",))
    ask("Fix the total")
    ask("Test and commit")

    comment("no pull request")
    pull = push(Path.cwd(), hub.open_pull("fix-total"))
    comment("no gh", PATH=os.pathsep.join([without_gh.split(os.pathsep)[0], "/nowhere"]))
    comment("refused token", GH_TOKEN="gho_revoked")
    hub.upload_status = 422
    comment("failed upload")
    hub.upload_status = 201
    comment("first")

    ask("Add a fee")
    push(Path.cwd(), pull)
    comment("second")
    ask("Post it yourself")
    print(json.dumps(seen | {"uploads": len(hub.uploads), "notifications": hub.notifications}))


if __name__ == "__main__":
    with github(SCRATCH / "github", sys.argv[2]) as stand_in:
        main(sys.argv[1], stand_in)
