"""A recording in one picture: its poster, and the contact sheet of its steps."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from PIL import Image

from gapreel.features.reels.titles import clock, plain_line
from gapreel.media.lettering import line
from gapreel.media.picture import Size
from gapreel.media.stills import save_still
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline.activity import Span, after, touching
from gapreel.timeline.cut import Plan, closing_ms, part_for
from gapreel.timeline.model import Action, Mark, Moment, Timeline, has_failed
from gapreel_sdk.results import Review
from gapreel_sdk.review_wording import count_of

T = TypeVar("T")

LONGEST_SIDE = 1568
"""Vision models scale a larger picture down to about this."""
MOST_TILES = 12
_MOST_FAILURES = 6
_POSTER_TRIES = 6
_BLANK = 0.9995

_GAP, _HEADING, _CAPTION, _NARROWEST = 12, 48, 58, 370
_PAPER, _CARD, _INK, _DIM, _RED = "#14161a", "#2a2e36", "#ffffff", "#c3c9d4", "#c62828"


class Tile(NamedTuple):
    moment: Moment
    heading: str
    label: str
    failed: bool = False


class Sheet(NamedTuple):
    title: str
    tally: str
    tiles: list[Tile]


def write_stills(
    folder: Folder, timeline: Timeline, plan: Plan, review: Review, place: Path,
    progress: Callable[[float], None],
) -> tuple[Path, Path]:  # fmt: skip
    """The poster and the contact sheet, of nothing outside the plan's window."""
    placed = {each.step.id for each in plan.placed}
    positions = [at for at, step in enumerate(timeline.steps) if step.id in placed]
    window = plan.window[0], closing_ms(timeline, plan.window)
    poster, sheet = place / "poster.jpg", place / "contact-sheet.jpg"
    with Footage(folder, part_for(timeline, plan)) as footage:
        save_still(_poster(footage, timeline, positions, window), poster)
        tiles = _sheet_of(timeline, review, positions, window)
        save_still(_draw(footage, tiles, progress), sheet)
    return poster, sheet


def contact_sheet(folder: Folder, timeline: Timeline, review: Review) -> Path:
    """The whole recording's. It is one file, drawn again only when it would differ."""
    window = 0, closing_ms(timeline, (0, timeline.duration_ms + 1))
    sheet = _sheet_of(timeline, review, range(len(timeline.steps)), window)
    fingerprint = hashlib.sha256(repr(sheet).encode()).hexdigest().encode()
    path = folder.path / "frames" / "contact-sheet.jpg"
    with suppress(OSError), Image.open(path) as drawn:
        if drawn.info.get("comment") == fingerprint:
            return path
    with Footage(folder, timeline) as footage:
        image = _draw(footage, sheet, lambda _: None)
    image.info["comment"] = fingerprint
    save_still(image, path)
    return path


def _poster(
    footage: Footage, timeline: Timeline, positions: Sequence[int], window: Span
) -> Image.Image:
    """What a critical mark saw, or else how the work ended; never a blank if that can be helped."""
    steps = timeline.steps
    critical = [at for at in positions if isinstance(steps[at], Mark) and has_failed(steps[at])]
    latest = sorted(positions, key=lambda at: steps[at].end_ms)[-_POSTER_TRIES:]
    times = [_result_within(timeline, at, window) for at in [*critical[-1:], *reversed(latest)]]
    # Without actions, a mark says nothing of where the work ended.
    acted = any(isinstance(steps[at], Action) for at in positions)
    times.insert(len(times) if acted else len(critical[-1:]), Moment(window[1] - 1))
    times.append(Moment(sum(window) // 2))
    images = map(footage.image_at, dict.fromkeys(times))
    first = next(images)
    return (
        next((each for each in images if not _is_blank(each)), first) if _is_blank(first) else first
    )


def _is_blank(image: Image.Image) -> bool:
    shades = image.convert("L").point(lambda shade: shade // 16).histogram()
    return max(shades) >= _BLANK * image.width * image.height


def _result_within(timeline: Timeline, position: int, window: Span) -> Moment:
    last = Moment(max(window[0], min(timeline.last_change_ms, window[1] - 1)))
    return max(Moment(window[0], 0), min(after(timeline, position), last))


def _sheet_of(timeline: Timeline, review: Review, positions: Sequence[int], window: Span) -> Sheet:
    steps = timeline.steps
    failed = [at for at in positions if has_failed(steps[at])]
    last_ms = max(window[0], min(timeline.last_change_ms, window[1] - 1))
    seen_ms = _result_within(timeline, positions[-1], window).at_ms if positions else -1
    pictures = [(run.first_ms, run.last_ms) for run in timeline.changes if not run.flicker]
    closing = not positions or (seen_ms < last_ms and touching(pictures, seen_ms + 1, last_ms))
    chosen = _chosen(positions, failed, MOST_TILES - bool(closing))
    tiles = [_tile(timeline, at, _result_within(timeline, at, window)) for at in chosen]
    if closing:
        tiles.append(Tile(Moment(last_ms), f"end · {clock(last_ms)}", "The last picture"))
    tally = f"{review.verdict.capitalize()} · {count_of(len(positions), 'step')}"
    tally += f", {len(failed)} failed" * bool(failed)
    tally += f", {len(chosen)} shown" * (len(chosen) < len(positions))
    return Sheet(plain_line(timeline.header.label), tally, tiles)


def _chosen(positions: Sequence[int], failed: Sequence[int], most: int) -> list[int]:
    """The first, the last and some failures, with the rest evenly spaced."""
    chosen = {*positions[:1], *positions[-1:], *_spread(failed, _MOST_FAILURES)}
    others = [at for at in positions if at not in chosen]
    room = most - len(chosen)
    if len(others) > room:
        others = [others[(2 * n + 1) * len(others) // (2 * room)] for n in range(room)]
    return sorted({*chosen, *others})


def _spread(items: Sequence[T], most: int) -> Sequence[T]:
    if len(items) <= most:
        return items
    return [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]


def _tile(timeline: Timeline, position: int, moment: Moment) -> Tile:
    step = timeline.steps[position]
    standing = step.status if isinstance(step, Action) else f"{step.severity} mark"
    if standing == "unfinished" and timeline.state == "recording":
        standing = "running"
    heading = plain_line(f"{step.id} · {clock(step.start_ms)} · {standing}")
    return Tile(moment, heading, plain_line(step.label), has_failed(step))


def _layout(picture: Size, count: int) -> tuple[int, int, Size]:
    """The columns, a tile's width and a picture's size that show the pictures largest."""

    def scale(columns: int) -> float:
        across = (LONGEST_SIDE - _GAP) // columns - _GAP
        down = (LONGEST_SIDE - _HEADING) // -(-count // columns) - _GAP - _CAPTION
        return min(1, across / picture.width, down / picture.height)

    widest = min(count, (LONGEST_SIDE - _GAP) // (_NARROWEST + _GAP))
    columns = max(range(widest, 0, -1), key=scale)
    size = Size(*(max(1, int(side * scale(columns))) for side in picture))
    return columns, max(size.width, _NARROWEST), size


def _draw(footage: Footage, sheet: Sheet, progress: Callable[[float], None]) -> Image.Image:
    picture, shown = footage.image_at(sheet.tiles[0].moment), sheet.tiles[0].moment
    columns, width, size = _layout(Size(*picture.size), len(sheet.tiles))
    across, down = width + _GAP, size.height + _CAPTION + _GAP
    rows = -(-len(sheet.tiles) // columns)
    page = Image.new("RGB", (_GAP + columns * across, _HEADING + rows * down), _PAPER)
    _write(page, f"{sheet.tally} · {sheet.title}", (_GAP, 10), page.width - 2 * _GAP, 22, _INK)
    for n, tile in enumerate(sheet.tiles):
        progress(n / len(sheet.tiles))
        if tile.moment != shown:
            picture, shown = footage.image_at(tile.moment), tile.moment
        left, top = _GAP + n % columns * across, _HEADING + n // columns * down
        edge = 4 if tile.failed else 1
        card = (left - edge, top - edge, left + width + edge, top + down - _GAP + edge)
        page.paste(_RED if tile.failed else _CARD, card)
        small = picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
        page.paste(small, (left + (width - size.width) // 2, top + _CAPTION))
        _write(
            page, tile.heading, (left + 8, top + 4), width - 16, 17, _INK if tile.failed else _DIM
        )
        _write(page, tile.label, (left + 8, top + 27), width - 16, 20, _INK)
    return page


def _write(
    page: Image.Image, text: str, corner: tuple[int, int], width: int, size: int, colour: str
) -> None:
    line(text, size, width, bold=True).draw(page, corner[0], corner[1] + size, colour)
