"""Recording a terminal and drawing its reel, against filming and cutting it at the last release.

Each figure is the CPU time of `gapreel run --profile clips_only -o reel.mp4` and of its daemon,
with the daemon's child processes. The command's own time is in both.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.benchmarks.measure import Figure, cpu_of_command, cpu_s
from tests.support import ffmpeg
from tests.support.components import require_program
from tests.support.install import BIN, CACHE, Install

RELEASE = "7add8da"
_ROOT = Path(__file__).parents[2]

_LOG = """
import sys, time
for n in range(20 * int(sys.argv[1])):
    print(f"\\x1b[32mPASS\\x1b[0m tests/test_cart.py::test_{n} in {n * 37 % 900} ms", flush=True)
    time.sleep(0.05)
"""
_DISPLAY = """
import sys, time
for n in range(10 * int(sys.argv[1])):
    if n % 30 == 0:
        lines = (f"  {n + k:4} + total = sum(prices[{k}:]) - coupon({n})\\r\\n" for k in range(12))
        print(f"\\r\\x1b[K\\x1b[1mEdit\\x1b[0m cart_{n}.py\\r\\n", *lines, sep="", end="")
    print(f"\\r\\x1b[K{'|/-+'[n % 4]} Working ({n // 10} s)", end="", flush=True)
    time.sleep(0.1)
"""
_STREAM = """
import sys, time
lines = open(sys.argv[2]).readlines()
for line in lines:
    print(line, end="", flush=True)
    time.sleep(int(sys.argv[1]) / len(lines))
"""


def last_release():
    """Its program. It is installed once, outside the project, with the pins of its own day."""
    place = CACHE / f"gapreel-{RELEASE}"
    if not (place / "bin" / "gapreel").exists():
        with tempfile.TemporaryDirectory() as source:
            git = [require_program("git"), "-C", _ROOT, "archive", RELEASE]
            subprocess.run(["tar", "-xC", source], input=subprocess.check_output(git), check=True)
            subprocess.run([sys.executable, "-m", "venv", place], check=True)
            pins = Path(source, ".ci", "constraints.txt")
            subprocess.run([place / "bin" / "pip", "install", "-q", "-c", pins, source], check=True)
    return place / "bin" / "gapreel"


def _write_stream(path, steps):
    lines = [{"type": "system", "subtype": "init", "session_id": "benchmark", "cwd": "/work"}]
    for n in range(steps):
        call = {"type": "tool_use", "id": f"t{n}", "name": "Bash"}
        call["input"] = {"command": f"grep -rn coupon src/part_{n}"}
        output = "".join(f"src/part_{n}/cart.py:{k}: total -= coupon({k})\n" for k in range(8))
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": output}
        lines += (
            {"type": role, "session_id": "benchmark", "message": {"role": role, "content": [block]}}
            for role, block in (("assistant", call), ("user", result))
        )
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def _cost(user, script, *arguments):
    """CPU seconds, and the reel's length in seconds."""
    daemon = psutil.Process(user.address["pid"])

    def spent():
        times = daemon.cpu_times()
        return cpu_s(daemon.pid) + times.children_user + times.children_system

    reel, before = user.cwd / "reel.mp4", spent()
    run = [user.program, "run", "--profile", "clips_only", "-o", reel, "--"]
    quietly = ["/bin/sh", "-c", 'cd "$0" && exec "$@" >/dev/null 2>&1', user.cwd]
    own = cpu_of_command([*quietly, *run, sys.executable, "-c", script, *arguments], user.env)
    return own + spent() - before, ffmpeg.duration_ms(reel) / 1000


def run(scratch, seconds=60):
    _write_stream(stream := scratch / "stream.jsonl", 2 * seconds)
    works = {
        "a log of 20 lines a second": (_LOG, seconds),
        "a display with a spinner": (_DISPLAY, seconds),
        f"an agent's {2 * seconds} steps": (_STREAM, seconds, stream),
    }
    with (
        Install(scratch / "now", BIN / "gapreel") as now,
        Install(scratch / "then", last_release()) as then,
    ):
        for user in (now, then):
            _cost(user.start(), _LOG, 1)  # Each daemon loads its code on first use.
        for name, work in works.items():
            (ours, length), (theirs, their_length) = _cost(now, *work), _cost(then, *work)
            value = f"{ours:.2f} against {theirs:.2f} CPU-s"
            yield Figure(f"Drawn reel of {name}", value, "at most as much", ours <= theirs)
            yield Figure("  reel", f"{length:.0f} s against {their_length:.0f} s")
