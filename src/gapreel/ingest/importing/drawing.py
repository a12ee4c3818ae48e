"""The video of a journal's steps, as the terminal source would have drawn them at the time."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from gapreel.capture.terminal.layout import DEFAULT_GRID, SIZE
from gapreel.capture.terminal.painter import Painter
from gapreel.capture.terminal.stage import Stage
from gapreel.recording.live import DETAIL_LIMIT
from gapreel.recording.picture_writer import PictureWriter
from gapreel.timeline import events as e
from gapreel.timeline.model import LEFT_OUT

MOST_PICTURES = 3000
"""Each costs milliseconds and kilobytes, and nobody watches a reel of hours."""
_LINES_IN_VIEW = 12
"""More of an output than is ever shown, which spares setting the rest."""
_LONGEST_VIDEO_MS = 49 * 24 * 3600 * 1000
"""FLV has 32 bits for a picture's time."""


class Drawing:
    """Takes lines in the order of their times. Unlike the live source, it never waits."""

    def __init__(
        self, path: Path, stage: Stage, agent: str, lines: int, note: Callable[[e.Line], None]
    ) -> None:
        """`lines` is how many there will be."""
        self._note = note
        self._stage = stage
        self._stage.arrange(DEFAULT_GRID, f"{agent}, imported")
        self._painter = Painter()
        self._picture_writer = PictureWriter(path, SIZE, note)
        self._stride = max(1, -(-lines // MOST_PICTURES))
        self._undrawn = self._prompts = self._at_ms = 0
        self._starts: dict[str, int] = {}
        self._omissions: set[str] = set()
        note(e.WentOnAir(at_ms=0, target="terminal", masking="text"))
        self._draw()

    def add(self, line: e.Line) -> None:
        # Lines of the same moment share a picture.
        if line.at_ms > self._at_ms and self._undrawn >= self._stride:
            self._draw()
        self._at_ms = line.at_ms
        self._undrawn += 1
        shown = self._stage.transcript
        match line:
            case e.ActionBegan():
                self._starts[line.id] = line.at_ms
                self._at_ms += 1  # The picture at a step's start is the one from before it.
                shown.begin_step(line.id, line.label, line.parent_id)
            case e.ActionEnded():
                took_ms = line.at_ms - self._starts.pop(line.id)
                tail = (line.output or "").rstrip().split("\n")[-_LINES_IN_VIEW:]
                shown.end_step(line.id, line.status, "\n".join(tail), took_ms)
            case e.AgentSaid():
                shown.say(line.text[:DETAIL_LIMIT], line.parent_id)
            case e.Marked():
                shown.note(line.note, line.severity)
            case e.Missed(reason=reason) if LEFT_OUT in reason and reason not in self._omissions:
                self._omissions.add(reason)
                shown.note(reason, "warning")
            case e.Asked():
                self._prompts += 1
                if self._prompts > 1:  # The first is the title.
                    shown.note(line.text[:DETAIL_LIMIT], "info")

    def finish(self) -> None:
        self._draw()
        if self._stride > 1:
            reason = f"the session is long, so the picture is renewed every {self._stride} events"
            self._note(e.Missed(at_ms=0, end_ms=self._at_ms, reason=reason, keeps_steps=True))
        if self._at_ms > _LONGEST_VIDEO_MS:
            reason = "a video holds 49 days at most"
            self._note(e.PictureLost(at_ms=_LONGEST_VIDEO_MS, reason=reason))

    def close(self) -> None:
        self._picture_writer.close()

    def _draw(self) -> None:
        self._undrawn = 0
        if self._at_ms <= _LONGEST_VIDEO_MS:
            picture = self._painter.paint(
                self._stage.scene(), as_band=self._picture_writer.stored > 0
            )
            if picture:
                self._picture_writer.take(picture, self._at_ms)
