"""Holds both views, and says which one is shown and what stands around it."""

from __future__ import annotations

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import (
    BAR,
    Cells,
    Scene,
    Strip,
    Style,
    cells_of,
    shortened,
    wrapped,
)
from gapreel.capture.terminal.emulator import Emulator
from gapreel.capture.terminal.layout import DEFAULT_GRID, Grid, visible_part
from gapreel.capture.terminal.prose import Typesetter
from gapreel.capture.terminal.transcript import Transcript
from gapreel.timeline.scrub import REDACTED, Scrubber
from gapreel.timeline.secrets.printed import of_command

_PROMPT_ROWS = 2
_QUIET_LINES = Grid(DEFAULT_GRID.columns - 2, DEFAULT_GRID.rows)


class Stage:
    def __init__(self, scrubber: Scrubber, title: str, tty: Grid) -> None:
        self._scrubber, self._known_at_first = scrubber, len(scrubber.values)
        self._type = Typesetter(scrubber)
        self._title = self._type.line(title, Style(theme.QUIET))
        self._tty = tty
        self._agent: str | None = None
        self._printed = False
        self._emulator = Emulator(scrubber, *tty)
        self.transcript = Transcript(self._type, *DEFAULT_GRID)

        command = self._type.line(title, Style(theme.BRIGHT, bold=True))
        command = shortened(command, _PROMPT_ROWS * DEFAULT_GRID.columns - 20)
        prompt = cells_of("$ ", Style(theme.GREEN, bold=True)) + command
        self._prompt = wrapped(prompt, DEFAULT_GRID.columns)
        typed = "".join("\0" if cell == BAR else cell[0] for cell in command)
        typed = REDACTED.join(filter(None, f" {typed} ".split("\0")))[:-1]
        self._emulator.feed(f"\x1b[1;32m$\x1b[97m{typed}\x1b[0m\r\n".encode(errors="replace"))
        self._emulator.fresh_rows()
        self._emulator.expect(of_command(title))

    def arrange(self, tty: Grid, agent: str | None) -> None:
        self._tty, self._agent = tty, agent
        self._emulator.resize(*(tty if agent is None else _QUIET_LINES))

    def print(self, data: bytes) -> None:
        self._printed = True
        self._emulator.feed(data)
        self.transcript.add_printed(self._emulator.fresh_rows())

    def scene(self) -> Scene:
        transcript = self.transcript
        if self._agent is None and (self._printed or transcript.is_empty):
            grid = visible_part(self._tty)
            body = self._emulator.view(*grid)
        else:
            grid = DEFAULT_GRID
            self._emulator.scan(grid.rows)
            body = transcript.view(
                [] if self._agent is None else self._prompt, self._emulator.cells
            )
        agent = self._type.line(self._agent or "", Style(theme.MAGENTA))
        title, latest = self._title, transcript.latest
        if len(self._scrubber.values) > self._known_at_first:
            title, latest, *body = map(self._barred_again, [title, latest, *body])
        return Scene(*grid, Strip(title, agent), body, Strip(latest, transcript.tally()))

    def _barred_again(self, row: Cells) -> Cells:
        """A row may have been set before the secret in it was learnt."""
        places = [place for place, (text, _) in enumerate(row) for _ in text]
        spans = self._scrubber.known_spans("".join(text for text, _ in row))
        hidden = {place for start, end in spans for place in places[start:end]}
        return (
            [BAR if place in hidden else cell for place, cell in enumerate(row)] if hidden else row
        )
