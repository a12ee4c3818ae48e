"""A first key frame for a reel that begins between two stored ones."""

from __future__ import annotations

from itertools import takewhile

import numpy as np
from av.codec.context import Flags2

from gapreel.media.flv import Tag
from gapreel.media.h264 import exact_key
from gapreel.media.jpeg import planes
from gapreel.media.video import Video


def opening_key(video: Video, offset: int, at_ms: int) -> Tag | None:
    """What stands for all pictures from `offset` to `at_ms`, if there are several.

    Copying them would put pictures from before `at_ms` in the reel, for anyone to step through.
    """
    earlier = list(takewhile(lambda tag: tag.at_ms <= at_ms, video.tags(offset)))
    if len(earlier) < 2:
        return None
    decoder = video.decoder()
    # Later pictures may be built on the rows that pad this one to whole macroblocks.
    decoder.flags2 |= Flags2.ignore_crop
    frame = video.last_frame(decoder, earlier, at_ms)
    rows, columns = frame.height // 16, frame.width // 16
    blocks = [
        plane.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows * columns, -1)
        for plane, side in zip(planes(frame), (16, 8, 8), strict=True)
    ]
    return earlier[-1]._replace(data=exact_key(map(bytes, np.hstack(blocks))), key=True)
