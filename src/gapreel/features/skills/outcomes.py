"""What a report about a skill adds to the log of outcomes."""

from __future__ import annotations

import secrets

from gapreel.features.skills.bench import bench, shown
from gapreel.features.skills.ledger import Entry, Labelled, Outcomes, SkillLedger, Undone, Use
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

MOST_LABELS = 20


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
