"""Finding, reading and deleting recordings."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gapreel.capture.terminal.rows import RowsReader, text_lines
from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.handlers import handles
from gapreel.features.reels import frame_at, frames_of_step
from gapreel.features.review import with_failed_checks
from gapreel.features.skills import InstalledSkills
from gapreel.recording import account
from gapreel.recording.damage import with_video_holes
from gapreel.recording.folder import Folder, bytes_in
from gapreel.recording.highlights_length import settle_length
from gapreel.review import review_of
from gapreel.timeline.apart import is_long
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.REC_LIST)
async def search(asked: a.RecList, library: s.Library, recordings: s.OpenRecordings) -> r.Listing:
    listing = await asyncio.to_thread(library.search, asked)
    for item in listing.items:
        if recording := recordings.open.get(item.recording_id):
            item.duration_ms = recording.clock.now_ms()
    if unsettled := [item for item in listing.items if item.reel_ms_is_limit]:
        await asyncio.to_thread(_settle_lengths, library, unsettled)
    return listing


def _settle_lengths(library: s.Library, items: list[r.Summary]) -> None:
    for item in items:
        with suppress(GapreelError):  # It has been deleted since.
            settle_length(library.folder(item.recording_id), item)


@handles(o.REC_GET)
async def get(
    asked: a.RecGet,
    caller: s.Caller,
    daemon: s.DaemonState,
    library: s.Library,
    recordings: s.OpenRecordings,
    exports: Exports,
) -> r.Recording:
    folder = await recordings.folder(caller, asked.recording_id)
    try:
        timeline = await recordings.timeline(folder, until_now=True)
    except (GapreelError, OSError) as failure:
        error = GapreelError.from_exception(failure)
        error.details["recording_id"] = folder.id  # A caller that said `last` does not know it.
        raise error from None
    shown = timeline
    if timeline.header.version == 1:
        shown = with_failed_checks(timeline, await asyncio.to_thread(review_of, timeline))
    events, next_offset = await asyncio.to_thread(
        account.page, folder, shown, asked.offset, asked.limit, details=asked.details
    )
    if is_long(timeline) and timeline.state != "recording" and not timeline.reel_ms:
        timeline.reel_ms = await asyncio.to_thread(_listed_reel_ms, library, folder)
    summary = await asyncio.to_thread(account.summary, folder, timeline)
    await asyncio.to_thread(settle_length, folder, summary)
    if summary.damaged:
        # A disk's own decay leaves a file's times as they were, so no listing would notice it.
        await asyncio.to_thread(library.index, folder)
    return r.Recording(
        **dict(summary),
        path=str(folder.path),
        size_bytes=await asyncio.to_thread(bytes_in, folder.path),
        profile=timeline.profile,
        health=await asyncio.to_thread(account.health, folder, timeline),
        masking=account.masking(timeline),
        events=events,
        next_offset=next_offset,
        exports=[_link(daemon, folder, export) for export in await exports.of(folder)],
    )


def _listed_reel_ms(library: s.Library, folder: Folder) -> int | None:
    """It takes seconds to plan the cut of a long recording, and indexing has done that."""
    found = library.search(a.RecList(query=folder.id)).items
    return next((item.reel_ms for item in found if item.recording_id == folder.id), None)


@handles(o.REC_FRAMES)
async def frames(asked: a.RecFrames, caller: s.Caller, recordings: s.OpenRecordings) -> r.Frames:
    folder, timeline = await recordings.read(caller, asked.recording_id, until_now=True)
    if asked.action_id and asked.at_ms is None:
        saved = await asyncio.to_thread(frames_of_step, folder, timeline, asked.action_id)
    elif asked.at_ms is not None and not asked.action_id:
        saved = await asyncio.to_thread(frame_at, folder, timeline, asked.at_ms)
    else:
        raise GapreelError(
            "invalid_request", "rec_frames takes action_id or at_ms.", "Give one of the two."
        )
    return r.Frames(frames=saved)


@handles(o.REC_OUTPUT)
async def output(
    asked: a.RecOutput, caller: s.Caller, recordings: s.OpenRecordings
) -> r.TerminalOutput:
    folder, timeline = await recordings.read(caller, asked.recording_id)
    if timeline.rows_ms < 0:
        raise GapreelError(
            "not_found",
            f"{folder.id} holds no terminal's text.",
            "Read its steps and their output with `gapreel rec get --json`.",
        )
    # A cut file cannot tell of itself that it once went on.
    notices = account.damage_notices(await asyncio.to_thread(with_video_holes, folder, timeline))
    end = asked.offset + asked.limit
    lines = await asyncio.to_thread(
        lambda: list(islice(text_lines(RowsReader(folder.rows)), asked.offset, end + 1))
    )
    more = len(lines) > asked.limit
    return r.TerminalOutput(
        lines=lines[: asked.limit], next_offset=end if more else None, notices=notices
    )


@handles(o.REC_DELETE)
async def delete(
    asked: a.RecDelete,
    caller: s.Caller,
    announcer: s.Announcer,
    library: s.Library,
    recordings: s.OpenRecordings,
    exports: Exports,
    consent: s.Gate,
) -> r.Deleted:
    folder = library.folder(asked.recording_id)
    await recordings.settled(folder.id)
    if library.is_live(folder):
        raise GapreelError(
            "already_recording", f"{folder.id} is still recording.", "Stop it first, with rec_stop."
        )
    if not caller.is_owner:
        label = (await recordings.timeline(folder)).header.label[:200]
        cause = f"Delete the recording “{label}” ({folder.id}) and its exports, for good."
        consent.confirm(caller, o.REC_DELETE, {"recording_id": folder.id}, cause)
    await exports.abandon(folder)
    await asyncio.to_thread(library.delete, folder)
    announcer.announce("recording.deleted", folder.id, [caller.session])
    return r.Deleted(recording_id=folder.id)


@handles(o.LIBRARY_OVERVIEW)
async def overview(_: a.Nothing, library: s.Library) -> r.Overview:
    return await asyncio.to_thread(library.overview)


@handles(o.CATALOG_REINDEX)
async def reindex(_: a.Nothing, library: s.Library, skills: InstalledSkills) -> r.Reindexed:
    done = await asyncio.to_thread(library.reindex)
    done.skills, done.notices = await asyncio.to_thread(skills.reindex)
    return done


def _link(daemon: s.DaemonState, folder: Folder, export: r.Export) -> r.ExportLink:
    url = None
    if export.artifact:
        path = Path(export.artifact.path).relative_to(folder.path).as_posix()
        url = daemon.url(f"/library/recordings/{folder.id}/files/{path}")
    return r.ExportLink(**export.model_dump(include=set(r.ExportLink.model_fields)), track_url=url)
