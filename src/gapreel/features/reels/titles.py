"""A reel's chapters and subtitles, from where its steps landed."""

from __future__ import annotations

import html
import re
import unicodedata
from itertools import groupby

from gapreel.media.remux import Titled
from gapreel.timeline.activity import HOLD_MS
from gapreel.timeline.cut import Plan, ReelMs, reading_ms
from gapreel.timeline.model import Action, Step
from gapreel.timeline.shortening import shortened

_LONGEST_TITLE = 200
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


def plain_line(text: str, longest: int = _LONGEST_TITLE) -> str:
    """One line of bounded length, without controls or what would reorder the text around it."""
    head = _REORDERING.sub("", text[: 2 * longest])
    line = " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in head).split())
    return shortened(line, longest)


def clock(ms: int) -> str:
    minutes, tenths = divmod(ms // 100, 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def subtitles(plan: Plan) -> list[Titled]:
    """A step's label is up while it runs, is read or is spoken, until the next step at most."""
    own: list[Titled] = []
    for reel_at, together in groupby(plan.placed, key=lambda placed: placed.reel_at):
        group = list(together)
        text = plain_line(" · ".join(_title(placed.step) for placed in group))
        ends = [reel_at + reading_ms(text), *(placed.reel_end + HOLD_MS for placed in group)]
        ends += [reel_at + plan.holds.get(placed.step.id, 0) for placed in group]
        own.append(Titled(reel_at, ReelMs(max(ends)), text))
    return [
        title._replace(reel_end=min(title.reel_end, following))
        for title, following in zip(own, _following(own, plan), strict=False)
    ]


def chapters(plan: Plan, titles: list[Titled]) -> list[Titled]:
    """One for each of its subtitles."""
    if titles and titles[0].reel_at > 0:
        titles = [Titled(ReelMs(0), titles[0].reel_at, "Start"), *titles]
    return [
        title._replace(reel_end=following)
        for title, following in zip(titles, _following(titles, plan), strict=False)
    ]


def webvtt(titles: list[Titled]) -> str:
    cues = (
        f"{_timestamp(at)} --> {_timestamp(end)}\n{html.escape(text, quote=False)}\n"
        for at, end, text in titles
        if text
    )
    return "\n".join(["WEBVTT\n", *cues])


def _timestamp(ms: int) -> str:
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


def _following(titles: list[Titled], plan: Plan) -> list[ReelMs]:
    return [*(title.reel_at for title in titles[1:]), plan.reel_length]


def _title(step: Step) -> str:
    if isinstance(step, Action) and step.status != "ok":
        return f"{step.label} ({step.status})"
    return step.label
