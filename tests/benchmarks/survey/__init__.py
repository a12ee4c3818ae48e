"""Every operation through every interface, on a small input and a large one, slowest first.

A line gives the slowest interface's wall time and CPU time, and then each one's wall time. CPU is
that of the client, the daemon and the children that these have ended, so it leaves out browsers.
"""

import resource
import time
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

import psutil

from gapreel_sdk.operations import OPERATIONS
from tests.benchmarks.measure import Figure, cpu_s, timed
from tests.benchmarks.survey import views
from tests.benchmarks.survey.doors import Doors
from tests.benchmarks.survey.inputs import world
from tests.benchmarks.survey.table import EXCUSED, LAST_ROWS, ROWS

_MOST_ROW_S = 5
"""After this, a row's other interfaces are left out: they would differ by milliseconds."""
_STEP_S = 0.01
"""What recording a step may cost, with both of its hooks' requests."""


class _Timing(NamedTuple):
    wall_s: float
    cpu_s: float
    door: str


class _Survey:
    def __init__(self, made, doors, is_large):
        self._world, self._doors, self._is_large = made, doors, is_large
        self.ranked, self.failures = [], []

    def row(self, row):
        name, timings = row.name.partition(",")[0], []

        def call_each():
            with closing(self._doors.of(name)) as doors:
                for door, call in doors:
                    given = row.arguments(self._world) if callable(row.arguments) else row.arguments
                    if not timings:
                        self._forget()
                    timings.append(self._timing(partial(call, name, given or {}), door))
                    if sum(each.wall_s for each in timings) > _MOST_ROW_S:
                        break
            return timings

        self._enter(row.name, row.budget, call_each)

    def measure(self, name, budget, work, *pids):
        self._forget()
        self._enter(name, budget, lambda: [self._timing(work, "", *pids)])

    def _forget(self):
        """The daemon keeps the last two recordings that it read."""
        for n in (1, 2):
            self._world.owner.rec_review(f"rec_{n:016x}")

    def _timing(self, work, door, *pids):
        def used_s():
            ours = resource.getrusage(resource.RUSAGE_CHILDREN)
            its = psutil.Process(self._doors.pids[0]).cpu_times()
            ended_s = ours.ru_utime + ours.ru_stime + its.children_user + its.children_system
            return time.process_time() + ended_s + cpu_s(*self._doors.pids, *pids)

        before_s = used_s()
        return _Timing(timed(work), used_s() - before_s, door)

    def _enter(self, name, budget, timings_of):
        name, most_s = f"{name} ({'large' if self._is_large else 'small'})", budget[self._is_large]
        try:
            timings = timings_of()
        except Exception as error:  # One that fails must not hide the others.
            self.failures.append(Figure(name, " ".join(str(error).split())[:300], "to work", False))
            return
        worst = max(timings)
        doors = ", ".join(f"{each.door} {each.wall_s:.2f}" for each in timings if each.door)
        ratio = worst.wall_s / most_s
        value = f"{worst.wall_s:5.2f} s {worst.cpu_s:5.2f} CPU-s  {doors:<42}"
        self.ranked.append((ratio, Figure(name, value, f"{ratio:.2f} of {most_s:g} s", ratio <= 1)))


def untimed():
    """The operations that have neither a row nor an excuse, and the names that are of none."""
    timed_names = {row.name.partition(",")[0] for row in ROWS + LAST_ROWS}
    return sorted(set(OPERATIONS) ^ timed_names.union(*EXCUSED.values()))


def _survey(scratch, steps, recordings, is_large):
    with world(scratch, steps, recordings) as made, ExitStack() as stack:
        survey = _Survey(made, Doors(made, stack), is_large)
        survey.measure(f"recording {steps:,} steps", (3, steps * _STEP_S), made.record_the_run)
        for row in ROWS:
            survey.row(row)
        views.window(made, survey.measure)
        views.terminal_ui(made, survey.measure)
        for row in LAST_ROWS:
            survey.row(row)
        return survey


def run(scratch, steps=5000, recordings=3000):
    """The sizes of the large input; 0 steps leave it out."""
    surveys = [_survey(scratch / "small", 30, 10, False)]
    if steps:
        surveys.append(_survey(scratch / "large", steps, recordings, True))
    for name in untimed():
        yield Figure(name, "neither timed nor excused, or no operation", "a row", False)
    yield from (failure for survey in surveys for failure in survey.failures)
    ranked = [each for survey in surveys for each in survey.ranked]
    yield from (figure for _, figure in sorted(ranked, key=lambda each: -each[0]))
