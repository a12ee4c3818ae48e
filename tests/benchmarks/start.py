"""What an everyday verb, the SDK and a new daemon cost, against starting Python to do nothing."""

import resource
import subprocess
import sys
import time
from collections import defaultdict
from statistics import median

from tests.benchmarks.measure import Figure, cpu_s
from tests.support.install import Install

_VERBS = ("rec list", "review", "rec show", "rec show last 1", "status")
_MOST_STARTS, _MOST_FOR_RUN = 6, 10
_SDK = "import gapreel_sdk; gapreel_sdk.Client().rec_list()"


def run(scratch, rounds=15):
    with Install(scratch) as user:
        # The usual data folder, since a verb must then also work out where that is.
        user.home = scratch / "share" / "gapreel"
        user.env |= {"GAPREEL_HOME": "", "XDG_DATA_HOME": str(user.home.parent)}
        yield _new_daemon(user)
        for number in range(20):
            client = user.client()
            client.rec_start({"kind": "none"}, label=f"Run {number}")
            client.rec_action_begin("Build")
            client.rec_stop()
        cases = {"bare": ([sys.executable, "-c", "pass"], None)}
        for words in (*_VERBS, *(f"{each} --json" for each in _VERBS)):
            cases[words] = [user.program, *words.split()], _MOST_STARTS
        yield from _against_bare(user, cases, rounds)
        # Apart, since each run becomes the last recording.
        cases = {
            "bare": cases["bare"],
            "run -- true": ([user.program, "run", "--", "true"], _MOST_FOR_RUN),
            "SDK: import and one call": ([sys.executable, "-c", _SDK], None),
        }
        yield from _against_bare(user, cases, rounds)


def _new_daemon(user):
    spent_s = []
    for _ in range(4):  # The first compiles what the others would otherwise pay for.
        user.data("daemon", "stop")
        spent_s.append(cpu_s(user.start().address["pid"]))
    return Figure("A new daemon, to its first answer", f"{median(spent_s[1:]):.2f} CPU-s")


def _against_bare(user, cases, rounds):
    cpu_ms, wall_ms = defaultdict(list), defaultdict(list)
    for _ in range(rounds):
        for name, (command, _) in cases.items():
            before, began = _childrens_cpu_s(), time.perf_counter()
            subprocess.run(
                command, env=user.env, cwd=user.cwd, input=b"", capture_output=True, check=True
            )
            wall_ms[name].append((time.perf_counter() - began) * 1000)
            cpu_ms[name].append((_childrens_cpu_s() - before) * 1000)
    bare_ms, bare_wall_ms = median(cpu_ms.pop("bare")), median(wall_ms["bare"])
    for name, times in cpu_ms.items():
        ms, wall, most = median(times), median(wall_ms[name]), cases[name][1]
        value = f"{ms:.0f} CPU-ms: {ms / bare_ms:.1f} times; {wall / bare_wall_ms:.1f} by the clock"
        yield Figure(name, value, *((f"under {most}", ms < most * bare_ms) if most else ()))


def _childrens_cpu_s():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
