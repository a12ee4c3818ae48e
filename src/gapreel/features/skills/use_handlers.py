"""Installed skills: how ready each is, and how its uses went.

What reads a skill is imported on first use, so that the daemon starts without it.
"""

from __future__ import annotations

import asyncio
import logging
from typing import TYPE_CHECKING

from gapreel.features.administration.installers import daemons_user
from gapreel.features.core import Core, handles
from gapreel.features.skills import outcomes
from gapreel.features.skills.bench import bench
from gapreel.recording.caller import Caller
from gapreel.setup import skill as own
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.features.skills.store import Installed

log = logging.getLogger(__name__)


@handles(o.SKILL_LIST)
async def listing(core: Core, caller: Caller, asked: a.OneSkill) -> r.SkillListing:
    return await asyncio.to_thread(_listing, core, asked.name)


@handles(o.SKILL_OUTCOME)
async def outcome(core: Core, caller: Caller, asked: a.SkillOutcome) -> r.LoggedOutcome:
    from gapreel.features.skills.evaluating import revision

    (skill,) = await asyncio.to_thread(_installed, core, asked.name)
    if asked.recording_id:
        core.library.folder(asked.recording_id)
    scrubber = Scrubber.of_all(core.open_recordings.scrubbers())
    logged = await asyncio.to_thread(outcomes.report, core.skills, asked, revision(skill), scrubber)
    core.announcer.tell_owner("skill.changed")
    return logged


@handles(o.SKILL_BENCH)
async def hit_rates(core: Core, caller: Caller, asked: a.OneSkill) -> r.SkillBench:
    return await asyncio.to_thread(_bench, core, asked.name)


async def note_installed(core: Core, name: str) -> None:
    """So that its first edit shows as a change. Failing to is no reason to fail the install."""
    try:
        await asyncio.to_thread(_listing, core, name)
    except (GapreelError, OSError) as error:
        log.warning("%s was not evaluated: %s", name, error)
    core.announcer.tell_owner("skill.changed")


def reindex_skills(core: Core) -> tuple[r.SkillsReindexed | None, list[str]]:
    """Reads both logs afresh and evaluates each skill; what goes wrong is a notice. Blocks."""
    ledger = core.skills
    try:
        with ledger.lock:
            ledger.outcomes.rebuild()
            ledger.evaluations.rebuild()
            listed = _listing(core, None)
            return r.SkillsReindexed(
                installed=len(listed.items),
                evaluations=sum(each.count for each in ledger.evaluations.skills().values()),
                uses=sum(len(each.uses) for each in ledger.outcomes.skills().values()),
            ), listed.notices
    except (GapreelError, OSError) as error:
        refusal = GapreelError.from_exception(error)
        return None, [f"Skills were left out. {refusal.message} {refusal.next}"]


def _installed(core: Core, name: str | None) -> list[Installed]:
    from gapreel.features.skills import store
    from gapreel.features.skills.evaluating import legible

    user = daemons_user(core)
    return list(map(legible, [store.find(user, name)] if name else store.installed(user)))


def _listing(core: Core, name: str | None) -> r.SkillListing:
    from gapreel.features.skills.evaluating import evaluate

    user = daemons_user(core)
    return r.SkillListing(
        folder=str(own.store(user)),
        items=[evaluate(core.skills, skill, user) for skill in _installed(core, name)],
        notices=[*core.skills.evaluations.notices(), *core.skills.outcomes.notices()],
    )


def _bench(core: Core, name: str | None) -> r.SkillBench:
    """A skill that has been removed keeps its uses."""
    from gapreel.features.skills.evaluating import revision

    history = core.skills.outcomes
    with core.skills.lock:
        used = {each for each, found in history.skills().items() if found.logged}
        installed = _installed(core, None if name in used else name)
        revisions = {skill.name: revision(skill) for skill in installed}
        names = [name] if name else sorted({*used, *revisions})
        items = [bench(each, history.of(each), revisions.get(each)) for each in names]
        return r.SkillBench(items=items, notices=history.notices())
