"""Drafting the comment for a pull request."""

from __future__ import annotations

import asyncio
import hashlib
from dataclasses import replace

from gapreel.features import evidence, reels, review
from gapreel.features import services as s
from gapreel.features.exports import Exports, require_ready
from gapreel.features.handlers import handles
from gapreel.features.pull_requests.drafting import join_work
from gapreel.recording.folder import Folder
from gapreel.recording.project import place
from gapreel.review import TurnWork, compact_review
from gapreel.timeline.model import Timeline, read_timeline
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import partial_in

_LONGEST_RENDER_MS = 600_000
_MOST_BYTES = 9_900_000
"""GitHub attaches up to 10 MB on its free plans."""


@handles(o.PR_DRAFT)
async def draft(
    asked: a.PrDraft,
    caller: s.Caller,
    recordings: s.OpenRecordings,
    library: s.Library,
    exports: Exports,
) -> r.Draft:
    if asked.turn and not asked.recording_id:
        raise GapreelError(
            "invalid_request", "A turn was given, but no recording.", "Give its id as well."
        )
    cwd, named = place(caller, asked.cwd), None
    if asked.recording_id:
        _, named = await recordings.read(caller, asked.recording_id, look=True)
    else:
        # A turn may still be under way, as when the agent itself asks.
        ids = [id for id, each in recordings.open.items() if each.work_tree]
        looks = (recordings.read(caller, id, look=True) for id in ids)
        await asyncio.gather(*looks, return_exceptions=True)
    with partial_in(library.home.path) as journal:
        choice = await asyncio.to_thread(join_work, cwd, asked, library, named, journal)
        parts = _parts(choice.turns)
        folders = [library.folder(part.recording_id) for part in parts]
        joined = await asyncio.to_thread(read_timeline, journal)
        found = await asyncio.to_thread(compact_review, joined, patch=True)
        has_reel = asked.reel and joined.has_pictures
        reel = await _reel(folders, joined, caller, exports) if has_reel else None
    found = evidence.Places(folders[0], joined.header).out_of_review(found)
    return r.Draft(
        verdict=found.verdict,
        reason=found.reason,
        review=found,
        markdown=await asyncio.to_thread(review.comment_md, found, parts),
        parts=parts,
        head_differs=next((f.message for f in found.flags if f.kind == "head_differs"), None),
        reel=reel,
    )


def _parts(turns: list[TurnWork]) -> list[r.DraftPart]:
    parts: dict[str, r.DraftPart] = {}
    for turn in turns:
        id, agent = turn.timeline.journal.parent.name, turn.timeline.agent
        part = parts.setdefault(id, r.DraftPart(recording_id=id, turns=[], agent=agent))
        part.turns.append(turn.number)
    return list(parts.values())


async def _reel(
    folders: list[Folder], joined: Timeline, caller: s.Caller, exports: Exports
) -> r.DraftReel:
    """It is an export of the first recording, and is deleted with those of any."""
    wanted = a.RecExport(max_seconds=a.HIGHLIGHTS_SECONDS, max_bytes=_MOST_BYTES, package=True)
    order = reels.order_for(joined, wanted)
    order = replace(order, joined=hashlib.sha256(joined.journal.read_bytes()).hexdigest())
    host = replace(folders[0], other_journal=joined.journal)
    joined = replace(joined, video_checked=not joined.keys)
    export = await exports.request(host, joined, order, caller, 0)
    for folder in folders[1:]:
        folder.lend_to(host, export.export_id)
    export = await exports.get(host, export.export_id, _LONGEST_RENDER_MS)
    made = require_ready(export)
    return r.DraftReel(path=made.path, size_bytes=made.size_bytes, export_id=export.export_id)
