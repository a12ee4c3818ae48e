"""A failure in one picture: the page as it was recorded, beside the page as it is now."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

from PIL import Image

from gapreel.features.reels import LONGEST_SIDE, plain_line
from gapreel.features.replay.spec import model as m
from gapreel.features.replay.spec.transpile import origins
from gapreel.media.lettering import line, wrapped
from gapreel.media.stills import save_still
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline.activity import result_ms
from gapreel.timeline.model import Moment, Timeline
from gapreel_sdk import results as r

_GAP, _EDGE, _BAND, _ROW, _NARROWEST, _TALLEST = 14, 3, 32, 24, 420, 1100
_PAPER, _INK, _DIM, _GREEN, _RED = "#14161a", "#ffffff", "#c3c9d4", "#2e7d32", "#c62828"


def frame(folder: Folder, timeline: Timeline, at_ms: int) -> Image.Image | None:
    if not timeline.keys or timeline.stretch_at(at_ms).view != "video":
        return None
    with Footage(folder, timeline) as footage:
        return footage.image_at(Moment(at_ms))


def recorded_frame(
    folder: Folder, timeline: Timeline, steps: Sequence[m.Step], index: int
) -> Image.Image | None:
    """What the step found before it: its element, or else what it waited for."""
    made = origins(timeline, folder.journal)
    origin = counterpart([step for _, step in made], steps, index)
    if origin is None:
        return None
    position = timeline.position(made[origin][0])
    needs_element = getattr(steps[index], "element", None) is not None
    at_ms = timeline.steps[position].start_ms if needs_element else result_ms(timeline, position)
    return frame(folder, timeline, at_ms)


def counterpart(recorded: Sequence[m.Step], steps: Sequence[m.Step], index: int) -> int | None:
    """Which recorded step this one was, though the spec has been edited. None for a new one."""
    matcher = SequenceMatcher(None, [*map(_gist, recorded)], [*map(_gist, steps)], autojunk=False)
    for _, old, old_end, new, new_end in matcher.get_opcodes():
        if new <= index < new_end:
            were = [n for n in range(old, old_end) if recorded[n].do == steps[index].do]
            are = [n for n in range(new, new_end) if steps[n].do == steps[index].do]
            return were[are.index(index)] if len(were) == len(are) else None
    return None


def _gist(step: m.Step) -> str:
    """Without what `--update` or a tidying hand would change."""
    element: m.Element | None = getattr(step, "element", None)
    subjects = (getattr(step, name, None) for name in ("url", "url_pattern", "text", "key"))
    return repr((step.do, element and (element.text or element.selector), *subjects))


def save(
    path: Path, failure: r.ReplayFailure, now: Image.Image, recorded: Image.Image | None
) -> None:
    panes = [("Recorded", _GREEN, recorded)] if recorded else []
    panes.append(("Now", _RED, now))
    widest = (LONGEST_SIDE - _GAP) // len(panes) - _GAP - 2 * _EDGE
    for *_, picture in panes:
        picture.thumbnail((widest, _TALLEST), Image.Resampling.LANCZOS)
    across = max(_NARROWEST, *(picture.width for *_, picture in panes)) + 2 * _EDGE
    down = max(picture.height for *_, picture in panes) + _BAND + _EDGE
    width = _GAP + len(panes) * (across + _GAP)
    room = width - 2 * _GAP
    title = plain_line(f"Step {failure.step}: {failure.label or 'failed'}")
    words = [(line(title, 20, room, bold=True), _INK)]
    for text in (f"Expected: {failure.expected}", f"Found: {failure.found}"):
        words += [(each, _DIM) for each in wrapped(plain_line(text, 500), 16, room, 3)]
    top = 2 * _GAP + len(words) * _ROW
    page = Image.new("RGB", (width, top + down + _GAP), _PAPER)
    for n, (row, colour) in enumerate(words, 1):
        row.draw(page, _GAP, _GAP - 6 + n * _ROW, colour)
    for n, (heading, colour, picture) in enumerate(panes):
        left = _GAP + n * (across + _GAP)
        page.paste(colour, (left, top, left + across, top + down))
        page.paste(_PAPER, (left + _EDGE, top + _BAND, left + across - _EDGE, top + down - _EDGE))
        page.paste(picture, (left + (across - picture.width) // 2, top + _BAND))
        line(heading, 18, bold=True).draw(page, left + 10, top + 23, _INK)
    save_still(page, path)
