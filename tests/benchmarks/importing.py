"""Importing transcripts of 100 MB: memory, time, and how long other calls wait meanwhile."""

import json
import os
import time
from contextlib import suppress
from itertools import count
from statistics import median

from tests.benchmarks.measure import Figure, cpu_s, peak_mb
from tests.ingest.importing import making as m
from tests.support.install import Install

_MOST_MB = 300
_LONGEST_WAIT_MS = 500


def _output(number, size):
    line = f"✓ cart.test.ts › case {number} adds an item to the cart ({number % 90} ms)\n"
    return line * (size // len(json.dumps(line)))


def _claude(output_bytes):
    yield m.prompt(0)
    for n in count(1):
        output = _output(n, output_bytes)
        yield m.said(3 * n - 1, f"Next is part {n}.", uuid=f"s{n}")
        yield m.call(3 * n, f"toolu_{n}", f"npm test -- part-{n}", uuid=f"c{n}")
        yield m.result(3 * n + 1, f"toolu_{n}", output, toolUseResult={"stdout": output})
        yield None


def _codex(output_bytes):
    yield m.codex_opening(history_mode="paginated")
    for n in count(1):
        command, output = f"npm test -- part-{n}", _output(n, output_bytes)
        item = {"type": "CommandExecution", "id": f"call_{n}", "status": "completed"}
        item |= {"command": ["bash", "-lc", command], "aggregated_output": output, "exit_code": 0}
        yield m.asks(3 * n, f"call_{n}", "exec_command", cmd=command)
        yield m.event(3 * n + 1, "item_completed", item=item)
        yield m.answers(3 * n + 1, f"call_{n}", f"Process exited with code 0\nOutput:\n{output}")
        yield None


def _write(path, lines, size):
    """Gives the number of calls, each of which a None ends."""
    calls = 0
    with path.open("w") as file:
        for line in lines:
            if line:
                file.write(json.dumps(line) + "\n")
            else:
                calls += 1
                if file.tell() >= size:
                    break
    return calls


def _measure(name, scratch, lines, size):
    path = scratch / "transcript.jsonl"
    calls = _write(path, lines, size)
    with Install(scratch / name) as user:
        client, waits_ms = user.start().client(), []
        began = time.perf_counter()
        with user.popen("rec", "import", path, "--json") as command:
            command_mb = 0
            while not os.waitid(os.P_PID, command.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                with suppress(StopIteration):  # It has just ended.
                    command_mb = peak_mb(command.pid)
                asked = time.perf_counter()
                client.rec_status()
                waits_ms.append((time.perf_counter() - asked) * 1000)
                time.sleep(0.1)
            took_s = time.perf_counter() - began
            data = json.load(command.stdout)["data"]
        assert data["actions"] == calls
        daemon_mb, daemon_s = peak_mb(user.address["pid"]), cpu_s(user.address["pid"])
        stored_mb = client.rec_get(data["recording_id"], limit=1).size_bytes / 1e6
    value, total = f"daemon {daemon_mb:.0f} MB, command {command_mb:.0f} MB", daemon_mb + command_mb
    yield Figure(f"import, {name}: memory", value, f"under {_MOST_MB} MB", total < _MOST_MB)
    value = f"{took_s:.0f} s, {daemon_s:.0f} CPU-s, {calls:,} calls, {stored_mb:.0f} MB stored"
    yield Figure(f"import, {name}: time", value)
    value = f"median {median(waits_ms):.0f} ms, longest {max(waits_ms):.0f} ms"
    target, met = f"under {_LONGEST_WAIT_MS} ms", max(waits_ms) < _LONGEST_WAIT_MS
    yield Figure(f"import, {name}: other calls", value, target, met)


def run(scratch, megabytes=100, only=None):
    size = megabytes * 1_000_000
    cases = {
        "claude": _claude(8000),
        "codex": _codex(8000),
        "huge lines": _claude(size // 6),
        "tiny calls": _claude(200),
    }
    for number, (name, lines) in enumerate(cases.items(), 1):
        if only in (None, number):
            yield from _measure(name, scratch, lines, size)
