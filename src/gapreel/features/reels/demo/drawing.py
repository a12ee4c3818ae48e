"""Composing a demo reel's pictures, and encoding those that differ from the one before."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from gapreel.features.reels.demo import look
from gapreel.features.reels.demo.band import draw_band
from gapreel.features.reels.demo.captions import Caption, Wait, captions, result_of, waits
from gapreel.features.reels.demo.cards import result_card, title_card
from gapreel.features.reels.demo.pointer import Pointer, Pose, read_touches, with_pointer
from gapreel.features.reels.demo.zoom import Zoom
from gapreel.features.reels.titles import chapters, plain_line, subtitles
from gapreel.media.canvas import Canvas
from gapreel.media.encoder import Encoder
from gapreel.media.jpeg import planes
from gapreel.media.picture import Size
from gapreel.media.remux import write_reel
from gapreel.media.video import Video
from gapreel.media.yuv import Area, Yuv
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline.cut import Clip, Plan, ReelMs, part_for
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Review

_FRAME_MS = 33
_FADE_FRAMES = 7
_PICTURES_PER_KEY = 150
_MS_PER_KEY = 60_000


def draw_demo(
    folder: Folder, timeline: Timeline, plan: Plan, review: Review, path: Path,
    progress: Callable[[float], None],
) -> Size:  # fmt: skip
    """Stores the pictures as a recording would, so that the reel is muxed like any other."""
    drawn = path.with_suffix(".flv")
    with Footage(folder, part_for(timeline, plan)) as footage:
        composer = _Composer(folder, timeline, plan, review, footage)
        _store(composer, drawn, lambda reel_at: progress(reel_at / plan.reel_length))
    titles = subtitles(plan)
    with Video(drawn) as video:
        size = write_reel(
            video,
            [Clip(0, plan.reel_length, ReelMs(0))],
            path,
            title=plain_line(timeline.header.label),
            chapters=chapters(plan, titles),
            subtitles=titles,
            progress=lambda _: None,
        )
    drawn.unlink()
    return size


def _store(composer: _Composer, path: Path, progress: Callable[[int], None]) -> None:
    """One picture is encoded while the next is composed."""
    waiting = Canvas(composer.canvas.size)
    with closing(Encoder(path, waiting.size)) as encoder, ThreadPoolExecutor(1) as thread:
        storing = thread.submit(int)
        key_at = since_key = 0
        for reel_at, afresh in composer.paint():
            if afresh or since_key >= _PICTURES_PER_KEY or reel_at - key_at > _MS_PER_KEY:
                key_at, since_key = reel_at, 0
            storing.result()
            for copy, plane in zip(
                planes(waiting.frame), planes(composer.canvas.frame), strict=True
            ):
                copy[:] = plane
            storing = thread.submit(encoder.store, waiting, reel_at, key=not since_key)
            since_key += 1
            progress(reel_at)
        storing.result()


class _Scene(NamedTuple):
    """All that a picture depends on."""

    picture: Yuv
    view: Area
    moving: bool
    pose: Pose | None
    caption: Caption
    wait: Wait | None


class _Composer:
    def __init__(
        self, folder: Folder, timeline: Timeline, plan: Plan, review: Review, footage: Footage
    ) -> None:
        self._plan, self._review, self._footage = plan, review, footage
        self._part = part_for(with_video_holes(folder, timeline), plan)
        self._layout = look.Layout.around(footage.size)
        self._start, self._end = plan.clips[0].reel_at, plan.clips[-1].reel_end
        touches = read_touches(folder.journal, plan, footage.size)
        self._pointer, self._zoom = Pointer(touches), Zoom(touches, self._start, self._end)
        self._captions = captions(plan, plain_line(timeline.header.label), touches)
        self._waits = waits(plan, self._captions)
        results = enumerate(map(result_of, self._part.steps), 1)
        self._failed = [number for number, result in results if result == "failed"]
        self._blank = self._viewed = Yuv.of_image(Image.new("RGB", footage.size, look.PAGE))
        self.canvas = Canvas(self._layout.reel)

    def paint(self) -> Iterator[tuple[int, bool]]:
        """Paints each new picture on the canvas. Gives its time, and whether it must be a key."""
        Yuv.of_image(Image.new("RGB", self._layout.reel, look.PAGE)).paint(self.canvas)
        shown = self._scene(self._start, None)
        self._show(shown, None)
        first = Yuv.of_frame(self.canvas.frame)
        title = Yuv.of_image(title_card(self._layout, self._part, self._plan))
        title.paint(self.canvas)
        yield 0, True
        yield from self._fade(title, first, self._start - (_FADE_FRAMES - 1) * _FRAME_MS)
        for reel_at in self._times():
            scene = self._scene(reel_at, shown)
            if scene != shown:
                self._show(scene, shown)
                shown = scene
                yield reel_at, False
        last = Yuv.of_frame(self.canvas.frame)
        result = Yuv.of_image(result_card(self._layout, self._part, self._plan, self._review))
        yield from self._fade(last, result, self._end + _FRAME_MS)

    def _fade(self, before: Yuv, after: Yuv, start: int) -> Iterator[tuple[int, bool]]:
        """It ends on a key frame, or a ghost of the faded picture would stay."""
        for frame in range(_FADE_FRAMES):
            before.mixed(after, look.eased((frame + 1) / _FADE_FRAMES)).paint(self.canvas)
            yield start + frame * _FRAME_MS, frame == _FADE_FRAMES - 1

    def _times(self) -> Iterator[int]:
        """Thirty a second, and exactly where a step or a clip begins and where the last ends."""
        plan = self._plan
        exact = {*(each.reel_at for each in plan.placed), *(clip.reel_at for clip in plan.clips)}
        before: int = self._start
        for reel_at in sorted(at for at in {*exact, self._end - 1} if at > before):
            yield from range(before + _FRAME_MS, reel_at - _FRAME_MS // 2, _FRAME_MS)
            yield reel_at
            before = reel_at

    def _scene(self, reel_at: int, shown: _Scene | None) -> _Scene:
        clips = self._plan.clips
        clip = clips[bisect_right(clips, reel_at, key=lambda clip: clip.reel_at) - 1]
        picture = self._footage.picture_at(clip.moment_at(reel_at)) or self._blank
        if shown and picture is not shown.picture and self._zoom.is_holding(reel_at):
            self._notice(picture.changed_from(shown.picture), reel_at)
        view = self._zoom.view_at(reel_at)
        caption = bisect_right(self._captions, reel_at, key=lambda caption: caption.reel_at) - 1
        wait = bisect_right(self._waits, reel_at, key=lambda wait: wait.reel_at) - 1
        return _Scene(
            picture,
            view,
            shown is not None and view != shown.view,
            self._pointer.pose_at(reel_at),
            self._captions[caption],
            self._waits[wait] if wait >= 0 and reel_at < self._waits[wait].reel_end else None,
        )

    def _notice(self, changed: Area | None, reel_at: int) -> None:
        if changed:
            self._zoom.notice(_scaled(changed, *(1 / side for side in self._footage.size)), reel_at)

    def _show(self, scene: _Scene, shown: _Scene | None) -> None:
        layout = self._layout
        if not shown or scene[:3] != shown[:3]:
            area = _scaled(scene.view, *self._footage.size)
            self._viewed = scene.picture.viewed(area, layout.picture, moving=scene.moving)
        stage = with_pointer(self._viewed, scene.view, scene.pose, layout.unit)
        stage.paint(self.canvas, *layout.corner)
        if not shown or (scene.caption, scene.wait) != (shown.caption, shown.wait):
            band = draw_band(layout, scene.caption, scene.wait, len(self._part.steps), self._failed)
            Yuv.of_image(band).paint(self.canvas, 0, layout.stage.height)


def _scaled(area: Area, across: float, down: float) -> Area:
    return area[0] * across, area[1] * down, area[2] * across, area[3] * down
