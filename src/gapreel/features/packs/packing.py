"""Writing a recording's pack. Everything blocks."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import suppress

from gapreel.capture.terminal.rows import RowsReader
from gapreel.capture.terminal.rows.writer import rewrite
from gapreel.features.packs import archive
from gapreel.features.packs.journal_copy import copy_journal
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.recording.recovery import recover
from gapreel.timeline.model import Mark, Timeline, read_timeline
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import partial_in, replacing
from gapreel_sdk.review_wording import count_of

STILL_OPEN = "it was still being recorded when it was packed"


def pack(folder: Folder, timeline: Timeline, *, unmasked: bool) -> r.Packed:
    is_filmed = any(each.view == "video" for each in timeline.stretches)
    if (risk := _risk(timeline, is_filmed=is_filmed)) and not unmasked:
        raise GapreelError(
            "invalid_request",
            f"{folder.id} was not packed. {risk} A pack holds all of it, even what a reel cuts.",
            "Watch it with `gapreel rec export --profile full`, then add --unmasked.",
        )
    folder.exports.mkdir(exist_ok=True)
    with partial_in(folder.exports) as scratch, replacing(folder.pack) as partial:
        copy = Folder(scratch)
        _copy(folder, timeline, copy, with_video=is_filmed)
        try:
            archive.write(scratch, partial)
        except archive.Refused as refusal:
            message = f"{folder.id} cannot be packed: {refusal}."
            raise GapreelError("too_large", message, "Export a package instead.") from None
        holds = list(_holds(copy, timeline))
    notices = [*filter(None, [risk]), *account.damage_notices(timeline)]
    if timeline.state == "recording":
        notices.append("The recording is still open, so the pack ends here and is incomplete.")
    return r.Packed(
        recording_id=folder.id,
        path=str(folder.pack),
        size_bytes=folder.pack.stat().st_size,
        holds=holds,
        notices=notices,
    )


def _risk(timeline: Timeline, *, is_filmed: bool) -> str | None:
    if timeline.tool_images and not any(each.masking == "none" for each in timeline.aired):
        return "Its tools' images, in its stills folder, are not masked, and may show secrets."
    if is_filmed and "none" in timeline.masking:
        return "Its video is not masked, and shows any secret that was in view."
    if is_filmed and timeline.redactions:
        return "A value was removed from its text, and its video may still show that."
    return None


def _copy(folder: Folder, timeline: Timeline, copy: Folder, *, with_video: bool) -> None:
    """The journal goes first, so that it tells of nothing that the other files lack."""
    (copy.path / "stills").mkdir(parents=True)
    header = timeline.header.model_copy(update={"session": "packed"})
    copy_journal(folder.journal, timeline.journal_bytes, header, copy.journal)
    stills = (step.still or "" for step in timeline.steps if isinstance(step, Mark))
    names = [folder.rows.name, *[folder.video.name] * with_video]
    for name in [*names, *filter(archive.STILL.fullmatch, stills)]:
        with suppress(GapreelError):
            shutil.copyfile(folder.file(name), copy.path / name)
    if timeline.state == "recording":
        recover(copy, read_timeline(copy.journal), STILL_OPEN)
    rows = RowsReader(copy.rows)
    if rows.losses or rows.has_torn_end:
        rewrite(copy.rows, lambda record: record)  # What cannot be read may hold a secret.


def _holds(copy: Folder, timeline: Timeline) -> Iterator[str]:
    yield f"{count_of(len(timeline.steps), 'step')}, with inputs and outputs"
    yield "any prompts, answers, diff and folders' names"
    if copy.rows.exists():
        yield "the terminal's masked text"
    if copy.video.exists():
        yield "the whole video"
    if stills := len(list(copy.path.glob("stills/*"))):
        yield count_of(stills, "screenshot")
