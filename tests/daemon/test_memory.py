"""What an idle daemon lets go of."""

import asyncio
import gc
import re
import subprocess
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest

from gapreel.daemon import memory
from gapreel.processes import heap
from gapreel.recording.announcements import Announcer
from gapreel.recording.library import Library
from gapreel_sdk.home import Home
from tests.support.staged import Staged


def test_a_timeline_is_kept_while_anything_is_made_and_let_go_once_that_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_QUIET_S", 0)
    monkeypatch.setattr(heap, "gc", SimpleNamespace(collect=lambda: gc.collect(0)))
    library = Library(Home(tmp_path))
    staged = Staged(tmp_path / "recordings")
    staged.mark(5, "Kept on disk")
    staged.stop(10)
    announcer, recordings = Announcer(), SimpleNamespace(open={"rec": "open"})
    exports = SimpleNamespace(is_busy=False)

    async def kept_after(announcement):
        timeline = weakref.ref(library.timeline(staged.folder))
        announcer.announce(announcement, "rec", [])
        await asyncio.sleep(0.001)  # Timers go off in order.
        return timeline() is not None

    tidying = memory.Tidying(announcer, recordings, exports)
    assert asyncio.run(kept_after("mark.added"))
    recordings.open.clear()
    exports.is_busy = True
    assert asyncio.run(kept_after("recording.stopped"))
    exports.is_busy = False
    with tidying.during_call():
        assert asyncio.run(kept_after("export.ready"))
    assert not asyncio.run(kept_after("export.ready"))
    assert [step.label for step in library.timeline(staged.folder).steps] == ["Kept on disk"]
    library.close()


def test_an_ended_recording_is_let_go_while_another_stays_open(monkeypatch):
    monkeypatch.setattr(memory, "_SWEEP_S", 0)
    announcer, recordings = Announcer(), SimpleNamespace(open={"rec": "open"})
    memory.Tidying(announcer, recordings, exports=None)

    class Ended:
        def __init__(self):
            self.cycle = self

    async def kept_after(announcement):
        ended = Ended()
        gc.collect()  # Now it is old, and only a full collection finds it.
        ended = weakref.ref(ended)
        announcer.announce(announcement, "other", [])
        await asyncio.sleep(0.001)
        return ended() is not None

    announcements = ("mark.added", "recording.stopped", "recording.stopped")
    assert [asyncio.run(kept_after(each)) for each in announcements] == [True, False, False]


def test_the_daemon_starts_without_the_libraries_that_few_runs_need():
    script = (
        "import sys, gapreel.daemon.server, gapreel.features.handlers as handlers; "
        "handlers.load_handlers(*handlers.EVERYDAY); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    rare = {"google.protobuf", "opentelemetry.sdk", "httpx", "playwright", "botocore", "jeepney"}
    rare |= {"gapreel.features.tapes.handlers", "gapreel.features.browsing.act_handlers"}
    assert loaded & {"av", *rare} == {"av"}


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="needs Linux's huge pages"
)
def test_the_kernel_is_told_not_to_refill_the_heap():
    script = "from gapreel.processes.heap import *; give_back(); print(open(sys.argv[1]).read())"
    maps = subprocess.check_output([sys.executable, "-c", script, "/proc/self/smaps"], text=True)
    assert "nh" in re.search(r"\[heap\].*?VmFlags:([^\n]*)", maps, re.DOTALL)[1].split()
