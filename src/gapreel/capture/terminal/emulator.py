"""A command's raw output in, rows of cells with the secrets barred out."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable
from itertools import groupby, pairwise

import pyte
from pyte import modes

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.backlog import CUT
from gapreel.capture.terminal.cells import BAR, BLANK, Cells, Line, Style
from gapreel.capture.terminal.masking import Letter, LineMask, RowText, ScreenMask
from gapreel.capture.terminal.rendition import PLAIN, restyled, style_of
from gapreel.capture.terminal.screen import Row, Screen
from gapreel.capture.terminal.sequences import Splitter
from gapreel.timeline.scrub import Provenance, Scrubber

# Anything else is a query or a setting that leaves the picture as it is.
_COMMAND = re.compile(r"(\??)([0-9;:]*)([@-~])")
_CSI = {
    **{final: name for final, name in pyte.Stream.csi.items() if not name.startswith("report")},
    "`": "cursor_to_column",
    "S": "scroll_up",
    "T": "scroll_down",
    "b": "repeat",
}
_TWO_PARAMETERS = "Hfr"
_ALTERNATE_SCREEN = (47, 1047, 1049)
_ORIGIN, _AUTOWRAP, _CARET = 6, 7, 25
_LARGEST_PARAMETER = 9999


class Emulator:
    def __init__(self, scrubber: Scrubber, columns: int, rows: int) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._splitter = Splitter()
        self._line_mask, self._screen_mask = LineMask(scrubber), ScreenMask(scrubber)
        self._suspects: dict[int, Letter] = {}
        self._put_aside = PLAIN
        self._shown: dict[Line, Line] = {}
        self._screen = screen = Screen(columns, rows, self._line_mask)
        self._controls = self._bound({**pyte.Stream.basic, CUT.decode(): "cut"})
        self._escapes = self._bound({**pyte.Stream.escape, "E": "next_line"})
        self._commands = self._bound(_CSI)
        self._commands["s"] = lambda _: screen.save_cursor()
        self._commands["u"] = lambda _: screen.restore_cursor()

    def feed(self, data: bytes) -> None:
        for kind, content in self._splitter.split(self._decoder.decode(data)):
            if kind == "text":
                self._screen.draw(content)
            elif kind == "csi":
                self._command(content)
            elif kind == "escape" and content[0] in "()":
                self._screen.define_charset(content[1:], content[0])
            elif action := (self._controls if kind == "control" else self._escapes).get(content):
                action()

    def expect(self, provenance: Provenance) -> None:
        """What is printed from now on is of this kind."""
        self._line_mask.provenance = provenance

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self._screen.columns, self._screen.lines):
            self.scan(self._screen.lines)  # While the secrets are still whole.
            self._screen.resize(rows, columns)

    def fresh_rows(self) -> list[Row]:
        """The rows first printed on since the last call. They go on changing with the screen."""
        rows = list(self._screen.fresh)
        self._screen.fresh.clear()
        return rows

    def view(self, columns: int, rows: int) -> list[Cells]:
        """The screen or, if that is larger, the part of it where the cursor is."""
        window, cursor = self.scan(rows), self._screen.cursor
        columns = min(columns, self._screen.columns)
        body = [self.cells(self._screen.row(y), columns) for y in window]
        if not cursor.hidden and cursor.x < columns:
            row = body[cursor.y - window.start]
            row += [BLANK] * (cursor.x + 1 - len(row))
            if row[cursor.x] != BAR:
                row[cursor.x] = (row[cursor.x][0], Style(theme.BRIGHT, theme.CARET))
        return body

    def lines(self, columns: int, rows: int) -> list[Line]:
        """As `view`, caret included. A row that has not changed is the same object as before."""
        body, screen = self.view(columns, rows), self._screen
        top = max(0, screen.cursor.y + 1 - rows)
        lines = [
            _line(cells, top + y + 1 < screen.lines and screen.row(top + y + 1).overflow)
            for y, cells in enumerate(body)
        ]
        lines = [self._shown.get(line, line) for line in lines]
        self._shown = {line: line for line in lines}
        return lines

    def scrolled_away(self) -> list[Line]:
        """The rows that scrolled off the top or were cleared since the last call, oldest first."""
        screen = self._screen
        gone, screen.scrolled_away = screen.scrolled_away, []
        if not gone:
            return []
        self.scan(screen.lines)
        rows = [*gone, screen.row(0)]
        self._suspects |= {
            id(s): s for s in self._screen_mask.scan(map(_text, rows), screen.columns)
        }
        return [
            _line(self.cells(row, screen.columns), after.overflow) for row, after in pairwise(rows)
        ]

    def scan(self, rows: int) -> range:
        """Find the secrets in the rows that would be in view, and return those rows."""
        screen = self._screen
        top = max(0, screen.cursor.y + 1 - rows)
        window = range(top, min(screen.lines, top + rows))
        nearby = range(max(0, top - 1), min(screen.lines, window.stop + 1))
        texts = map(_text, [*(() if top else screen.above), *map(screen.row, nearby)])
        suspects = [*self._screen_mask.scan(texts, screen.columns), *self._line_mask.suspects()]
        self._suspects = {id(letter): letter for letter in suspects}
        return window

    def cells(self, row: Row, columns: int) -> Cells:
        """A row as it may be shown, given the last `scan`."""
        used = max(row, default=-1) + 1 if row.default == PLAIN else columns
        cells: Cells = []
        hidden = False
        for x in range(min(used, columns)):
            text = row[x].data
            if text:  # Otherwise it is a wide character's second half, and shares its fate.
                hidden = isinstance(text, Letter) and (text.secret or id(text) in self._suspects)
            cells.append(BAR if hidden else (text, style_of(row[x])))
        return cells

    def _bound(self, names: dict[str, str]) -> dict[str, Callable[..., None]]:
        return {code: getattr(self._screen, name) for code, name in names.items()}

    def _command(self, sequence: str) -> None:
        cursor = self._screen.cursor
        if sequence == "#{":  # xterm's way to put the colours aside, and to take them back.
            self._put_aside = cursor.attrs
        elif sequence == "#}":
            cursor.attrs = self._put_aside
        command = _COMMAND.fullmatch(sequence)
        if command is None:
            return
        private, parameters, final = command.groups()
        if final == "m" and not private:
            cursor.attrs = restyled(cursor.attrs, parameters)
        elif ":" not in parameters:
            numbers = [min(int(n or 0), _LARGEST_PARAMETER) for n in parameters.split(";")]
            if final in "hl":
                for number in numbers:
                    self._switch(number, private=bool(private), on=final == "h")
            elif not private and final in self._commands:
                self._commands[final](*numbers[: 2 if final in _TWO_PARAMETERS else 1])

    def _switch(self, mode: int, *, private: bool, on: bool) -> None:
        if private and mode in _ALTERNATE_SCREEN:
            self._screen.use_alternate(on)
        elif mode in ((_ORIGIN, _AUTOWRAP, _CARET) if private else (modes.IRM,)):
            (self._screen.set_mode if on else self._screen.reset_mode)(mode, private=private)


def _line(cells: Cells, wraps: bool) -> Line:
    runs = groupby(cells, lambda cell: cell[1])
    return Line(tuple(("".join(text for text, _ in run), style) for style, run in runs), wraps)


def _text(row: Row) -> RowText:
    return RowText([row[x].data for x in range(max(row, default=-1) + 1)], row.ended, row.overflow)
