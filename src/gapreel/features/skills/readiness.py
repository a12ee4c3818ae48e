"""How ready a skill's text is for an agent to follow, now and before. Nothing is run."""

from __future__ import annotations

import logging
import re
from functools import lru_cache

from gapreel.features.skills import gate
from gapreel.features.skills.document import SKILL_FILE, check_name, read_document
from gapreel.features.skills.ledger import Evaluation, SkillLedger
from gapreel.features.skills.outline import Outline
from gapreel.features.skills.store import Installed
from gapreel.setup import skill as own
from gapreel.setup.user import User
from gapreel.timeline.scrub import REDACTED
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import some_of

log = logging.getLogger(__name__)

WEIGHTS = {
    "format": 10,
    "safety": 20,
    "trigger": 10,
    "inputs": 10,
    "steps": 20,
    "verification": 20,
    "finished": 10,
}

Found = tuple[float, str]
"""The share of a check's points, and why."""

_PLACEHOLDER = re.compile(r"(?<!\$)\{\{([a-zA-Z_][\w-]{0,63})\}\}")
_WHEN = re.compile(r"(?i)\b(when(ever)?|use (this |it |this skill )?(for|if|to|before|after))\b")
_CHECKING = re.compile(r"(?i)[\W_]*(check|verify|confirm|make sure)\b(?! out)")
_UNFINISHED = re.compile(r"\b(TODO|TBD|FIXME)\b")
_MOST_TOLD = 3


def evaluate(ledger: SkillLedger, skill: Installed, user: User) -> r.ListedSkill:
    """Logs an evaluation if it differs from the last. Blocks."""
    status, checks = _judged(skill, user)
    points = {check.name: check.points for check in checks}
    now = Evaluation(skill=skill.name, revision=skill.revision, points=points)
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
        status=status,
        readiness=r.Readiness(
            score=now.score, checks=checks, last_change=change and _change(*change)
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


@lru_cache(maxsize=1024)
def _judged(skill: Installed, user: User) -> tuple[str, list[r.ReadinessCheck]]:
    """Its status, and each check. The gate parses every line, so a text is judged only once."""
    if skill.flaw or not skill.description:
        why = skill.flaw or "It has no description, which is what agents choose a skill by."
        unread = dict.fromkeys(WEIGHTS, (0.0, "Not checked."))
        return "invalid", _checks(unread | {"format": (0.0, why)})
    body = read_document(skill.text, strict=False).body
    outline = Outline(body)
    found = {
        "format": _format(skill),
        "safety": _safety(skill.text, user),
        "trigger": _trigger(skill.description, outline),
        "inputs": _inputs(body, outline),
        "steps": _steps(outline),
        "verification": _verification(outline),
        "finished": _finished(body, outline),
    }
    failed = [name for name, (share, _) in found.items() if not share]
    status = "flagged" if "safety" in failed else "incomplete" if failed else "ready"
    return status, _checks(found)


def _checks(found: dict[str, Found]) -> list[r.ReadinessCheck]:
    return [
        r.ReadinessCheck(
            name=name, points=int(share * WEIGHTS[name]), out_of=WEIGHTS[name], detail=why
        )
        for name, (share, why) in found.items()
    ]


def _format(skill: Installed) -> Found:
    try:
        name = check_name(read_document(skill.text).name)
    except GapreelError as error:
        return 0.5, f"{error.message} {error.next}"
    if name != skill.name:
        return 0.5, f"It is named {name}, and its folder is not. Rename one of them."
    return 1, "It follows the Agent Skills specification."


def _safety(text: str, user: User) -> Found:
    if found := gate.findings({SKILL_FILE: text}, user):
        places = some_of([f"line {each.line}: {each.what}" for each in found], _MOST_TOLD, "; ")
        return 0, f"The gate would refuse it at {places}. Agents can still read it."
    return 1, "The gate finds no secret, personal path or destructive command."


def _trigger(description: str, outline: Outline) -> Found:
    if _WHEN.search(description):
        return 1, "Its description says when to use it."
    step = "Add “Use when …” to the description, which is all that agents choose by."
    if outline.under("when to use"):
        return 0.5, f"Only its body says when to use it. {step}"
    return 0, f"It does not say when to use it. {step}"


def _inputs(body: str, outline: Outline) -> Found:
    used = dict.fromkeys(_PLACEHOLDER.findall(body))
    section = outline.under("inputs?|parameters|arguments")
    listed = {word for block in section for word in re.findall(r"[\w-]+", block.text)}
    if missing := [name for name in used if name not in listed]:
        # Not none, since they may belong to a template that a step writes.
        names = some_of(missing, _MOST_TOLD)
        return 0.5, f"Its steps have placeholders for {names}. Explain each under Inputs."
    return 1, "Each placeholder is under Inputs." if used else "It has no placeholder to fill in."


def _steps(outline: Outline) -> Found:
    section = outline.under("steps?|instructions|procedure|workflow")
    if any(block.numbered for block in section or outline.blocks):
        return 1, "It has numbered steps."
    if section:
        return 0.5, "Its steps are not numbered. Number them."
    return 0, "It has no steps. Add a numbered list under Steps."


def _verification(outline: Outline) -> Found:
    section = outline.under("verif(y|ication)|validation")
    if any(block.has_code for block in section):
        return 1, "Verification names something to run or look for."
    if section:
        return 0.5, "Verification is only prose. Add a command or an expected text, as `code`."
    if any(block.numbered and _CHECKING.match(block.text) for block in outline.blocks):
        return 0.5, "A step checks something, but there is no Verification section. Add one."
    return 0, "Nothing says how to tell that it worked. Add a Verification section."


def _finished(body: str, outline: Outline) -> Found:
    if REDACTED in body:
        return 0, f"{REDACTED} stands where a value is needed. Make that an input."
    if left := [word for block in outline.blocks for word in _UNFINISHED.findall(block.prose)]:
        return 0, f"Its prose still says {left[0]}. Finish that part."
    return 1, "No TODO or redacted value is left."
