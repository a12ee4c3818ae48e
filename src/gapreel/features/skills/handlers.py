"""A recording as a skill, and the one way in which any skill gets installed."""

from __future__ import annotations

import asyncio
import hashlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from gapreel.features.administration.installers import daemons_user
from gapreel.features.core import Core, handles
from gapreel.features.skills.use_handlers import note_installed
from gapreel.recording.caller import Caller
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
async def distill(core: Core, caller: Caller, asked: a.SkillDistill) -> r.DistilledSkill:
    from gapreel.features.skills import refine
    from gapreel.features.skills.distill import distilled
    from gapreel.features.skills.document import check_name, read_document
    from gapreel.features.skills.steps import read_run

    if asked.auto and asked.text is not None:
        message = "A refined text cannot be reworded as well."
        raise GapreelError("invalid_request", message, "Give --from (`text`) or --auto.")
    name = asked.name and check_name(asked.name)
    document = None if asked.text is None else await asyncio.to_thread(read_document, asked.text)
    claimed = document.provenance.recordings if document and document.provenance else ()
    folder = await core.open_recordings.folder(
        caller, asked.recording_id or next(iter(claimed), None)
    )
    run = await asyncio.to_thread(read_run, folder.journal)
    if document:
        sources = claimed if folder.id in claimed else (folder.id,)
        recordings = tuple(core.library.folder(each).id for each in sources)
        notices = refine.remarks(document)
        files = await asyncio.to_thread(
            refine.refined, document, name, run, folder.journal, recordings
        )
    else:
        draft, notices = await asyncio.to_thread(distilled, run, folder.journal, name)
        if asked.auto:
            draft = await _reworded(core, caller, draft, notices)
        files = await asyncio.to_thread(lambda: draft.files)
    made = await install(
        core,
        caller,
        o.SKILL_DISTILL,
        files,
        draft=asked.draft,
        overwrite=asked.overwrite,
        source=asked.text,
    )
    made.dropped, made.notices = run.dropped, notices
    return made


async def _reworded(core: Core, caller: Caller, draft: Draft, notices: list[str]) -> Draft:
    from gapreel.features.skills.reword import Unusable, reworded

    key = hashlib.sha256(repr((caller.name, draft)).encode()).hexdigest()
    try:
        made = _REWORDED.get(key) or await reworded(draft, core.home)
    except Unusable as why:
        notices.append(f"This is the plain draft, since {why}.")
        return draft
    if not caller.is_owner:
        _REWORDED[key] = made
        if len(_REWORDED) > _MOST_REMEMBERED:
            del _REWORDED[next(iter(_REWORDED))]
    return made


async def install(
    core: Core,
    caller: Caller,
    operation: o.Operation[..., Any, Any],
    files: Mapping[str, str],
    *,
    draft: bool = False,
    overwrite: bool = False,
    source: str | None = None,
) -> r.DistilledSkill:
    """Through the gate, and past the user unless the owner asks. A `draft` is only examined."""
    from gapreel.features.skills import gate, store
    from gapreel.features.skills.document import SKILL_FILE, check_name, read_document

    document = read_document(files[SKILL_FILE])
    assert document.provenance
    made = r.DistilledSkill(
        name=check_name(document.name),
        text=files[SKILL_FILE],
        installed=not draft,
        files=list(files),
        origin=document.provenance.origin,
        recording_ids=list(document.provenance.recordings),
    )
    user = daemons_user(core)
    # Lines are counted in the text that its writer has, whose front matter may differ.
    examined = {**files, SKILL_FILE: source} if source else files
    made.findings = await asyncio.to_thread(gate.findings, examined, user)
    if draft:
        return made
    gate.refuse(made.findings)
    folder, change = await asyncio.to_thread(store.examine, user, files, overwrite=overwrite)
    if change != "same":
        verb = "Replace" if change == "replaces" else "Install"
        cause = f"{verb} the skill {made.name}, which your agents will follow in every project."
        if tools := document.optional.get("allowed-tools"):
            cause += f" It lets them use these without asking: {tools[:300]}."
        shown: JsonValue = {path: [*text.split("\n")] for path, text in files.items()}
        core.consent.confirm(caller, operation, {"change": change, "files": shown}, cause, files)
        await asyncio.to_thread(store.install, user, files, overwrite=change == "replaces")
        await note_installed(core, made.name)
    made.path = str(folder / SKILL_FILE)
    return made
