"""Installed skills: how ready each is, and how its uses went."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.skills import outcomes
from gapreel.features.skills.installed import InstalledSkills
from gapreel.features.skills.ledger import SkillLedger
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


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
    from gapreel.features.skills.evaluating import revision

    (skill,) = await asyncio.to_thread(skills.named, asked.name)
    if asked.recording_id:
        library.folder(asked.recording_id)
    scrubber = recordings.scrubber()
    logged = await asyncio.to_thread(outcomes.report, ledger, asked, revision(skill), scrubber)
    announcer.tell_owner("skill.changed")
    return logged


@handles(o.SKILL_BENCH)
async def hit_rates(asked: a.OneSkill, skills: InstalledSkills) -> r.SkillBench:
    return await asyncio.to_thread(skills.hit_rates, asked.name)
