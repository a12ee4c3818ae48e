"""Single pictures out of a recording."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gapreel.features.reels import highlights
from gapreel.media.stills import first_image, jpeg_of, save_still
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline.activity import after, before
from gapreel.timeline.cut import closing_ms
from gapreel.timeline.model import Moment, Timeline
from gapreel_sdk.arguments import HIGHLIGHTS_SECONDS
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Frame

THUMBNAIL_WIDTH = 320


def frames_of_step(folder: Folder, timeline: Timeline, step_id: str) -> list[Frame]:
    (frames,) = frames_of_steps(folder, timeline, [step_id])
    return frames


def frames_of_steps(
    folder: Folder, timeline: Timeline, step_ids: Iterable[str]
) -> Iterator[list[Frame]]:
    """Steps are cheapest in order, since each is drawn from what was read for the last."""
    with Footage(folder, timeline) as footage:
        for step_id in step_ids:
            position = timeline.position(step_id)
            times = {"before": before(timeline.steps[position]), "after": after(timeline, position)}
            yield [_save(folder, footage, f"{step_id}.{side}", at) for side, at in times.items()]


def frame_at(
    folder: Folder, timeline: Timeline, when: int | Moment, name: str | None = None
) -> list[Frame]:
    moment = when if isinstance(when, Moment) else Moment(when)
    at_ms = moment.at_ms
    if at_ms > timeline.duration_ms:
        raise GapreelError(
            "invalid_request",
            f"{folder.id} lasts {timeline.duration_ms} ms, so it has no picture at {at_ms} ms.",
            "Ask for an earlier time.",
        )
    with Footage(folder, timeline) as footage:
        return [_save(folder, footage, name or f"at-{at_ms}", moment)]


def first_frame(reel: Path, still: Path) -> None:
    save_still(first_image(reel), still)


def thumbnail(folder: Folder, read: Callable[[], Timeline]) -> bytes:
    """The poster or the last picture of a recording that has ended. It is kept, to spare work."""
    path = folder.path / "frames" / "thumbnail.jpg"
    with suppress(FileNotFoundError):
        return path.read_bytes()
    timeline = read()
    if timeline.profile == "highlights":
        plan = highlights.plan_highlights(timeline, HIGHLIGHTS_SECONDS)
        image = highlights.page_of(plan, plan.scenes[0]).image
    else:
        with Footage(folder, timeline) as footage:
            closing = closing_ms(timeline, (0, timeline.duration_ms + 1))
            image = footage.image_at(Moment(closing - 1))
    jpeg = jpeg_of(image, THUMBNAIL_WIDTH)
    with suppress(OSError):
        save_still(image, path)
    return jpeg


def _save(folder: Folder, footage: Footage, name: str, moment: Moment) -> Frame:
    footage.require_whole(moment.at_ms)
    path = folder.path / "frames" / f"{name}.jpg"
    save_still(footage.image_at(moment), path)
    return Frame(path=str(path), at_ms=moment.at_ms)
