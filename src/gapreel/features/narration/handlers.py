"""Speaking a recording's steps."""

from __future__ import annotations

import asyncio
import time
from dataclasses import replace

from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.handlers import handles
from gapreel.features.narration.engine import run_heeding
from gapreel.features.narration.local import config_path, model_path, voice_named
from gapreel.features.narration.preflight import preflight
from gapreel.features.narration.speaker import SPEND, Voices
from gapreel.features.reels import order_for
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SPEECH_ENDPOINT, VOICE


@handles(o.NARRATE_PREFLIGHT)
async def look_ahead(
    asked: a.NarratePreflight,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    consent: s.Gate,
    voices: Voices,
) -> r.Preflight:
    _, timeline = await recordings.read(caller, asked.recording_id)
    order = order_for(timeline, _as_export(asked))
    speaker = await voices.chosen_speaker(caller)
    obstacle = None
    if speaker.engine.kind == "endpoint" and not consent.holds(caller, SPEND):
        obstacle = GapreelError(
            "scope_denied",
            f"This voice needs the scope {SPEND}, which {caller.name} does not hold.",
            "narrate_timeline asks the user for it.",
        )
    return await asyncio.to_thread(preflight, timeline, order, speaker, obstacle)


@handles(o.NARRATE_TIMELINE)
async def narrate(
    asked: a.NarrateTimeline,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    exports: Exports,
    voices: Voices,
) -> r.Export:
    folder, timeline = await recordings.read(caller, asked.recording_id)
    order = order_for(timeline, _as_export(asked))
    order = replace(order, speaker=await voices.speaker_for(caller))
    return await exports.request(folder, timeline, order, caller, asked.wait_ms)


@handles(o.VOICE_DOWNLOAD)
async def fetch_voice(asked: a.VoiceDownload, home: s.Home, daemon: s.DaemonState) -> r.VoiceReady:
    chosen = "" if SPEECH_ENDPOINT.read(home) else VOICE.read(home)
    voice = voice_named(asked.voice or chosen)
    deadline = time.monotonic() + asked.wait_ms / 1000

    def heed() -> None:
        daemon.require_running("download")
        if time.monotonic() > deadline:
            raise GapreelError(
                "remote_timeout",
                f"{voice} did not arrive in {asked.wait_ms / 1000:g} s.",
                "Try again, or put its files in `narrate.voice_dir` yourself.",
            )

    def fetch() -> r.VoiceReady:
        from gapreel.features.narration.download import download

        model = model_path(home, voice)
        if missing := not (model.is_file() and config_path(model).is_file()):
            run_heeding(download(model), heed)
        size = model.stat().st_size
        return r.VoiceReady(voice=voice, path=str(model), size_bytes=size, downloaded=missing)

    return await asyncio.to_thread(fetch)


def _as_export(asked: a.NarratePreflight) -> a.RecExport:
    return a.RecExport(None, asked.profile, asked.purpose, range=asked.range, narrate=True)
