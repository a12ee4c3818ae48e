"""Two runs of one task as one: the steps that they share, with placeholders where they differ."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gapreel.features.skills import values
from gapreel.features.skills.align import Pair, align, replacing
from gapreel.features.skills.draft import placeholder
from gapreel.features.skills.runs import Run
from gapreel.features.skills.steps import Step
from gapreel.features.skills.values import Template, Value
from gapreel.timeline.scrub import REDACTED
from gapreel_sdk.errors import GapreelError

PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")

_SUBJECT = "subject"
_AS_FOUND = "…"
"""Stands for what an edit found in its file, which differs each time and is nobody's choice."""
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_SHORT_OPTIONS = {"-m": "message", "-am": "message", "-b": "branch"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    value: Value
    rows: list[int]
    """The indexes of those that hold it."""


class Row(NamedTuple):
    pair: Pair
    step: Step
    """With placeholders, if both runs took it."""


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    parameters: list[Parameter]
    shared: Run
    """The steps of both, with placeholders there and in its label."""


class _Use(NamedTuple):
    row: int
    field: str
    before: str
    after: str


def compare(ours: Run, theirs: Run, rename: Mapping[str, str] | None = None) -> Comparison:
    pairs = align(ours.steps, theirs.steps)
    texts = dict(_texts(pairs))
    found = dict(zip(texts, values.templates(list(texts.values())), strict=True))
    uses: dict[Value, list[_Use]] = defaultdict(list)
    for (row, field), template in found.items():
        for use, value in _chosen(row, field, template):
            uses[value].append(use)
    # What stands where the other run had a secret is one too, though no scrubber knew it.
    marks = {value: REDACTED for value in uses if _is_secret(value)}
    uses = {value: places for value, places in uses.items() if value not in marks}
    parameters = _renamed(_named(uses, pairs), rename or {})
    marks |= {each.value: placeholder(each.name) for each in parameters}
    marked = [replacing({value[side]: mark for value, mark in marks.items()}) for side in (0, 1)]

    def filled(row: int, field: str) -> str:
        parts = found[row, field]
        return "".join(marks.get(p, _AS_FOUND) if isinstance(p, Value) else p for p in parts)

    rows = []
    for row, (a, b) in enumerate(pairs):
        step = a or b
        assert step
        if a and b:
            told = a.map(marked[0]), b.map(marked[1])
            details = told[0].details or told[1].details
            step = replace(
                a,
                subject=filled(row, _SUBJECT),
                details={k: filled(row, k) if (row, k) in found else details[k] for k in details},
                why=told[0].why or told[1].why,
                proof=b.proof and a.proof,
                output=told[0].output if told[0].output == told[1].output else "",
            )
        rows.append(Row(Pair(a, b), step))
    shared = replace(
        ours,
        header=ours.header.model_copy(update={"label": marked[0](ours.header.label)}),
        steps=[row.step for row in rows if all(row.pair)],
        request=marked[0](ours.request),
        warning=ours.warning or theirs.warning,
    )
    return Comparison(rows, parameters, shared)


def _texts(pairs: Sequence[Pair]) -> Iterator[tuple[tuple[int, str], tuple[str, str]]]:
    for row, (a, b) in enumerate(pairs):
        if a and b:
            yield (row, _SUBJECT), (a.subject, b.subject)
            for field in filter(b.details.__contains__, a.details):
                yield (row, field), (a.details[field], b.details[field])


def _chosen(row: int, field: str, template: Template) -> Iterator[tuple[_Use, Value]]:
    """The values that a run brought with it, and did not just find in a file."""
    line = ""
    for before, value, after in values.places(template):
        line = (line + before).rpartition("\n")[2]
        is_added = (line + value.a).startswith("+") or "\n+" in value.a + value.b
        if field != "old" and (field != "patch" or is_added):
            yield _Use(row, field, before, after), value
        line += value.a


def _is_secret(value: Value) -> bool:
    return any(REDACTED in side for side in value) and not re.search(r"\s", min(value, key=len))


def _named(uses: Mapping[Value, list[_Use]], pairs: Sequence[Pair]) -> list[Parameter]:
    """In the order of their first use. Of two of a kind, the one used more has the plain name."""
    names: dict[Value, tuple[str, str]] = {}
    recorded = "".join(a + b for _, (a, b) in _texts(pairs))
    taken = set(PLACEHOLDER.findall(recorded))
    counts: Counter[str] = Counter()
    for value in sorted(uses, key=lambda value: -len(uses[value])):
        kind = _kind(value, uses[value])
        given = next(filter(None, (_key(use, pairs) for use in uses[value])), None)
        name = stem = given if given and kind not in ("version", "file") else kind
        while name in taken:
            counts[stem] += 1
            name = f"{stem}_{counts[stem] + 1}"
        taken.add(name)
        names[value] = name, kind
    return [
        Parameter(*names[value], value, sorted({use.row for use in uses[value]})) for value in uses
    ]


def _renamed(parameters: list[Parameter], rename: Mapping[str, str]) -> list[Parameter]:
    names = [each.name for each in parameters]
    for old, new in rename.items():
        if old not in names:
            step = f"Rename one of: {', '.join(names)}." if names else "Leave the renaming out."
            raise GapreelError("invalid_request", f"These runs have no input {old!r}.", step)
        if not _NAME.fullmatch(new):
            step = (
                "Use up to 40 lowercase letters, digits and underscores, beginning with a letter."
            )
            raise GapreelError("invalid_request", f"{new!r} cannot be an input's name.", step)
    renamed = [replace(each, name=rename.get(each.name, each.name)) for each in parameters]
    for name, count in Counter(each.name for each in renamed).items():
        if count > 1:
            message = f"Two inputs would be called {name}."
            raise GapreelError("invalid_request", message, "Give each a name of its own.")
    return renamed


def _kind(value: Value, uses: list[_Use]) -> str:
    if not all(value):
        return "options"
    if value.a.isdigit() and any(re.search(r"\bv$", use.before[-2:]) for use in uses):
        return "version"
    patterns: dict[str, str | re.Pattern[str]] = {
        "version": values.VERSION,
        "date": values.DATE,
        "number": r"\d+",
        "id": values.HASH,
        "url": r"\w+://\S+",
        "email": r"[\w.+-]+@[\w-]+\.[A-Za-z.]+",
        "host": r"[\w.-]+" if any(use.before.endswith(("://", "@")) for use in uses) else "(?!)",
        "file": values.FILE,
    }
    for kind, pattern in patterns.items():
        if all(re.fullmatch(pattern, side) for side in value):
            return kind
    if any(re.search(r"\s", side) for side in value):
        return "text"
    if any(re.match(r"\.[A-Za-z]", use.after) for use in uses):
        return "name"
    is_path = "/" in value.a + value.b or any(use.after.startswith("/") for use in uses)
    return "path" if is_path else "value"


def _key(use: _Use, pairs: Sequence[Pair]) -> str:
    """The option, the variable or the page's field that takes it."""
    option = use.before.rstrip("\"' ").rpartition(" ")[2]
    key = _SHORT_OPTIONS.get(option) or values.key_before(use.before) or ""
    if use.field == "value" and (step := pairs[use.row].a):
        key = step.subject.partition(" ")[2].removeprefix("text in ")
    return "_".join(re.findall(r"[a-z][a-z0-9]*", key.lower()))[:32]
