"""The export of a long recording."""

import asyncio
import threading
from pathlib import Path
from unittest.mock import MagicMock, Mock

import pytest

from gapreel.features.exports import jobs
from gapreel.features.reels.order import Order
from gapreel.recording.notes import StoredNotes
from gapreel.timeline import apart
from gapreel_sdk.errors import GapreelError
from tests.support import ffmpeg
from tests.support.staged import Staged, number_in


def export(staged, timeline, order):
    async def ask():
        return await jobs.Exports(Mock()).request(staged.folder, timeline, order, Mock(), 60_000)

    return asyncio.run(ask())


def test_a_long_recording_gives_the_same_package(tmp_path, monkeypatch):
    staged = Staged(tmp_path)
    for at_ms in (0, 2000, 4000):
        staged.show(at_ms)
        staged.end(at_ms + 200, staged.begin(at_ms, f"Click {at_ms}"))
    staged.mark(4500, "Done")
    timeline, order = staged.stop(5000), Order("clips_only", "evt-002", stills=True, package=True)
    here = export(staged, timeline, order)
    Path(here.artifact.path).unlink()
    monkeypatch.setattr(apart, "MOST_STEPS", 0)
    assert export(staged, timeline, order) == here
    with pytest.raises(GapreelError, match="evt-009"):
        export(staged, timeline, Order("clips_only", "evt-009"))


def test_a_demo_is_drawn_of_a_recording_whose_review_is_stored(tmp_path):
    staged = Staged(tmp_path)
    staged.show(0)
    staged.end(200, staged.begin(0, "Click"))
    timeline = staged.stop(500)
    timeline.notes = StoredNotes(MagicMock(lock=threading.Lock()), staged.folder)
    made = export(staged, timeline, Order("clips_only", purpose="demo"))
    assert (made.status, made.error) == ("ready", None)


def test_a_reel_of_hours_has_few_repeats_and_a_seek_still_finds_each_picture(tmp_path):
    staged = Staged(tmp_path)
    for at_ms in range(0, 200_000, 2000):
        staged.show(at_ms)
    reel = export(staged, staged.stop(3_700_000), Order("padded")).artifact.path
    assert int(ffmpeg.video_stream(reel)["nb_frames"]) < 3700 + 2 * 100
    for at_ms in (10, 5000, 7950, 8000):
        assert number_in(ffmpeg.seek(reel, at_ms)) == at_ms - at_ms % 2000
