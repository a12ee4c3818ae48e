"""Speaking a recording's steps."""

from __future__ import annotations

import asyncio
import time

from gapreel.features.core import Core, handles
from gapreel.features.exports.handlers import export
from gapreel.features.exports.order import order_for
from gapreel.features.narration.engine import run_heeding
from gapreel.features.narration.local import config_path, model_path, voice_named
from gapreel.features.narration.preflight import preflight
from gapreel.features.narration.speaker import SPEND, chosen_speaker
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SPEECH_ENDPOINT, VOICE


@handles(o.NARRATE_PREFLIGHT)
async def look_ahead(core: Core, caller: Caller, asked: a.NarratePreflight) -> r.Preflight:
    timeline = await core.open_recordings.timeline(
        await core.open_recordings.folder(caller, asked.recording_id)
    )
    order = order_for(timeline, _as_export(asked))
    speaker = await chosen_speaker(core, caller)
    obstacle = None
    if speaker.engine.kind == "endpoint" and not core.consent.holds(caller, SPEND):
        obstacle = GapreelError(
            "scope_denied",
            f"This voice needs the scope {SPEND}, which {caller.name} does not hold.",
            "narrate_timeline asks the user for it.",
        )
    return await asyncio.to_thread(preflight, timeline, order, speaker, obstacle)


@handles(o.NARRATE_TIMELINE)
async def narrate(core: Core, caller: Caller, asked: a.NarrateTimeline) -> r.Export:
    return await export(core, caller, _as_export(asked, asked.wait_ms))


@handles(o.VOICE_DOWNLOAD)
async def fetch_voice(core: Core, caller: Caller, asked: a.VoiceDownload) -> r.VoiceReady:
    chosen = "" if SPEECH_ENDPOINT.read(core.home) else VOICE.read(core.home)
    voice = voice_named(asked.voice or chosen)
    deadline = time.monotonic() + asked.wait_ms / 1000

    def heed() -> None:
        if core.stopping.is_set():
            raise GapreelError(
                "daemon_unreachable", "The daemon was stopped during the download.", "Try again."
            )
        if time.monotonic() > deadline:
            raise GapreelError(
                "remote_timeout",
                f"{voice} did not arrive in {asked.wait_ms / 1000:g} s.",
                "Try again, or put its files in `narrate.voice_dir` yourself.",
            )

    def fetch() -> r.VoiceReady:
        from gapreel.features.narration.download import download

        model = model_path(core.home, voice)
        if missing := not (model.is_file() and config_path(model).is_file()):
            run_heeding(download(model), heed)
        size = model.stat().st_size
        return r.VoiceReady(voice=voice, path=str(model), size_bytes=size, downloaded=missing)

    return await asyncio.to_thread(fetch)


def _as_export(asked: a.NarratePreflight, wait_ms: int = 0) -> a.RecExport:
    return a.RecExport(
        asked.recording_id,
        asked.profile,
        asked.purpose,
        range=asked.range,
        narrate=True,
        wait_ms=wait_ms,
    )
