"""What is told of two runs, and the skill that is made of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gapreel.features.skills.align import replacing
from gapreel.features.skills.document import Provenance
from gapreel.features.skills.draft import MOST_STEPS, Draft, drafted, placeholder
from gapreel.features.skills.parameters import Comparison, Parameter, Row
from gapreel.features.skills.runs import Run, read_run
from gapreel.features.skills.steps import only_looks
from gapreel.features.skills.wording import code, plain
from gapreel.timeline.model import Timeline
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import results as r
from gapreel_sdk.arguments import Range
from gapreel_sdk.errors import GapreelError

_LONGEST_EXAMPLE = 120
_MOST_TOLD = 10


def part(timeline: Timeline, ends: Range | None) -> Run:
    """Scrubbed again, since half of a secret beside a placeholder would pass the gate. Blocks."""
    run, named = read_run(timeline), timeline.header.recording_id
    first, last = (ends.get("from_action"), ends.get("to_action")) if ends else (None, None)
    if first or last:
        start = timeline.position(first) if first else 0
        end = timeline.position(last) if last else len(timeline.steps)
        if start > end:
            message = f"In {named}, {first} comes after {last}."
            raise GapreelError("invalid_request", message, "Give the earlier one first.")
        ids = {step.id for step in timeline.steps[start : end + 1]}
        steps = [step for step in run.steps if step.id in ids]
        # The rest is about the whole run.
        header = run.header.model_copy(update={"label": ""})
        run = replace(run, header=header, steps=steps, calls=0, request="")
    if not run.steps:
        raise GapreelError(
            "invalid_request",
            f"{named} has no step that succeeded{' in that range' if first or last else ''}.",
            f"See its steps with `gapreel rec get {named}`.",
        )
    if len(run.steps) > MOST_STEPS:
        raise GapreelError(
            "too_large",
            f"{named} has {len(run.steps):,} useful steps; at most {MOST_STEPS:,} are aligned.",
            f"Name a part of it, such as {named}:evt-001..evt-200 (`range_a`, `range_b`).",
        )
    return replace(run, steps=[step.map(Scrubber().text) for step in run.steps])


def told(ours: Run, theirs: Run, comparison: Comparison) -> r.ComparedRuns:
    varying = {row for each in comparison.parameters for row in each.rows}
    steps = [_aligned(row, at in varying) for at, row in enumerate(comparison.rows)]
    return r.ComparedRuns(
        a=ours.header.recording_id,
        b=theirs.header.recording_id,
        parameters=[
            r.SkillParameter(
                name=each.name,
                kind=each.kind,
                a=each.value.a,
                b=each.value.b,
                steps=[row + 1 for row in each.rows],
            )
            for each in comparison.parameters
        ],
        steps=steps,
        similarity=round(2 * len(comparison.shared.steps) / len([*ours.steps, *theirs.steps]), 3),
        notices=[f"{e.header.recording_id}: {e.warning}" for e in (ours, theirs) if e.warning],
    )


def skill(ours: Run, theirs: Run, comparison: Comparison, name: str | None) -> Draft:
    run = comparison.shared
    if not run.steps:
        raise GapreelError(
            "invalid_request",
            f"{ours.header.recording_id} and {theirs.header.recording_id} share no step.",
            "Choose two runs of the same task; `gapreel skill suggest` finds some.",
        )
    if name and not run.header.label:
        label = name.replace("-", " ")
        run = replace(run, header=run.header.model_copy(update={"label": label}))
    draft = drafted(run, name, Provenance.of("parametrized", ours, theirs))
    return replace(draft, inputs=list(map(_input, comparison.parameters)))


def left_out(comparison: Comparison) -> list[str]:
    """Notices of the work that only one run did."""
    alone = [row for row in comparison.rows if not all(row.pair) and not only_looks(row.step)]
    more = [f"{len(alone) - _MOST_TOLD:,} more are left out; `gapreel skill diff` shows all."]
    return [
        f"Left out, since only run {'A' if pair.a else 'B'} has it: {plain(step.subject, 120)}"
        for pair, step in alone[:_MOST_TOLD]
    ] + more * (len(alone) > _MOST_TOLD)


def as_they_ran(files: Mapping[str, str], comparison: Comparison) -> Iterator[dict[str, str]]:
    """With each run's values, for the gate: `rm -rf {{path}}` says nothing of what it removes."""
    for side in (0, 1):
        # On one line, so that a finding's line is that of the draft.
        values = {placeholder(p.name): p.value[side] for p in comparison.parameters}
        filled = replacing({mark: value.replace("\n", " ; ") for mark, value in values.items()})
        yield {path: filled(text) for path, text in files.items()}


def _aligned(row: Row, varies: bool) -> r.AlignedStep:
    a, b = row.pair
    return r.AlignedStep(
        status="only_b" if not a else "only_a" if not b else "varies" if varies else "constant",
        kind=row.step.kind,
        text=row.step.subject,
        details=dict(row.step.details),
        a=a.id if a else None,
        b=b.id if b else None,
    )


def _input(parameter: Parameter) -> str:
    short = [code(x) for x in parameter.value if 0 < len(x) <= _LONGEST_EXAMPLE and "\n" not in x]
    examples = f", such as {' or '.join(short)}" * bool(short)
    return f"`{placeholder(parameter.name)}`: The {parameter.kind}{examples}."
