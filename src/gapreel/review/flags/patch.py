"""A file's patch as lines of before and after, with comments and strings told from code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from gapreel.review.paths import language, pure
from gapreel.timeline.shortening import shortened
from gapreel_sdk import results as r

T = TypeVar("T")
_LONGEST_LINE = 1000
_EDITS_KEPT = 50
_HEADER = re.compile(r"@@(?: -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@)? ?(.*)")
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_C_LIKE = r'(?P<comment>//.*)|(?P<open>/\*|"""|`)|'
_LEXERS = {
    "python": rf"""(?P<comment>#.*)|(?P<open>\"\"\"|''')|{_STRING}""",
    "ruby": rf"(?P<comment>#(?!\{{).*)|(?P<open>^=begin)|{_STRING}",
    "php": rf"(?P<comment>(?://|#(?!\[)).*)|(?P<open>/\*)|{_STRING}",
    "rust": r"""(?P<comment>//.*)|(?P<open>/\*)|"(?:[^"\\]|\\.)*+"|'\\?.'""",
    "javascript": rf"{_C_LIKE}{_STRING}|(?<=[(,=] )/(?:[^/\\]|\\.)++/|(?<=\()/(?:[^/\\]|\\.)++/",
    "c": _C_LIKE + _STRING,
    "xml": r"(?P<open><!--)",
    "other": rf"(?P<comment>(?:^|(?<=\s))(?:#|//).*|^\s*;.*)|(?P<open>(?<!\S)/\*(?=\*?\s))"
    rf"|{_STRING}",
}
_COMMENT_ENDS = {"/*": "*/", "<!--": "-->", "=begin": "=end"}


@dataclass(slots=True, eq=False)
class Line:
    raw: str
    is_changed: bool
    text: str = ""
    """Without comments."""
    code: str = ""
    """Without comments, and with every string empty."""

    @property
    def indent(self) -> int:
        return len(self.raw) - len(self.raw.lstrip())


@dataclass(slots=True)
class Hunk:
    heading: str
    """The line above it that git takes for the start of a function."""
    rows: list[tuple[str, str]] = field(default_factory=list)
    """Each is a sign and a line."""
    may_overlap: bool = True


@dataclass(slots=True)
class Passage:
    """One side of a hunk."""

    heading: str
    lines: list[Line]


class Diff:
    def __init__(self, file: r.ChangedFile) -> None:
        self.file = file
        self.path = file.path
        self.name = pure(file.path).name
        self.language = language(file.old_path or file.path)
        self.is_new = file.status == "added"

    @cached_property
    def before(self) -> list[Passage]:
        return [self._side(hunk, "-") for hunk in self._hunks]

    @cached_property
    def after(self) -> list[Passage]:
        return [self._side(hunk, "+") for hunk in self._hunks]

    @cached_property
    def added(self) -> list[Line]:
        """Without those that only moved or were laid out anew."""
        return _lacking(self.after, self.before)

    @cached_property
    def removed(self) -> list[Line]:
        return _lacking(self.before, self.after)

    @property
    def fragments(self) -> Iterator[tuple[Line, Line]]:
        """The old and new text of each edit that may have replaced only part of a line."""
        for hunk, old, new in zip(self._hunks, self.before, self.after, strict=True):
            is_bare = hunk.may_overlap and [mark for mark, _ in hunk.rows] in (["-"], ["-", "+"])
            if is_bare and not old.lines[0].indent:
                yield old.lines[0], new.lines[0] if new.lines else Line("", True)

    @property
    def is_overwritten(self) -> bool:
        """A tool wrote the whole file, so what it held before is not known."""
        is_whole = any(_is_whole_file(hunk) for hunk in self._hunks)
        return self.file.status == "modified" and is_whole

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        """A quick look, which saves reading most patches line by line."""
        return bool(pattern.search(self.file.patch or ""))

    @cached_property
    def _hunks(self) -> list[Hunk]:
        hunks: list[Hunk] = []
        for hunk in _read(self.file.patch or ""):
            if hunk.may_overlap and _is_whole_file(hunk):
                hunks = [] if self.is_new else [each for each in hunks if not _is_whole_file(each)]
            earlier = hunks[-_EDITS_KEPT:] if hunk.may_overlap else []
            if not any(_apply(hunk, each) for each in reversed(earlier)):
                _cancel(hunk, earlier)
                hunks.append(hunk)
        return hunks

    def _side(self, hunk: Hunk, sign: str) -> Passage:
        lines = [Line(text, mark == sign) for mark, text in hunk.rows if mark in (sign, " ")]
        is_xml = re.search(r"\.(xml|\w\wproj|props|runsettings)\b", self.name)
        kind = self.language or ("xml" if is_xml else "other")
        _split_off_comments(lines, re.compile(_LEXERS.get(kind, _LEXERS["c"])))
        return Passage(hunk.heading, lines)


def tokens(text: str) -> tuple[str, ...]:
    """What is left of code when a formatter's choices are taken away."""
    return tuple(re.findall(r"\w+(?:\.\d+)?|[^\w\s\"'`,;(){}\\]", text))


def quoted(text: str) -> str:
    """A piece of evidence, short enough for a message."""
    return f"“{shortened(' '.join(text.split()).rstrip(',;'), 90)}”"


def surplus(ours: Iterable[T], theirs: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    """Ours that are left, in order, once each of theirs has taken the first with its key."""
    counts = Counter(map(key, theirs))
    return [each for each in ours if not _take(counts, key(each))]


def _lacking(side: Sequence[Passage], other: Sequence[Passage]) -> list[Line]:
    ours, theirs = ([x for each in p for x in each.lines if x.is_changed] for p in (side, other))
    return [line for line in surplus(ours, theirs, lambda x: tokens(x.text)) if tokens(line.text)]


def _read(patch: str) -> Iterator[Hunk]:
    hunk, reached = Hunk(""), 0
    for row in patch.removesuffix("\n").split("\n"):
        if header := _HEADER.match(row):
            if hunk.rows:
                yield hunk
            start = int(header[1] or 0)
            # Git's hunks go down the file. Any others are edits, one after another.
            hunk = Hunk(header[3][:_LONGEST_LINE], may_overlap=start <= reached)
            reached = start + int(header[2] or 1) - 1 if start else 2**62
        elif row[:1] in ("+", "-", " ", ""):
            hunk.rows.append((row[:1] or " ", row[1:_LONGEST_LINE].rstrip()))
    if hunk.rows:
        yield hunk


def _is_whole_file(hunk: Hunk) -> bool:
    if any(mark != "+" for mark, _ in hunk.rows):
        return False
    opening = r"(import|from|package|use|using|require|const .*require)\b|<\?php|\{$"
    return any(re.match(opening, text) for _, text in hunk.rows[:20])


def _apply(edit: Hunk, earlier: Hunk) -> bool:
    """Make an edit within an earlier one, if all of the lines that it needs are there."""
    needed = [text for mark, text in edit.rows if mark != "+"]
    places = [at for at, (mark, _) in enumerate(earlier.rows) if mark != "-"]
    there = "\n".join(["", *(earlier.rows[at][1] for at in places), ""])
    offset = there.find("\n".join(["", *needed, ""]))
    if offset < 0 or not any(needed):
        return False
    at = places[there.count("\n", 0, offset)]
    rows = earlier.rows[:at]
    for mark, text in edit.rows:
        if mark == "+":
            rows.append((mark, text))
            continue
        while earlier.rows[at][0] == "-":
            rows.append(earlier.rows[at])
            at += 1
        if mark == " ":
            rows.append(earlier.rows[at])
        elif earlier.rows[at][0] == " ":
            rows.append(("-", text))
        at += 1
    earlier.rows = rows + earlier.rows[at:]
    return True


def _cancel(edit: Hunk, earlier: Sequence[Hunk]) -> None:
    """A line that one edit adds and a later one removes was never in the project."""
    removed = Counter(row[1] for row in edit.rows if row[0] == "-" and row[1].strip())
    left = removed.copy()
    for hunk in earlier if removed else ():
        hunk.rows = [row for row in hunk.rows if row[0] != "+" or not _take(left, row[1])]
    undone = removed - left
    edit.rows = [row for row in edit.rows if row[0] != "-" or not _take(undone, row[1])]


def _take(counts: Counter[T], key: T) -> bool:
    if counts[key] <= 0:
        return False
    counts[key] -= 1
    return True


def _split_off_comments(lines: Sequence[Line], lexer: re.Pattern[str]) -> None:
    opened = ""
    for line in lines:
        raw, at = line.raw, 0
        if not opened and re.match(r"\s+\*(\s|/|$)", raw):
            continue  # The hunk begins inside a comment.
        while at < len(raw):
            if opened:
                closer = _COMMENT_ENDS.get(opened, opened)
                end = raw.find(closer, at)
                stop = len(raw) if end < 0 else end + len(closer)
                line.text += "" if opened in _COMMENT_ENDS else raw[at:stop]
                opened, at = opened if end < 0 else "", stop
                continue
            found = lexer.search(raw, at)
            plain = raw[at : found.start() if found else None]
            line.text += plain
            line.code += plain
            if not found or found.lastgroup == "comment":
                break
            at = found.end()
            if found[0] not in _COMMENT_ENDS:
                line.text += found[0]
                line.code += '""'
            if found.lastgroup == "open" and not _ends_unseen_string(line, found):
                opened = found[0]


def _ends_unseen_string(line: Line, quote: re.Match[str]) -> bool:
    """A hunk can begin inside a long string, whose closing quotes then look like opening ones."""
    before, rest = line.raw[: quote.start()].strip(), line.raw[quote.end() :].strip()
    if quote[0] in _COMMENT_ENDS or re.search(r"[=(,:\[+] ?[a-z]{0,2}$|^return$|^[rfb]$", before):
        return False
    if not before and not rest:
        return not line.is_changed
    return not rest.strip(",;)}] ") or (not before and rest[0] in ",).")
