"""How a skill's uses went, and how far so few of them can be trusted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import sqrt

from gapreel.features.skills.ledger import Outcomes, Use
from gapreel_sdk import results as r

LATEST = 10
_Z_95 = 1.959964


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
