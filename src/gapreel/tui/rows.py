"""A list with a cursor. Only the rows in view are drawn, so its length costs nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from gapreel.tui.drawing import Span, fit, reversed_out, strip_of

MOVES: list[BindingType] = [
    Binding("down,j", "move(1)", show=False),
    Binding("up,k", "move(-1)", show=False),
    Binding("pagedown,space", "page(1)", show=False),
    Binding("pageup,b", "page(-1)", show=False),
    Binding("home,g", "edge(-1)", show=False),
    Binding("end,G", "edge(1)", show=False),
]


class Rows(ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS: ClassVar = [*MOVES, Binding("enter", "choose", "open")]

    class Scrolled(Message):
        """Other rows are in view."""

    def __init__(
        self,
        draw: Callable[[int, int], list[Span]],
        choose: Callable[[], object],
        moved: Callable[[], None] = lambda: None,
    ) -> None:
        """`draw` is given a row's number and the width that it has."""
        super().__init__()
        self.count = self.cursor = 0
        self._draw_row, self._choose, self._moved = draw, choose, moved

    @property
    def in_view(self) -> range:
        return range(self.scroll_offset.y, self.scroll_offset.y + self.size.height)

    def fill(self, count: int, cursor: int | None = None) -> None:
        """If rows came or went above the cursor, it keeps its place on the screen."""
        wanted = self.cursor if cursor is None else cursor
        top, before = self.scroll_offset.y, self.cursor
        self.count, self.cursor = count, max(0, min(wanted, count - 1))
        self.virtual_size = Size(0, count)
        if self.cursor != before:
            # At the very top, new rows come into view for as long as the cursor stays there too.
            self._scroll(top + self.cursor - before if top else self.cursor - self.size.height + 1)
        self.refresh()

    def go(self, row: int, *, centred: bool = False) -> None:
        self.cursor = max(0, min(row, self.count - 1))
        self._reveal(centred=centred)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        row, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if row >= self.count:
            return strip_of([], width)
        spans = [*self._draw_row(row, width - 2), (fit("", width), "")]
        if row != self.cursor:
            return strip_of([(" ", ""), *spans], width)
        if self.has_focus:
            return strip_of(reversed_out([(" ", spans[0][1]), *spans]), width)
        return strip_of([("▌", ""), *((text, f"{style} bold") for text, style in spans)], width)

    def action_move(self, rows: int) -> None:
        self.go(self.cursor + rows)
        self._moved()

    def action_page(self, direction: int) -> None:
        self._scroll(self.scroll_offset.y + direction * self.size.height)
        self.action_move(direction * self.size.height)

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * self.count)

    def action_choose(self) -> None:
        if self.count:
            self._choose()

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) and self.scroll_offset.y + at.y < self.count:
            self.action_move(self.scroll_offset.y + at.y - self.cursor)
            if event.chain > 1:
                self.action_choose()

    def on_resize(self) -> None:
        self._reveal(centred=True)
        self.post_message(self.Scrolled())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled())

    def _reveal(self, *, centred: bool) -> None:
        if self.size.height and self.cursor not in self.in_view:
            below = self.size.height - 1 if self.cursor > self.scroll_offset.y else 0
            self._scroll(self.cursor - (self.size.height // 2 if centred else below))

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)
