"""The one way to a recording's pictures, whichever source was on air and however it is stored."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Self

from PIL import Image

from gapreel.capture.terminal.layout import SIZE
from gapreel.capture.terminal.painter import Painter
from gapreel.capture.terminal.rows import RowsReader
from gapreel.capture.terminal.scenes import Scenes
from gapreel.media.canvas import Canvas
from gapreel.media.picture import Size
from gapreel.media.playback import Playback
from gapreel.media.stills import video_image
from gapreel.media.video import Video
from gapreel.media.yuv import Yuv
from gapreel.recording.damage import has_lost_picture
from gapreel.recording.folder import Folder
from gapreel.timeline.activity import after, view_at
from gapreel.timeline.model import Moment, Timeline
from gapreel_sdk.errors import GapreelError

FRAME_MS = 33


class Footage:
    """`Timeline.stretches` says what is shown when. One thread at a time may use it.

    Given an excerpt of a timeline, it draws no step and no words from outside that.
    """

    def __init__(self, folder: Folder, timeline: Timeline) -> None:
        if not timeline.has_pictures:
            raise no_video(folder.id)
        self._folder, self._timeline = folder, timeline
        self._files = ExitStack()
        self._has_painted = False
        self._drawn: Yuv | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @property
    def size(self) -> Size:
        stretches = self._timeline.stretches
        return self._playback.size if all(each.view == "video" for each in stretches) else SIZE

    @cached_property
    def video(self) -> Video:
        return self._files.enter_context(Video(self._folder.video, self._timeline.keys))

    @cached_property
    def scenes(self) -> Scenes:
        journal = self._files.enter_context(self._folder.journal.open("rb"))
        rows, stills = RowsReader(self._folder.rows), partial(stored_still, self._folder)
        return Scenes(self._timeline, journal, rows, stills)

    @cached_property
    def canvas(self) -> Canvas:
        """What `draw` paints on."""
        return Canvas(SIZE)

    def image_at(self, moment: Moment) -> Image.Image:
        """Where pictures were lost, it is the last whole one."""
        if self._is_filmed(moment):
            return video_image(self.video, moment.at_ms)
        return self._still_painter.image(self.scenes.at(moment))

    def result_of(self, position: int) -> Image.Image:
        """What the step at this place in `Timeline.steps` left in view."""
        return self.image_at(after(self._timeline, position))

    def require_whole(self, at_ms: int) -> None:
        """The picture from before some damage must not pass for the one that was asked for."""
        if has_lost_picture(self._folder, self._timeline, at_ms):
            path = self._folder.video if self._is_filmed(Moment(at_ms)) else self._folder.rows
            raise GapreelError(
                "unreadable",
                f"{path} is damaged before {at_ms} ms.",
                "Try another time; the timeline is not affected.",
            )

    def draw(self, moment: Moment) -> bool:
        """Put a moment that was not filmed on `canvas`, and say whether that changed it."""
        picture = self._painter.paint(self.scenes.at(moment), as_band=self._has_painted)
        self._has_painted = True
        if has_changed := bool(picture and self.canvas.paint(picture).any()):
            self._drawn = None
        return has_changed

    def picture_at(self, moment: Moment) -> Yuv | None:
        """The same object until the picture changes. Moments are cheapest in order."""
        if not self._is_filmed(moment):
            self.draw(moment)
            self._drawn = self._drawn or Yuv.of_frame(self.canvas.frame)
            return self._drawn
        at_ms, playback = moment.at_ms, self._playback
        if playback.first_ms <= self._timeline.duration_ms:
            at_ms = max(at_ms, playback.first_ms)
        return playback.picture_at(at_ms)

    def frames(self, start_ms: int, end_ms: int) -> Iterator[tuple[int, Yuv]]:
        """The picture at `start_ms`, then up to thirty changes a second until before `end_ms`."""
        shown = None
        for at_ms in range(start_ms, max(end_ms, start_ms + 1), FRAME_MS):
            if (picture := self.picture_at(Moment(at_ms))) and picture is not shown:
                shown = picture
                yield at_ms, picture

    def _is_filmed(self, moment: Moment) -> bool:
        return view_at(self._timeline, moment) == "video"

    @cached_property
    def _playback(self) -> Playback:
        return Playback(self.video)

    @cached_property
    def _painter(self) -> Painter:
        return Painter()

    @cached_property
    def _still_painter(self) -> Painter:
        return Painter()


def stored_still(folder: Folder, name: str) -> Image.Image | None:
    try:
        with Image.open(folder.file(name), formats=["PNG"]) as still:
            return still.convert("RGB")
    except (OSError, SyntaxError, GapreelError):  # A crash may have come before it was stored.
        return None


def no_video(recording_id: str) -> GapreelError:
    return GapreelError(
        "no_video",
        f"{recording_id} is a timeline without pictures.",
        "Read it with `gapreel rec get`. For a reel without a display, record the terminal.",
    )
