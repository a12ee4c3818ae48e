"""pyte's screen, with what today's programs expect of a terminal and with maskable letters."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any, cast

import pyte
from pyte import charsets, modes
from pyte.screens import Char, Margins, StaticDefaultDict

from gapreel.capture.terminal.cells import MOST_CODE_POINTS_IN_A_CELL, width
from gapreel.capture.terminal.masking import Letter, LineMask
from gapreel.capture.terminal.rendition import PLAIN, is_concealed

_ROWS_KEPT_ABOVE = 4
_MOST_FRESH_ROWS = 100


class Row(StaticDefaultDict[int, Char]):
    used = False
    ended = False
    overflow = False

    def __init__(self, default: Char = PLAIN) -> None:
        super().__init__(default)


class Screen(pyte.Screen):
    def __init__(self, columns: int, lines: int, mask: LineMask) -> None:
        self._mask = mask
        self._main: dict[int, StaticDefaultDict[int, Char]] | None = None
        self._main_cursor = (0, 0)
        self._next_place: tuple[Row, int] | None = None
        self._last_printed = " "
        # Rows that just scrolled away, which may hold the start of a secret that is in view.
        self.above: deque[Row] = deque(maxlen=_ROWS_KEPT_ABOVE)
        # Rows printed on for the first time, for whoever wants to list them.
        self.fresh: deque[Row] = deque(maxlen=_MOST_FRESH_ROWS)
        self.scrolled_away: list[Row] = []
        super().__init__(columns, lines)

    def row(self, y: int) -> Row:
        return cast(Row, self.buffer[y])

    def reset(self) -> None:
        super().reset()
        self.buffer = defaultdict(Row)
        self._main = None
        self.savepoints.clear()

    def draw(self, data: str) -> None:
        if (self.g1_charset if self.charset else self.g0_charset) is charsets.VT100_MAP:
            data = data.translate(charsets.VT100_MAP)
        self._join_or_end_line()
        cursor, attributes = self.cursor, self.cursor.attrs[1:]
        inserting, concealed = modes.IRM in self.mode, is_concealed(cursor.attrs)
        row = self._row_to_print_on()
        letters: list[str] = []
        for character in data:
            taken = min(width(character), self.columns)
            if taken <= 0:
                if taken == 0 and not concealed:
                    self._mask.extend(letters)
                    letters.clear()
                    self._combine(row, character)
                continue
            if cursor.x + taken > self.columns:
                row = self._wrap(taken)
            if inserting:
                self.insert_characters(taken)
            letter = Letter(character)
            letters.append(letter)
            if concealed:  # Only the mask hears of it, since it may be part of a secret.
                row.update(dict.fromkeys(range(cursor.x, cursor.x + taken), self._blank()))
            else:
                row[cursor.x] = Char(letter, *attributes)
                if taken == 2:
                    row[cursor.x + 1] = Char("", *attributes)
            cursor.x += taken
        self._mask.extend(letters)
        self._next_place = row, cursor.x
        self._last_printed = " " if concealed else data[-1:]

    def repeat(self, count: int = 0) -> None:
        self.draw(self._last_printed * min(count or 1, self.columns))

    def carriage_return(self) -> None:
        self._end_line()
        self.cursor.x = 0

    def linefeed(self) -> None:
        """Also returns the carriage, as a TTY's driver would have for output from a pipe."""
        self._end_line()
        self.row(self.cursor.y).ended = True
        self.index()
        # A full-screen program has a TTY in raw mode, and means a bare line feed as "down".
        if self._main is None:
            self.cursor.x = 0

    def next_line(self) -> None:
        self.linefeed()
        self.cursor.x = 0

    def index(self) -> None:
        top, bottom = self._scrolling_region()
        if self.cursor.y == bottom:
            self.above.append(self.row(top))
            if top == 0 and self._main is None:
                self.scrolled_away.append(self.row(top))
        super().index()

    def cut(self) -> None:
        self._mask.cut()
        self._next_place = None

    def scroll_up(self, count: int = 0) -> None:
        self._shift_rows(self._scrolling_region().top, -(count or 1))

    def scroll_down(self, count: int = 0) -> None:
        self._shift_rows(self._scrolling_region().top, count or 1)

    def delete_lines(self, count: int | None = None) -> None:
        # pyte leaves a row in place when the one that should replace it was never touched.
        top, bottom = self._scrolling_region()
        if top <= self.cursor.y <= bottom:
            self._shift_rows(self.cursor.y, -(count or 1))
            self.cursor.x = 0

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        row, blank = self.row(self.cursor.y), self._blank()
        start = self.cursor.x if how == 0 else 0
        end = self.cursor.x + 1 if how == 1 else self.columns
        if blank == row.default:
            for x in [x for x in row if start <= x < end]:
                del row[x]
        else:
            row.update(dict.fromkeys(range(start, end), blank))

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        y, blank = self.cursor.y, self._blank()
        if how == 2 and self._main is None:
            used = max((at + 1 for at, row in self.buffer.items() if row), default=0)
            self.scrolled_away += map(self.row, range(used))
        # 3 clears only the scrollback.
        for erased in {0: range(y + 1, self.lines), 1: range(y), 2: range(self.lines)}.get(how, ()):
            if blank == PLAIN:
                self.buffer.pop(erased, None)
            else:
                self.buffer[erased] = Row(blank)
        if how < 2:
            self.erase_in_line(how)

    def save_cursor(self) -> None:
        """A terminal has one saved cursor, which outlasts a restore; pyte keeps a stack."""
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self) -> None:
        saved = bool(self.savepoints)
        super().restore_cursor()
        if saved:
            self.save_cursor()

    def cursor_to_line(self, line: int | None = None) -> None:
        self.cursor_position(line, self.cursor.x + 1)

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        super().set_margins(top or 1, bottom or self.lines)

    def use_alternate(self, wanted: bool) -> None:
        if wanted and self._main is None:
            self._main, self._main_cursor = self.buffer, (self.cursor.x, self.cursor.y)
            self.buffer = defaultdict(Row)
        elif not wanted and self._main is not None:
            self.buffer, self._main = self._main, None
            self.cursor.x, self.cursor.y = self._main_cursor
            self.margins = None
            self._fit()

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """Unlike pyte's, keeps the top rows for as long as the cursor stays in view."""
        self.lines, self.columns = lines or self.lines, columns or self.columns
        self.tabstops = set(range(8, self.columns, 8))
        self.margins = None
        self._fit()

    def _fit(self) -> None:
        lost = max(0, self.cursor.y + 1 - self.lines)
        kept = {y - lost: row for y, row in self.buffer.items() if 0 <= y - lost < self.lines}
        for row in kept.values():
            for x in [x for x in row if x >= self.columns]:
                del row[x]
        self.buffer = defaultdict(Row, kept)
        self.cursor.x, self.cursor.y = min(self.cursor.x, self.columns), self.cursor.y - lost

    def _scrolling_region(self) -> Margins:
        return self.margins or Margins(0, self.lines - 1)

    def _shift_rows(self, top: int, by: int) -> None:
        region = range(top, self._scrolling_region().bottom + 1)
        moved = {y + by: self.buffer.pop(y) for y in region if y in self.buffer}
        self.buffer.update({y: row for y, row in moved.items() if y in region})

    def _blank(self) -> Char:
        return Char(" ", bg=self.cursor.attrs.bg)

    def _row_to_print_on(self) -> Row:
        row = self.row(self.cursor.y)
        row.ended = False
        if not row.used:
            row.used = True
            self.fresh.append(row)
        return row

    def _wrap(self, taken: int) -> Row:
        if modes.DECAWM in self.mode:
            self.index()
            self.cursor.x = 0
            self.row(self.cursor.y).overflow = True
        else:
            self.cursor.x = self.columns - taken
        return self._row_to_print_on()

    def _combine(self, row: Row, mark: str) -> None:
        x = self.cursor.x - (1 if row[self.cursor.x - 1].data else 2)
        base = row[x].data
        if isinstance(base, Letter) and len(base) < MOST_CODE_POINTS_IN_A_CELL:
            letter = Letter(base + mark)
            letter.secret = base.secret
            row[x] = row[x]._replace(data=letter)
            self._mask.replace_last(letter)

    def _join_or_end_line(self) -> None:
        if self._next_place is not None:
            row, x = self._next_place
            if row is not self.row(self.cursor.y) or x > self.cursor.x:
                self._end_line()
            elif x < self.cursor.x:
                self._mask.extend(" ")

    def _end_line(self) -> None:
        self._mask.end()
        self._next_place = None
