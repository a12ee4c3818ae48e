"""Which voice speaks for a caller."""

from __future__ import annotations

import asyncio

from gapreel.consent.pending_calls import control_stopped
from gapreel.features.core import Core
from gapreel.features.narration.local import Piper
from gapreel.features.narration.speech import Speaker
from gapreel.recording.caller import Caller
from gapreel_sdk import operations as o
from gapreel_sdk.settings import SPEECH_ENDPOINT, VOICE

SPEND = "narrate:spend"


async def speaker_for(core: Core, caller: Caller) -> Speaker:
    """Refuses a local voice that is not there, and a paid one that the caller may not use."""
    speaker = await chosen_speaker(core, caller)
    if isinstance(speaker.engine, Piper):
        await asyncio.to_thread(speaker.engine.require_ready)
    else:
        core.consent.require(caller, o.NARRATE_TIMELINE, SPEND)
    return speaker


async def chosen_speaker(core: Core, caller: Caller) -> Speaker:
    loop = asyncio.get_running_loop()

    async def still_allowed() -> None:
        if not core.consent.holds(caller, SPEND):
            raise control_stopped()

    async def permit() -> None:
        # An export outlives its call and runs in a thread, while grants belong to this loop.
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(still_allowed(), loop))

    def choose() -> Speaker:
        voice = VOICE.read(core.home)
        if not SPEECH_ENDPOINT.read(core.home):
            return Speaker(Piper(core.home, voice))
        from gapreel.features.narration.endpoint import Endpoint

        return Speaker(Endpoint(core.home, voice, permit))

    return await asyncio.to_thread(choose)
