import asyncio
import threading
from unittest.mock import Mock

import pytest

from gapreel.cli.reel import failure_of
from gapreel.features.exports.jobs import Exports
from gapreel.features.reels import fit
from gapreel.features.reels.order import Order
from gapreel.timeline.model import read_timeline
from tests.support.install import PATIENCE_S, eventually
from tests.support.staged import Staged


def test_a_slow_export_holds_up_no_plain_one_and_cancelled_leaves_nothing(tmp_path, monkeypatch):
    staged = Staged(tmp_path)
    staged.move(0, 1000)
    folder, timeline = staged.folder, staged.stop(1000)
    owner = Mock(is_owner=True)
    midway, resume, write_gif = threading.Event(), threading.Event(), fit.write_gif

    def stalling(source, path, quality, report):
        def stall(reading, written):
            if reading.pictures == 10:
                midway.set()
                resume.wait(PATIENCE_S)
            report(reading, written)

        write_gif(source, path, quality, stall)

    monkeypatch.setattr(fit, "write_gif", stalling)

    async def scene():
        exports = Exports(Mock())

        def ask(wait_ms, **options):
            return exports.request(folder, timeline, Order("padded", **options), owner, wait_ms)

        slow, queued = await ask(0, format="gif"), await ask(0, max_bytes=5000)
        assert await asyncio.to_thread(midway.wait, PATIENCE_S)
        plain = await ask(30_000)
        assert plain.status == "ready"
        assert (await exports.cancel(folder, queued.export_id, owner)).status == "cancelled"
        assert (slow.status, slow.progress > 0) == ("rendering", True)
        assert (folder.exports / slow.export_id).exists()
        asyncio.get_running_loop().call_soon(resume.set)
        assert (await exports.cancel(folder, slow.export_id, owner)).status == "cancelled"
        assert [path.name for path in folder.exports.iterdir()] == [plain.export_id]
        assert (await ask(30_000, format="gif")).artifact.mime == "image/gif"

    asyncio.run(scene())


@pytest.mark.parametrize(("max_bytes", "outcome"), [(None, "ready"), (1, "failed")])
def test_a_repeated_call_gets_its_exports_outcome_though_the_recording_grows(
    tmp_path, max_bytes, outcome
):
    staged, announcements, caller = Staged(tmp_path), Mock(), Mock()
    staged.show(0)
    times = iter(range(100, 1000, 100))

    async def scene():
        exports = Exports(announcements)

        def ask(wait_ms=0):
            staged.mark(next(times))
            order = Order("padded", format="gif", max_bytes=max_bytes)
            timeline = read_timeline(staged.folder.journal)
            return exports.request(staged.folder, timeline, order, caller, wait_ms)

        first = await ask()
        assert first.status == "rendering"
        await asyncio.to_thread(eventually, lambda: announcements.announce.called)
        second, third = await ask(), await ask(30_000)
        assert (second.export_id, second.status) == (first.export_id, outcome)
        assert any("has gone on" in each for each in second.notices) == (outcome == "ready")
        assert (len(second.placements), len(third.placements)) == (1, 3)
        fourth = await ask()
        await asyncio.to_thread(eventually, lambda: announcements.announce.call_count == 3)
        await exports.get(staged.folder, fourth.export_id)
        assert len((await ask(30_000)).placements) == 5

    asyncio.run(scene())
    staged.stop(1000)


@pytest.mark.parametrize(("deleted", "cause"), [(True, "was deleted"), (False, "was stopped")])
def test_an_export_that_is_cut_short_says_why(tmp_path, deleted, cause):
    staged = Staged(tmp_path)
    staged.move(0, 1000)
    folder, timeline = staged.folder, staged.stop(1000)

    async def scene():
        exports = Exports(Mock())
        export = await exports.request(folder, timeline, Order("padded", format="gif"), Mock(), 0)
        await exports.abandon(folder if deleted else None)
        return export

    export = asyncio.run(scene())
    assert (export.status, cause in export.error) == ("cancelled", True)
    assert ("is kept" in failure_of(export.model_dump()).next) != deleted
