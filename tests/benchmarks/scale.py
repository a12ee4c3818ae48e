"""Ten times the usual size, beside the usual size: hours, events, and recordings.

Work is charged in the daemon's CPU time, which other programs disturb less than its wall time.
"""

import time
from functools import partial

from tests.benchmarks.fast_daemon import fast_daemon
from tests.benchmarks.measure import REST_S, Figure, cpu_s, peak_mb, resident_mb
from tests.benchmarks.stop import film
from tests.benchmarks.window import stock
from tests.support.install import Install
from tests.support.staged import Staged

_NOISE = 1.25
_FLAT_MB = 10


class _Meter:
    """One daemon's figures, by name."""

    def __init__(self, user):
        self.costs, self.memory = {}, {}
        self._user = user

    def start(self, name):
        self._user.start()
        self.costs[name] = cpu_s(self._user.address["pid"])

    def charge(self, name, work):
        daemon = self._user.address["pid"]
        before, result = cpu_s(daemon), work()
        self.costs[name] = cpu_s(daemon) - before
        return result

    def weigh(self, name):
        self.memory[name] = resident_mb(self._user.address["pid"])

    def rest(self):
        time.sleep(REST_S)
        self.weigh("at rest afterwards")
        self.peak_mb = peak_mb(self._user.address["pid"])


def _export(client, recording_id, profile):
    assert client.rec_export(recording_id, profile, wait_ms=600_000).artifact


def _minutes(user, meter, minutes):
    with fast_daemon(user, 320, 192) as play:
        client = user.client()
        recording_id = meter.charge("filming", partial(film, client, play, minutes, pictures=3))
        meter.weigh("while filming")
        meter.charge("get, while filming", client.rec_get)
        assert meter.charge("stop with its reel", partial(client.rec_stop, export=True)).artifact
        meter.charge("padded export", partial(_export, client, recording_id, "padded"))
        meter.rest()


def stage_events(root, events):
    """A filmed recording. Gives its id."""
    staged = Staged(root)
    for n in range(events):
        if n % 2:
            staged.mark(n * 250, f"Checked row {n}")
        else:
            staged.end(n * 250 + 200, staged.begin(n * 250, f"Edit src/module_{n}.py"))
        if n % 100 == 0:
            staged.show(n * 250)
    staged.stop(events * 250)
    return staged.folder.id


def _events(user, meter, events):
    recording_id = stage_events(user.home / "recordings", events)
    meter.start("first start-up, which indexes")
    user.data("daemon", "stop")
    meter.start("start-up")
    client = user.client()
    meter.charge("list", client.rec_list)
    assert meter.charge("search", partial(client.rec_list, f"row {events - 1}")).total == 1
    meter.charge("get", partial(client.rec_get, recording_id))
    assert meter.charge("its last page", partial(client.rec_get, recording_id, events - 100)).events
    meter.charge("export", partial(_export, client, recording_id, "clips_only"))
    meter.charge("get, once exported", partial(client.rec_get, recording_id))
    meter.rest()


def _recordings(user, meter, recordings):
    (user.home / "recordings").mkdir(parents=True)
    stock(user.home / "recordings", recordings)
    meter.start("first start-up, which indexes")
    user.data("daemon", "stop")
    meter.start("start-up")
    client = user.client()
    newest = meter.charge("list", client.rec_list).items[0].recording_id
    assert meter.charge("search", partial(client.rec_list, "pytest login")).total == recordings
    meter.charge("get", partial(client.rec_get, newest))
    meter.charge("export", partial(_export, client, newest, "clips_only"))
    meter.rest()


def _compare(scratch, job, usual):
    unit, meters = job.__name__.lstrip("_"), []
    for size in (usual, 10 * usual):
        with Install(scratch / f"{size}-{unit}") as user:
            meters.append(_Meter(user))
            job(user, meters[-1], size)
    small, large = meters
    yield Figure(f"{10 * usual:,} {unit}, against {usual:,}", "")
    for name, cost in large.costs.items():
        growth = cost / small.costs[name]
        value = f"{cost:.3f} against {small.costs[name]:.3f} CPU-s: {growth:.1f} times"
        yield Figure(f"  {name}", value, f"10, or {10 * _NOISE} with noise", growth <= 10 * _NOISE)
    for name, megabytes in large.memory.items():
        value = f"{megabytes:.0f} against {small.memory[name]:.0f} MB"
        flat = megabytes - small.memory[name] <= _FLAT_MB
        yield Figure(f"  memory {name}", value, f"within {_FLAT_MB} MB", flat)
    yield Figure("  memory at its peak", f"{large.peak_mb:.0f} against {small.peak_mb:.0f} MB")


def run(scratch, minutes=48, events=10_000, recordings=1000):
    """The usual sizes; 0 leaves one out."""
    for job, usual in ((_minutes, minutes), (_events, events), (_recordings, recordings)):
        if usual:
            yield from _compare(scratch, job, usual)
