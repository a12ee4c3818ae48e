"""Replaying one spec of a suite, and gathering what it leaves behind."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gapreel.features import services as s
from gapreel.features.exports import Exports, require_ready
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from PIL.Image import Image

    from gapreel.features.replay.spec.model import Spec
    from gapreel.features.replay.spec.reader import SpecFile

log = logging.getLogger(__name__)

_REEL_WAIT_MS = 120_000


@dataclass
class Replayer:
    library: s.Library
    recordings: s.OpenRecordings
    exports: Exports
    consent: s.Gate
    browsers: s.Browsers
    acts: s.Acts

    async def run(
        self,
        caller: s.Caller,
        asked: a.SpecReplay,
        base_url: str | None,
        file: SpecFile,
        item: r.Replayed,
    ) -> None:
        from gapreel.features.replay.one_spec import replay_one
        from gapreel.features.replay.spec.update import write_back
        from gapreel.features.replay.suite import values_for

        outcome = await replay_one(
            self.consent,
            self.browsers,
            self.acts,
            caller,
            file.spec,
            folder=file.path.parent,
            base_url=base_url,
            values=values_for(file.spec, asked.params or {}, asked.env_params or {}),
            viewport=(asked.viewport[0], asked.viewport[1]) if asked.viewport else None,
            timeout_ms=asked.timeout_ms,
            label=f"Replay: {item.name}"[:200],
        )
        item.recording_id, item.replay_ms = outcome.recording_id, outcome.replay_ms
        item.steps_done, item.fallbacks = outcome.steps_done, outcome.fallbacks
        item.failure, item.notices = outcome.failure, list(outcome.notices)
        item.passed, item.updated = outcome.failure is None, False
        if failure := item.failure:
            failure.line = file.lines[failure.step - 1] if failure.step else None
            if item.recording_id and failure.step:
                with _as_notice(item, "There is no reel"):
                    item.reel_path = await self._reel(caller, item.recording_id)
                with _as_notice(item, "There is no picture"):
                    at_ms = outcome.failed_at_ms
                    await self._picture(caller, file.spec, failure, item.recording_id, at_ms)
        elif asked.update and outcome.healed:
            with _as_notice(item, "The spec was not updated"):
                self.consent.require(caller, o.SPEC_REPLAY, "files:write")
                await asyncio.to_thread(write_back, file, outcome.healed)
                item.updated = True
        with _as_notice(item, "The times were not written"):
            await self._compare(caller, file, item)

    async def _compare(self, caller: s.Caller, file: SpecFile, item: r.Replayed) -> None:
        """`files:write` is for new files, so only the owner replaces an earlier one."""
        from gapreel.features.replay.compare import write_compare

        if self.consent.holds(caller, "files:write"):
            path = await asyncio.to_thread(write_compare, file.spec, item, replace=caller.is_owner)
            item.compare_path = str(path)

    async def _reel(self, caller: s.Caller, recording_id: str) -> str:
        folder = self.library.folder(recording_id)
        timeline = await self.recordings.timeline(folder)
        export = await self.exports.plain_reel(folder, timeline, caller, _REEL_WAIT_MS)
        return require_ready(export).path

    async def _picture(
        self,
        caller: s.Caller,
        spec: Spec,
        failure: r.ReplayFailure,
        recording_id: str,
        at_ms: int | None,
    ) -> None:
        from gapreel.features.replay import side_by_side

        folder = self.library.folder(recording_id)
        timeline = await self.recordings.timeline(folder)
        at_ms = timeline.duration_ms if at_ms is None else at_ms
        if now := await asyncio.to_thread(side_by_side.frame, folder, timeline, at_ms):
            recorded = await self._recorded(caller, spec, (failure.step or 1) - 1)
            path = folder.path / "frames" / "failure.jpg"
            await asyncio.to_thread(side_by_side.save, path, failure, now, recorded)
            failure.frame_path = str(path)

    async def _recorded(self, caller: s.Caller, spec: Spec, index: int) -> Image | None:
        """A spec can name any recording, so looking into that one takes `rec:read`."""
        from gapreel.features.replay.side_by_side import recorded_frame

        recording_id = spec.recorded and spec.recorded.recording_id
        if recording_id and self.consent.holds(caller, "rec:read"):
            with suppress(GapreelError, OSError):
                folder = self.library.folder(recording_id)
                timeline = await self.recordings.timeline(folder)
                return await asyncio.to_thread(recorded_frame, folder, timeline, spec.steps, index)
        return None


@contextmanager
def _as_notice(item: r.Replayed, lack: str) -> Iterator[None]:
    """The verdict stands, whatever happens to the files around it."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, GapreelError | OSError):
            log.exception(lack)
        item.notices.append(f"{lack}: {GapreelError.from_exception(error).message}")
