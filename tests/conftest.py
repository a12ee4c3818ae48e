import os
import re
import sys
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.every_agent import Tasks
from tests.support.install import RULE_CACHE, Install

collect_ignore = ["cli/child"] if sys.platform == "win32" else []

# Every run tries the same examples, and none fails for being slow on a busy machine.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

_FLOOR = ExitStack()
_KEPT = pytest.StashKey[bool]()
_LACKING = re.compile(
    r"No module named '(fcntl|termios|resource|pwd|grp|xcffib|jeepney|cffi)'"
    r"|module '(os|signal|socket)' has no attribute '\w+'"
)
# Their files take long for the few tests in them. Left for last, they would idle the other workers.
_SLOW_FOLDERS = ("sdk", "e2e", "features/sharing", "features/reels", "browser", "window")


def _is_alone(item):
    return bool(item and item.get_closest_marker("alone"))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """On Windows, a file that needs a module of another system is skipped."""
    report = yield
    if (
        sys.platform == "win32"
        and report.failed
        and (lack := _LACKING.search(str(report.longrepr)))
    ):
        report.outcome, report.longrepr = "skipped", (str(collector.path), 1, lack[0])
        # pytest keeps the half of it that ran, which other files would then import.
        sys.modules.pop(collector.nodeid.removesuffix(".py").replace("/", "."), None)
    return report


def pytest_collection_modifyitems(items):
    """Files with `alone` tests begin, while no long test is under way, and quick files end.

    A file's `alone` tests come together, so that the floor is cleared once for them all.
    """
    with_alone = {item.path for item in items if _is_alone(item)}

    def turn(item):
        is_quick = [not item.nodeid.startswith(f"tests/{name}/") for name in _SLOW_FOLDERS]
        return item.path not in with_alone, is_quick, item.path, _is_alone(item)

    items.sort(key=turn)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    """A test marked `alone` starves the machine or needs all of it, so the other workers wait."""
    run = os.environ.get("PYTEST_XDIST_TESTRUNUID")
    if not run or sys.platform == "win32":
        return (yield)
    import fcntl

    if not item.config.stash.get(_KEPT, False):
        place = Path(tempfile.gettempdir(), f"gapreel-tests-{run}")
        with place.with_suffix(".queue").open("a") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            floor = _FLOOR.enter_context(place.with_suffix(".floor").open("a"))
            fcntl.flock(floor, fcntl.LOCK_EX if _is_alone(item) else fcntl.LOCK_SH)
    kept = item.config.stash[_KEPT] = _is_alone(item) and _is_alone(nextitem)
    try:
        return (yield)
    finally:
        if not kept:
            _FLOOR.close()


@pytest.fixture(scope="session", autouse=True)
def _nothing_of_the_users():
    """Clients made in the test process must not see the user's daemon, session or display."""
    own = ("GAPREEL_", "CLAUDE_", "CODEX_", "MUSE_", "DISPLAY", "WAYLAND_", "XAUTH", "XDG_SESSION")
    own += ("DBUS_SESSION", "XDG_RUNTIME")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(own) and name != "GAPREEL_TEST_CACHE":
                patch.delenv(name)
        patch.setenv("KF_RULE_CACHE_DIR", RULE_CACHE)
        yield


@pytest.fixture
def fresh(tmp_path):
    """A user whose daemon has never run."""
    with Install(tmp_path / "user") as install:
        yield install


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One running daemon, for the tests that leave it running."""
    with Install(tmp_path_factory.mktemp("shared")) as install:
        yield install.start()


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """A running daemon whose library and grants are one file's alone."""
    with Install(tmp_path_factory.mktemp("apart")) as install:
        yield install.start()


@pytest.fixture(scope="session")
def tasks(tmp_path_factory):
    """Each real client's recordings of one task."""
    own = tmp_path_factory.getbasetemp()
    return Tasks((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "tasks")


@pytest.fixture
def client(shared):
    """A session of its own on the shared daemon."""
    client = shared.client(f"test-{uuid.uuid4()}")
    yield client
    if client.rec_status().state == "recording":
        client.rec_stop()
