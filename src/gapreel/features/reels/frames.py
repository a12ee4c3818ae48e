"""Single pictures out of a recording's video."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress

from gapreel.media.stills import jpeg_of, save_still, video_image
from gapreel.media.video import Video
from gapreel.recording.damage import has_lost_picture
from gapreel.recording.folder import Folder
from gapreel.recording.live import no_video
from gapreel.timeline.activity import result_ms
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Frame

THUMBNAIL_WIDTH = 320


def frames_of_step(folder: Folder, timeline: Timeline, step_id: str) -> list[Frame]:
    position = timeline.position(step_id)
    times = {
        f"{step_id}.before": timeline.steps[position].start_ms,
        f"{step_id}.after": result_ms(timeline, position),
    }
    return _save(folder, timeline, times)


def frame_at(
    folder: Folder, timeline: Timeline, at_ms: int, name: str | None = None
) -> list[Frame]:
    if at_ms > timeline.duration_ms:
        raise GapreelError(
            "invalid_request",
            f"{folder.id} lasts {timeline.duration_ms} ms, so it has no picture at {at_ms} ms.",
            "Ask for an earlier time.",
        )
    return _save(folder, timeline, {name or f"at-{at_ms}": at_ms})


def thumbnail(folder: Folder, read: Callable[[], Timeline]) -> bytes:
    """The last picture of a recording that has ended. It is kept, to spare reading the journal."""
    path = folder.path / "frames" / "thumbnail.jpg"
    with suppress(FileNotFoundError):
        return path.read_bytes()
    timeline = read()
    if not timeline.masking:
        raise no_video(folder.id)
    with Video(folder.video, timeline.keys) as video:
        image = video_image(video, timeline.duration_ms)
    jpeg = jpeg_of(image, THUMBNAIL_WIDTH)
    with suppress(OSError):
        save_still(image, path)
    return jpeg


def _save(folder: Folder, timeline: Timeline, times: Mapping[str, int]) -> list[Frame]:
    if not timeline.masking:
        raise no_video(folder.id)
    frames = []
    with Video(folder.video, timeline.keys) as video:
        for name, at_ms in times.items():
            # The picture from before the damage would pass for the one that was asked for.
            if has_lost_picture(folder, timeline, at_ms):
                raise video.damaged(at_ms)
            path = folder.path / "frames" / f"{name}.jpg"
            save_still(video_image(video, at_ms), path)
            frames.append(Frame(path=str(path), at_ms=at_ms))
    return frames
