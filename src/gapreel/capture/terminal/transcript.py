"""The transcript: what was said, done and marked, and the status line that sums it up."""

from __future__ import annotations

from dataclasses import dataclass

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import BAR, BLANK, Cells, Style, cells_of, shortened, wrapped
from gapreel.capture.terminal.prose import Typesetter
from gapreel.durations import fine_length
from gapreel_sdk.review_wording import count_of

_MOST_OPEN_STEPS = 256
_DEEPEST = 6
_NOTE_ROWS = 3
_PROMPT_ROWS = 8

_QUIET, _FAINT = Style(theme.QUIET), Style(theme.FAINT)
_PROMPT = Style(theme.BRIGHT, bold=True)
_RUNNING = cells_of("● ", Style(theme.YELLOW))
_UNFINISHED = cells_of("– ", Style(theme.QUIET, bold=True))
_OUTCOMES = {
    "ok": cells_of("✓ ", Style(theme.GREEN, bold=True)),
    "failed": cells_of("✗ ", Style(theme.RED, bold=True)),
}
_SEVERITIES = {"warning": theme.YELLOW, "critical": theme.RED}
SAID = cells_of("• ", Style(theme.MAGENTA))
_GUTTER = cells_of("  │ ", _FAINT)


@dataclass(eq=False)
class _Entry:
    rows: list[Cells]
    # The keys of the steps that it belongs to, outermost first. A step belongs to itself.
    within: tuple[str, ...] = ()
    spaced: bool = False


@dataclass
class _Step:
    label: Cells
    entry: _Entry


class Transcript:
    """Keeps only the entries that can still be seen."""

    def __init__(self, typesetter: Typesetter, columns: int, rows: int) -> None:
        self._type = typesetter
        self._columns, self._rows = columns, rows
        self._entries: list[_Entry] = []
        self._open: dict[str, _Step] = {}
        self.latest: Cells = []

    def resize(self, columns: int) -> None:
        """Only what follows is set to the new width."""
        self._columns = columns

    def ask(self, text: str) -> None:
        rows = self._type.markdown(text, self._columns - 2, _PROMPT_ROWS)
        rows = [[c if c == BAR else (c[0], _PROMPT) for c in row] for row in rows]
        self._add_prose(cells_of("> ", Style(theme.GREEN, bold=True)), rows, ())

    def say(self, text: str, parent: str | None) -> None:
        within = self._within(parent)
        rows = self._type.markdown(text, self._columns - 2 * len(within) - 2, self._rows * 2 // 3)
        self._add_prose(SAID, rows, within)

    def begin_step(self, key: str, label: str, parent: str | None) -> None:
        cells = self._type.line(label, Style())[: self._columns]
        colon = next((x for x, (text, _) in enumerate(cells[:32]) if text == ":"), 0)
        if colon and cells[colon + 1 : colon + 2] == [BLANK]:
            tool = Style(theme.BLUE, bold=True)
            cells[: colon + 1] = [c if c == BAR else (c[0], tool) for c in cells[: colon + 1]]
        step = self._open[key] = _Step(cells, _Entry([], (*self._within(parent), key)))
        if len(self._open) > _MOST_OPEN_STEPS:
            del self._open[next(iter(self._open))]
        self._headline(step, _RUNNING, "")
        self._add(step.entry)

    def end_step(self, key: str, status: str, lines: list[Cells], duration_ms: int) -> None:
        step = self._open.pop(key, None)
        if step is None:
            return
        self._headline(step, _OUTCOMES.get(status, _UNFINISHED), fine_length(duration_ms))
        if self._open:
            self.latest = _RUNNING + next(reversed(self._open.values())).label
        lead = _indent(len(step.entry.within) - 1) + _GUTTER
        rows = [shortened(lead + line, self._columns) for line in lines]
        if self._height_from(step.entry) + len(rows) > self._rows:
            # Its line has scrolled away, or would now, and the outcome must be seen.
            self._entries.append(_Entry(step.entry.rows + rows))
            del self._entries[: -self._rows]
        elif rows:
            self._add(_Entry(rows, step.entry.within))

    def note(self, text: str, severity: str, *, whole: bool = False) -> None:
        colour = _SEVERITIES.get(severity)
        marker = cells_of("◆ ", Style(colour or theme.BLUE))
        cells = self._type.line(text, Style(colour or theme.TEXT))
        self.latest = marker + cells[: self._columns]
        room = self._columns - len(marker)
        first, *rest = wrapped(cells if whole else shortened(cells, room * _NOTE_ROWS), room)
        self._add(_Entry([marker + first, *([BLANK] * 2 + row for row in rest)], spaced=True))

    def add_quiet(self, cells: Cells) -> None:
        self._add(_Entry([[BLANK] * 2 + [c if c == BAR else (c[0], _QUIET) for c in cells]]))

    def scroll_away(self) -> None:
        """Open steps stay open, and show their outcome at the end."""
        self._entries.clear()

    def view(self, heading: list[Cells]) -> list[Cells]:
        """The newest rows, after the `heading` for as long as that is in view."""
        rows, gap = list(heading), True
        for entry in self._entries:
            if rows and (gap or entry.spaced):
                rows.append([])
            gap = entry.spaced
            rows += entry.rows
        return rows[-self._rows :]

    def _add_prose(self, marker: Cells, rows: list[Cells], within: tuple[str, ...]) -> None:
        lead = _indent(len(within))
        rows = [lead + ([BLANK] * 2 if n else marker) + row for n, row in enumerate(rows)]
        if rows:
            self._add(_Entry(rows, within, spaced=not within))

    def _within(self, parent: str | None) -> tuple[str, ...]:
        step = self._open.get(parent) if parent is not None else None
        return step.entry.within[-_DEEPEST:] if step else ()

    def _headline(self, step: _Step, marker: Cells, duration: str) -> None:
        self.latest = marker + step.label
        cells = shortened(_indent(len(step.entry.within) - 1) + self.latest, self._columns - 10)
        step.entry.rows = [cells + cells_of(duration.rjust(self._columns - len(cells)), _QUIET)]

    def _add(self, entry: _Entry) -> None:
        """Put it after the rest of its step, unless it would be out of view there."""
        entries, at = self._entries, len(self._entries)
        for key in reversed(entry.within):
            if kin := [other for other in entries if key in other.within]:
                if self._height_from(kin[-1]) + len(entry.rows) <= self._rows:
                    at = entries.index(kin[-1]) + 1
                break
        entries.insert(at, entry)
        del entries[: -self._rows]

    def _height_from(self, entry: _Entry) -> int:
        """At most how many rows there are from an entry to the end."""
        if entry not in self._entries:
            return self._rows + 1
        return sum(len(e.rows) + 2 * e.spaced for e in self._entries[self._entries.index(entry) :])


def tally(steps: int, failures: int) -> Cells:
    cells = cells_of(count_of(steps, "step"), _QUIET) if steps else []
    if failures:
        cells += cells_of(" · ", _FAINT) + cells_of(f"{failures} failed", Style(theme.RED))
    return cells


def _indent(depth: int) -> Cells:
    return [BLANK] * (2 * depth)
