"""A skill's uses: logging a report of one, and how far so few of them can be trusted."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Sequence
from math import sqrt

from gapreel.features.skills.ledger import Entry, Labelled, Outcomes, SkillLedger, Undone, Use
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

MOST_LABELS = 20
LATEST = 10
_Z_95 = 1.959964


def report(
    ledger: SkillLedger, asked: a.SkillOutcome, revision: str, scrubber: Scrubber
) -> r.LoggedOutcome:
    """All of it is logged, or none. Blocks."""
    _check(asked)
    with ledger.lock:
        before = ledger.outcomes.of(asked.name)
        entries: list[Entry] = [*_relabelling(before, asked, scrubber)]
        use = undone = None
        if asked.undo:
            if not (undone := next(iter(before.uses), None)):
                raise GapreelError(
                    "not_found", f"{asked.name} has no use to take back.", "Nothing needs doing."
                )
            entries.append(Undone(skill=asked.name, use_id=undone.use_id))
        elif asked.outcome:
            use = Use(
                skill=asked.name,
                use_id=f"use_{secrets.token_hex(8)}",
                outcome=asked.outcome,
                retries=asked.retries,
                interventions=asked.interventions,
                recording_id=asked.recording_id,
                note=scrubber.text(asked.note) if asked.note else None,
                revision=revision,
            )
            if asked.recording_id:
                undone = next((u for u in before.uses if u.recording_id == use.recording_id), None)
            entries.append(use)
        ledger.outcomes.append(entries)
        return r.LoggedOutcome(
            use=use and shown(use),
            undone=undone and shown(undone),
            skill=bench(asked.name, ledger.outcomes.of(asked.name), revision),
            notices=ledger.outcomes.notices(),
        )


def _check(asked: a.SkillOutcome) -> None:
    if asked.undo and asked.outcome:
        raise GapreelError(
            "invalid_request", "An outcome and undo were both given.", "Undo first, then log."
        )
    of_a_use = asked.retries or asked.interventions or asked.recording_id or asked.note
    if not asked.outcome and (of_a_use or not (asked.undo or asked.labels or asked.remove_labels)):
        raise GapreelError(
            "invalid_request",
            "Retries, interventions, a recording and a note belong to a use, and need its outcome."
            if of_a_use
            else "There is nothing to log.",
            "Give success, partial or failure" + ("." if of_a_use else ", or a label."),
        )


def _relabelling(before: Outcomes, asked: a.SkillOutcome, scrubber: Scrubber) -> list[Labelled]:
    after, entries = Outcomes(labels=dict(before.labels)), []
    for removed, labels in ((True, asked.remove_labels), (False, asked.labels)):
        for given in labels or ():
            label = " ".join(scrubber.text(given).split())
            if (label.casefold() in after.labels) == removed:
                entries.append(Labelled(skill=asked.name, label=label, removed=removed))
                after.add(entries[-1])
            elif removed and label.casefold() not in before.labels:
                raise GapreelError(
                    "not_found",
                    f"{asked.name} has no label {label!r}.",
                    "See its labels with `gapreel skill list`.",
                )
    if len(after.labels) > max(MOST_LABELS, len(before.labels)):
        raise GapreelError(
            "too_large", f"A skill has at most {MOST_LABELS} labels.", "Remove one first."
        )
    return entries


def bench(name: str, outcomes: Outcomes, revision: str | None) -> r.BenchedSkill:
    """`revision` is that of the installed text, if there is one."""
    uses = outcomes.uses
    tally = Counter(use.outcome for use in uses)
    return r.BenchedSkill(
        **dict(hit_rate(uses)),
        name=name,
        installed=revision is not None,
        clean_hits=sum(u.outcome == "success" and not (u.retries or u.interventions) for u in uses),
        partial=tally["partial"],
        failures=tally["failure"],
        retries=sum(use.retries for use in uses),
        interventions=sum(use.interventions for use in uses),
        current=hit_rate([use for use in uses if use.revision == revision]),
        labels=list(outcomes.labels.values()),
        latest=[shown(use) for use in uses[:LATEST]],
    )


def hit_rate(uses: Sequence[Use]) -> r.HitRate:
    size, hits = len(uses), sum(use.outcome == "success" for use in uses)
    if not size:
        return r.HitRate(uses=0, hits=0, hit_rate=None, interval=None)
    # Wilson's, since the usual interval has no width at 3 of 3.
    middle, weight = hits + _Z_95**2 / 2, size + _Z_95**2
    reach = _Z_95 * sqrt(hits * (size - hits) / size + _Z_95**2 / 4)
    low, high = (round(abs(middle + side * reach) / weight, 4) for side in (-1, 1))
    return r.HitRate(uses=size, hits=hits, hit_rate=round(hits / size, 4), interval=(low, high))


def shown(use: Use) -> r.SkillUse:
    facts = use.model_dump(include=set(r.SkillUse.model_fields) - {"at"})
    return r.SkillUse(**facts, at=use.when)
