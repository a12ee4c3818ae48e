"""Laying a story's cards out in time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from gapreel.features.reels.highlights.cards import Card, Diff, Film
from gapreel.features.reels.highlights.plan import Highlights, Scene
from gapreel.features.reels.highlights.shots import clips_of
from gapreel.features.reels.highlights.steps import Steps
from gapreel.features.reels.highlights.story import Story, least_ms
from gapreel.features.reels.highlights.words import as_written
from gapreel.features.reels.titles import plain_line
from gapreel.review import compact_review
from gapreel.timeline.activity import Span
from gapreel.timeline.cut import Clip, Placed, ReelMs, steps_within
from gapreel.timeline.excerpt import excerpt
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Review

_SPEAKING_MS = 650, 65
"""What a line is likely to take with its pause, and for each of its characters."""


def plan_highlights(
    timeline: Timeline, max_seconds: int, *, from_id: str | None = None, to_id: str | None = None,
    turn: int | None = None, window: Span | None = None, holds: Mapping[str, int] | None = None,
    review: Review | None = None, hide: Callable[[str], str] = str,
) -> Highlights:  # fmt: skip
    """`window` is the turn's time, and `holds` gives, by a scene's id, how long its line takes.

    To spare judging again, pass the `review` of an earlier plan. Other text that is read from the
    journal goes through `hide`.
    """
    within, window = steps_within(timeline, from_id, to_id, window)
    part = excerpt(timeline, within, window) if from_id or to_id else timeline
    review = review or compact_review(part, turn=turn, patch=True)
    with timeline.journal.open("rb") as journal:
        steps = Steps(journal, within)
        cards = Story(timeline, review, steps, window, hide).cards(max_seconds * 1000)
    scenes = list(_scenes(cards, max_seconds * 1000, holds or {}))
    clips: list[Clip] = []
    placed: dict[str, Placed] = {}
    for scene in scenes:
        spans = [(step_id, scene.reel_at, scene.reel_end) for step_id in scene.card.step_ids]
        if isinstance(scene.card, Film):
            spans, reel_at = [], scene.reel_at
            for shot in scene.card.shots:
                clips += clips_of(shot, reel_at)
                spans.append((shot.step_id or "", reel_at, reel_at := clips[-1].reel_end))
        for step_id, reel_at, reel_end in spans:
            if step := steps.get(step_id):
                placed.setdefault(step_id, Placed(step, reel_at, reel_end))
    return Highlights(clips, [*placed.values()], window, scenes=scenes, steps=within, review=review)


def _scenes(cards: Sequence[Card], most_ms: int, holds: Mapping[str, int]) -> Iterator[Scene]:
    ids = [f"{card.part.lower().replace(' ', '-')}-{n}" for n, card in enumerate(cards, 1)]
    lengths = [card.ms for card in cards]
    lines = [_line(card, ms) for card, ms in zip(cards, _eased(lengths, most_ms), strict=True)]
    lacks = [max(0, holds.get(each, 0) - ms) for each, ms in zip(ids, lengths, strict=True)]
    # The verdict's line is the last that a voice may lose.
    for at in sorted(range(len(cards)), key=lambda at: (cards[at].part != "Verdict", lacks[at])):
        if sum(lengths) + lacks[at] <= most_ms:
            lengths[at] += lacks[at]
        else:
            lines[at] = ""
    reel_at = 0
    for scene_id, card, ms, line in zip(ids, cards, _eased(lengths, most_ms), lines, strict=True):
        if isinstance(card, Film):
            *shots, last = card.shots
            card = replace(card, shots=(*shots, last._replace(hold_ms=last.hold_ms + ms - card.ms)))
        title = f"Changed {card.path}" if isinstance(card, Diff) else card.heading
        title, caption = (plain_line(as_written(text), 400) for text in (title, card.caption))
        yield Scene(scene_id, ReelMs(reel_at), ReelMs(reel_at + ms), title, caption, line, card)
        reel_at += ms


def _eased(lengths: Sequence[int], most_ms: int) -> list[int]:
    """Spare time goes first to the briefest scenes, and then to all, up to a quarter more."""
    for wish_of in (lambda ms: max(0, least_ms(most_ms) - ms), lambda ms: ms // 4):
        wishes = list(map(wish_of, lengths))
        share = min(1, (most_ms - sum(lengths)) / max(1, sum(wishes)))
        lengths = [ms + int(wish * share) for ms, wish in zip(lengths, wishes, strict=True)]
    return list(lengths)


def _line(card: Card, ms: int) -> str:
    start_ms, each_ms = _SPEAKING_MS
    lines = [as_written(line) for line in card.sayings if not line.rstrip(".").endswith("…")]
    return next((line for line in lines if start_ms + each_ms * len(line) <= ms), lines[-1])
