"""What looking at a large work tree adds to a recording's start and to its stop."""

import statistics
import subprocess
import time
from contextlib import chdir

from tests.benchmarks.measure import Figure, timed
from tests.support.install import Install

EDITED = 20


def _append(paths):
    for path in paths:
        with path.open("a") as file:
            file.write("more = 1\n")


def _repository(folder, count, environment):
    paths = [folder / f"part{n // 1000}/unit{n // 20}/file{n}.py" for n in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"row_{row} = cell({number}, {row})\n" for row in range(40)))
    time.sleep(1)  # Git reads every file that is as new as its index.
    git = ["git", "-C", folder, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for words in (["init", "-q"], ["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "All"]):
        subprocess.run([*git, *words], check=True, env=environment)
    return paths


def _medians(user, folder, edited, rounds):
    """Of the start and of the stop. The files are edited the moment that the start returns."""
    starts, stops = [], []
    with chdir(folder):
        client = user.client()
        for _ in range(rounds):
            starts.append(timed(lambda: client.rec_start({"kind": "none"})))
            _append(edited)
            time.sleep(2)
            stops.append(timed(client.rec_stop))
            assert len(client.rec_review().changes.files) == len(edited)
    return statistics.median(starts), statistics.median(stops)


def run(scratch, files=50_000, rounds=5):
    with Install(scratch).start() as user:
        paths = _repository(scratch / "large", files, user.env)
        bare_start, bare_stop = _medians(user, user.cwd, [], rounds)
        for name, dirty, edited in (
            (f"{files:,} files, {EDITED} edited", [], paths[:EDITED]),
            ("  with 1,000 dirty before", paths[-1000:], paths[:EDITED]),
        ):
            _append(dirty)
            start, stop = _medians(user, scratch / "large", edited, rounds)
            start, stop = start - bare_start, stop - bare_stop
            yield Figure(f"{name}: start", f"{start:.2f} s more", "under 0.3 s", start < 0.3)
            yield Figure(f"{name}: stop", f"{stop:.2f} s more", "under 0.5 s", stop < 0.5)
        _, stop = _medians(user, scratch / "large", paths[-1000:], rounds)
        yield Figure("  with 1,000 edited: stop", f"{stop - bare_stop:.2f} s more")
