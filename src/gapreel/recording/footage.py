"""The one way to a recording's pictures, whichever source was on air and however it is stored."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import Self

from PIL.Image import Image

from gapreel.media.picture import Size
from gapreel.media.playback import Playback
from gapreel.media.stills import video_image
from gapreel.media.video import Video
from gapreel.media.yuv import Yuv
from gapreel.recording.damage import has_lost_picture
from gapreel.recording.folder import Folder
from gapreel.recording.live import no_video
from gapreel.timeline.activity import after
from gapreel.timeline.model import Moment, Timeline

FRAME_MS = 33


class Footage:
    """`Timeline.stretches` says which source is shown when. One thread at a time may use it."""

    def __init__(self, folder: Folder, timeline: Timeline) -> None:
        if not timeline.has_pictures:
            raise no_video(folder.id)
        self._folder, self._timeline = folder, timeline
        self._files = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @property
    def size(self) -> Size:
        return self._playback.size

    @cached_property
    def video(self) -> Video:
        return self._files.enter_context(Video(self._folder.video, self._timeline.keys))

    def image_at(self, moment: Moment) -> Image:
        """Where pictures were lost, it is the last whole one."""
        return video_image(self.video, moment.at_ms)

    def result_of(self, position: int) -> Image:
        """What the step at this place in `Timeline.steps` left in view."""
        return self.image_at(after(self._timeline, position))

    def require_whole(self, at_ms: int) -> None:
        """The picture from before some damage must not pass for the one that was asked for."""
        if has_lost_picture(self._folder, self._timeline, at_ms):
            raise self.video.damaged(at_ms)

    def picture_at(self, moment: Moment) -> Yuv | None:
        """The same object until the picture changes. Moments are cheapest in order."""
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

    @cached_property
    def _playback(self) -> Playback:
        return Playback(self.video)
