"""Installed skills as they are listed: judged now, and set beside their earlier evaluations."""

from __future__ import annotations

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

from gapreel.features.skills.ledger import Evaluation, SkillLedger
from gapreel.features.skills.readiness import judge
from gapreel.features.skills.store import Installed
from gapreel.setup import skill as own
from gapreel.setup.user import User
from gapreel_sdk import results as r

log = logging.getLogger(__name__)


def legible(skill: Installed) -> Installed:
    """A folder's name or a YAML escape may be no Unicode, which must not spoil a whole answer."""

    def mended(text: str) -> str:
        return text.encode(errors="replace").decode()

    if made := skill.provenance:
        recordings = tuple(map(mended, made.recordings))
        made = replace(made, origin=mended(made.origin), recordings=recordings)
    return replace(
        skill,
        name=mended(skill.name),
        folder=Path(mended(str(skill.folder))),
        description=mended(skill.description),
        provenance=made,
        flaw=skill.flaw and mended(skill.flaw),
    )


def revision(skill: Installed) -> str:
    """The same for a text that was only saved with other line ends."""
    lines = "\n".join(skill.text.removeprefix("\ufeff").strip().splitlines())
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()[:16]


def evaluate(ledger: SkillLedger, skill: Installed, user: User) -> r.ListedSkill:
    """Logs an evaluation if it differs from the last. Blocks."""
    judgement = judge(skill, user)
    points = {check.name: check.points for check in judgement.checks}
    now = Evaluation(skill=skill.name, revision=revision(skill), points=points)
    with ledger.lock:
        last = ledger.evaluations.of(skill.name).latest
        if not last or (last.revision, last.points) != (now.revision, now.points):
            try:
                ledger.evaluations.append([now])
            except OSError as error:
                log.error("The evaluation of %s was not kept: %s", skill.name, error)
        change = ledger.evaluations.of(skill.name).change
        labels = list(ledger.outcomes.of(skill.name).labels.values())
    made = skill.provenance
    return r.ListedSkill(
        name=skill.name,
        description=skill.description,
        path=str(skill.folder),
        origin=made.origin if made else "gapreel" if skill.name == own.NAME else "external",
        edited=skill.edited,
        recording_ids=list(made.recordings) if made else [],
        status=judgement.status,
        readiness=r.Readiness(
            score=now.score, checks=judgement.checks, last_change=change and _change(*change)
        ),
        labels=labels,
    )


def _change(before: Evaluation, after: Evaluation) -> r.ReadinessChange:
    moves = {
        name: after.points.get(name, 0) - before.points.get(name, 0)
        for name in after.points | before.points
    }
    return r.ReadinessChange(
        at=after.when,
        previous=before.score,
        delta=after.score - before.score,
        reasons=[f"{name} {move:+}" for name, move in moves.items() if move],
    )
