"""A recording as a skill, and how ready each skill is and how its uses went."""

from __future__ import annotations

import asyncio
import hashlib
from typing import TYPE_CHECKING

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.skills import outcomes
from gapreel.features.skills.installed import InstalledSkills
from gapreel.features.skills.ledger import SkillLedger
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.features.skills.draft import Draft


_MOST_REMEMBERED = 32
_REWORDED: dict[str, Draft] = {}
"""By caller and draft. An agent repeats its call once its user has said yes, and that yes is to
one text, which a model would not write a second time."""


@handles(o.SKILL_DISTILL)
async def distill(
    asked: a.SkillDistill,
    caller: s.Caller,
    home: s.Home,
    library: s.Library,
    recordings: s.OpenRecordings,
    skills: InstalledSkills,
) -> r.DistilledSkill:
    from gapreel.features.skills.distill import distilled, refined
    from gapreel.features.skills.document import check_name, read_document
    from gapreel.features.skills.runs import read_run

    if asked.auto and asked.text is not None:
        message = "A refined text cannot be reworded as well."
        raise GapreelError("invalid_request", message, "Give --from (`text`) or --auto.")
    name = asked.name and check_name(asked.name)
    document = None if asked.text is None else await asyncio.to_thread(read_document, asked.text)
    claimed = document.provenance.recordings if document and document.provenance else ()
    folder = await recordings.folder(caller, asked.recording_id or next(iter(claimed), None))
    run = await asyncio.to_thread(read_run, await recordings.timeline(folder))
    if document:
        sources = claimed if folder.id in claimed else (folder.id,)
        ids = tuple(library.folder(each).id for each in sources)
        notices, kept = [run.warning] * bool(run.warning), run.steps
        files = await asyncio.to_thread(refined, document, name, run, folder.journal, ids)
    else:
        draft, notices = await asyncio.to_thread(distilled, run, folder.journal, name)
        if asked.auto:
            draft = await _reworded(home, caller, draft, notices)
        files, kept = await asyncio.to_thread(lambda: draft.files), list(draft.steps)
    made = await skills.install(
        caller,
        o.SKILL_DISTILL,
        files,
        draft=asked.draft,
        overwrite=asked.overwrite,
        source=asked.text,
    )
    made.dropped, made.notices = run.dropped(kept), notices
    return made


async def _reworded(home: s.Home, caller: s.Caller, draft: Draft, notices: list[str]) -> Draft:
    from gapreel.features.skills.reword import Unusable, reworded

    key = hashlib.sha256(repr((caller.name, draft)).encode()).hexdigest()
    try:
        made = _REWORDED.get(key) or await reworded(draft, home)
    except Unusable as why:
        notices.append(f"This is the plain draft, since {why}.")
        return draft
    if not caller.is_owner:
        _REWORDED[key] = made
        if len(_REWORDED) > _MOST_REMEMBERED:
            del _REWORDED[next(iter(_REWORDED))]
    return made


@handles(o.SKILL_LIST)
async def listing(asked: a.OneSkill, skills: InstalledSkills) -> r.SkillListing:
    return await asyncio.to_thread(skills.listing, asked.name)


@handles(o.SKILL_OUTCOME)
async def outcome(
    asked: a.SkillOutcome,
    announcer: s.Announcer,
    library: s.Library,
    recordings: s.OpenRecordings,
    ledger: SkillLedger,
    skills: InstalledSkills,
) -> r.LoggedOutcome:
    (skill,) = await asyncio.to_thread(skills.named, asked.name)
    if asked.recording_id:
        library.folder(asked.recording_id)
    scrubber = recordings.scrubber()
    logged = await asyncio.to_thread(outcomes.report, ledger, asked, skill.revision, scrubber)
    announcer.tell_owner("skill.changed")
    return logged


@handles(o.SKILL_BENCH)
async def hit_rates(asked: a.OneSkill, skills: InstalledSkills) -> r.SkillBench:
    return await asyncio.to_thread(skills.hit_rates, asked.name)
