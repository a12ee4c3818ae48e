"""Pairs of texts as constant parts and values that differ, with as few values as explain them.

Words that differ are trimmed to their core. A short core then explains the longer ones that hold
it, so `app-1.2.3.tgz` and `v1.2.3` share one value. Last, each value takes back the part of its
word that surrounds it everywhere, so that `notes` is `notes.md` again.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

VERSION = re.compile(r"\d++(?:\.\d++)++(?:[-.]?(?:alpha|beta|rc|dev|pre|post)(?:\.?\d+)?|[ab]\d+)?")
DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
HASH = re.compile(r"\b(?=[a-f]*+\d)[0-9a-f]{7,}+(?:-[0-9a-f]{4,}+)*\b")
FILE = re.compile(r"[^\s*?]*[^\s*?/.]\.[A-Za-z]\w{0,7}")
_ATOM = re.compile(
    rf"{DATE.pattern}|{VERSION.pattern}|{HASH.pattern}|\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|.",
    re.DOTALL,
)
_WORD = re.compile(r"""((?:"(?:[^"\\\n]|\\.)*+"|(?<!\w)'[^'\n]*+'|\S)++)""")
_REST_OF_WORD = re.compile(r"[\w.-]*")
_KEY = re.compile(r"""(?:--([a-z][\w-]*)[= ]|([A-Za-z][\w-]*)["']?(?: ?=|:) ?)["']?$""")
_NEARBY = 80
_MOST_KNOWN = 200


class Value(NamedTuple):
    a: str
    b: str


Template = list[str | Value]
"""Constant text at each even place, both ends among them, and a value at each odd one."""


def templates(pairs: Sequence[tuple[str, str]]) -> list[Template]:
    cut = [_joined(_by_words(a, b)) for a, b in pairs]
    uses = Counter(value for each in cut for value in values_in(each))
    known = sorted(
        (value for value, _ in uses.most_common(_MOST_KNOWN) if min(map(len, value)) > 1),
        key=lambda value: len(value.a) + len(value.b),
    )
    explained = [
        _joined(piece for part in each for piece in _explained(part, known)) for each in cut
    ]
    texts = Counter(value for each in explained for value in set(values_in(each)))
    return _widened([_prose_as_one(each, texts) for each in explained])


def values_in(template: Template) -> list[Value]:
    return [part for part in template if isinstance(part, Value)]


def places(template: Template) -> Iterator[tuple[str, Value, str]]:
    """Each value, between the constant texts around it."""
    for at, part in enumerate(template):
        if isinstance(part, Value):
            yield str(template[at - 1]), part, str(template[at + 1])


def key_before(text: str) -> str | None:
    """The option, variable or field that a value after this text is given to."""
    found = _KEY.search(text[-_NEARBY:])
    return found and (found[1] or found[2])


def stands_alone(value: str) -> str:
    """A pattern for it that leaves `1.2.30` alone when it is `1.2.3`, and `cart` when `art`."""
    before = r"(?<!\d)(?<!\d\.)" if value[0].isdigit() else r"(?<![^\W\d_])"
    after = r"(?!\.?\d)" if value[-1].isdigit() else r"(?![a-z])"
    return before * value[0].isalnum() + re.escape(value) + after * value[-1].isalnum()


def _joined(pieces: Iterable[str | Value]) -> Template:
    template: Template = []
    constant: list[str] = []
    for piece in pieces:
        if isinstance(piece, Value):
            template += ["".join(constant), piece]
            constant = []
        else:
            constant.append(piece)
    return [*template, "".join(constant)]


def _by_words(a: str, b: str) -> Iterator[str | Value]:
    """Where only the spacing differs, it is that of `a`."""
    if a == b:
        yield a
        return
    ours, theirs = _WORD.split(a), _WORD.split(b)
    yield ours[0]
    for change, i, i_end, j, j_end in _changes(ours[1::2], theirs[1::2]):
        left, right = ours[2 * i + 1 : 2 * i_end], theirs[2 * j + 1 : 2 * j_end]
        if change == "insert":
            yield " " * (i > 0 and not ours[2 * i])
            yield Value("", "".join(right))
            yield (theirs[2 * j_end] or " ") * (2 * i + 1 < len(ours))
            continue
        if len(left) == len(right):
            for at, (one, other) in enumerate(zip(left, right, strict=True)):
                yield from [one] if at % 2 else _cores(one, other)
        else:
            yield from _cores("".join(left), "".join(right))
        yield ours[2 * i_end]


def _changes(ours: list[str], theirs: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    """Word for word where that fits: a matcher would take `1 2` to `2 3` for a shift."""
    if len(ours) == len(theirs) and sum(map(str.__ne__, ours, theirs)) <= max(2, len(ours) // 4):
        return [("replace", 0, len(ours), 0, len(theirs))]
    return SequenceMatcher(None, ours, theirs).get_opcodes()


def _cores(a: str, b: str) -> Iterator[str | Value]:
    if a == b:
        yield a
        return
    ours, theirs = _ATOM.findall(a), _ATOM.findall(b)
    versions = [[atom for atom in side if VERSION.fullmatch(atom)] for side in (ours, theirs)]
    if versions[0] != versions[1] and len(versions[0]) == len(versions[1]):
        between = zip(_between_versions(ours), _between_versions(theirs), strict=True)
        for (one, other), *version in zip(between, *([*v, ""] for v in versions), strict=True):
            yield from _cores(one, other)
            yield version[0] if version[0] == version[1] else Value(*version)
        return
    head = len(_common([ours, theirs]))
    tail = len(_common([ours[head:][::-1], theirs[head:][::-1]]))
    if head + tail == min(len(ours), len(theirs)):  # `data` and `data_v2`, not nothing and `_v2`.
        if head and ours[head - 1].isalnum():
            head -= 1
        elif tail and ours[-tail].isalnum():
            tail -= 1
    yield "".join(ours[:head])
    yield from _parted(ours[head : len(ours) - tail], theirs[head : len(theirs) - tail])
    yield "".join(ours[len(ours) - tail :])


def _parted(ours: list[str], theirs: list[str]) -> Iterator[str | Value]:
    """A core holds several values if it repeats itself or has constant words."""
    a, b = "".join(ours), "".join(theirs)
    if min(len(ours), len(theirs)) > 1:
        if len(ours) == len(theirs):
            pairs = [Value(*pair) for pair in zip(ours, theirs, strict=True)]
            if len({pair for pair in pairs if pair.a != pair.b}) == 1:
                yield from (pair.a if pair.a == pair.b else pair for pair in pairs)
                return
        words, others = a.split(" "), b.split(" ")
        if len(words) == len(others) > 1 and 2 * sum(map(str.__eq__, words, others)) >= len(words):
            for at, (one, other) in enumerate(zip(words, others, strict=True)):
                yield " " * (at > 0)
                yield from _cores(one, other)
            return
    yield Value(a, b)


def _between_versions(atoms: list[str]) -> list[str]:
    parts: list[list[str]] = [[]]
    for atom in atoms:
        if VERSION.fullmatch(atom):
            parts.append([])
        else:
            parts[-1].append(atom)
    return ["".join(part) for part in parts]


def _explained(part: str | Value, known: Sequence[Value]) -> Iterator[str | Value]:
    if isinstance(part, Value):
        for at, value in enumerate(known):
            if value == part or value.a not in part.a or value.b not in part.b:
                continue
            ours, theirs = part.a.split(value.a), part.b.split(value.b)
            # Inside a word it may be chance, unless it accounts for the whole difference.
            if ours != theirs or min(map(len, value)) < 3:
                ours = re.split(stands_alone(value.a), part.a)
                theirs = re.split(stands_alone(value.b), part.b)
            if len(ours) == len(theirs) > 1:
                for index, (one, other) in enumerate(zip(ours, theirs, strict=True)):
                    yield from [value] * (index > 0)
                    for rest in _cores(one, other):
                        yield from _explained(rest, known[at + 1 :])
                return
    yield part


def _prose_as_one(template: Template, texts: Counter[Value]) -> Template:
    """Two release notes differ in their text, not in a dozen words."""
    prose = [
        2 * index + 1
        for index, (before, value, after) in enumerate(places(template))
        if texts[value] == 1
        and not key_before(before)
        and not VERSION.fullmatch(value.a)
        and not FILE.fullmatch(value.a + _rest_of_word(after))
    ]
    if len(prose) < 2 or not any("\n" in "".join(part) for part in template):
        return template
    span = template[prose[0] : prose[-1] + 1]
    a, b = ("".join(p[side] if isinstance(p, Value) else p for p in span) for side in (0, 1))
    return [*template[: prose[0]], Value(a, b), *template[prose[-1] + 1 :]]


def _widened(found: list[Template]) -> list[Template]:
    befores: dict[Value, list[list[str]]] = defaultdict(list)
    afters: dict[Value, list[list[str]]] = defaultdict(list)
    for template in found:
        neighbours = [None, *values_in(template), None]
        for index, (before, value, after) in enumerate(places(template)):
            befores[value].append(_margin(before, neighbours[index], -1))
            afters[value].append(_margin(after, neighbours[index + 2], 1))
    margins = {}
    for value in befores:
        left = "".join(_common(befores[value])[::-1]).lstrip("._-")
        right = "".join(_common(afters[value])).rstrip("._-")
        is_number = value.a.isdigit() and not FILE.fullmatch(left + value.a + right)
        margins[value] = ("", "") if is_number or _is_whole(value) else (left, right)
    for template in found:
        for at, part in enumerate(template):
            if isinstance(part, Value):
                left, right = margins[part]
                template[at - 1] = str(template[at - 1]).removesuffix(left)
                template[at] = Value(left + part.a + right, left + part.b + right)
                template[at + 1] = str(template[at + 1]).removeprefix(right)
    return found


def _is_whole(value: Value) -> bool:
    return any(kind.fullmatch(value.a) for kind in (VERSION, DATE, HASH))


def _margin(constant: str, beyond: Value | None, way: int) -> list[str]:
    """The atoms that a value could take from the text on one side of it, the nearest first."""
    word = _rest_of_word(constant[::way])
    if beyond and len(word) == len(constant):
        # It joins two values. Beside a version, only its last part is the version's, as in `-v`.
        word = word[: max(0, *map(word.rfind, "._-"))] if _is_whole(beyond) else ""
    return _ATOM.findall(word[::way])[::way]


def _rest_of_word(text: str) -> str:
    found = _REST_OF_WORD.match(text)
    return found[0] if found else ""


def _common(lists: Sequence[Sequence[str]]) -> list[str]:
    """What they all begin with."""
    alike = takewhile(lambda column: len(set(column)) == 1, zip(*lists, strict=False))
    return [column[0] for column in alike]
