"""Replaying one spec: its fresh context, its own recording, and the files that it leaves."""

from __future__ import annotations

import asyncio
import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gapreel.browser.tabs import VIEWPORT
from gapreel.capture.tab import DrivenTabSource
from gapreel.features import services as s
from gapreel.features.exports import Exports, require_ready
from gapreel.features.replay.compare import write_compare
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.player import TIMEOUT_MS, Player, with_consent
from gapreel.features.replay.script import Script, script_of
from gapreel.features.replay.spare import Spare
from gapreel.features.replay.spec.model import Spec
from gapreel.features.replay.spec.reader import SpecFile
from gapreel.features.replay.spec.update import write_back
from gapreel.features.replay.stage import Stage
from gapreel.features.replay.suite import values_for
from gapreel.media.picture import Size
from gapreel.recording.live import Recording
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)

_REEL_WAIT_MS = 120_000
_CUT_SPACING_MS = 500
"""A replay can do twenty steps a second, and no reel would begin a clip at each."""


@dataclass
class Replayer:
    """For the specs of one call."""

    library: s.Library
    exports: Exports
    consent: s.Gate
    browsers: s.Browsers
    acts: s.Acts
    spare: Spare
    caller: s.Caller
    asked: a.SpecReplay
    base_url: str | None

    async def run(self, file: SpecFile, item: r.Replayed, *, is_last: bool) -> None:
        """Fills in `item`. It raises only if no spec could be replayed, or the user stopped it."""
        player = None
        if not self.asked.check:  # An answer leaves out the fields that were never set.
            item.recording_id, item.fallbacks, item.notices, item.updated = None, [], [], False
        try:
            script = script_of(file.spec, self.base_url, values_for(file.spec, self.asked))
        except Miss as miss:
            assert miss.index is not None
            item.failure = r.ReplayFailure(
                step=None if self.asked.check else miss.index + 1,
                line=file.lines[miss.index],
                code=miss.code,
                expected=miss.expected,
                found=miss.found,
            )
        else:
            player = None if self.asked.check else await self._play(file, script, item, is_last)
        item.passed = item.failure is None
        if player and (failure := item.failure) and failure.step:
            failure.line = file.lines[failure.step - 1]
            with _as_notice(item, "There is no reel"):
                item.reel_path = await self._reel(player.recording.id)
            with _as_notice(item, "There is no picture"):
                await self._picture(file, failure, player)
        elif player and player.healed and self.asked.update:
            with _as_notice(item, "The spec was not updated"):
                self.consent.require(self.caller, o.SPEC_REPLAY, "files:write")
                await asyncio.to_thread(write_back, file, player.healed)
                item.updated = True
        with _as_notice(item, "The times were not written"):
            if not self.asked.check and self.consent.holds(self.caller, "files:write"):
                # That scope is for new files, so only the owner replaces an earlier one.
                may_replace = self.caller.is_owner
                path = await asyncio.to_thread(write_compare, file.spec, item, replace=may_replace)
                item.compare_path = str(path)

    async def _play(
        self, file: SpecFile, script: Script, item: r.Replayed, is_last: bool
    ) -> Player:
        acts, caller, asked = self.acts, self.caller, self.asked

        async def may_film() -> None:
            self.consent.require(caller, o.SPEC_REPLAY, o.REC_START.scope)
            self.consent.require(caller, o.SPEC_REPLAY, "browser:observe")

        await with_consent(self.consent, caller, may_film)
        browser = await self.browsers.managed(caller.desktop)
        began = time.monotonic()
        own = replace(caller, session=f"replay-{secrets.token_hex(8)}")
        width, height = asked.viewport or file.spec.viewport or VIEWPORT
        stage = Stage(acts, browser, own, script, (width, height))
        start = a.RecStart(target={"kind": "browser_tab"}, label=f"Replay: {item.name}"[:200])
        source = DrivenTabSource(Size(width, height), None)
        scrubber = Scrubber.of_all([stage.scrubber])
        starting = asyncio.create_task(
            acts.open_recordings.start(own, start, scrubber, lambda: source)
        )
        interrupted: str | None = "the replay was stopped"
        try:
            await stage.open(self.spare)
            recording = await asyncio.shield(starting)
            item.recording_id = recording.id
            if recording.film:
                recording.film.cut_spacing_ms = _CUT_SPACING_MS
            player = Player(stage, recording, item, asked.timeout_ms or TIMEOUT_MS)
            await player.play()
            item.replay_ms = round((time.monotonic() - began) * 1000)
            # The wait for the last picture leaves time for other work.
            if recording.work_tree and recording.is_open:
                recording.work_tree.look_last()
            if not is_last:
                self.spare.prepare(browser)
            await acts.observers.last_picture(recording)
            player.mark_failure()
            interrupted = None
            return player
        finally:
            await asyncio.shield(self._strike(stage, starting, interrupted))
            if not interrupted:
                self.spare.prepare(browser)

    async def _strike(
        self, stage: Stage, starting: asyncio.Task[Recording], interrupted: str | None
    ) -> None:
        """The recording ends first, or it would report its tabs as lost."""
        try:
            await asyncio.wait([starting])
            if not starting.exception():
                await self.acts.open_recordings.stop(starting.result(), interrupted)
        finally:
            stage.close()

    async def _reel(self, recording_id: str) -> str:
        folder = self.library.folder(recording_id)
        timeline = await self.acts.open_recordings.timeline(folder)
        export = await self.exports.plain_reel(folder, timeline, self.caller, _REEL_WAIT_MS)
        return require_ready(export).path

    async def _picture(self, file: SpecFile, failure: r.ReplayFailure, player: Player) -> None:
        from gapreel.features.replay import side_by_side

        folder = self.library.folder(player.recording.id)
        timeline = await self.acts.open_recordings.timeline(folder)
        now = await asyncio.to_thread(side_by_side.frame, folder, timeline, player.failed_at_ms)
        if now:
            recorded = await self._recorded(file.spec, (failure.step or 1) - 1)
            path = folder.path / "frames" / "failure.jpg"
            await asyncio.to_thread(side_by_side.save, path, failure, now, recorded)
            failure.frame_path = str(path)

    async def _recorded(self, spec: Spec, index: int) -> Image | None:
        """A spec can name any recording, so looking into that one takes `rec:read`."""
        from gapreel.features.replay.side_by_side import recorded_frame

        recording_id = spec.recorded and spec.recorded.recording_id
        if recording_id and self.consent.holds(self.caller, "rec:read"):
            with suppress(GapreelError, OSError):
                folder = self.library.folder(recording_id)
                timeline = await self.acts.open_recordings.timeline(folder)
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
