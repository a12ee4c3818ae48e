"""Drawing real footage, with the pointer and the zoom of a demo reel."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from gapreel.features.reels.demo import look
from gapreel.features.reels.demo.pointer import Pointer, Pose, read_touches, with_pointer
from gapreel.features.reels.demo.zoom import WHOLE, Zoom
from gapreel.features.reels.highlights.cards import Film, Shot
from gapreel.features.reels.highlights.page import SIZE, STRIP_TOP, Page
from gapreel.features.reels.highlights.plan import Highlights, Scene
from gapreel.features.reels.highlights.shots import clips_of
from gapreel.media.canvas import Canvas
from gapreel.media.picture import Size
from gapreel.media.yuv import Area, Yuv
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline.model import Moment, Timeline

_FRAME_MS = 40
_TOP = 68
_STAGE = Size(SIZE.width, STRIP_TOP - _TOP - 6)
_MOST_BYTES = 4_000_000
"""Busy footage shows fewer pictures a second, so that a reel stays well under 10 MB."""


def paint_film(
    folder: Folder, timeline: Timeline, plan: Highlights, scene: Scene, card: Film,
    page: Page, canvas: Canvas, written: Callable[[], int],
) -> Iterator[int]:  # fmt: skip
    """Paints each new picture on the canvas, and gives its time. `written` counts bytes."""
    with Footage(folder, timeline) as footage:
        camera = _Camera(folder, footage, plan, scene, card.shots[0])
        reel_at, before = int(scene.reel_at), written()
        for shot in card.shots:
            Yuv.of_image(_titled(page, card, shot).image).paint(canvas)
            camera.forget()
            clips = clips_of(shot, reel_at)
            for clip in clips:
                for at in range(clip.reel_at, clip.reel_end, _FRAME_MS):
                    share = (at - scene.reel_at) / card.ms
                    is_due = at in (reel_at, clips[-1].reel_at)
                    has_room = written() - before <= _MOST_BYTES * share
                    if (is_due or has_room) and camera.paint(canvas, at, clip.moment_at(at)):
                        yield at
            reel_at = clips[-1].reel_end


def _titled(page: Page, card: Film, shot: Shot) -> Page:
    page.fill((0, 0, SIZE.width, _TOP), look.PAGE)
    middle = _TOP // 2 + 2
    left = page.heading(card.heading, card.note, middle) + 26
    if shot.has_failed:
        page.sign("bad", left, middle, 34)
        left += 46
    page.write(shot.label, left, middle, 32, look.BAD if shot.has_failed else look.TEXT, bold=True)
    return page


class _Camera:
    def __init__(
        self, folder: Folder, footage: Footage, plan: Highlights, scene: Scene, first: Shot
    ) -> None:
        self._footage = footage
        picture = footage.picture_at(Moment(first.start_ms))
        filmed = picture.size if picture else footage.size
        scale = min(_STAGE.width / filmed.width, _STAGE.height / filmed.height, 2)
        self._size = Size(*(max(2, int(side * scale / 2) * 2) for side in filmed))
        touches = read_touches(folder.journal, plan, filmed)
        self._pointer, self._zoom = Pointer(touches), Zoom(touches, scene.reel_at, scene.reel_end)
        self._picture: Yuv | None = None
        self._view: Area = WHOLE
        self._viewed: Yuv | None = None
        self._is_sharp = False
        self._pose: Pose | None = None

    def forget(self) -> None:
        """The canvas was painted over."""
        self._viewed = None

    def paint(self, canvas: Canvas, reel_at: int, moment: Moment) -> bool:
        """Whether anything changed."""
        if not (picture := self._footage.picture_at(moment)):
            return False
        (width, height), is_new = picture.size, picture is not self._picture
        may_leave = is_new and self._picture and self._zoom.is_holding(reel_at)
        if may_leave and self._picture and (box := picture.changed_from(self._picture)):
            changed = box[0] / width, box[1] / height, box[2] / width, box[3] / height
            self._zoom.notice(changed, reel_at)
        view, pose = self._zoom.view_at(reel_at), self._pointer.pose_at(reel_at)
        left, top, right, bottom = view
        is_moving = view != self._view or (is_new and self._viewed is not None)
        if is_moving or not self._viewed or not self._is_sharp:
            area = left * width, top * height, right * width, bottom * height
            self._viewed = picture.viewed(area, self._size, moving=is_moving)
        elif pose == self._pose:
            return False
        self._picture, self._view, self._pose, self._is_sharp = picture, view, pose, not is_moving
        stage = with_pointer(self._viewed, view, pose, 1.25)
        spare = _STAGE.width - self._size.width, _STAGE.height - self._size.height
        stage.paint(canvas, spare[0] // 4 * 2, _TOP + spare[1] // 4 * 2)
        return True
