"""What a caller is told as a recording starts and stops."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from gapreel import shell
from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.recording import account
from gapreel.recording.live import Recording
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_REEL_WAIT_MS = 100_000
_STOPS = {"stop", "rec_stop"}


def started(recording: Recording) -> r.Started:
    modes: list[str] = [recording.source.masking] if recording.source else []
    return r.Started(
        recording_id=recording.id,
        target=recording.header.target,
        masking=r.Masking(modes=modes),
        notices=account.masking_notices(modes),
    )


def _interruption(caller: s.Caller, recording: Recording) -> str | None:
    """Whoever is not doing the work cannot know how the part that is under way will end."""
    if recording.open_actions and caller.session not in recording.sessions:
        return "it was ended while a step was running"
    # Nor can a command that stops its own recording: it may yet fail.
    return "it was ended while its command was running" if recording.fed_by == "run" else None


def _end_the_stopping_step(recording: Recording) -> None:
    """An agent's `gapreel rec stop` is itself a step, whose end could not be heard any more."""
    for began in list(recording.open_actions.values()):
        command = ToolCall.of_action(began).command
        if "stop" not in command:
            continue
        line = shell.parse(command)
        acting = [each for each in line.commands() if not shell.only_looks(each)]
        own = [each for each in acting if each.program in shell.OWN_PROGRAMS]
        if line.is_whole and own == acting and own and _STOPS & set(own[-1].arguments):
            with suppress(OSError):
                recording.end_action(began.id, "ok")


@dataclass
class Outcomes:
    recordings: s.OpenRecordings
    exports: Exports
    observers: s.TabObservers

    async def stop(self, caller: s.Caller, recording: Recording, *, export: bool) -> r.Stopped:
        if caller.session in recording.sessions:
            _end_the_stopping_step(recording)
        return await self.end(caller, recording, _interruption(caller, recording), export=export)

    async def end(
        self, caller: s.Caller, recording: Recording, interrupted: str | None, *, export: bool
    ) -> r.Stopped:
        """A reel that cannot be made is a notice: the stop has still happened."""
        await self.observers.last_picture(recording)
        await self.recordings.stop(recording, interrupted)
        return await self.of(caller, recording, export=export)

    async def of(self, caller: s.Caller, recording: Recording, *, export: bool) -> r.Stopped:
        timeline = await self.recordings.timeline(recording.folder, until_now=True)
        result = r.Stopped(
            recording_id=recording.id,
            duration_ms=timeline.duration_ms,
            health=await asyncio.to_thread(account.health, recording.folder, timeline),
            masking=account.masking(timeline),
        )
        if export:
            try:
                reel = await self.exports.plain_reel(
                    recording.folder, timeline, caller, _REEL_WAIT_MS
                )
            except GapreelError as error:
                result.artifact, result.notices = None, [str(error)]
            else:
                unready = [reel.error or f"The reel is {reel.status}: ask rec_export for it."]
                result.artifact = reel.artifact
                result.notices = reel.notices if reel.artifact else unready
        return result
