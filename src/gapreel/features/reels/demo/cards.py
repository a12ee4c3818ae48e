"""The title card and the result card."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import NamedTuple

from PIL import Image

from gapreel.durations import round_length
from gapreel.features.reels.demo import look
from gapreel.features.reels.demo.captions import result_of
from gapreel.features.reels.demo.look import Layout
from gapreel.features.reels.titles import plain_line
from gapreel.media import lettering
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline, witness
from gapreel_sdk.results import Review
from gapreel_sdk.review_wording import count_of, is_neutral

_SIGNS = {"passed": "ok", "failed": "failed"}
_MOST_FAILURES = 3


class _Row(NamedTuple):
    text: str
    size: int
    colour: str
    above: int = 0
    bold: bool = False
    most_lines: int = 1


def title_card(layout: Layout, part: Timeline, plan: Plan) -> Image.Image:
    """`part` is the excerpt that the reel shows."""
    header = part.header
    facts = [
        plain_line(header.project or "", 40),
        plain_line(part.agent or "", 40),
        count_of(len(part.steps), "step") if part.steps else "",
        f"{header.started_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
    ]
    rows = [
        _Row(plain_line(header.label) or "Recording", 54, look.TEXT, bold=True, most_lines=3),
        _Row(" · ".join(filter(None, facts)), 24, look.MUTED, 14, most_lines=2),
        _Row(_lengths(part, plan), 24, look.NOTE),
    ]
    return _card(layout, rows, None)


def result_card(layout: Layout, part: Timeline, plan: Plan, review: Review) -> Image.Image:
    is_whole = not part.holes and all(action.status != "unfinished" for action in part.actions)
    if is_whole and is_neutral(review.verdict, len(review.changes.files)):
        heading, sign = "Finished", "info"
    else:
        heading, sign = review.verdict.capitalize(), _SIGNS.get(review.verdict, "warning")
    rows = [
        _Row(heading, 54, look.colour_of(sign), bold=True),
        _Row(plain_line(review.reason), 24, look.colour_of(sign), most_lines=2),
        _Row(plain_line(part.header.label), 28, look.TEXT, 4),
        _Row(_tally(part), 24, look.MUTED, 18, most_lines=2),
        _Row(_lengths(part, plan), 24, look.MUTED),
        *_troubles(part, review.verdict),
    ]
    return _card(layout, rows, sign)


def _tally(part: Timeline) -> str:
    counts = Counter(map(witness, part.steps)).most_common()
    if len(counts) == 1:
        return f"{count_of(len(part.steps), 'step')}, {'all ' * (counts[0][1] > 1)}{counts[0][0]}"
    known = ", ".join(f"{count:,} {word}" for word, count in counts)
    return known and f"{count_of(len(part.steps), 'step')}: {known}"


def _lengths(part: Timeline, plan: Plan) -> str:
    recorded_ms = part.duration_ms - plan.window[0]
    cut_ms = recorded_ms - sum(clip.end_ms - clip.start_ms for clip in plan.clips)
    waiting = f", {round_length(cut_ms)} of waiting cut" if cut_ms >= 1000 else ""
    return f"{round_length(recorded_ms)} recorded{waiting}"


def _troubles(part: Timeline, verdict: str) -> Iterator[_Row]:
    failed = [step for step in part.steps if result_of(step) == "failed"]
    if failed:
        when = "" if verdict == "failed" else " on the way"
        yield _Row(f"{count_of(len(failed), 'step')} failed{when}", 24, look.BAD, 18, bold=True)
    for step in failed[-_MOST_FAILURES:]:
        yield _Row(plain_line(step.label), 22, look.BAD)
    if unfinished := sum(action.status == "unfinished" for action in part.actions):
        yield _Row(f"{count_of(unfinished, 'step')} unfinished", 24, look.DOUBTFUL, 8)
    if part.holes:
        yield _Row(f"{count_of(len(part.holes), 'hole')} in the recording", 24, look.DOUBTFUL, 8)


def _card(layout: Layout, rows: Sequence[_Row], sign: str | None) -> Image.Image:
    width, height = layout.reel
    scale = min(max(0.6, width / 1100), height / 580)
    left = round(width * 0.06 + 84 * scale)
    lines: list[tuple[lettering.TextRow, float, str]] = []
    bottom = 0.0
    for row in filter(lambda row: row.text, rows):
        size, room = round(row.size * scale), width * 0.93 - left
        bottom += row.above * scale
        for line in lettering.wrapped(row.text, size, room, row.most_lines, bold=row.bold):
            lines.append((line, bottom + size * 1.05, row.colour))
            bottom += size * 1.45
    top = round((height - bottom) / 2)
    card = Image.new("RGB", layout.reel, look.PAGE)
    for line, baseline, colour in lines:
        line.draw(card, left, top + baseline, colour)
    if sign:
        side = round(58 * scale)
        look.draw_sign(card, sign, left - round(82 * scale), top + round(8 * scale), side)
    else:
        edge = left - round(36 * scale)
        card.paste(look.ACCENT, (edge, top, edge + round(8 * scale), top + round(bottom)))
    return card
