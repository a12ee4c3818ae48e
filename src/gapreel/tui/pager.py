"""Lines to read, wrapped to the width, some of which lead elsewhere."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar

from rich.cells import cell_len, chop_cells
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from gapreel.cli.review import Line
from gapreel.tui.drawing import Span, inert, reversed_out, strip_of
from gapreel.tui.rows import MOVES

_MARGIN = 2


def lines_of(text: str, style: str = "") -> list[Line]:
    ended = text.removesuffix("\n").split("\n")
    return [Line(line.removesuffix("\r").expandtabs(4), style) for line in ended]


def wrapped(text: str, width: int) -> Iterator[str]:
    """At a space where there is one near the edge. Nothing is left out."""
    at = 0
    while True:
        part = text[at : at + width]
        if not part.isascii() and cell_len(part) > width:
            part = chop_cells(part, width)[0] or part[0]
        if at + len(part) >= len(text):
            yield part
            return
        if (space := part.rfind(" ")) > len(part) // 3:
            part = part[: space + 1]
        yield part
        at += len(part)


class Pager(ScrollView, can_focus=True, inherit_bindings=False):
    """Up and down go to the next link if one is in view, and otherwise scroll."""

    BINDINGS: ClassVar = [*MOVES, Binding("enter", "follow", "go there")]

    def __init__(self, follow: Callable[[str, str], None] = lambda *_: None) -> None:
        super().__init__()
        self._follow = follow
        self.lines: list[Line] = []
        self.subject: object = None
        self._chosen: int | None = None
        self._links: list[int] = []
        self._parts: list[str] = []
        self._starts: list[int] = []
        """The first row of each line."""
        self._width = 0

    def show(self, lines: Iterable[Line], subject: object = None) -> None:
        """A new text about the same subject keeps the reader's place."""
        lines, is_same = list(lines), subject == self.subject
        if is_same and lines == self.lines:
            return
        link = self._chosen is not None and is_same and self.lines[self._chosen].link
        self.lines, self.subject = lines, subject
        self._links = [at for at, line in enumerate(lines) if line.link]
        same = [at for at in self._links if lines[at].link == link]
        nearest = sorted(same, key=lambda at: abs(at - (self._chosen or 0)))
        self._chosen = next(iter(nearest or self._links), None)
        self._wrap()
        if not is_same:
            self._scroll(0)
        self.refresh_bindings()

    def render_line(self, y: int) -> Strip:
        row, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if row >= len(self._parts):
            return strip_of([], width)
        at = bisect_right(self._starts, row) - 1
        line, is_first = self.lines[at], self._starts[at] == row
        text: list[Span] = [(self._parts[row], line.style)]
        if at == self._chosen and self.has_focus:
            text = reversed_out(text)
        heading = line.heading if is_first else " " * len(line.heading)
        heading_style = "bold" if heading[:1].isalpha() else "dim"
        sign = " ›" if line.link and self._end(at) == row else ""
        return strip_of([(" ", ""), (heading, heading_style), *text, (sign, "dim")], width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "follow" or self._chosen is not None

    def action_move(self, rows: int) -> None:
        if self._chosen is not None:
            place = bisect_left(self._links, self._chosen) + rows
            if 0 <= place < len(self._links) and self._is_in_view(self._links[place]):
                self._chosen = self._links[place]
                self.refresh()
                return
        self._scroll(self.scroll_offset.y + rows)

    def action_page(self, direction: int) -> None:
        self._scroll(self.scroll_offset.y + direction * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self._scroll(direction * len(self._parts))

    def action_follow(self) -> None:
        if self._chosen is None:
            return
        if not self._is_in_view(self._chosen):
            self._scroll(self._starts[self._chosen])
        elif link := self.lines[self._chosen].link:
            self._follow(*link)

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place and (row := self.scroll_offset.y + place.y) < len(self._parts):
            at = bisect_right(self._starts, row) - 1
            if link := self.lines[at].link:
                self._chosen = at
                self._follow(*link)

    def on_resize(self) -> None:
        if self._width != self.size.width:
            top = bisect_right(self._starts, self.scroll_offset.y) - 1
            self._wrap()
            if top > 0:
                self._scroll(self._starts[top])

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._chosen is not None and self._starts and not self._is_in_view(self._chosen):
            seen = [at for at in self._links if self._is_in_view(at)]
            if seen:
                self._chosen = seen[0] if new_value > old_value else seen[-1]

    def _end(self, at: int) -> int:
        return (self._starts[at + 1] if at + 1 < len(self._starts) else len(self._parts)) - 1

    def _is_in_view(self, at: int) -> bool:
        return (
            bool(self._starts) and 0 <= self._starts[at] - self.scroll_offset.y < self.size.height
        )

    def _wrap(self) -> None:
        self._width, self._parts, self._starts = self.size.width, [], []
        # The scroll bar's column is always left free, so that its coming wraps nothing anew.
        width = (self._width or 80) - _MARGIN
        for line in self.lines:
            self._starts.append(len(self._parts))
            room = max(width - len(line.heading) - 2 * bool(line.link), 8)
            self._parts += wrapped(inert(line.text), room)
        self.virtual_size = Size(0, len(self._parts))
        self.refresh()

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=max(top, 0), animate=False, immediate=True, force=True)
