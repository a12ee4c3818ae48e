"""Secrets in tables: under a heading that names them, or after their name in a row."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.timeline.secrets import Span
from gapreel.timeline.secrets.fields import is_literal
from gapreel.timeline.secrets.literals import is_password_like, is_wordy
from gapreel.timeline.secrets.mentions import Mention
from gapreel.timeline.secrets.names import Claim
from gapreel.timeline.secrets.passage import Passage
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.reading import Value

# In the order in which they are tried. A cell is what is found, not what lies between.
_CELLS = (
    ("|", re.compile(r"(?:^|(?<=\|))[^|]*+")),
    ("│", re.compile(r"(?:^|(?<=│))[^│]*+")),
    ("\t", re.compile(r"(?:^|(?<=\t))[^\t]*+")),
    (",", re.compile(r"""(?:^|(?<=,)) ?(?:"(?:[^"]|"")*+"|'(?:[^']|'')*+'|[^,]*+)""")),
    (";", re.compile(r'(?:^|(?<=;))(?:"(?:[^"]|"")*+"|[^;]*+)')),
    ("  ", re.compile(r"\S++(?: \S++)*+")),
)
_HEADING = re.compile(r"(?:[A-Za-z_#][\w ./-]{0,40})?")
_ENDS_CELL = re.compile(r"(?: \w{1,20}+)?[\"'`]?(?: *+(?:[|│\t,;\r\n]|$)|  )")
_RULE = re.compile(r"[\s|+:=─-╿-]*")
_INSERT = re.compile(r"(?i)\binsert\s[^(]{1,100}\(([^()]*+)\Z")
_VALUES = re.compile(r"(?i)[^()]{0,400}+\)\s*+values\s*+")
_ROW = re.compile(r"\(((?:'(?:[^']|'')*+'|\([^()]*+\)|[^()'])*+)\)\s*+,?\s*+")
_LONGEST_ROW = 4000
_PATIENCE = 30
"""How many rows in a row may have no secret before the column is taken to have no more."""


def in_table(passage: Passage, mention: Mention) -> Iterator[Value]:
    if "(" in mention.before and (columns := _INSERT.search(mention.before)):
        yield from _inserted(passage, mention, columns[1].count(","))
        return
    if not _ENDS_CELL.match(passage.text, mention.end):
        return
    line = mention.before + mention.name + passage.line_after(mention.end)
    cells = next((cells for mark, cells in _CELLS if mark in line.strip()), None)
    if not cells or ", " in line or line.rstrip().endswith((",", ";", ")")):
        return
    if passage.likely_provenance_at(mention.end) <= Provenance.CODE:
        return
    start = mention.start - len(mention.before)
    row = _cells(passage, cells, (start, start + len(line)))
    column = next((n for n, cell in enumerate(row) if cell.end >= mention.end), len(row))
    if column == len(row) or not _HEADING.fullmatch(row[column].text):
        return
    if all(_HEADING.fullmatch(cell.text) and is_wordy(cell.text or "a") for cell in row):
        # "Key  Value" heads a table of names, each of which speaks for its own row.
        if mention.claim is Claim.SECRET or len(row) > 2 or mention.name.lower() != "key":
            yield from _column(passage, mention, cells, row, column, start + len(line))
    elif mention.claim is Claim.SECRET and row[column].end == mention.end:
        for cell in row[column + 1 : column + 2]:
            if any(is_password_like(word, announced=True) for word in cell.text.split()[:6]):
                yield cell


def _column(
    passage: Passage,
    mention: Mention,
    cells: re.Pattern[str],
    heading: list[Value],
    column: int,
    start: int,
) -> Iterator[Value]:
    is_ruled, patience = False, _PATIENCE
    for line in passage.lines(start):
        if (patience := patience - 1) < 0:
            return
        if _RULE.fullmatch(line[0]):
            is_ruled = True
            continue
        row = _cells(passage, cells, line.span()) if len(line[0]) < _LONGEST_ROW else []
        # A row of words is a heading of its own, so no line is read for more than one.
        if len(row) != len(heading) or (row[column].text.lower() == heading[column].text.lower()):
            return
        value = row[column]
        is_plain = not is_password_like(value.text, announced=mention.claim is Claim.SECRET)
        if is_plain and not (is_ruled or "," in line[0]):
            return
        is_password = "pass" in mention.name.lower() and len(value.text) > 3
        is_password = is_password and not (" " in value.text and not is_ruled)
        if (is_password or not is_plain) and _is_secret(passage, mention, value):
            patience = _PATIENCE
            yield value


def _inserted(passage: Passage, mention: Mention, column: int) -> Iterator[Value]:
    found = _VALUES.match(passage.text, mention.end)
    while found and (found := _ROW.match(passage.text, found.end(), found.end() + _LONGEST_ROW)):
        for value in _cells(passage, dict(_CELLS)[","], found.span(1))[column : column + 1]:
            if value.is_quoted and _is_secret(passage, mention, value):
                yield value


def _is_secret(passage: Passage, mention: Mention, value: Value) -> bool:
    return is_literal(mention.name, mention.claim, value.text, passage.provenance_at(value.start))


def _cells(passage: Passage, cells: re.Pattern[str], row: Span) -> list[Value]:
    found = []
    for cell in cells.finditer(passage.text[row[0] : row[1]]):
        text = cell[0].strip().strip("\"'`")
        start = row[0] + cell.start() + cell[0].find(text)
        found.append(Value(start, start + len(text), text, text != cell[0].strip()))
    return found
