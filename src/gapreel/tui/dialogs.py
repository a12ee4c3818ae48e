"""A choice from a list, and the page of keys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from gapreel.cli.review import Line
from gapreel.tui.drawing import Span, fit
from gapreel.tui.pager import Pager
from gapreel.tui.rows import Rows

KEYS = {
    "Everywhere": {
        "↑ ↓ j k": "Move. In a text, go to the next line marked › or scroll",
        "space b g G": "A page down or up, the start, the end",
        "enter": "Open a row, or go where a line marked › leads",
        "esc": "Go back, or clear the search and the filters",
        "1-5 ← →": "Change the tab",
        "tab": "Change between a list and its details",
        "p o": "Play the recording's reel, or open it in the window",
        "r": "Load again, and start the daemon if it has stopped",
        "? q": "Show these keys, or quit",
    },
    "Recordings": {
        "/": "Search labels, steps, notes, errors, projects and ids",
        "v P": "Show only one verdict, or only one project",
    },
    "One recording": {
        "n N": "Go to the next or the previous failure",
        "[ ]": "Go to the previous or the next file or step",
        "t": "Review one turn",
        "f": "Follow a live run's newest step, until you move",
    },
}


class Choice(ModalScreen[int]):
    """Gives the number of the row that was chosen, or None."""

    BINDINGS: ClassVar = [Binding("escape,q", "dismiss", show=False)]

    def __init__(self, title: str, choices: Sequence[Span], current: int) -> None:
        super().__init__()
        self._rows: Rows = Rows(
            lambda row, width: [(fit(choices[row][0], width), choices[row][1])],
            lambda: self.dismiss(self._rows.cursor),
        )
        self._rows.border_title, self._rows.border_subtitle = title, "enter choose · esc cancel"
        self._rows.styles.height = len(choices) + 2
        self._count, self._current = len(choices), current

    def compose(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self._rows.fill(self._count)
        self._rows.go(self._current)
        self.set_focus(self._rows)


class Keys(ModalScreen[None]):
    BINDINGS: ClassVar = [Binding("escape,q,question_mark", "dismiss", show=False)]

    def compose(self) -> ComposeResult:
        yield Pager()

    def on_mount(self) -> None:
        lines = []
        for place, keys in KEYS.items():
            lines += [Line(""), Line(place, "bold underline")]
            lines += [Line(f"{key:13}{what}") for key, what in keys.items()]
        pager = self.query_one(Pager)
        pager.border_title, pager.border_subtitle = "Keys", "esc close"
        pager.styles.height = len(lines) + 1
        pager.show(lines[1:])
