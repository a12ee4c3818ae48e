"""The cards of what changed: which files matter most, and which of their lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import Diff, Item, Listing, Row
from gapreel.review.paths import is_prose, is_test, language, pure
from gapreel_sdk import results as r
from gapreel_sdk.review_wording import WITHHELD, count_of

COLUMNS = 63
"""Of the smallest type. A changed line may take two rows."""
MOST_ROWS = 9

_MOST_LINES = 3000
_HUNK = re.compile(r"@@(?: -(\d{1,9})\S* \+(\d{1,9}))?")
_WORD = re.compile(r"\w+|\s+|.")
_ROUTINE = re.compile(r"\s*(?:\W*$|(?:import|from|use|using|package)\s|#|//|/?\*)")
_GENERATED = re.compile(
    r"[.-]lock(?:\.\w+)?$|\.(?:min\.\w+|map|snap|svg|sum)$|(?:^|/)(?:dist|vendor|generated)/"
)


def by_importance(review: r.Review) -> list[r.ChangedFile]:
    """What a flag names, then code, then tests and settings, then prose and generated files."""
    flagged = " ".join(flag.message for flag in review.flags if flag.kind != "head_differs")
    told = f"{review.asked or ''} {review.answer or ''}"[:5000]

    def rank(file: r.ChangedFile) -> tuple[object, ...]:
        path = file.path
        return (
            not re.search(rf"(?<![\w/.-]){re.escape(path)}(?![\w/-])", flagged)
            if path in flagged
            else True,
            bool(_GENERATED.search(path)),
            is_prose(path),
            is_test(path) or not language(path),
            file.status == "deleted",
            pure(path).name not in told,
            -min(file.added + file.removed, 40),
        )

    return sorted(review.changes.files, key=rank)


class Patch:
    def __init__(self, file: r.ChangedFile, review: r.Review) -> None:
        self.file, self._note = file, _note(review.changes)
        self._rows = list(_rows(file.patch or ""))
        quoted = (re.findall("[“`](.+?)…?[”`]", flag.message) for flag in review.flags)
        self._clues = [clue for clues in quoted for clue in clues]
        runs = groupby(range(len(self._rows)), lambda at: self._rows[at].sign in "+-")
        blocks = [list(run) for is_changed, run in runs if is_changed]
        self._blocks = sorted(blocks, key=self._worth, reverse=True)

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def card(self, most: int) -> Diff:
        """With at most so many changed lines."""
        while (rows := self._cropped(most)) is None:
            most -= 1
        file, name = self.file, words.cut(words.prose(pure(self.file.path).name), 40)
        verb = {"added": "Added", "deleted": "Deleted"}.get(file.status, "Changed")
        return Diff(
            part="Changed",
            heading="Changed",
            note=self._note,
            caption=f"{verb} {_path(file, 80)}: +{file.added:,} -{file.removed:,}",
            sayings=(f"{verb} {name}.", "A change."),
            path=_path(file, 44),
            added=file.added,
            removed=file.removed,
            rows=tuple(rows),
            unshown=max(0, file.added + file.removed - sum(row.sign in "+-" for row in rows)),
        )

    def _weight(self, at: int) -> float:
        text = self._rows[at].text
        if any(clue in text for clue in self._clues):
            return 100
        return 0.1 if _ROUTINE.match(text) else 1

    def _worth(self, block: list[int]) -> float:
        replaces = len({self._rows[at].sign for at in block}) > 1
        return sum(sorted(map(self._weight, block))[-4:]) * (1 + replaces)

    def _cropped(self, most: int) -> list[Row] | None:
        """None if they would not fit."""
        picked: dict[int, Row] = {}
        for block in self._blocks:
            if (room := most - len(picked)) < min(2, len(block)) and picked:
                break
            picked |= self._best_of(block, room)
        spare = MOST_ROWS - sum(map(height, _fitted(list(picked.values()))))
        if spare < 0:
            return None
        for _ in range(2):
            for at in sorted(picked):
                for near, edge in ((at - 1, at), (at + 1, at + 1)):
                    is_context = 0 <= near < len(self._rows) and self._rows[near].sign == " "
                    is_past_blank = picked[at].sign == " " and not picked[at].text.strip()
                    if is_past_blank or near in picked:
                        continue
                    if spare and is_context and self._joins(edge):
                        picked[near], spare = self._rows[near], spare - 1
        order = sorted(picked)
        while not picked[order[0]].text.strip() and picked[order[0]].sign == " ":
            del order[0]
        while not picked[order[-1]].text.strip() and picked[order[-1]].sign == " ":
            del order[-1]
        gaps = {at for at in order[1:] if at - 1 not in picked or not self._joins(at)}
        return _fitted([picked[at]._replace(after_gap=at in gaps) for at in order])

    def _joins(self, at: int) -> bool:
        return not self._rows[at].after_gap

    def _best_of(self, block: list[int], room: int) -> dict[int, Row]:
        """Both sides of a replacement get their share."""
        old, new = ([at for at in block if self._rows[at].sign == sign] for sign in "-+")
        of_old = min(len(old), max(room // 2, room - len(new)))
        picked: dict[int, Row] = {}
        for side, count in ((old, of_old), (new, min(len(new), room - of_old))):
            weights = [self._weight(at) for at in side]
            first = max(
                range(len(side) - count + 1),
                key=lambda at: sum(weights[at : at + count]),
            )
            picked |= {at: self._rows[at] for at in side[first : first + count]}
        unpaired = [at for at in new if at in picked]
        for before in (at for at in old if at in picked):
            pairs = [(_compared(picked[before], picked[at]), at) for at in unpaired]
            if pairs and (best := max(pairs, key=lambda pair: pair[0][0]))[0][0] >= 0.5:
                (_, picked[before], picked[best[1]]), _ = best
                unpaired.remove(best[1])
        return picked


def height(row: Row) -> int:
    return 1 + (words.width(row.text) > COLUMNS)


def diffstat(files: Sequence[r.ChangedFile], changes: r.Changes, most: int) -> Listing:
    """Of the files that have no card of their own."""
    is_all = len(files) == len(changes.files)
    items = tuple(Item(_path(file, 40), _facts(file)) for file in files[:most])
    counted = count_of(len(files), "file" if is_all else "other file")
    rest = f"and {len(files) - most:,} more" if len(files) > most else ""
    return Listing(
        part="Changed",
        heading="Changed" if is_all else "Also changed",
        note=_note(changes),
        caption=f"Changed {counted}",
        sayings=(f"{counted} changed.",),
        items=items,
        rest=rest,
    )


def in_a_line(files: Sequence[r.ChangedFile]) -> str:
    more = f" and {len(files) - 1:,} more" * (len(files) > 1)
    return f"Also {_path(files[0], 30)} {_facts(files[0])}{more}"


def _note(changes: r.Changes) -> str:
    added, removed = sum(f.added for f in changes.files), sum(f.removed for f in changes.files)
    stat = f"{count_of(len(changes.files), 'file')}, +{added:,} −{removed:,}"
    return stat if changes.basis == "git" else f"{stat}, by its own calls"


def _path(file: r.ChangedFile, columns: int) -> str:
    return words.cut_name(words.prose(file.path[-500:]), columns)


def _facts(file: r.ChangedFile) -> str:
    if file.withheld in ("secrets", "binary", "denied"):
        return WITHHELD[file.withheld].split(",")[0]
    lines = [f"+{file.added:,}"] * bool(file.added) + [f"−{file.removed:,}"] * bool(file.removed)
    return " ".join([file.status] * (file.status != "modified" or not lines) + lines)


def _rows(patch: str) -> Iterator[Row]:
    """A hunk that was made from an agent's call has no line numbers."""
    old = new = None
    is_first = False
    for line in patch.split("\n", _MOST_LINES)[:_MOST_LINES]:
        if hunk := _HUNK.match(line):
            old, new = (int(hunk[1]), int(hunk[2])) if hunk[1] else (None, None)
            is_first = True
        elif (sign := line[:1]) and sign in "+- ":
            yield Row(sign, old if sign == "-" else new, words.code(line[1:]), after_gap=is_first)
            is_first = False
            if old is not None and new is not None:
                old, new = old + (sign != "+"), new + (sign != "-")


def _compared(old: Row, new: Row) -> tuple[float, Row, Row]:
    """How alike they are, and both with their differing words marked."""
    before, after = _WORD.findall(old.text)[:300], _WORD.findall(new.text)[:300]
    edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    same = sum(len("".join(before[a:b]).strip()) for tag, a, b, _, _ in edits if tag == "equal")

    def marked(row: Row, parts: list[str], spans: Iterator[tuple[int, int]]) -> Row:
        marks = tuple((len("".join(parts[:a])), len("".join(parts[:b]))) for a, b in spans)
        return row._replace(marks=marks)

    differing = [edit for edit in edits if edit[0] != "equal"]
    return (
        2 * same / max(1, len(old.text.strip()) + len(new.text.strip())),
        marked(old, before, ((a, b) for _, a, b, _, _ in differing)),
        marked(new, after, ((a, b) for _, _, _, a, b in differing)),
    )


def _fitted(rows: list[Row]) -> list[Row]:
    """Without their common indentation. A long line is cut so that its first mark stays."""
    indents = (len(row.text) - len(row.text.lstrip(" ")) for row in rows if row.text.strip())
    indent = min(indents, default=0)
    fitted = []
    for row in rows:
        columns = COLUMNS if row.sign == " " else 2 * COLUMNS - 16
        text, shift = row.text[indent:], indent
        first = row.marks[0][0] - indent if row.marks else 0
        if words.width(text) > columns and words.width(text[:first]) > columns - 30:
            start = text.find(" ", first - 30, first - 10) + 1 or first - 20
            text, shift = f"…{text[start:]}", indent + start - 1
        if words.width(text) > columns:
            text = f"{words.head(text, columns - 1)}…"
        marks = tuple((max(0, start - shift), max(0, end - shift)) for start, end in row.marks)
        fitted.append(row._replace(text=text, marks=marks))
    return fitted
