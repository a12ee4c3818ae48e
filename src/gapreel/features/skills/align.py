"""Which step of one run is which of another, when either may have more, or another order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from gapreel.features.skills import habits
from gapreel.features.skills.steps import Step, commands, only_looks
from gapreel.features.skills.values import Value, stands_alone, templates, values_in

# What a pair is worth. The words that two steps share add up to 1 more.
_SAME, _ALIKE, _PERHAPS = 4.0, 2.0, 0.5
_SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|[ch](pp)?|cs|php|vue|svelte)\b")
_WORDS = re.compile(r"\w+")


class Pair(NamedTuple):
    """One of the two is None for a step that the other run lacks."""

    a: Step | None
    b: Step | None


class _Traits(NamedTuple):
    step: Step
    text: str
    """Its subject, with a mark for each value that is known to differ."""
    doing: object
    """Equal for steps that do the same to other things. None for one that only looks."""
    outline: str
    words: frozenset[str]


_Row = tuple[_Traits | None, _Traits | None]


def align(ours: Sequence[Step], theirs: Sequence[Step]) -> list[Pair]:
    """In the order of `ours`. The values that a first pass finds decide the doubtful pairs."""
    sure = [
        (a.step.subject, b.step.subject)
        for a, b in _rows(ours, theirs, [])
        if a and b and _worth(a, b) >= _ALIKE
    ]
    known = list(dict.fromkeys(value for each in templates(sure) for value in values_in(each)))
    rows = _with_moved(list(_without_browsing(_rows(ours, theirs, known))))
    return [Pair(a.step if a else None, b.step if b else None) for a, b in rows]


def replacing(marks: Mapping[str, str]) -> Callable[[str], str]:
    """What puts each mark in the place of its value, wherever that stands alone."""
    values = sorted(filter(str.strip, marks), key=len, reverse=True)
    pattern = re.compile("|".join(map(stands_alone, values)) or "(?!)")
    return lambda text: pattern.sub(lambda found: marks[found[0]], text)


def _rows(ours: Sequence[Step], theirs: Sequence[Step], known: Sequence[Value]) -> list[_Row]:
    """The pairing in order that is worth most."""
    marked = [replacing({v[side]: f"\0{n}\0" for n, v in enumerate(known)}) for side in (0, 1)]
    left = [_traits(step, marked[0]) for step in ours]
    right = [_traits(step, marked[1]) for step in theirs]
    best = [[0.0] * (len(right) + 1)]
    for a in left:
        above, row = best[-1], [0.0]
        for j, b in enumerate(right):
            row.append(max(above[j] + _worth(a, b), above[j + 1], row[j]))
        best.append(row)
    rows: list[_Row] = []
    i, j = len(left), len(right)
    while i or j:
        if j and best[i][j] == best[i][j - 1]:
            j -= 1
            rows.append((None, right[j]))
        elif best[i][j] == best[i - 1][j]:
            i -= 1
            rows.append((left[i], None))
        else:
            i, j = i - 1, j - 1
            rows.append((left[i], right[j]))
    return rows[::-1]


def _traits(step: Step, marked: Callable[[str], str]) -> _Traits:
    outline = habits.outline(step.subject)
    doing: object = outline
    if only_looks(step):
        doing = None
    elif step.kind == "shell":
        programs = [each.program for each in commands(step.subject)]
        doing = [each.text for each in habits.of_line(step.subject) if each.role != "edit"]
        doing = doing or programs
    elif step.kind in ("browser", "note"):
        outline = step.subject.partition(" ")[0]
    elif step.kind == "tool":
        doing = outline = step.subject
    else:
        doing, outline = habits.of_change(step.subject), ""
    texts = " ".join([step.subject, *step.details.values()])
    return _Traits(step, marked(step.subject), doing, outline, frozenset(_WORDS.findall(texts)))


def _worth(a: _Traits, b: _Traits) -> float:
    if a.step.kind != b.step.kind:
        return 0
    if a.text == b.text or a.step.subject == b.step.subject:
        worth = _SAME
    elif a.doing and a.doing == b.doing:
        worth = _ALIKE
    elif a.outline == b.outline:
        worth = _PERHAPS
    else:
        return 0
    shared = len(a.words & b.words)
    likeness = shared / (len(a.words) + len(b.words) - shared or 1)
    # Files of two types are one step only if much the same is done to them.
    return 0 if worth == _PERHAPS and not a.outline and likeness < 0.3 else worth + likeness


def _without_browsing(rows: list[_Row]) -> Iterator[_Row]:
    """Agents read other files each time, so two such looks pair only if they stand alone and are
    not at source code."""

    def is_doubtful(row: _Row) -> bool:
        a, b = row
        return _worth(a, b) < _ALIKE if a and b else not any(each and each.doing for each in row)

    for doubtful, group in groupby(rows, is_doubtful):
        stretch = list(group)
        differences = {a.words ^ b.words if a and b else None for a, b in stretch}
        for a, b in stretch:
            looks = doubtful and a and b and not a.doing
            if looks and a and (len(differences) > 1 or _SOURCE.search(a.step.subject)):
                yield from [(a, None), (None, b)]
            else:
                yield a, b


def _with_moved(rows: list[_Row]) -> list[_Row]:
    """A step that both runs took is needed, also if they took it at different moments."""
    spare = {at: b for at, (a, b) in enumerate(rows) if b and not a}
    found = dict(enumerate(rows))
    for least in (_SAME, _ALIKE + 0.5):
        for at, (a, b) in list(found.items()):
            if a and not b and spare:
                worths = {there: _worth(a, other) for there, other in spare.items()}
                there = max(worths, key=worths.__getitem__)
                if worths[there] >= least:
                    found[at] = a, spare.pop(there)
                    del found[there]
    return list(found.values())
