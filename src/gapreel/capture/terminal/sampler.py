"""Feeds a command's output to the emulator, and tells what is new in its masked rows."""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.beginnings import Beginning
from gapreel.capture.terminal.cells import BAR, Line, Style, shortened
from gapreel.capture.terminal.emulator import Emulator
from gapreel.capture.terminal.layout import DEFAULT_GRID, Grid
from gapreel.capture.terminal.prose import Typesetter, unbarred
from gapreel.capture.terminal.rows import QuietLine, Record, Screen, ScrolledAway
from gapreel.timeline.scrub import Scrubber
from gapreel.timeline.secrets.printed import of_command

_LONGEST_PROMPT = 2 * DEFAULT_GRID.columns - 20
_QUIET_LINES = Grid(DEFAULT_GRID.columns - 2, DEFAULT_GRID.rows)


class Sampler:
    def __init__(self, scrubber: Scrubber, title: str, tty: Grid) -> None:
        self._emulator = Emulator(scrubber, *tty)
        self._grid = tty
        self._is_quiet = False
        self._screen: Screen | None = None
        self._top = 0
        """The number of the row at the top of the screen, counting those that scrolled away."""
        self._quiet: dict[int, Line] = {}

        command = shortened(Typesetter(scrubber).line(title, Style()), _LONGEST_PROMPT)
        typed = unbarred("".join(text for text, _ in command))
        self._emulator.feed(f"\x1b[1;32m$\x1b[97m {typed}\x1b[0m\r\n".encode(errors="replace"))
        self._emulator.expect(of_command(title))
        rows = [*self._emulator.scrolled_away(), *self._emulator.lines(*self._grid)]
        self._prompt_rows = sum(bool(line.text.strip()) for line in rows)

    def arrange(self, tty: Grid, *, quiet: bool) -> None:
        """Output beside an agent's stream is `quiet`: it has lines, and no screen of its own."""
        self._is_quiet, tty = quiet, _QUIET_LINES if quiet else tty
        self._grid = tty
        self._emulator.resize(*tty)

    def print(self, data: bytes) -> None:
        self._emulator.feed(data)

    @property
    def holds_update(self) -> bool:
        """Part of the output waits for the end of a synchronized update, for a second at most."""
        return self._emulator.update_due_at is not None

    def finish(self) -> None:
        self._emulator.show_update()

    def forget(self) -> None:
        """The last sample was not kept, so the next is to tell all that is in view."""
        self._screen, self._quiet = None, {}

    def sample(self, at_ms: int, *, is_early: bool = False) -> list[Record]:
        away, lines = self._emulator.scrolled_away(), self._emulator.lines(*self._grid)
        top, self._top = self._top, self._top + len(away)
        if self._is_quiet:
            quiet = self._quiet_lines(at_ms, top, [*away, *lines])
            return [each._replace(is_early=is_early) for each in quiet]
        records: list[Record] = [ScrolledAway(at_ms, away)] if away else []
        screen, before = Screen(at_ms, self._grid.columns, lines), self._screen
        if before is None or (before.columns, before.lines) != (screen.columns, lines):
            self._screen = screen
            records.append(screen)
        return records

    def take_beginnings(self) -> list[Beginning]:
        """What earlier samples showed of the secrets that have been recognised since."""
        taken, self._emulator.beginnings = self._emulator.beginnings, []
        return taken

    def _quiet_lines(self, at_ms: int, top: int, lines: list[Line]) -> Iterator[QuietLine]:
        before, self._quiet = self._quiet, {}
        for number, line in enumerate(lines, top):
            line = _plain(line)
            if number >= self._prompt_rows and (line.runs or number in before):
                self._quiet[number] = line
                if line != before.get(number):
                    yield QuietLine(at_ms, number, line)


def _plain(line: Line) -> Line:
    """Without colours and the caret."""
    if not line.text.strip():
        return Line()
    runs = list(line.runs)
    while not runs[-1][0].strip() and not line.wraps:
        runs.pop()
    quiet = Style(theme.QUIET)
    return Line(tuple((t, s if s == BAR[1] else quiet) for t, s in runs), line.wraps)
