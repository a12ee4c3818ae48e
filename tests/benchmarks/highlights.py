"""Highlights of a short run with a browser, and of 10,000 steps, each in a fresh daemon."""

import shutil

import psutil

from tests.benchmarks.demo import clicking
from tests.benchmarks.measure import Figure, peak_mb
from tests.benchmarks.review import stock
from tests.features.reels.highlights import real_runs
from tests.support.install import Install


def run(scratch, steps=10_000):
    real_runs.record(real_runs.HEADLESS, scratch / "agent")
    (real,) = (scratch / "agent" / "data" / "recordings").iterdir()
    shutil.rmtree(real / "exports")
    with Install(scratch) as user:
        recordings = user.home / "recordings"
        shutil.copytree(real, recordings / real.name)
        stock(recordings / f"rec_{steps:016x}", steps)
        kinds = {
            "30 steps of Claude Code": (real.name, 3),
            "30 clicks that scroll": (clicking(recordings, f"rec_{30:016}", 30, 30), 3),
            f"{steps:,} steps": (f"rec_{steps:016x}", 6),
        }
        for name, (recording_id, most_s) in kinds.items():
            daemon, client = psutil.Process(user.start().address["pid"]), user.client()
            before = sum(daemon.cpu_times()[:4])
            while client.rec_export(recording_id, profile="highlights").status == "rendering":
                pass
            cpu, peak = sum(daemon.cpu_times()[:4]) - before, peak_mb(daemon.pid)
            yield Figure(f"Highlights, {name}", f"{cpu:.2f} CPU-s", f"under {most_s}", cpu < most_s)
            yield Figure("  daemon's peak memory", f"{peak:.0f} MB", "under 250 MB", peak < 250)
            user.cli("daemon", "stop")
