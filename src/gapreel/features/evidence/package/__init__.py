"""The evidence package: a folder that explains a run by itself, and shows if it was altered."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from gapreel.capture.terminal.rows import RowsReader, text_lines
from gapreel.features.evidence.package.checks import Outputs
from gapreel.features.evidence.package.contents import VIDEO, contents_of
from gapreel.features.evidence.package.listing import write_with_lists
from gapreel.features.evidence.package.pictures import copy_screenshots, write_frames
from gapreel.features.evidence.package.places import Places
from gapreel.features.evidence.package.summary import summary_md
from gapreel.features.reels import Export, Highlights, Order, steps_of, subtitles, webvtt
from gapreel.features.review import patch_of
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.excerpt import excerpt
from gapreel.timeline.gaps import Gap
from gapreel.timeline.model import Action, Timeline
from gapreel_sdk.hashes import seal
from gapreel_sdk.results import Event, Review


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
    part, places = excerpt(timeline, steps_of(plan), plan.window), Places(folder, timeline.header)
    frames = {}
    if export.artifact:
        # A copy, not a link: changing the package must not change the reel.
        shutil.copyfile(export.artifact.path, package / VIDEO)
        for still in filter(None, [export.poster_path, export.contact_sheet_path]):
            shutil.copyfile(still, package / Path(still).name)
        copy_screenshots(folder, part, package)
        frames = write_frames(folder, part, package, lambda done: progress(0.7 * done))
        cues = webvtt(plan.subtitles if isinstance(plan, Highlights) else subtitles(plan))
        _write(package / "captions.vtt", cues)
    from gapreel.features.traces import otlp_text

    hide = places.out_of_value if order.details else lambda document: document
    trace = otlp_text(folder, part, [export], plan, order.details, review, hide)
    _write(package / "otlp.json", trace, lambda: progress(0.7))
    contents = contents_of(folder, part, plan, review, order, export, frames)
    contents.turn_reviews = turn_reviews
    asides: set[str | None] = set()

    def events() -> Iterator[object]:
        for event in _events(folder, part, plan, review, places, order.details, package):
            progress(0.8)
            if event.aside:
                asides.add(event.id)
            yield event.model_dump(mode="json", exclude_unset=True)

    lists: dict[str, Iterable[object]] = {"events": events()}
    if contents.reel:
        lists["clips"] = (clip._asdict() for clip in plan.clips)
        lists["placements"] = (asdict(each) for each in export.placements if each.included)
    write_with_lists(package, contents, lists)
    if review.changes.files:
        _write(package / "changes.patch", [patch_of(review.changes)])
    if export.artifact and timeline.rows_ms >= 0:
        text = "".join(f"{line}\n" for line in text_lines(RowsReader(folder.rows), *plan.window))
        _write(package / "terminal.txt", [places.out_of_value(text)])
    _write(package / "diagnostics.json", [_diagnostics(part)])
    _write(package / "summary.md", [summary_md(contents, review, part, plan, asides)])
    export.package_digest = seal(package, lambda done: progress(0.9 + 0.1 * done))


def _events(
    folder: Folder, part: Timeline, plan: Plan, review: Review, places: Places, details: bool,
    package: Path,
) -> Iterator[Event]:  # fmt: skip
    """As the package tells them. A check's file is written as its event goes by."""
    with folder.journal.open("rb") as journal:
        outputs = Outputs(journal, review, plan.window)
        for item in account.in_order(part):
            if isinstance(item, Gap) and item.start_ms < plan.window[0]:
                continue
            event = account.event_of(item, journal, part, details=details)
            if isinstance(item, Action) and not details:
                _add_patch(event, account.whole_event(item, journal, part))
            outputs.add_to(event)
            for name in event.model_fields_set & {"input", "output", "findings", "patch"}:
                setattr(event, name, places.out_of_value(getattr(event, name)))
            outputs.write(event, package)
            yield event


def _add_patch(event: Event, whole: Event) -> None:
    if whole.patch:
        event.patch = whole.patch


def _write(path: Path, pieces: Iterable[str], heed: Callable[[], None] = lambda: None) -> None:
    with path.open("wb") as file:
        for piece in pieces:
            heed()
            file.write(piece.encode())


def _diagnostics(part: Timeline) -> str:
    items = [line.model_dump(exclude={"kind"}) for line in part.diagnostics]
    listing = {"format": "gapreel-diagnostics", "version": 1, "items": items}
    return json.dumps(listing, indent=1) + "\n"
