"""The evidence package: a folder that explains a run by itself, and shows if it was altered."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from gapreel.capture.terminal.rows import RowsReader, text_lines
from gapreel.features.evidence.package.checks import output_files
from gapreel.features.evidence.package.contents import VIDEO, Contents, contents_of, index_html
from gapreel.features.evidence.package.pictures import copy_screenshots, write_frames
from gapreel.features.evidence.package.places import Places
from gapreel.features.evidence.package.summary import summary_md
from gapreel.features.reels import Highlights, Order, steps_of, subtitles, webvtt
from gapreel.features.review import patch_of
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.excerpt import excerpt
from gapreel.timeline.model import Timeline
from gapreel_sdk.hashes import seal
from gapreel_sdk.results import Export, Review


def write_package(
    folder: Folder, timeline: Timeline, plan: Plan, review: Review, turn_reviews: list[Review],
    order: Order, export: Export, progress: Callable[[float], None],
) -> None:  # fmt: skip
    """Fill `export.package_path`, and set `export.package_digest`.

    The timeline and the reviews went through `Places` before the reel took its words from them.
    """
    assert export.package_path
    package = Path(export.package_path)
    package.mkdir()
    part = excerpt(timeline, steps_of(plan), plan.window)
    texts, frames = {}, {}
    if export.artifact:
        # A copy, not a link: changing the package must not change the reel.
        shutil.copyfile(export.artifact.path, package / VIDEO)
        for still in filter(None, [export.poster_path, export.contact_sheet_path]):
            shutil.copyfile(still, package / Path(still).name)
        copy_screenshots(folder, part, package)
        frames = write_frames(folder, part, package, lambda done: progress(0.7 * done))
        texts["captions.vtt"] = webvtt(
            plan.subtitles if isinstance(plan, Highlights) else subtitles(plan)
        )
    from gapreel.features.traces import otlp_text

    places = Places(folder, timeline.header)
    hide = places.out_of_value if order.details else lambda document: document
    with (package / "otlp.json").open("wb") as trace:
        pieces = otlp_text(folder, part, [export], plan, order.details, review, hide)
        trace.writelines(map(str.encode, pieces))
    contents = contents_of(folder, part, plan, review, order, export, frames)
    contents.turn_reviews = turn_reviews
    for event in contents.events:
        for name in event.model_fields_set & {"input", "output", "findings", "patch"}:
            setattr(event, name, places.out_of_value(getattr(event, name)))
    contents.write(package)
    progress(0.85)
    if review.changes.files:
        texts["changes.patch"] = patch_of(review.changes)
    if export.artifact and timeline.rows_ms >= 0:
        lines = text_lines(RowsReader(folder.rows), *plan.window)
        texts["terminal.txt"] = places.out_of_value("".join(f"{line}\n" for line in lines))
    texts |= output_files(review, contents.events)
    texts["diagnostics.json"] = _diagnostics(contents)
    texts["summary.md"] = summary_md(contents, review)
    texts["index.html"] = index_html(contents)
    for name, text in texts.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_bytes(text.encode())
    export.package_digest = seal(package, lambda done: progress(0.9 + 0.1 * done))


def _diagnostics(contents: Contents) -> str:
    items = [
        event.model_dump(include={"at_ms", "problem", "message", "url"})
        for event in contents.events
        if event.kind == "diagnostic"
    ]
    listing = {"format": "gapreel-diagnostics", "version": 1, "items": items}
    return json.dumps(listing, indent=1) + "\n"
