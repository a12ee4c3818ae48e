"""Recordings start and stop whatever else the library is doing, or fails to do."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import Mock

import pytest

from gapreel.capture.desktop import Desktop
from gapreel.recording import entries
from gapreel.recording import folder as folder_module
from gapreel.recording import library as library_module
from gapreel.recording import open_recordings as open_module
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecList, RecStart
from gapreel_sdk.home import Home
from tests.support.install import PATIENCE_S
from tests.support.loops import finish
from tests.support.staged import Staged

OWNER = Caller("owner", "cli", None, Desktop(None, None, False))


@pytest.fixture
def library(tmp_path):
    with closing(Library(Home(tmp_path))) as library:
        yield library


async def record(library):
    recordings = OpenRecordings(library, Announcer())
    recording = await recordings.start(OWNER, RecStart({"kind": "none"}), Scrubber(), lambda: None)
    await asyncio.wait_for(recordings.stop_all("the daemon was stopped"), PATIENCE_S)
    assert not recordings.is_busy
    return recording.folder


@pytest.mark.parametrize("reading", ["reindex", "reconcile", "index"])
def test_start_and_stop_do_not_wait_for_another_journal(library, tmp_path, monkeypatch, reading):
    long = Staged(tmp_path / "recordings")
    long.move(0, 200, every_ms=100)
    long.stop(1000)
    begun, over, real = threading.Event(), threading.Event(), library_module.read_timeline

    def slowly(journal):
        if journal == long.folder.journal:
            begun.set()
            over.wait(PATIENCE_S)
        return real(journal)

    monkeypatch.setattr(library_module, "read_timeline", slowly)
    monkeypatch.setattr(entries, "read_timeline", slowly)
    with ThreadPoolExecutor() as pool:
        reader = pool.submit(getattr(library, reading), *[long.folder] * (reading == "index"))
        try:
            assert begun.wait(PATIENCE_S)
            folder = finish(record(library))
            assert not reader.done()
        finally:
            over.set()
        reader.result()
    listed = {item.recording_id: item.state for item in library.search(RecList()).items}
    assert listed == {long.folder.id: "stopped", folder.id: "interrupted"}


@pytest.mark.parametrize("step", ["release", "remove_late_secrets"])
def test_stopping_everything_ends_though_a_step_of_closing_fails(library, monkeypatch, step):
    def fail(*_):
        raise PermissionError

    monkeypatch.setattr(library if step == "release" else open_module, step, fail)
    assert library.timeline(finish(record(library))).state == "interrupted"


def test_recordings_that_start_in_one_second_sort_by_their_start(monkeypatch):
    times = [1_800_000_000 + ms / 1000 for ms in range(0, 1000, 10)]
    monkeypatch.setattr(folder_module, "time", Mock(time=Mock(side_effect=times)))
    ids = [folder_module.new_recording_id() for _ in times]
    assert ids == sorted(ids)
    assert {(each[:12], len(each)) for each in ids} == {(f"rec_{1_800_000_000:x}", 20)}
