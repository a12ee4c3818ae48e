"""What a narration would say, last and cost, found without speaking it."""

from __future__ import annotations

from gapreel.features.narration.script import MOST_LINES, holds, notices, starts
from gapreel.features.narration.speech import Speaker
from gapreel.features.reels import Order, plan_for
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Preflight, SpokenLine


def preflight(
    timeline: Timeline, order: Order, speaker: Speaker, obstacle: GapreelError | None = None
) -> Preflight:
    """`obstacle` is one that the caller knows of already. Blocks."""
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
    return Preflight(
        recording_id=recording_id,
        engine=engine.kind,
        voice=engine.voice,
        script=[
            SpokenLine(id=step_id, text=text, at_ms=begins[step_id])
            for step_id, text in script.lines[:MOST_LINES]
        ],
        characters=sum(map(len, texts)),
        duration_ms=plan.reel_length,
        cost_usd=quote.cost_usd,
        budget_left_usd=quote.budget_left_usd,
        ready=obstacle is None,
        reason=f"{obstacle.message} {obstacle.next}" if obstacle else None,
        reason_code=obstacle.code if obstacle else None,
        notices=notices(silent, lengths),
    )
