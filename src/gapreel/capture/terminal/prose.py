"""Turns what an agent said or a step printed into cells. It scrubs first, then shortens."""

from __future__ import annotations

import re
from functools import lru_cache

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import BAR, Cells, Style, cells_of, shortened, wrapped
from gapreel.capture.terminal.concealing import without_concealed
from gapreel.capture.terminal.sequences import without_sequences
from gapreel.timeline.scrub import REDACTED, Scrubber

# How much of a text is read. It is far more than is shown, so that a secret is seen whole.
_REACH = 16 * 1024
_LONGEST_LINE = 2048
_BAR_CELLS = 8
_MOST_REMEMBERED = 128

_INLINE = re.compile(
    r"`(?P<code>[^`]++)`"
    r"|\*\*(?P<strong>[^*]++)\*\*"
    r"|(?<![\w*])\*(?P<stress>\w[^*]*+)(?<=\S)\*(?![\w*])"
    r"|\[(?P<link>[^\[\]]++)(?<!\[redacted)\]\([^()\s]++\)"
)
_INLINE_STYLES = {
    "code": Style(theme.CYAN),
    "strong": Style(theme.BRIGHT, bold=True),
    "stress": Style(theme.BRIGHT),
    "link": Style(theme.BLUE, underline=True),
}
_HEADING = re.compile(r"#{1,6} +")
_ITEM = re.compile(r"( {0,12})(?:[-*+]|(\d{1,3}[.)])) +")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


def head_of(text: str) -> str:
    """All that `Typesetter.line` and `markdown` read; cheap enough for any thread."""
    return text[:_REACH]


def tail_of(output: str) -> str:
    """All that `Typesetter.last_lines` reads. A line that has lost its start is left out."""
    if len(output) <= _REACH:
        return output
    return "…\n" + output[-_REACH:].partition("\n")[2]


class Typesetter:
    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber

    def unconcealed(self, text: str) -> str:
        return without_concealed(text, self._scrubber)

    def scrubbed(self, text: str) -> str:
        was_cut = len(text) >= _REACH
        text = _INVISIBLE.sub("", without_sequences(self.unconcealed(text)))
        if was_cut and (spans := self._scrubber.spans(text, unfinished=True)):
            text = text[: spans[-1][0]] + REDACTED + text[spans[-1][1] :]
        return self._scrubber.text(text)

    def line(self, text: str, style: Style) -> Cells:
        # Closing up the white space can bring a secret together, hence the second pass.
        return barred(self._scrubber.text(" ".join(self.scrubbed(text).split())), style)

    def last_lines(self, output: str, count: int, style: Style) -> list[Cells]:
        return [barred(line, style) for line in list(filter(None, self.lines(output)))[-count:]]

    def lines(self, text: str) -> list[str]:
        return [line.rstrip().rpartition("\r")[2] for line in self.scrubbed(text).split("\n")]

    def markdown(self, text: str, columns: int, most_rows: int) -> list[Cells]:
        rows: list[Cells] = []
        fenced = False
        for line in self.scrubbed(text).strip().splitlines():
            if line.lstrip().startswith("```"):
                fenced = not fenced
            elif fenced:
                rows.append(shortened(barred("  " + line, _INLINE_STYLES["code"]), columns))
            elif line.strip():
                rows += self._paragraph(line.rstrip(), columns)
            elif rows and rows[-1]:
                rows.append([])
            if len(rows) > most_rows:
                return [*rows[: most_rows - 1], cells_of("…", Style(theme.QUIET))]
        return rows

    def _paragraph(self, line: str, columns: int) -> list[Cells]:
        style, lead = Style(), ""
        if heading := _HEADING.match(line):
            style, line = _INLINE_STYLES["strong"], line[heading.end() :]
        elif item := _ITEM.match(line):
            lead, line = f"{item[1]}{item[2] or '•'} ", line[item.end() :]
        first, *rest = wrapped(self._inline(line, style), columns - len(lead))
        indent = cells_of(" " * len(lead), Style())
        return [cells_of(lead, Style(theme.QUIET)) + first, *(indent + row for row in rest)]

    def _inline(self, line: str, style: Style) -> Cells:
        runs: list[tuple[str, Style]] = []
        done = 0
        for markup in _INLINE.finditer(line):
            kind = str(markup.lastgroup)
            runs += (line[done : markup.start()], style), (markup[kind], _INLINE_STYLES[kind])
            done = markup.end()
        runs.append((line[done:], style))
        bare = "".join(text for text, _ in runs)
        if done and self._scrubber.spans(bare):  # The markup stood inside a secret.
            runs = [(self._scrubber.text(bare), style)]
        return [cell for run in runs for cell in barred(*run)]


class RememberingTypesetter(Typesetter):
    """For text that is set again in each picture. Nobody may change the cells that it gives."""

    def __init__(self, scrubber: Scrubber) -> None:
        super().__init__(scrubber)
        self._line = lru_cache(_MOST_REMEMBERED)(super().line)
        self._markdown = lru_cache(_MOST_REMEMBERED)(super().markdown)

    def line(self, text: str, style: Style) -> Cells:
        return self._line(text, style)

    def markdown(self, text: str, columns: int, most_rows: int) -> list[Cells]:
        return self._markdown(text, columns, most_rows)


def unbarred(text: str) -> str:
    """A row's text, with the usual word in place of each bar."""
    return REDACTED.join(filter(None, f" {text} ".split(BAR[0])))[1:-1]


def barred(text: str, style: Style) -> Cells:
    first, *rest = text[:_LONGEST_LINE].expandtabs(4).split(REDACTED)
    cells = cells_of(first, style)
    for part in rest:
        cells += [BAR] * _BAR_CELLS + cells_of(part, style)
    return cells
