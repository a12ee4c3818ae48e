"""What hooks add to a tool call, against starting Python and doing nothing."""

import json
import os
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from itertools import pairwise
from statistics import median

from tests.benchmarks.measure import Figure, timed
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.support.agents import OfflineAgent, shell_call
from tests.support.install import Install

_BARE = [sys.executable, "-c", "pass"]
_LEAN = [sys.executable, "-I", "-S", "-c", "import _socket, posix; posix._exit(0)"]
_LEAST = ["/bin/sh", "-c", f"exec {shlex.join(_LEAN)}"]
"""A launcher, and a Python that could open a connection and does nothing."""
_MOST_STARTS = 1.7
"""For the two hooks around a call."""


def _payload(event, number):
    call = {"tool_name": "Bash", "tool_input": {"command": "npm test"}, "tool_use_id": f"t{number}"}
    if event == "PostToolUse":
        call["tool_response"] = {"stdout": "✓ adds an item to the cart (12 ms)\n" * 40}
    fields = {"session_id": "benchmark", "cwd": "/project", "hook_event_name": event}
    return json.dumps(fields | call).encode()


def _figure(name, ms, bare_ms, most=None):
    value = f"{ms:.1f} against {bare_ms:.1f} ms: {ms / bare_ms:.2f} times"
    return Figure(name, value, f"at most {most}" if most else "", most and ms <= most * bare_ms)


def run(scratch, rounds=60):
    """The hook that `gapreel init` installs."""
    with Install(scratch / "user") as user, Install(scratch / "idle") as idle:
        launcher = user.start().data("launcher", "install", "--dir", scratch)["path"]
        hook = [launcher, "hook", "claude-code"]
        user.env["CLAUDE_PID"] = str(os.getpid())  # As Claude Code names itself to its hooks.
        cases = {
            "bare": (_BARE, user, ""),
            "hook: a call begins": ([*hook, "--always"], user, "PreToolUse"),
            "hook: a call ends": ([*hook, "--always"], user, "PostToolUse"),
            "hook: no daemon": (hook, idle, "PreToolUse"),
            "the least that a hook in Python takes": (_LEAST, user, ""),
        }
        times_ms = defaultdict(list)
        for number in range(rounds):
            for name, (command, install, event) in cases.items():
                stdin = _payload(event, number)
                time.sleep(0.05)  # The daemon finishes the last step, as while a tool runs.
                began = time.perf_counter()
                subprocess.run(
                    command, input=stdin, env=install.env, capture_output=True, check=True
                )
                times_ms[name].append((time.perf_counter() - began) * 1000)
        events = user.client("benchmark").rec_get(limit=10 * rounds).events
        assert [each.status for each in events if each.kind == "action"] == ["ok"] * rounds

    ms = {name: median(times) for name, times in times_ms.items()}
    bare_ms = ms.pop("bare")
    yield from (_figure(name, each, bare_ms) for name, each in ms.items())
    both_ms = ms["hook: a call begins"] + ms["hook: a call ends"]
    yield _figure("hook: both", both_ms, bare_ms, _MOST_STARTS)


def run_agents(scratch, rounds=3, calls=20):
    """From one command of a real agent to its next, with the hooks and without."""
    for client, name in NAMES.items():
        stamps = [shell_call(client, f"date +%s%N >>times # {n}") for n in range(calls)]
        turns = [*({"calls": [call]} for call in stamps), {"text": "Done."}]
        hooks = {
            "none": [],
            "a hook that only reads its input": ["cat >/dev/null"],
            "Gapreel's hooks": [f"{scratch / 'gapreel'} hook {name} --always"],
        }
        gaps_ms, bare_ms = defaultdict(list), []
        for number in range(rounds):
            for kind, commands in hooks.items():
                folder = scratch / f"{client}-{number}-{[*hooks].index(kind)}"
                agent = OfflineAgent(client, [{"match": "GO", "turns": turns}], folder)
                install_hooks(agent, *commands)
                gaps_ms[kind] += _gaps_ms(agent, scratch, calls * (kind == "Gapreel's hooks"))
                bare_ms += [1000 * timed(lambda: subprocess.run(_BARE, env={})) for _ in range(5)]
        without_ms = median(gaps_ms.pop("none"))
        yield Figure(f"{name}: a call with no hooks", f"{without_ms:.1f} ms")
        for kind, gaps in gaps_ms.items():
            yield _figure(f"{name}: {kind}", median(gaps) - without_ms, median(bare_ms))


def _gaps_ms(agent, launcher_folder, recorded):
    """`recorded` is how many calls Gapreel is to have heard."""
    command = agent.command("GO")
    if recorded:
        command = (
            f"gapreel launcher install --dir {launcher_folder} && gapreel daemon start && {command}"
            " && gapreel rec get last --json >../recording.json && gapreel daemon stop"
        )
    done = agent.with_gapreel(command)
    assert done.returncode == 0, done.stderr
    if recorded:
        recording = json.loads((agent.scratch / "recording.json").read_text())["data"]
        assert (recording["actions"], recording["health"]["complete"]) == (recorded, True)
    times = map(int, (agent.project / "times").read_text().split())
    return [(later - earlier) / 1e6 for earlier, later in pairwise(times)]
