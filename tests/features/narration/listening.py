"""A recording to narrate, and what can be heard in a reel."""

import uuid

import numpy as np

from tests.support.ffmpeg import ffmpeg
from tests.support.staged import Staged

RATE = 16_000


def record(install, *labels, failed=(), every_ms=600):
    """Steps that come faster than they can be said. Each shows its own time 10 ms after."""
    staged = Staged(install.home / "recordings", f"rec_{uuid.uuid4().hex[:16]}")
    staged.show(0)
    for number, label in enumerate(labels):
        at_ms = 1000 + number * every_ms
        action = staged.begin(at_ms, label)
        staged.show(at_ms + 10)
        staged.end(at_ms + 100, action, "failed" if label in failed else "ok")
    staged.stop(1000 + len(labels) * every_ms)
    return staged.folder.id


def samples(path):
    raw = ffmpeg("-i", path, "-map", "0:a", "-ac", 1, "-ar", RATE, "-f", "f32le", "-")
    return np.frombuffer(raw, np.float32)


def sounds(path):
    """(start, end) in ms of each sound, where a quarter of a second of silence parts two."""
    loud = np.flatnonzero(np.abs(samples(path)) > 0.01) * 1000 // RATE
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 250) + 1)
    return [(int(run[0]), int(run[-1])) for run in runs if run.size]


def stays(export):
    """(start, end) in ms of the time in which each step of a reel is the latest."""
    begins = [placed.at_ms for placed in export.placements if placed.included]
    return list(zip(begins, [*begins[1:], export.artifact.duration_ms], strict=True))
