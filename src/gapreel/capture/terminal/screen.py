"""A terminal's rows and cursor, and what each command does to them. It follows xterm.

pyte makes an object for every printed character, which costs several times what all the rest of
a recording may, and it loses the background colour in most edits.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gapreel.capture.terminal.cells import Style, cell_width, joined, width
from gapreel.capture.terminal.masking import LineMask
from gapreel.capture.terminal.rendition import PLAIN, Pen, blank_of, pieces_of
from gapreel.capture.terminal.row import UNPRINTED, Row

ROWS_KEPT_ABOVE = 4
_MOST_STRETCHES_KEPT = 512
_TAB = 8


class _Saved(NamedTuple):
    x: int = 0
    y: int = 0
    pen: Pen = PLAIN
    from_margin: bool = False
    line_drawing: tuple[bool, bool] = (False, False)
    charset: int = 0


class Screen:
    """A count of 0 means 1. The cursor is past the last column while a wrap is due."""

    x: int
    y: int
    pen: Pen
    _line_drawing: tuple[bool, bool]

    def __init__(self, columns: int, lines: int, mask: LineMask) -> None:
        self.columns, self.lines, self._mask = columns, lines, mask
        self.rows: list[Row] = []
        # Rows that just scrolled away, which may hold the start of a secret that is in view.
        self.above: deque[Row] = deque(maxlen=ROWS_KEPT_ABOVE)
        # Rows that a terminal would have moved to its scrollback, until someone takes them.
        self.scrolled_away: list[Row] = []
        self._main: tuple[list[Row], _Saved] | None = None
        self._printed_on: Row | None = None
        self._printed_to = 0
        self._last_printed = " "
        self._may_join = False
        # Programs redraw the same text again and again. It is unmasked, so it ends with the screen.
        self._pieces_of = lru_cache(_MOST_STRETCHES_KEPT)(pieces_of)
        self.reset()

    def reset(self) -> None:
        self.use_alternate(False)
        self._keep_screen()
        self.rows = [Row() for _ in range(self.lines)]
        self._saved = self._put_aside = _Saved()
        self._top, self._bottom = 0, self.lines - 1
        self._tabs = set(range(_TAB, self.columns, _TAB))
        self.shows_caret, self.wraps, self.inserts = True, True, False
        self._restore(self._saved)

    def print(self, stretch: str) -> None:
        """Text, with any colour codes in it."""
        pieces, pen = self._pieces_of(self.pen, stretch, self._line_drawing[self._charset])
        if pieces and (self._printed_on is not self.rows[self.y] or self._printed_to != self.x):
            self._join_or_end_line()
        for text, styles, is_narrow, concealed in pieces:
            if not is_narrow:
                self._print_special(text, styles[0], concealed)
            elif self._may_join and self._join(text[0], concealed):
                self._print_narrow(text[1:], styles[1:], concealed)
            else:
                self._print_narrow(text, styles, concealed)
        self.pen = pen
        if pieces:
            self._printed_to = self.x
            self._last_printed = " " if concealed else text[-1]

    def repeat(self, count: int) -> None:
        self.print(self._last_printed * min(count or 1, self.columns))

    def cut(self) -> None:
        self._mask.cut()
        self._printed_on = None

    def carriage_return(self) -> None:
        self._end_line()
        self.x = 0

    def linefeed(self) -> None:
        """Also returns the carriage, as a TTY's driver would have for output from a pipe."""
        self._end_line()
        row = self.rows[self.y]
        if not row.ended:
            row.ended, row.reading = True, None
        self.index()
        # A full-screen program has a TTY in raw mode, and means a bare line feed as "down".
        if self._main is None:
            self.x = 0

    def next_line(self) -> None:
        self.linefeed()
        self.x = 0

    def index(self) -> None:
        if self.y == self._bottom:
            self.scroll_up(1)
        elif self.y < self.lines - 1:
            self.y += 1

    def reverse_index(self) -> None:
        if self.y == self._top:
            self.scroll_down(1)
        elif self.y:
            self.y -= 1

    def up(self, count: int) -> None:
        self.y = max(self.y - (count or 1), self._top if self.y >= self._top else 0)
        if self.x == self.columns:
            self.x -= 1

    def down(self, count: int) -> None:
        last = self._bottom if self.y <= self._bottom else self.lines - 1
        self.y = min(self.y + (count or 1), last)
        if self.x == self.columns:
            self.x -= 1

    def forward(self, count: int) -> None:
        self.x = min(self.x + (count or 1), self.columns - 1)

    def back(self, count: int = 1) -> None:
        self.x = max(0, min(self.x, self.columns - 1) - (count or 1))

    def up_to_start(self, count: int) -> None:
        self.up(count)
        self.carriage_return()

    def down_to_start(self, count: int) -> None:
        self.down(count)
        self.carriage_return()

    def to_column(self, column: int) -> None:
        self.x = min(column or 1, self.columns) - 1

    def to_line(self, line: int) -> None:
        self.to_place(line, self.x + 1)

    def to_place(self, line: int = 1, column: int = 1) -> None:
        self.x = (column or 1) - 1 if column < self.columns else self.columns - 1
        if self._from_margin:
            self.y = min(self._top + (line or 1) - 1, self._bottom)
        else:
            self.y = (line or 1) - 1 if line < self.lines else self.lines - 1

    def tab(self, count: int = 1) -> None:
        stops = sorted(stop for stop in self._tabs if stop > self.x)[(count or 1) - 1 :]
        self.x = stops[0] if stops else max(self.x, self.columns - 1)

    def tab_back(self, count: int) -> None:
        stops = sorted(stop for stop in self._tabs if stop < self.x)
        self.x = stops[-(count or 1)] if (count or 1) <= len(stops) else 0

    def set_tab(self) -> None:
        self._tabs.add(min(self.x, self.columns - 1))

    def clear_tabs(self, how: int) -> None:
        self._tabs -= {0: {self.x}, 3: self._tabs}.get(how, set())

    def scroll_up(self, count: int) -> None:
        gone = self._pull_up(self._top, count)
        self.above += gone
        if self._top == 0 and self._main is None:
            self.scrolled_away += gone

    def scroll_down(self, count: int) -> None:
        self._push_down(self._top, count)

    def insert_lines(self, count: int) -> None:
        if self._top <= self.y <= self._bottom:
            self._push_down(self.y, count)
            self.carriage_return()

    def delete_lines(self, count: int) -> None:
        if self._top <= self.y <= self._bottom:
            self._pull_up(self.y, count)
            self.x = 0

    def insert_characters(self, count: int) -> None:
        row = self.rows[self.y]
        row.insert(self.x, min(count or 1, self.columns), blank_of(self.pen))
        row.shorten(self.columns)

    def delete_characters(self, count: int) -> None:
        row, count = self.rows[self.y], min(count or 1, self.columns - self.x)
        row.delete(self.x, self.x + count)
        row.erase(self.columns - count, self.columns, blank_of(self.pen))

    def erase_characters(self, count: int) -> None:
        end = min(self.x + (count or 1), self.columns)
        self.rows[self.y].erase(self.x, end, blank_of(self.pen))

    def erase_in_line(self, how: int) -> None:
        row = self.rows[self.y]
        if how == 1:
            row.erase(0, min(self.x + 1, self.columns), blank_of(self.pen))
        elif how < 3:
            start = 0 if how else self.x
            row.erase(start, self.columns, blank_of(self.pen))
            if row.wraps and start < self.columns:
                row.wraps, row.line, row.reading = False, None, None

    def erase_in_display(self, how: int) -> None:
        """3 would clear only the scrollback, and a recording keeps that."""
        if how == 2 or (how, self.x, self.y) == (0, 0, 0):
            self._keep_screen()
            self.rows = self._blank_rows(self.lines)
        elif how < 2:
            start, end = (0, self.y) if how else (self.y + 1, self.lines)
            self.rows[start:end] = self._blank_rows(end - start)
            self.erase_in_line(how)

    def set_margins(self, top: int, bottom: int = 0) -> None:
        top, bottom = (top or 1) - 1, min(bottom or self.lines, self.lines) - 1
        if top < bottom:
            self._top, self._bottom = top, bottom
            self.to_place()

    def count_from_margin(self, wanted: bool) -> None:
        self._from_margin = wanted
        self.to_place()

    def define_charset(self, charset: int, *, line_drawing: bool) -> None:
        first, second = self._line_drawing
        self._line_drawing = (first, line_drawing) if charset else (line_drawing, second)

    def use_charset(self, charset: int) -> None:
        self._charset = charset

    def save_cursor(self, _: int = 0) -> None:
        self._saved = self._cursor()

    def restore_cursor(self, _: int = 0) -> None:
        self._restore(self._saved)

    def put_pen_aside(self) -> None:
        self._put_aside = self._cursor()

    def take_pen_back(self) -> None:
        self.pen = self._put_aside.pen

    def use_alternate(self, wanted: bool) -> None:
        if wanted and self._main is None:
            self._main, self.rows = (self.rows, self._cursor()), self._blank_rows(self.lines)
        elif not wanted and self._main is not None:
            (self.rows, cursor), self._main = self._main, None
            self.x, self.y = cursor.x, cursor.y
            self._fit()

    def resize(self, columns: int, lines: int) -> None:
        """Keeps the top rows for as long as the cursor stays in view."""
        self.columns, self.lines = columns, lines
        self._tabs = set(range(_TAB, columns, _TAB))
        self._fit()

    def _fit(self) -> None:
        lost = max(0, self.y + 1 - self.lines)
        if self._main is None:
            self.scrolled_away += self.rows[:lost]
        self.rows = self.rows[lost : lost + self.lines]
        self.rows += (Row() for _ in range(self.lines - len(self.rows)))
        for row in self.rows:
            row.shorten(self.columns)
        self.x, self.y = min(self.x, self.columns), self.y - lost
        self._top, self._bottom = 0, self.lines - 1

    def _cursor(self) -> _Saved:
        return _Saved(
            self.x, self.y, self.pen, self._from_margin, self._line_drawing, self._charset
        )

    def _restore(self, saved: _Saved) -> None:
        self.x = min(saved.x, self.columns - 1)
        self.y = min(saved.y, self.lines - 1)
        self.pen = saved.pen
        self._from_margin, self._line_drawing, self._charset = saved[3:]

    def _keep_screen(self) -> None:
        if self._main is None:
            used = max((y + 1 for y, row in enumerate(self.rows) if row.used), default=0)
            self.scrolled_away += self.rows[:used]

    def _blank_rows(self, count: int) -> list[Row]:
        rows = [Row() for _ in range(count)]
        if self.pen.paper is not None:
            for row in rows:
                row.erase(0, self.columns, blank_of(self.pen))
        return rows

    def _pull_up(self, y: int, count: int) -> list[Row]:
        end = self._bottom + 1
        count = min(count or 1, end - y)
        gone = self.rows[y : y + count]
        self.rows[end:end] = self._blank_rows(count)
        del self.rows[y : y + count]
        return gone

    def _push_down(self, y: int, count: int) -> None:
        end = self._bottom + 1
        count = min(count or 1, end - y)
        del self.rows[end - count : end]
        self.rows[y:y] = self._blank_rows(count)

    def _print_narrow(self, text: str, styles: Sequence[Style], concealed: bool) -> None:
        """Characters of one cell each. Only the mask hears of concealed ones."""
        self._may_join = False
        while text:
            if self.x >= self.columns:
                self._wrap(1)
            room = self.columns - self.x
            part, serial = text[:room], self._mask.next_serial
            count = len(part)
            if concealed:
                self._put(" " * count, styles[:room], [UNPRINTED] * count)
            else:
                self._put(part, styles[:room], range(serial, serial + count))
            self._mask.extend(part)
            if count < room:
                return
            text, styles = text[room:], styles[room:]

    def _print_special(self, character: str, style: Style, concealed: bool) -> None:
        if self._join(character, concealed) or width(character) <= 0:
            return
        self._may_join = False
        if self.columns == 1:
            self._print_narrow(character, [blank_of(self.pen)], concealed=True)
            return
        if concealed:
            self._put_wide([" ", " "], style, UNPRINTED)
        else:
            self._put_wide([character, ""], style, self._mask.next_serial)
        self._mask.extend(character)

    def _put_wide(self, halves: list[str], style: Style, serial: int) -> None:
        if self.x + 2 > self.columns:
            self._wrap(2)
        self._put(halves, [style, style], [serial, UNPRINTED])

    def _join(self, character: str, concealed: bool) -> bool:
        """Add a mark, or the next part of an emoji, to the cell before the cursor."""
        row, x = self.rows[self.y], self.x - 1
        if concealed or not 0 <= x < len(row.letters):
            return False
        x -= not row.letters[x]
        style, serial = row.styles[x], row.serials[x]
        if serial == UNPRINTED or (whole := joined(row.letters[x], character)) is None:
            return False
        if cell_width(whole) > cell_width(row.letters[x]):
            if self.columns == 1:
                return False
            row.erase(x, x + 1, style)
            self.x = x
            self._put_wide([whole, ""], style, serial)
        else:
            row.letters[x], row.line, row.reading = whole, None, None
        self._note_printing_on(self.rows[self.y])
        self._mask.extend(character)
        self._may_join = True
        return True

    def _put(self, letters: Sequence[str], styles: Sequence[Style], serials: Sequence[int]) -> None:
        row = self.rows[self.y]
        if self.inserts:
            self.insert_characters(len(letters))
        row.put(self.x, letters, styles, serials)
        self.x += len(letters)
        row.ended = False
        self._note_printing_on(row)

    def _note_printing_on(self, row: Row) -> None:
        if row is not self._printed_on:
            self._printed_on = row
            self._mask.rows.append(row)
            row.used = True

    def _wrap(self, taken: int) -> None:
        if self.wraps:
            row = self.rows[self.y]
            row.wraps, row.line, row.reading = True, None, None
            self.index()
            self.x = 0
        else:
            self.x = self.columns - taken

    def _join_or_end_line(self) -> None:
        if self._printed_on is self.rows[self.y] and self._printed_to < self.x:
            self._mask.extend(" ")
        elif self._printed_on:
            self._end_line()

    def _end_line(self) -> None:
        self._mask.end()
        self._printed_on, self._may_join = None, False
