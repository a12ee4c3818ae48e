"""Packing a recording and opening it elsewhere: the CPU of the command and of a running daemon."""

from tests.benchmarks import sessions
from tests.benchmarks.measure import Figure, cpu_of_command, cpu_s, peak_mb
from tests.support.install import Install


def _spent(user, *words):
    pid = user.address["pid"]
    before_s = cpu_s(pid)
    quietly = ["sh", "-c", '"$@" >/dev/null 2>&1', "sh", user.program]
    return cpu_of_command([*quietly, *map(str, words)], user.env) + cpu_s(pid) - before_s


def run(scratch, megabytes=None):
    transcript, pack = scratch / "transcript.jsonl", scratch / "run.gapreel"
    with Install(scratch / "runner") as runner, Install(scratch / "laptop") as laptop:
        runner.start(), laptop.start()
        for size in [megabytes] if megabytes else (0.05, 0.2, 20):
            calls = sessions.write(transcript, sessions.claude_on_node(), size * 1_000_000)
            here = runner.client().rec_import(path=str(transcript))
            packing_s = _spent(runner, "rec", "pack", here.recording_id, "-o", pack)
            opening_s = _spent(laptop, "rec", "import", pack)
            there = laptop.client().rec_import(path=str(pack))
            assert (there.actions, there.verdict) == (calls, here.verdict)
            value = f"{pack.stat().st_size / 1e3:,.0f} KB; pack {packing_s:.2f} CPU-s, "
            value += f"import {opening_s:.2f} CPU-s and {peak_mb(laptop.address['pid']):.0f} MB"
            yield Figure(f"a pack of {calls:,} calls", value)
