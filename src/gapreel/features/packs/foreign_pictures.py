"""Holding a pack's rows, video and stills to sizes that are safe to draw."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from gapreel.capture.terminal.layout import tty_grid
from gapreel.capture.terminal.rows import QuietLine, RowsReader
from gapreel.capture.terminal.rows.rescrub import rescrub_rows
from gapreel.features.packs.archive import Refused
from gapreel.features.packs.foreign_lines import LONGEST_MS
from gapreel.media.canvas import LARGEST
from gapreel.media.video import Video
from gapreel.timeline.model import Timeline
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError

_LARGEST_STRETCH = 8_000_000
_MOST_RECORDS_IN_STRETCH = 50_000
_LARGEST_ROWS = 500_000_000
_LONGEST_ROW = 10_000
_MOST_STILL_PIXELS = 64_000_000
_PARAMETER_SET = 7

_Colour = Annotated[int, Field(ge=0, le=0xFFFFFF)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Style(_Strict):
    ink: _Colour = 0
    paper: _Colour | None = None
    bold: bool = False
    italic: bool = False
    underline: bool = False
    struck: bool = False


_Row = list[_Style | str | Literal[True]]


class _Record(_Strict):
    at_ms: Annotated[int, Field(ge=0, le=LONGEST_MS)]
    size: tuple[int, int] | None = None
    rows: list[tuple[int, _Row] | tuple[int, int, int]] = []
    away: list[_Row] = []
    after_gap: bool = False
    quiet: Annotated[int, Field(ge=0, le=2**53)] = 0
    row: _Row = []
    early: bool = False


def require_sound_rows(path: Path, check: Callable[[], None]) -> None:
    """It must come before any other reader, since those believe what the file says."""
    reader, total = RowsReader(path), 0
    if reader.last_ms > LONGEST_MS:
        raise Refused("its terminal has a time that no recording can have")
    for lines in reader.stored_stretches(_LARGEST_STRETCH):
        check()
        total += sum(map(len, lines))
        if total > _LARGEST_ROWS or len(lines) > _MOST_RECORDS_IN_STRETCH:
            raise Refused("its terminal's text is too large")
        height = 0
        for record in map(_Record.model_validate_json, lines):
            if record.size:
                height = record.size[1]
            is_screen = "rows" in record.model_fields_set
            if (record.size and (record.size != tty_grid(*record.size) or not is_screen)) or not (
                all(_fits(change, height) for change in record.rows)
                and all(map(_is_row, [record.row, *record.away]))
            ):
                raise Refused("its terminal has a size or a row that no terminal can have")


def _fits(change: tuple[Any, ...], height: int) -> bool:
    if len(change) == 2:
        return 0 <= change[0] < height and _is_row(change[1])
    y, old_y, count = change
    return bool(min(change) >= 0 and max(y, old_y) + count <= height)


def _is_row(row: _Row) -> bool:
    runs = row[:-1] if len(row) % 2 else row
    texts = [each for each in runs[1::2] if isinstance(each, str)]
    styles = [each for each in runs[::2] if isinstance(each, _Style)]
    return len(texts) + len(styles) == len(runs) and sum(map(len, texts)) <= _LONGEST_ROW


def scrub_rows(path: Path, scrubber: Scrubber, check: Callable[[], None]) -> bool:
    """True if they held a secret."""
    found: set[str] = set()
    for text in _new_texts(path):
        check()
        found.update(text[start:end] for start, end in scrubber.spans(text))
    # A secret's bar is stored as NULs, which stand where the rules expect a value.
    return rescrub_rows(path, (value for value in found if "\0" not in value))


def _new_texts(path: Path) -> Iterator[str]:
    """What each record shows that the one before did not, with wrapped rows joined."""
    seen: set[str] = set()
    for record in RowsReader(path).records():
        lines = [record.line] if isinstance(record, QuietLine) else record.lines
        texts = "".join(line.text + "\n" * (not line.wraps) for line in lines).split("\n")
        yield "\n".join(text for text in texts if text not in seen)
        seen = set(texts)


def require_sound_video(path: Path, timeline: Timeline, check: Callable[[], None]) -> None:
    try:
        video = Video(path, timeline.keys)
    except GapreelError:
        return  # It gives no picture at all, and the recording's health says so.
    with video:
        # A key frame that the journal names may lie within another tag, where no walk finds it.
        seen: set[int] = set()
        for offset in [video.key_offset(-1), *(key.offset for key in timeline.keys)]:
            for tag in video.tags(offset):
                if tag.offset in seen:
                    break
                check()
                seen.add(tag.offset)
                if any(unit not in video.configuration for unit in _parameter_sets(tag.data)):
                    raise Refused("its video changes its size")
        try:
            first = video.frame_at(0)
        except GapreelError:
            raise Refused("its video cannot be decoded, or its pictures are too large") from None
        if first.format.name != "yuv420p" or max(first.width, first.height) > max(LARGEST):
            raise Refused("its video's pictures are too large, or of an unusual kind")


def _parameter_sets(data: bytes) -> Iterator[bytes]:
    """Those units of a picture that say how large pictures are."""
    at = 0
    while at + 4 < len(data):
        start, at = at + 4, at + 4 + int.from_bytes(data[at : at + 4])
        if data[start] & 0x1F == _PARAMETER_SET:
            yield data[start:at]


def require_sound_still(path: Path) -> None:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            if image.width * image.height > _MOST_STILL_PIXELS:
                raise Refused("one of its screenshots is too large")
            image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise Refused("one of its screenshots is damaged or too large") from None
