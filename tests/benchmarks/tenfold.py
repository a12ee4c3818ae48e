"""The review, exports, an import, a search and the TUI, at the usual size and at ten times that.

Each piece of work has a fresh daemon, so nothing is cached. Its CPU time includes that of the
processes which it starts, and their peak is given beside its own. For an export, the limit is on
the two together.
"""

import threading
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import psutil

from tests.benchmarks import review, sessions, window
from tests.benchmarks.library_tui import opened
from tests.benchmarks.measure import Figure, cpu_s, peak_mb, resident_mb
from tests.benchmarks.scale import stage_events
from tests.review.journals import PASS, Written
from tests.support.install import Install

_MOST_MB = 250
_MOST_GROWTH = 12.5
"""Ten times, and a quarter more for noise."""
_AGENTS = "rec_ffffffff00000001"


class _Cost(NamedTuple):
    cpu_s: float
    daemon_mb: float
    workers_mb: float
    together_mb: float | None
    """The most at any one time. Only an export has it."""


@contextmanager
def _watching_workers(daemon):
    """Gives a list, which is filled with the peak of all its children, and its own memory then."""
    seen, done = [(0, 0)], threading.Event()

    def watch():
        while not done.wait(0.25):
            with suppress(psutil.Error, OSError, StopIteration):  # One has just ended.
                children = daemon.children(recursive=True)
                seen.append((sum([peak_mb(e.pid) for e in children]), resident_mb(daemon.pid)))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


def _cost(user, work):
    daemon = psutil.Process(user.start().address["pid"])

    def spent_s():
        return cpu_s(daemon.pid) + sum(daemon.cpu_times()[2:4])

    before_s = spent_s()
    with _watching_workers(daemon) as seen:
        work(user)
    is_export = getattr(work, "func", None) in (_export, _play)
    daemon_mb = peak_mb(daemon.pid)
    together_mb = max(daemon_mb, *map(sum, seen)) if is_export else None
    cost = _Cost(spent_s() - before_s, daemon_mb, max(seen)[0], together_mb)
    user.data("daemon", "stop")
    return cost


def _call(operation, user, **arguments):
    with user.http() as http:
        answer = http.post(f"/tools/{operation}", json=arguments, timeout=None).json()
    assert answer["ok"], answer
    return answer["data"]


def _export(recording_id, user, **options):
    export = _call("rec_export", user, recording_id=recording_id, wait_ms=600_000, **options)
    assert export["status"] == "ready", export["error"]


def _play(recording_id, user):
    _call("rec_playback", user, recording_id=recording_id, profile="clips_only")


def _show(recording_id, user):
    with opened(user, "Mend ", recording_id):
        pass


def _added(user, stock, *arguments):
    """The work of indexing what `stock` writes behind a daemon's back."""
    return lambda _: (stock(*arguments), _call("catalog_reindex", user))


def _steps(user, root, scale):
    steps = 10_000 * scale
    yield "index an agent's steps", _added(user, review.stock, root / _AGENTS, steps)
    yield "review them", partial(_call, "rec_review", recording_id=_AGENTS)
    yield "their highlights", partial(_export, _AGENTS, profile="highlights")
    yield "their package", partial(_export, _AGENTS, profile="highlights", package=True)
    yield "their review in the TUI", partial(_show, _AGENTS)


def _tests(user, root, scale):
    def stock():
        (root / _AGENTS).mkdir(parents=True)
        run = Written(root / _AGENTS, recording_id=_AGENTS)
        for number in range(9000 * scale):
            run.shell(f"pytest -q tests/test_{number}.py", PASS)
        run.close()

    yield "index test commands", _added(user, stock)
    yield "review them", partial(_call, "rec_review", recording_id=_AGENTS)
    yield "their highlights", partial(_export, _AGENTS, profile="highlights")


def _events(user, root, scale):
    ids = []
    yield (
        "index filmed events",
        _added(user, lambda: ids.append(stage_events(root, 10_000 * scale))),
    )
    for profile in ("clips_only", "padded"):
        yield f"export them as {profile}", partial(_export, *ids, profile=profile)
    yield "play them in the window", partial(_play, *ids)
    yield "package them", partial(_export, *ids, package=True)


def _import(user, root, scale):
    path = user.home.with_name("transcript.jsonl")
    sessions.write(path, sessions.claude_on_node(), 10_000_000 * scale)
    yield "import short commands", partial(_call, "rec_import", path=str(path))


def _search(user, root, scale):
    def search(user):
        assert _call("rec_list", user, query="pytest login")["total"] == 1000 * scale

    yield "index recordings", _added(user, window.stock, root, 1000 * scale)
    yield "search them", search


_JOBS = {
    "100,000 steps, against 10,000": _steps,
    "90,000 test commands, against 9,000": _tests,
    "100,000 events, against 10,000": _events,
    "a transcript of 100 MB, against 10": _import,
    "10,000 recordings, against 1,000": _search,
}


def _costs(folder, job, scale):
    with Install(folder) as user:
        return {
            name: _cost(user, work) for name, work in job(user, user.home / "recordings", scale)
        }


def run(scratch, *only):
    """`tenfold:1:3` runs only the first and the third job."""
    for number, (title, job) in enumerate(_JOBS.items(), 1):
        if only and number not in only:
            continue
        usual, large = (_costs(scratch / f"{number}-{scale}", job, scale) for scale in (1, 10))
        yield Figure(title, "")
        for name, cost in large.items():
            small = usual[name]
            growth = cost.cpu_s / small.cpu_s
            value = f"{cost.cpu_s:.2f} against {small.cpu_s:.2f} CPU-s: {growth:.1f} times"
            yield Figure(f"  {name}", value, f"{_MOST_GROWTH} times", growth <= _MOST_GROWTH)
            value = f"{cost.daemon_mb:.0f} ({cost.workers_mb:.0f}) against "
            value += f"{small.daemon_mb:.0f} ({small.workers_mb:.0f}) MB"
            name, limit = "    the daemon's peak (its workers')", f"under {_MOST_MB} MB"
            yield Figure(name, value, limit, cost.daemon_mb < _MOST_MB)
            if both_mb := cost.together_mb:
                yield Figure("    both at once", f"{both_mb:.0f} MB", limit, both_mb < _MOST_MB)
