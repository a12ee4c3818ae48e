"""A command's raw output in, rows with the secrets barred out."""

from __future__ import annotations

import codecs
import re
import time
from collections.abc import Callable
from functools import lru_cache, partial

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.backlog import CUT
from gapreel.capture.terminal.beginnings import Beginning, beginnings
from gapreel.capture.terminal.cells import Line, Style
from gapreel.capture.terminal.masking import LineMask, ScreenMask, Search
from gapreel.capture.terminal.row import SECRET, Row
from gapreel.capture.terminal.screen import ROWS_KEPT_ABOVE, Screen
from gapreel.capture.terminal.sequences import Splitter, stretches_and_commands
from gapreel.timeline.scrub import Provenance, Scrubber

Action = Callable[[], object]

LONGEST_UPDATE_S = 1.0
"""How long the end of a synchronized update is waited for."""
_LARGEST_UPDATE = 1024 * 1024
_MOST_ACTIONS_KEPT = 1024
_LARGEST_PARAMETER = 9999
_CARET = Style(theme.BRIGHT, theme.CARET)

# Anything that these tables lack is a query or a setting that leaves the picture as it is.
_CONTROLS: dict[str, Callable[[Screen], None]] = {
    "\b": Screen.back,
    "\t": Screen.tab,
    **dict.fromkeys("\n\v\f", Screen.linefeed),
    "\r": Screen.carriage_return,
    "\x0e": partial(Screen.use_charset, charset=1),
    "\x0f": partial(Screen.use_charset, charset=0),
    "\x1b7": Screen.save_cursor,
    "\x1b8": Screen.restore_cursor,
    "\x1bc": Screen.reset,
    "\x1bD": Screen.index,
    "\x1bE": Screen.next_line,
    "\x1bH": Screen.set_tab,
    "\x1bM": Screen.reverse_index,
    "\x1b[#{": Screen.put_pen_aside,
    "\x1b[#}": Screen.take_pen_back,
    CUT.decode(): Screen.cut,
}
_COMMANDS: dict[str, Callable[..., None]] = {
    "@": Screen.insert_characters,
    "A": Screen.up,
    **dict.fromkeys("Be", Screen.down),
    **dict.fromkeys("Ca", Screen.forward),
    "D": Screen.back,
    "E": Screen.down_to_start,
    "F": Screen.up_to_start,
    **dict.fromkeys("G`", Screen.to_column),
    **dict.fromkeys("Hf", Screen.to_place),
    "I": Screen.tab,
    "J": Screen.erase_in_display,
    "K": Screen.erase_in_line,
    "L": Screen.insert_lines,
    "M": Screen.delete_lines,
    "P": Screen.delete_characters,
    "S": Screen.scroll_up,
    "T": Screen.scroll_down,
    "X": Screen.erase_characters,
    "Z": Screen.tab_back,
    "b": Screen.repeat,
    "d": Screen.to_line,
    "g": Screen.clear_tabs,
    "r": Screen.set_margins,
    "s": Screen.save_cursor,
    "u": Screen.restore_cursor,
}
_TWO_PARAMETERS = "Hfr"
_MODES: dict[str, Callable[[Screen, bool], None]] = {
    "4": lambda screen, on: setattr(screen, "inserts", on),
    "?6": Screen.count_from_margin,
    "?7": lambda screen, on: setattr(screen, "wraps", on),
    "?25": lambda screen, on: setattr(screen, "shows_caret", on),
    **dict.fromkeys(("?47", "?1047", "?1049"), Screen.use_alternate),
}
_STRETCH = re.compile(r"[^\x00-\x1f\x7f-\x9f]|\x1b\[[0-9;:]{0,255}+m")
_COMMAND = re.compile(r"\x1b\[(\??)([0-9;]{0,255}+)([@-~])")
_CHARSET = re.compile(r"\x1b([()])(.)")
# An update ends with a cut as well, since its own end may be among the missing bytes.
_UPDATE_EDGE = re.compile(r"\x1b\[\?(?:[0-9]++;){0,16}2026(?:;[0-9]++){0,16}([hl])|\x00|\x1bc")


class Emulator:
    def __init__(
        self,
        scrubber: Scrubber,
        columns: int,
        rows: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._splitter = Splitter()
        search = Search(scrubber)
        self._line_mask, self._screen_mask = LineMask(search), ScreenMask(search)
        self._screen = Screen(columns, rows, self._line_mask)
        self._action = lru_cache(_MOST_ACTIONS_KEPT)(partial(_action, self._screen))
        self._suspects: dict[Row, list[int]] = {}
        self._last_taken: list[Row] = []
        self._caret_line = Line()
        self._shown: list[Line] = []
        self._barred_away: list[Row] = []
        self.beginnings: list[Beginning] = []
        """What earlier lines showed of the secrets in later ones. Its reader empties it."""
        self._clock = clock
        self._update = ""
        self.update_due_at: float | None = None
        """When the synchronized update that is being held back will be shown, ended or not."""

    def feed(self, data: bytes) -> None:
        """A synchronized update is held back until its end, so that no half of it is seen."""
        text = self._splitter.finished(self._decoder.decode(data))
        held_from = 0 if self._update else None
        if self._update or "2026" in text:
            for edge in _UPDATE_EDGE.finditer(text):
                if edge[1] != "h":
                    held_from = self.update_due_at = None
                elif held_from is None:
                    held_from = edge.start()
        if held_from is None:
            self._update += text
            self.show_update()
        elif self.update_due_at is None:
            self._update += text[:held_from]
            self.show_update()
            self._update, self.update_due_at = text[held_from:], self._clock() + LONGEST_UPDATE_S
        else:
            self._update += text
            if len(self._update) > _LARGEST_UPDATE:
                self.show_update()

    def show_update(self) -> None:
        """Wait no longer for the end of a synchronized update."""
        text, self._update, self.update_due_at = self._update, "", None
        for action in map(self._action, stretches_and_commands(text)):
            action()

    def expect(self, provenance: Provenance) -> None:
        """What is printed from now on is of this kind."""
        self._line_mask.provenance = provenance

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self._screen.columns, self._screen.lines):
            self.show_update()
            self.scan()  # While the secrets are still whole.
            self._screen.resize(columns, rows)

    def lines(self, columns: int, rows: int) -> list[Line]:
        """The screen with its caret or, if that has more rows, those up to the cursor's.

        A row that has not changed is the same object as before.
        """
        self.scan()
        screen = self._screen
        top = max(0, screen.y + 1 - rows)
        window = screen.rows[top : top + rows]
        if self._suspects:
            lines = list(map(self._line, window))
        else:
            lines = [row.line or self._line(row) for row in window]
        if screen.shows_caret and screen.x < min(columns, screen.columns):
            row = screen.rows[screen.y]
            line = row.masked(self._suspects.get(row, ()), (screen.x, _CARET))
            if line != self._caret_line:
                self._caret_line = line
            lines[screen.y - top] = self._caret_line
        self._note_beginnings(window, lines)
        return lines

    def _note_beginnings(self, rows: list[Row], lines: list[Line]) -> None:
        before, self._shown = self._shown, lines
        away, self._barred_away = self._barred_away, []
        if barred := [*away, *filter(self._has_bars, rows)]:
            earlier, now = set(before), set(lines)
            kept = {row for row, line in zip(rows, lines, strict=True) if line in earlier}
            if changed := [(row, self._bars(row)) for row in barred if row not in kept]:
                self.beginnings += beginnings(earlier - now, changed)

    def _has_bars(self, row: Row) -> bool:
        return row in self._suspects or SECRET in row.serials

    def _bars(self, row: Row) -> set[int]:
        sure = (x for x, serial in enumerate(row.serials) if serial == SECRET)
        return {*sure, *self._suspects.get(row, ())}

    def scrolled_away(self) -> list[Line]:
        """The rows that scrolled off the top or were cleared since the last call, oldest first."""
        self._show_overdue_update()
        if not self._screen.scrolled_away:
            return []
        self.scan()
        gone, self._screen.scrolled_away = self._screen.scrolled_away, []
        self._last_taken = (self._last_taken + gone)[-ROWS_KEPT_ABOVE:]
        # Only the first to go can have been in view.
        self._barred_away = list(filter(self._has_bars, gone[: len(self._shown)]))
        return list(map(self._line, gone))

    def scan(self) -> None:
        """Find the secrets in the rows that have changed."""
        self._show_overdue_update()
        screen, scan = self._screen, self._screen_mask.scan
        suspects = self._line_mask.suspects()
        if gone := screen.scrolled_away:
            suspects += scan([*self._last_taken, *gone, *screen.rows], screen.columns)
        suspects += scan([*screen.above, *screen.rows], screen.columns)
        self._suspects = {}
        for row, x in suspects:
            self._suspects.setdefault(row, []).append(x)

    def _line(self, row: Row) -> Line:
        if row in self._suspects:
            return row.masked(self._suspects[row])
        if row.line is None:
            row.line = row.masked()
        return row.line

    def _show_overdue_update(self) -> None:
        if self.update_due_at is not None and self._clock() >= self.update_due_at:
            self.show_update()


def _action(screen: Screen, token: str) -> Action:
    if _STRETCH.match(token):
        return partial(screen.print, token)
    if token in _CONTROLS:
        return partial(_CONTROLS[token], screen)
    if charset := _CHARSET.fullmatch(token):
        return partial(screen.define_charset, charset[1] == ")", line_drawing=charset[2] == "0")
    if command := _COMMAND.fullmatch(token):
        private, parameters, final = command.groups()
        numbers = [min(int(n or 0), _LARGEST_PARAMETER) for n in parameters.split(";")]
        if final in "hl":
            modes = [_MODES[name] for n in numbers if (name := f"{private}{n}") in _MODES]
            return partial(_switch, screen, modes, final == "h")
        if not private and final in _COMMANDS:
            arguments = numbers[: 2 if final in _TWO_PARAMETERS else 1]
            return partial(_COMMANDS[final], screen, *arguments)
    return lambda: None


def _switch(screen: Screen, modes: list[Callable[[Screen, bool], None]], on: bool) -> None:
    for mode in modes:
        mode(screen, on)
