"""Deciding which pictures are stored and which are key frames, and journalling both."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from gapreel.media.canvas import Canvas, Cells
from gapreel.media.encoder import Encoder
from gapreel.media.flicker import FlickerJudge
from gapreel.media.patches import Patch, PatchJudge
from gapreel.media.picture import MaskedJpeg, Picture, Size
from gapreel.recording.motion_runs import MotionRuns
from gapreel.timeline import events as e
from gapreel.timeline.activity import HOLD_MS

_FLICKERS_WORTH_A_KEY = 8
"""Fewer can be carried through a cut for less than a key frame costs."""
_PICTURES_PER_KEY = 300
_LONGEST_KEY_INTERVAL_MS = 60_000


class PictureWriter:
    """A recording's video. One thread at a time may use it; the times are the caller's."""

    def __init__(
        self,
        path: Path,
        size: Size,
        note: Callable[[e.Line], None],
        start_ms: int = 0,
        *,
        append: bool = False,
    ) -> None:
        """`start_ms` is the first picture's time. It can `append` to a video's earlier ones."""
        self.start_ms = start_ms
        self.canvas = Canvas(size)
        self.size = self.canvas.size
        self.stored = 0
        self._encoder = Encoder(path, self.size, append=append)
        self._note = note
        self._judge = FlickerJudge()
        self._patching = PatchJudge()
        self._runs = MotionRuns(note)
        self.last_ms = -1
        self._moved_ms = 0
        self._key_ms = 0
        self._since_key = 0
        self._flickers = 0
        self._broken = True
        """The video lacks the encoder's last picture: so far it has none, or a write failed."""

    @property
    def has_open_run(self) -> bool:
        return self._runs.is_open

    def take(self, picture: Picture | MaskedJpeg, at_ms: int) -> None:
        changed = self.canvas.paint(picture)
        if changed.any() or self._broken:
            self._keep(at_ms, changed, flicker=self._judge.is_flicker(changed, at_ms))

    def switch(self, canvas: Canvas, at_ms: int, *, key: bool = False) -> None:
        """Go on with another source's canvas, of the same size."""
        self.canvas = canvas
        self._broken |= key
        self._judge = FlickerJudge()
        self._keep(at_ms, np.ones(canvas.grid, np.bool_), flicker=False)

    def _keep(self, at_ms: int, changed: Cells, *, flicker: bool) -> None:
        key = (
            self._broken
            or self._since_key >= _PICTURES_PER_KEY
            or at_ms - self._key_ms >= _LONGEST_KEY_INTERVAL_MS
            or (not flicker and self._flickers >= _FLICKERS_WORTH_A_KEY)
        )
        begun = self._encoder.patched
        patches = self._patching.patches(changed, begun=begun, key=key)
        at_ms = self._store(
            at_ms if self.stored else self.start_ms, patches, key=key or (begun and not patches)
        )
        if not flicker:
            self._moved_ms, self._flickers = at_ms, 0
        elif at_ms - self._moved_ms > HOLD_MS:
            self._flickers += 1
        self._runs.add(at_ms, flicker=flicker)

    def allow_cut(self, at_ms: int) -> None:
        """Let a clip begin here, whatever was cut before it."""
        if self._since_key or (self._broken and self.stored):
            self._store(at_ms, key=True)

    def allow_skipping_flicker(self, at_ms: int) -> None:
        """Let a clip resume here after a spinner."""
        if self._flickers >= _FLICKERS_WORTH_A_KEY:
            self.allow_cut(at_ms)

    def end_run(self) -> None:
        self._runs.end()

    def close(self) -> None:
        self.end_run()
        self._encoder.close()

    def _store(self, at_ms: int, patches: list[Patch] | None = None, *, key: bool) -> int:
        at_ms = self.last_ms = max(at_ms, self.last_ms + 1)
        self._broken = True
        if patches:
            offset = self._encoder.patch(self.canvas, patches, at_ms)
        else:
            offset = self._encoder.store(self.canvas, at_ms, key=key)
        self._broken = False
        self.stored += 1
        self._since_key += 1
        if key:
            self._key_ms, self._since_key, self._flickers = at_ms, 0, 0
            self.end_run()
            self._note(e.KeyFrame(at_ms=at_ms, offset=offset))
        return at_ms
