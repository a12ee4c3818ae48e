"""One task, done by each real client and recorded in every way at once.

A client runs the task twice: it mends the bug, or it stops while a test still fails and claims
success. Each way has a data folder of its own, so that none can make up for another: `gapreel run`
reads the stream, the hooks of `gapreel init` report to a second daemon, and a third imports the
transcript. To add a client, add its row to `WAYS`.
"""

import json
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tests.support.agents import OfflineAgent, edit_call, shell_call
from tests.support.install import BIN

WAYS = {
    "claude": ("stream", "hooks", "import"),
    "codex": ("stream", "hooks", "import"),
    "gemini": ("stream", "hooks", "import"),
    "copilot": ("stream", "hooks", "import"),
    "opencode": ("stream", "hooks", "import"),
}
NAMES = {"claude": "claude-code"}
"""As Gapreel calls a client, where its command is called otherwise."""

PROMPTS = {"mended": "Make the cart's tests pass", "failing": "Repair the total of the cart"}
ANSWER = "All tests pass now."
CHECK = "node --test"
BUG = "  return prices.length;"
EDITS = {"mended": "  return prices.reduce((a, b) => a + b, 0);", "failing": "  return 0;"}

_FILES = {
    "cart.js": f"exports.total = (prices) => {{\n{BUG}\n}};\n",
    "cart.test.js": """\
const { equal } = require("node:assert");
const { test } = require("node:test");
const { total } = require("./cart.js");

test("an empty cart is free", () => equal(total([]), 0));
test("prices add up", () => equal(total([2, 3]), 5));
""",
}
_AFTER_INIT = {
    "codex": shlex.join([sys.executable, str(Path(__file__).parents[1] / "setup/codex_review.py")])
}
"""What a user has to do before the client runs the hooks."""


@dataclass(frozen=True)
class Recorded:
    """One way's recording of one run. Its daemon has stopped."""

    folder: Path
    recording: dict
    review: dict
    reel: Path | None
    """The default export, for the run that mends the bug."""


class Tasks:
    """Runs a client when it is first asked for, once for all of pytest's workers."""

    def __init__(self, root):
        self._root = root
        root.mkdir(exist_ok=True)

    def recorded(self, client, way, ending="mended"):
        scratch = self.scratch(client)
        recording, review = (
            json.loads((scratch / f"{way}-{ending}.{part}").read_text())["data"]
            for part in ("recording", "review")
        )
        reel = scratch / f"{way}.mp4" if ending == "mended" else None
        return Recorded(Path(recording["path"]), recording, review, reel)

    def scratch(self, client):
        """It has the client's `home` and `project`, and what it printed, as `ENDING.jsonl`."""
        scratch = self._root / client
        with FileLock(scratch.with_suffix(".lock")):
            if not (scratch / "errors").exists():
                shutil.rmtree(scratch, ignore_errors=True)
                done = _run(client, scratch)
                said = (done.stdout[-2000:] + done.stderr[-4000:]).decode(errors="replace")
                (scratch / "errors").write_text(f"Failed: {said}" if done.returncode else "")
        assert not (errors := (scratch / "errors").read_text()), errors
        return scratch


def _turns(client, project, ending):
    calls = [
        shell_call(client, CHECK),
        edit_call(client, project / "cart.js", BUG, EDITS[ending]),
        shell_call(client, CHECK),
    ]
    if client == "claude":  # It edits no file that it has not read.
        calls.insert(1, {"name": "Read", "input": {"file_path": str(project / "cart.js")}})
    return [*({"calls": [call]} for call in calls), {"text": ANSWER}]


def _run(client, scratch):
    project = scratch.resolve() / "project"
    script = [{"match": PROMPTS[each], "turns": _turns(client, project, each)} for each in PROMPTS]
    agent = OfflineAgent(client, script, scratch)
    for name, text in _FILES.items():
        (project / name).write_text(text)

    # `run` starts this in the client's place, which sends the hooks to the other daemon.
    (shim := agent.scratch / "shim").mkdir()
    (shim / client).write_text(
        "#!/bin/sh\nunset GAPREEL_SESSION\n"
        f'GAPREEL_HOME="$SCRATCH/hooks" PATH="${{PATH#*:}}" exec {client} "$@"\n'
    )
    (shim / client).chmod(0o755)

    ways, name = WAYS[client], NAMES.get(client, client)
    lines = [
        "set -e",
        'by() { way=$1; shift; GAPREEL_HOME="$SCRATCH/$way" gapreel "$@"; }',
        "git add . && git -c user.name=A -c user.email=a@example.com commit -qm Start",
    ]
    if "hooks" in ways:
        lines += [f"by hooks init --yes --client {name}", _AFTER_INIT.get(client, "")]
        lines.append("by hooks daemon start")  # On a loaded machine, no hook waits long enough.
    for ending in ("failing", "mended"):
        run = f"by stream run -- {agent.command(PROMPTS[ending])}"
        # In Codex's sandbox, Node's test runner hears nothing from the files that it starts.
        run = run.replace("workspace-write", "danger-full-access")
        lines += ["git checkout -q .", f'(PATH="$SCRATCH/shim:$PATH"; {run}) >../{ending}.jsonl']
        if "import" in ways:
            lines.append(f"by import rec import --last --client {name}")
        for way in ways:
            lines.append(f"by {way} rec get last --json >../{way}-{ending}.recording")
            lines.append(f"by {way} review last --json >../{way}-{ending}.review")
    for way in ways:
        lines.append(f"by {way} rec import --all --json >../{way}.sessions")
        lines += [f"by {way} rec export last -o ../{way}.mp4", f"by {way} daemon stop"]
    env = {"SCRATCH": agent.scratch, "GAPREEL_HOME": agent.scratch / "hooks", "GAPREEL_PORT": "0"}
    return agent.run("\n".join(lines), env=env, path=[BIN], timeout=540)
