"""Going forward through a recording's video, decoding each picture at most once."""

from __future__ import annotations

import av

from gapreel.media.picture import Size
from gapreel.media.video import Video
from gapreel.media.yuv import Yuv


class Playback:
    def __init__(self, video: Video) -> None:
        self._video = video
        self._decoder = video.decoder()
        self._tags = video.tags(video.key_offset(-1))
        self._next = next(self._tags, None)
        self.first_ms = self._next.at_ms if self._next else 0
        self._picture: Yuv | None = None
        self._at_ms = -1
        with video.template() as template:
            self.size = Size(template.streams.video[0].width, template.streams.video[0].height)

    def picture_at(self, at_ms: int) -> Yuv | None:
        """The same object until the picture changes, and None before the first."""
        if at_ms < self._at_ms:
            self._tags, self._picture = self._video.tags(self._video.key_offset(at_ms)), None
            self._next = next(self._tags, None)
        self._at_ms = at_ms
        if self._next and self._next.at_ms <= at_ms:
            key_offset = self._video.key_offset(at_ms)
            if key_offset > self._next.offset:
                self._tags = self._video.tags(key_offset)
                self._next = next(self._tags, None)
        frames: list[av.VideoFrame] = []
        while self._next and self._next.at_ms <= at_ms:
            try:
                frames = self._decoder.decode(av.Packet(self._next.data)) or frames
            except av.FFmpegError:
                raise self._video.damaged(at_ms) from None
            self._next = next(self._tags, None)
        if frames:
            self._picture = Yuv.of_frame(frames[-1])
        return self._picture
