"""Skills from several runs: comparing two, and finding what recurs in all."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.skills.installed import InstalledSkills
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.features.skills.runs import Run


@handles(o.SKILL_DIFF)
async def diff(
    asked: a.SkillDiff, caller: s.Caller, recordings: s.OpenRecordings
) -> r.ComparedRuns:
    from gapreel.features.skills.parameters import compare
    from gapreel.features.skills.two_runs import told

    runs = await _runs(recordings, caller, asked)
    return await asyncio.to_thread(lambda: told(*runs, compare(*runs)))


@handles(o.SKILL_PARAMETRIZE)
async def parametrize(
    asked: a.SkillParametrize,
    caller: s.Caller,
    user: s.User,
    recordings: s.OpenRecordings,
    skills: InstalledSkills,
) -> r.ParametrizedSkill:
    from gapreel.features.skills import gate, two_runs
    from gapreel.features.skills.document import check_name
    from gapreel.features.skills.parameters import compare

    name = asked.name and check_name(asked.name)
    runs = await _runs(recordings, caller, asked)
    comparison = await asyncio.to_thread(compare, *runs, asked.rename)
    compared = await asyncio.to_thread(two_runs.told, *runs, comparison)
    draft = await asyncio.to_thread(two_runs.skill, *runs, comparison, name)
    files = await asyncio.to_thread(lambda: draft.files)
    found = {}
    for texts in (files, *two_runs.as_they_ran(files, comparison)):
        for each in await asyncio.to_thread(gate.findings, texts, user):
            found[each.file, each.line, each.kind] = each
    if not asked.draft:
        gate.refuse(list(found.values()))
    made = await skills.install(
        caller, o.SKILL_PARAMETRIZE, files, draft=asked.draft, overwrite=asked.overwrite
    )
    made.findings, made.dropped = list(found.values()), sum(e.dropped(e.steps) for e in runs)
    left_out = await asyncio.to_thread(two_runs.left_out, comparison)
    made.notices = [*compared.notices, *left_out]
    return r.ParametrizedSkill(**dict(made), parameters=compared.parameters)


@handles(o.SKILL_SUGGEST)
async def suggest(asked: a.SkillSuggest, user: s.User, library: s.Library) -> r.SkillSuggestions:
    from gapreel.features.skills import store
    from gapreel.features.skills.suggestions import suggest

    def search() -> r.SkillSuggestions:
        skills = {each.name: each.text for each in store.installed(user)}
        return suggest(library, asked.project, skills, asked.min_runs, asked.limit)

    return await asyncio.to_thread(search)


async def _runs(
    recordings: s.OpenRecordings, caller: s.Caller, asked: a.SkillDiff
) -> tuple[Run, Run]:
    from gapreel.features.skills.two_runs import part

    async def read(recording_id: str, ends: a.Range | None) -> Run:
        _, timeline = await recordings.read(caller, recording_id)
        return await asyncio.to_thread(part, timeline, ends)

    runs = await read(asked.a, asked.range_a), await read(asked.b, asked.range_b)
    if (asked.a, asked.range_a) == (asked.b, asked.range_b):
        step = f"Name two runs, or make a skill of one with `gapreel skill distill {asked.a}`."
        raise GapreelError("invalid_request", f"Both runs are {asked.a}.", step)
    return runs
