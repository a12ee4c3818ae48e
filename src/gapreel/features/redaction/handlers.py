"""`rec_redact`. Each step can be done again, so a second call finishes an interrupted one."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.handlers import handles
from gapreel.features.redaction import data_folder, project_files
from gapreel.features.sharing import Shares
from gapreel.features.skills import InstalledSkills
from gapreel.recording.folder import Folder
from gapreel.recording.late_secrets import redraw
from gapreel.recording.redacting import redact_text
from gapreel.timeline.model import Timeline
from gapreel.timeline.redaction import Redaction
from gapreel.timeline.secrets.unwanted import Unwanted
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import names_in, remove
from gapreel_sdk.plugins import Event

log = logging.getLogger(__name__)

_COPIES = (
    "Copies made with -o, tapes and specs outside the project, and what an agent has read are out "
    "of Gapreel's reach. "
    "If the value is a secret and any of it has left this machine, rotate it."
)


@handles(o.REC_REDACT)
async def rec_redact(
    asked: a.RecRedact,
    caller: s.Caller,
    home: s.Home,
    announcer: s.Announcer,
    library: s.Library,
    recordings: s.OpenRecordings,
    exports: Exports,
    shares: Shares,
    skills: InstalledSkills,
) -> r.Redacted:
    folder = library.folder(asked.recording_id)
    unwanted = await asyncio.to_thread(Unwanted, asked.value)
    redaction = Redaction(unwanted)
    await recordings.timeline(folder)  # It is readable, recovered, and owes its journal nothing.
    await shares.halt_of(folder.id)
    recording = recordings.open.get(folder.id)
    await recordings.settled(folder.id)
    found = await asyncio.to_thread(redact_text, library, folder, recording, redaction)
    if recording:
        recording.reword(redaction.text)
    timeline = await recordings.timeline(folder, until_now=True)
    stills = await asyncio.to_thread(redraw, folder)
    made = sorted(names_in(folder.exports))
    await exports.abandon(folder)
    await asyncio.to_thread(_delete_drawn, folder)
    cleaned = await asyncio.to_thread(data_folder.clean, home, folder, redaction)
    # A bracket or a star would change what a skill's YAML means.
    in_skills = partial(redaction.text, marker="redacted")
    rewritten, skills_left = await asyncio.to_thread(
        skills.rewrite_those_from, folder.id, in_skills
    )
    await asyncio.to_thread(library.index_anew, folder)
    _forget_caches()
    log.info("%s was redacted", folder.id)
    announcer.announce("recording.redacted", folder.id, timeline.sessions)
    await asyncio.to_thread(recordings.plugins.refresh)
    recordings.plugins.tell(Event("redacted", recording_id=folder.id))

    shared = await shares.listing(caller, folder.id)
    remaining = [
        *(_share(each.share_id) for each in shared.items),
        *map(_skill, skills_left),
        *await asyncio.to_thread(list, _in_projects(caller, timeline, unwanted)),
        *await asyncio.to_thread(list, _elsewhere(home, folder, timeline, unwanted)),
    ]
    if "speech" in made:
        step = "Its narration was sent there. If that may have said the value, rotate it."
        remaining.append(r.Remaining(kind="speech", name="the speech endpoint", next=step))
    return r.Redacted(
        recording_id=folder.id,
        found=found,
        deleted_exports=[name for name in made if name.startswith("exp_")],
        cleaned_files=list(map(str, cleaned + rewritten)),
        uncleaned_video=[
            r.UncleanedVideo(
                start_ms=each.start_ms,
                end_ms=min(each.end_ms, timeline.duration_ms),
                target=each.target,
            )
            for each in timeline.stretches
            if each.view == "video"
        ],
        uncleaned_stills=[
            r.UncleanedStill(path=str(folder.path / str(mark.still)), at_ms=mark.start_ms)
            for mark in stills
        ],
        remaining=remaining,
        notices=[*shared.notices, *_notices(timeline, unwanted, found), _COPIES],
    )


def _delete_drawn(folder: Folder) -> None:
    folder.drop_lent()
    for path in (folder.exports, folder.path / "frames", folder.notes):
        before = names_in(path)
        remove(path)
        if left := set(before) & set(names_in(path)):
            raise GapreelError(
                "storage_failed",
                f"{path / min(left)} could not be deleted, and may hold the value.",
                "Delete it by hand, and redact again.",
            )


def _forget_caches() -> None:
    """Any cache with a size limit may be keyed by a recording's text, as that of shell lines is."""
    for name, module in list(sys.modules.items()):
        for each in list(vars(module).values()) if name.startswith("gapreel.") else ():
            if hasattr(type(each), "cache_clear") and each.cache_info().maxsize:
                each.cache_clear()


def _share(share_id: str) -> r.Remaining:
    step = f"Its package was uploaded as it then was. Run `gapreel share revoke {share_id}`."
    return r.Remaining(kind="share", name=share_id, next=step)


def _skill(folder: Path) -> r.Remaining:
    step = "Its name holds the value, or a file of it could not be cleaned. Delete it."
    return r.Remaining(kind="skill", name=str(folder), next=step)


def _in_projects(caller: s.Caller, timeline: Timeline, unwanted: Unwanted) -> Iterator[r.Remaining]:
    roots = (replace(caller, cwd=timeline.header.cwd).root, caller.root)
    projects = dict.fromkeys(root for root in roots if root and root.is_absolute())
    for kind, path in project_files.holding(projects, unwanted):
        step = "It holds the value. Save it again or edit it, and see whether it was committed."
        yield r.Remaining(kind=kind, name=str(path), next=step)


def _elsewhere(
    home: s.Home, folder: Folder, timeline: Timeline, unwanted: Unwanted
) -> Iterator[r.Remaining]:
    from gapreel.features.traces import collectors_of  # It loads httpx and protobuf.

    for endpoint in collectors_of(home, folder.id):
        step = "Its steps were sent there. Delete the trace in that service."
        yield r.Remaining(kind="trace", name=endpoint, next=step)
    for other in data_folder.other_recordings(home, folder, unwanted):
        step = f"It holds the value too. Run `gapreel rec redact {other}`."
        yield r.Remaining(kind="recording", name=other, next=step)
    for path in data_folder.other_files(home, folder, unwanted):
        step = {
            home.secrets: "It is a stored secret. Remove it with `gapreel secrets delete`.",
            home.browser_profile: "Run `gapreel browser stop`, and delete this folder.",
        }.get(path, "It holds the value, and Gapreel cannot change it safely. Edit or delete it.")
        yield r.Remaining(kind="file", name=str(path), next=step)
    if timeline.agent:
        step = "The agent's own transcript is unchanged, so a new import of it can have the value."
        yield r.Remaining(kind="transcript", name=timeline.agent, next=step)


def _notices(timeline: Timeline, unwanted: Unwanted, found: bool) -> Iterator[str]:
    if unwanted.has_short_lines:
        yield (
            "The value's shortest lines were removed only where the whole value stood. "
            "If one is a secret by itself, redact it by itself."
        )
    if found and timeline.redactions[-1].judged:
        yield (
            "The review reads some of the text that was removed. Its verdict may now be worse, "
            "and can never be better than it was."
        )
    if timeline.state == "recording":
        yield (
            "The recording is open, and hides the value from now on, until the daemon ends. "
            "Redact again once it has stopped, for pieces of the value that come later."
        )
