"""Writing a highlights reel. A still scene costs a few pictures as it arrives, and then repeats."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from PIL import Image

from gapreel.features.reels.demo import look
from gapreel.features.reels.highlights import cards, text_scenes
from gapreel.features.reels.highlights.diff_scene import draw_diff
from gapreel.features.reels.highlights.film_scene import paint_film
from gapreel.features.reels.highlights.page import SIZE, STRIP_TOP, TOP, Page
from gapreel.features.reels.highlights.plan import Highlights, Scene
from gapreel.features.reels.highlights.tool_images import draw_tool_image
from gapreel.features.reels.titles import plain_line
from gapreel.media.canvas import Canvas
from gapreel.media.encoder import ReelEncoder
from gapreel.media.flv import Tag
from gapreel.media.picture import Size
from gapreel.media.remux import write_pictures
from gapreel.media.yuv import Yuv
from gapreel.recording.folder import Folder
from gapreel.timeline.model import Timeline

_DRAWERS: dict[type[cards.Card], Callable[[Page, Any], None]] = {
    cards.Poster: text_scenes.draw_poster,
    cards.Checked: text_scenes.draw_checked,
    cards.Diff: draw_diff,
    cards.Listing: text_scenes.draw_listing,
    cards.Tally: text_scenes.draw_tally,
    cards.Claim: text_scenes.draw_claim,
    cards.Verdict: text_scenes.draw_verdict,
}
_MOST_ARRIVALS = 4
_ARRIVAL_MS = 50


def write_highlights(
    folder: Folder, timeline: Timeline, plan: Highlights, path: Path,
    progress: Callable[[float], None],
) -> Size:  # fmt: skip
    """Its first frame is its poster. The work is bounded, so it needs no process of its own."""
    encoder = ReelEncoder(SIZE)
    return write_pictures(
        encoder.configuration,
        _coded(folder, timeline, plan, encoder),
        plan.reel_length,
        path,
        title=plain_line(timeline.header.label),
        chapters=plan.chapters,
        subtitles=plan.subtitles,
        progress=lambda reached: progress(reached / plan.reel_length),
    )


def page_of(plan: Highlights, scene: Scene) -> Page:
    """All of its picture but any footage or image."""
    page, card = Page(may_be_green=plan.review.verdict == "passed"), scene.card
    parts = [part for part, _ in groupby(each.card.part for each in plan.scenes)]
    page.strip(parts, parts.index(card.part))
    if not isinstance(card, cards.Film | cards.ToolImage):
        page.heading(card.heading, card.note)
        _DRAWERS[type(card)](page, card)
    return page


def _coded(
    folder: Folder, timeline: Timeline, plan: Highlights, encoder: ReelEncoder
) -> Iterator[tuple[int, Tag]]:
    """Each scene begins with a key frame, so that its chapter can be sought."""
    canvas, sizes = Canvas(SIZE), [0]
    for scene in plan.scenes:
        page = page_of(plan, scene)
        if isinstance(card := scene.card, cards.Film):
            times = paint_film(
                folder, timeline, plan, scene, card, page, canvas, lambda: sum(sizes)
            )
        else:
            if isinstance(card, cards.ToolImage):
                draw_tool_image(page, card, folder)
            times = _arriving(page, scene.reel_at, canvas)
        for count, reel_at in enumerate(times):
            tag = encoder.encode(canvas, key=not count)
            sizes.append(len(tag.data))
            yield reel_at, tag


def _arriving(page: Page, reel_at: int, canvas: Canvas) -> Iterator[int]:
    """From the top down. The poster is whole at once."""
    whole = Yuv.of_image(page.image)
    edges = sorted({round(edge / 2) * 2 for edge in page.arrivals if TOP < edge < STRIP_TOP})[:-1]
    for edge in edges[:: len(edges) // _MOST_ARRIVALS + 1] if reel_at else ():
        whole.paint(canvas)
        blank = Image.new("RGB", (SIZE.width, STRIP_TOP - edge), look.PAGE)
        Yuv.of_image(blank).paint(canvas, 0, edge)
        yield reel_at
        reel_at += _ARRIVAL_MS
    whole.paint(canvas)
    yield reel_at
