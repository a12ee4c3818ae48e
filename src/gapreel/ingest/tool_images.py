"""Keeping the images that an agent's tools return as stills. Nothing in them is masked."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence

from PIL import Image

from gapreel.media.stills import save_still
from gapreel.recording.live import Origin, Recording
from gapreel.timeline.events import ActionBegan, Missed
from gapreel.timeline.model import TOOL_IMAGE

MOST_BYTES = 5_000_000
MOST_PIXELS = 16_000_000
MOST_OF_CALL = 8
MOST_IMAGES = 1000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_CUT = "[...]"
"""What stands for the middle of a string that was too long to be sent here."""


class _RefusedError(Exception):
    pass


class ToolImages:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.kept = 0

    def keep(self, images: Sequence[str], call: ActionBegan, at_ms: int) -> None:
        recording, reasons = self._recording, set[str]()
        if call.id in recording.earlier.ended:
            return
        if len(images) > MOST_OF_CALL:
            reasons.add(f"one call may return {MOST_OF_CALL}")
        for data in images[:MOST_OF_CALL]:
            try:
                if self.kept >= MOST_IMAGES:
                    raise _RefusedError(f"a recording keeps {MOST_IMAGES:,}")
                image = _decoded(data)
            except _RefusedError as refusal:
                reasons.add(str(refusal))
                continue
            origin = Origin(call.source, call.trace_id, call.span_id)
            note = TOOL_IMAGE + call.label
            line = recording.mark(note, "info", origin, at_ms=at_ms, with_still=True, unmasked=True)
            if line.still:
                save_still(image, recording.folder.path / line.still)
                self.kept += 1
        for why in sorted(reasons):
            reason = f"a tool's image was not kept: {why}"
            recording.note(Missed(at_ms=at_ms, end_ms=at_ms, reason=reason, keeps_steps=True))


def _decoded(data: str) -> Image.Image:
    """Only its pixels, on white where it is transparent."""
    if _CUT in data or len(data) > MOST_BYTES * 4 / 3 + 4:
        raise _RefusedError(f"a call's images may take {MOST_BYTES // 10**6} MB")
    too_large = _RefusedError(f"one may have {MOST_PIXELS // 10**6} megapixels")
    try:
        with Image.open(io.BytesIO(base64.b64decode(data)), formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            flat, pixels = Image.new("RGB", image.size, "white"), image.convert("RGBA")
            flat.paste(pixels, mask=pixels)
            return flat
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise _RefusedError("it is not a whole PNG, JPEG, GIF or WebP") from None
