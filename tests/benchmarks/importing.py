"""Importing transcripts: CPU beside claude-code-log's, memory, and how long other calls wait.

The peer is installed into the tests' cache folder on first use. It converts the same file to HTML
with nothing cached. Our CPU is the command's and that of a daemon which is running and has
imported nothing yet, and includes the index and the review.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from statistics import median

from tests.benchmarks import sessions
from tests.benchmarks.measure import Figure, cpu_of_command, cpu_s, peak_mb
from tests.ingest.importing import making as m
from tests.support.agents import agents_folder
from tests.support.install import Install

PEER = "claude-code-log==1.7.0"
_MOST_MB = 250
_LONGEST_WAIT_MS = 500
_ASKED_EVERY_S = 0.25


def _peer_program():
    folder = agents_folder().with_name("claude-code-log")
    if not folder.is_dir():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-qq", PEER], check=True)
    return folder / "bin" / "claude-code-log"


def _peer_cpu_s(path):
    env = {"HOME": str(path.parent), "PATH": os.defpath}
    quietly = ["sh", "-c", '"$@" >/dev/null', "sh"]
    spent_s = cpu_of_command([*quietly, _peer_program(), path], env)
    path.with_suffix(".html").unlink()
    return spent_s


def _alike(output_bytes):
    """Calls of one size, for the extremes."""
    yield m.prompt(0)
    for n in count(1):
        line = f"✓ cart.test.ts › case {n} adds an item to the cart ({n % 90} ms)\n"
        output = line * (output_bytes // len(line.encode()))
        yield m.said(3 * n - 1, f"Next is part {n}.", uuid=f"s{n}")
        yield m.call(3 * n, f"toolu_{n}", f"npm test -- part-{n}", uuid=f"c{n}")
        yield m.result(3 * n + 1, f"toolu_{n}", output, toolUseResult={"stdout": output})
        yield None


def _import(user, path):
    """Gives the recording's id, the command's CPU and memory, and each other call's wait."""
    client, waits_ms, command_mb = user.client(), [], 0
    with user.popen("rec", "import", path) as command:
        while not os.waitid(os.P_PID, command.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            with suppress(StopIteration):  # It has just ended.
                command_mb = peak_mb(command.pid)
            asked = time.perf_counter()
            client.rec_status()
            waits_ms.append((time.perf_counter() - asked) * 1000)
            time.sleep(_ASKED_EVERY_S)
        return command.stdout.read().decode().strip(), cpu_s(command.pid), command_mb, waits_ms


def _measure(name, scratch, lines, megabytes, most_share):
    name, path = f"import {megabytes} MB, {name}", scratch / "transcript.jsonl"
    calls = sessions.write(path, lines, megabytes * 1_000_000)
    with Install(scratch / name) as user:
        pid = user.start().address["pid"]
        before_s = cpu_s(pid)
        recording_id, command_s, command_mb, waits_ms = _import(user, path)
        ours, daemon_mb = command_s + cpu_s(pid) - before_s, peak_mb(pid)
        recording = user.client().rec_get(recording_id, limit=1)
    assert recording.actions == calls
    if most_share:
        theirs = _peer_cpu_s(path)
        value = f"{ours:.1f} against {theirs:.1f} CPU-s: {ours / theirs:.2f}"
        yield Figure(f"{name}: CPU", value, f"at most {most_share}", ours <= most_share * theirs)
    else:
        yield Figure(f"{name}: CPU", f"{ours:.1f} CPU-s")
    stored, size = recording.size_bytes, path.stat().st_size
    value = f"{stored / 1e6:.1f} MB for {calls:,} calls"
    yield Figure(f"{name}: stored", value, f"under {size / 1e6:.0f} MB", stored < size)
    value = f"daemon {daemon_mb:.0f} MB, command {command_mb:.0f} MB"
    yield Figure(f"{name}: memory", value, f"under {_MOST_MB} MB", daemon_mb < _MOST_MB)
    value = f"median {median(waits_ms):.0f} ms, longest {max(waits_ms):.0f} ms"
    target, met = f"under {_LONGEST_WAIT_MS} ms", max(waits_ms) < _LONGEST_WAIT_MS
    yield Figure(f"{name}: other calls", value, target, met)


def run(scratch, megabytes=None, only=None):
    for size in [megabytes] if megabytes else (10, 100):
        share = 1 if size < 100 else 0.5
        cases = [
            ("files", sessions.claude_on_python, share),
            ("commands", sessions.claude_on_node, share),
            ("Codex", sessions.codex_on_python, None),
        ]
        if size >= 100:
            cases.append(("huge lines", lambda: _alike(16_000_000), None))
            cases.append(("tiny calls", lambda: _alike(200), None))
        for number, (name, lines, most_share) in enumerate(cases, 1):
            if only in (None, number):
                yield from _measure(name, scratch, lines(), size, most_share)
