"""A reel's chapters and subtitles, from where its steps landed."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

from gapreel.media.remux import Titled
from gapreel.timeline.activity import HOLD_MS
from gapreel.timeline.cut import Plan, ReelMs, reading_ms
from gapreel.timeline.model import Action, Step
from gapreel.timeline.shortening import shortened
from gapreel.timeline.table import Table

_LONGEST_TITLE = 200
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


def plain_line(text: str, longest: int = _LONGEST_TITLE) -> str:
    """One line of bounded length, without controls or what would reorder the text around it."""
    if len(text) <= longest and text.isprintable() and " ".join(text.split()) == text:
        return text  # The same object, of which a long reel's titles then hold no copy.
    head = _REORDERING.sub("", text[: 2 * longest])
    line = " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in head).split())
    return shortened(line, longest)


def clock(ms: int) -> str:
    minutes, tenths = divmod(ms // 100, 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def subtitles(plan: Plan) -> Sequence[Titled]:
    """A step's label is up while it runs, is read or is spoken, until the next step at most."""
    pairs = _with_following(_at_full_length(plan), plan)
    return Table(Titled, (Titled(at, min(end, until), text) for (at, end, text), until in pairs))


def chapters(plan: Plan, titles: Sequence[Titled]) -> Sequence[Titled]:
    """One for each of its subtitles."""
    opening = [Titled(ReelMs(0), each.reel_at, "Start") for each in titles[:1] if each.reel_at > 0]
    pairs = _with_following(chain(opening, titles), plan)
    return Table(Titled, (Titled(at, until, text) for (at, _, text), until in pairs))


def webvtt(titles: Iterable[Titled]) -> Iterator[str]:
    """The file, in pieces."""
    yield "WEBVTT\n"
    for at, end, text in titles:
        if text:
            yield f"\n{_timestamp(at)} --> {_timestamp(end)}\n{html.escape(text, quote=False)}\n"


def _at_full_length(plan: Plan) -> Iterator[Titled]:
    for reel_at, together in groupby(plan.placed, key=lambda placed: placed.reel_at):
        group = list(together)
        text = plain_line(" · ".join(_title(placed.step) for placed in group))
        ends = [reel_at + reading_ms(text), *(placed.reel_end + HOLD_MS for placed in group)]
        ends += [reel_at + plan.holds.get(placed.step.id, 0) for placed in group]
        yield Titled(reel_at, ReelMs(max(ends)), text)


def _timestamp(ms: int) -> str:
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


def _with_following(titles: Iterable[Titled], plan: Plan) -> Iterator[tuple[Titled, ReelMs]]:
    """Each with the start of the next, or with the reel's end."""
    end = Titled(plan.reel_length, plan.reel_length, "")
    return ((title, following.reel_at) for title, following in pairwise(chain(titles, [end])))


def _title(step: Step) -> str:
    if isinstance(step, Action) and step.status != "ok":
        return f"{step.label} ({step.status})"
    return step.label
