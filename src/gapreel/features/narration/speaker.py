"""Which voice speaks for a caller."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from gapreel.consent.pending_calls import control_stopped
from gapreel.features import services as s
from gapreel.features.narration.local import Piper
from gapreel.features.narration.speech import Speaker
from gapreel_sdk import operations as o
from gapreel_sdk.settings import SPEECH_ENDPOINT, VOICE

SPEND = "narrate:spend"


@dataclass
class Voices:
    home: s.Home
    consent: s.Gate

    async def speaker_for(self, caller: s.Caller) -> Speaker:
        """Refuses a local voice that is not there, and a paid one that the caller may not use."""
        speaker = await self.chosen_speaker(caller)
        if isinstance(speaker.engine, Piper):
            await asyncio.to_thread(speaker.engine.require_ready)
        else:
            self.consent.require(caller, o.NARRATE_TIMELINE, SPEND)
        return speaker

    async def chosen_speaker(self, caller: s.Caller) -> Speaker:
        loop = asyncio.get_running_loop()

        async def still_allowed() -> None:
            if not self.consent.holds(caller, SPEND):
                raise control_stopped()

        async def permit() -> None:
            # An export outlives its call and runs in a thread, while grants belong to this loop.
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(still_allowed(), loop))

        def choose() -> Speaker:
            voice = VOICE.read(self.home)
            if not SPEECH_ENDPOINT.read(self.home):
                return Speaker(Piper(self.home, voice))
            from gapreel.features.narration.endpoint import Endpoint

            return Speaker(Endpoint(self.home, voice, permit))

        return await asyncio.to_thread(choose)
