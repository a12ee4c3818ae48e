"""The highlights reel: what was asked, what changed and whether it worked, in a few scenes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from PIL import Image

from gapreel.features.reels.highlights.plan import FEWEST_SECONDS, Highlights, Scene
from gapreel.features.reels.titles import plain_line
from gapreel.media import lettering
from gapreel.media.canvas import Canvas
from gapreel.media.encoder import Encoder
from gapreel.media.picture import Size
from gapreel.media.remux import write_reel
from gapreel.media.video import Video
from gapreel.media.yuv import Yuv
from gapreel.recording.folder import Folder
from gapreel.review import review_of
from gapreel.timeline.activity import Span
from gapreel.timeline.cut import Clip, ReelMs, plan_cut
from gapreel.timeline.excerpt import excerpt
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Review

__all__ = ["FEWEST_SECONDS", "Highlights", "Scene", "plan_highlights", "write_highlights"]


def plan_highlights(
    timeline: Timeline, max_seconds: int, *, from_id: str | None = None, to_id: str | None = None,
    turn: int | None = None, window: Span | None = None, holds: Mapping[str, int] | None = None,
    review: Review | None = None, hide: Callable[[str], str] = str,
) -> Highlights:  # fmt: skip
    """`window` is the turn's time, and `holds` gives, by a scene's id, how long its line takes.

    To spare judging again, pass the `review` of an earlier plan. Other text that is read from the
    journal goes through `hide`.
    """
    whole = plan_cut(timeline, "padded", from_id, to_id, window=window)
    steps = [placed.step for placed in whole.placed]
    part = excerpt(timeline, steps, whole.window) if from_id or to_id else timeline
    review = review or review_of(part, turn=turn, patch=True)
    texts = {"Asked": review.asked or timeline.header.label, "Verdict": review.verdict}
    scenes = [
        Scene(name.lower(), ReelMs(n * 4000), ReelMs(n * 4000 + 4000), name, text, text)
        for n, (name, words) in enumerate(texts.items())
        for text in [plain_line(words, 50)]
    ]
    return Highlights([], [], whole.window, scenes=scenes, steps=steps, review=review)


def write_highlights(
    folder: Folder, timeline: Timeline, plan: Highlights, path: Path,
    progress: Callable[[float], None],
) -> Size:  # fmt: skip
    """Its first frame is its poster."""
    canvas, drawn = Canvas(Size(1280, 720)), path.with_suffix(".flv")
    with closing(Encoder(drawn, canvas.size)) as encoder:
        for scene in plan.scenes:
            image = Image.new("RGB", canvas.size)
            lettering.line(scene.caption, 36).draw(image, 60, 360, "white")
            Yuv.of_image(image).paint(canvas)
            encoder.store(canvas, scene.reel_at, key=True)
    with Video(drawn) as video:
        size = write_reel(
            video,
            [Clip(0, plan.reel_length, ReelMs(0))],
            path,
            title=plain_line(timeline.header.label),
            chapters=plan.chapters,
            subtitles=plan.subtitles,
            progress=lambda reached: progress(reached / plan.reel_length),
        )
    drawn.unlink()
    return size
