"""Speaking a recording's steps."""

from __future__ import annotations

import asyncio
import time
from dataclasses import replace

from gapreel.features import services as s
from gapreel.features.handlers import HANDLERS, Handler, handles
from gapreel.features.narration.engine import run_heeding
from gapreel.features.narration.local import config_path, model_path, voice_named
from gapreel.features.narration.script import MOST_LINES, holds, notices, starts
from gapreel.features.narration.speaker import SPEND, Voices
from gapreel.features.narration.speech import Speaker
from gapreel.features.reels import Order, order_for, plan_for
from gapreel.timeline.model import Timeline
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
    return await asyncio.to_thread(_preflight, timeline, order, speaker, obstacle)


@handles(o.NARRATE_TIMELINE)
async def narrate(asked: a.NarrateTimeline, caller: s.Caller, services: s.Services) -> r.Export:
    """It is an export with `narrate`."""
    export: Handler[a.RecExport, r.Export] = HANDLERS[o.REC_EXPORT.name]
    options = replace(_as_export(asked), wait_ms=asked.wait_ms)
    return await services.call(export, options, caller=caller)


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


def _as_export(asked: a.NarratePreflight | a.NarrateTimeline) -> a.RecExport:
    return a.RecExport(
        asked.recording_id,
        asked.profile,
        asked.purpose,
        range=asked.range,
        narrate=True,
        max_seconds=asked.max_seconds,
    )


def _preflight(
    timeline: Timeline, order: Order, speaker: Speaker, obstacle: GapreelError | None
) -> r.Preflight:
    """What it would say, last and cost. `obstacle` is one that is known already. Blocks."""
    recording_id, engine = timeline.header.recording_id, speaker.engine
    silent = plan_for(timeline, order)
    script = speaker.script(silent)
    texts = [line.text for line in script.lines]
    lengths = {line.step_id: line.likely_ms for line in script.lines}
    plan = plan_for(timeline, order, holds(lengths))
    begins = dict(starts(plan, lengths))
    quote = engine.quote(recording_id, texts)
    try:
        script.require_short()
        engine.require_ready(recording_id, texts)
    except GapreelError as error:
        obstacle = error
    return r.Preflight(
        recording_id=recording_id,
        engine=engine.kind,
        voice=engine.voice,
        script=[
            r.SpokenLine(id=step_id, text=text, at_ms=begins[step_id])
            for step_id, text in script.lines[:MOST_LINES]
            if step_id in begins
        ],
        characters=sum(map(len, texts)),
        duration_ms=plan.reel_length,
        cost_usd=quote.cost_usd,
        budget_left_usd=quote.budget_left_usd,
        ready=obstacle is None,
        reason=f"{obstacle.message} {obstacle.next}" if obstacle else None,
        reason_code=obstacle.code if obstacle else None,
        notices=notices(silent, plan, lengths),
    )
