"""How long `rec_mark` takes to answer while four recordings encode without a pause."""

import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median, quantiles

from tests.benchmarks.measure import Figure, timed
from tests.benchmarks.screen import table_page
from tests.support.chromium import chromium
from tests.support.install import Install, eventually
from tests.support.xserver import x_server

_SESSIONS = [f"session-{n}" for n in range(4)]
_MARKS_A_SECOND = 20
_SCROLL = "() => setInterval(() => scrollTo(0, performance.now() * 0.3 % 5000), 33)"
# A hundred lines a second, until its input ends.
_BUILD = """import itertools, select, sys
for n in itertools.count():
    print(f"[{n:6}] Compiling src/module_{n * 7919 % 1000}/part_{n % 97}.c", flush=True)
    if select.select([sys.stdin], [], [], 0.01)[0]:
        break
"""


@contextmanager
def _screens(user):
    window = ("--kiosk", "--window-size=1280,720", "--window-position=0,0", "--disable-gpu")
    with x_server(1280, 720) as x, chromium(*window, headless=False, env=x.env) as browser:
        page = browser.new_page(no_viewport=True)
        page.set_content(table_page())
        page.evaluate(_SCROLL)
        for session in _SESSIONS:
            user.data(
                "rec", "start", "--target=screen", "--session", session, env={"DISPLAY": x.display}
            )
        yield
        for session in _SESSIONS:
            user.client(session).rec_stop()


@contextmanager
def _terminals(user):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    with ExitStack() as runs:
        for session in _SESSIONS:
            words = ("run", "--session", session, "--target", "terminal", "--", sys.executable)
            process = runs.enter_context(user.popen(*words, "-c", _BUILD, **streams))
            runs.callback(process.communicate)
        yield


def _marks(user, count):
    """Each call's time in milliseconds, and the pictures a second that each recording stored."""
    clients = [user.client(session) for session in _SESSIONS]

    def frames():
        return [client.rec_status().feed.frames for client in clients]

    eventually(lambda: min(frames()) > 10)
    before, began, times_ms = sum(frames()), time.perf_counter(), []
    for n in range(count):
        times_ms.append(1000 * timed(partial(clients[n % 4].rec_mark, f"Checkpoint {n}")))
        time.sleep(1 / _MARKS_A_SECOND)
    return times_ms, (sum(frames()) - before) / 4 / (time.perf_counter() - began)


def run(scratch, count=400):
    with Install(scratch) as user:
        user.start()
        for name, filming in (("scrolling 720p screens", _screens), ("busy terminals", _terminals)):
            with filming(user):
                times_ms, rate = _marks(user, count)
            p99 = quantiles(times_ms, n=100, method="inclusive")[-1]
            value = f"p99 {p99:.0f} ms, median {median(times_ms):.0f}; {rate:.0f} fps each"
            yield Figure(f"rec_mark beside four {name}", value, "p99 under 50 ms", p99 < 50)
