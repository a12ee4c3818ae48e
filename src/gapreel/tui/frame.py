"""What every screen shares: tabs above, a notice and the keys below, and keeping current."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from gapreel.cli.door import Data
from gapreel.cli.review import Line
from gapreel.tui.daemon import ONLINE, Daemon
from gapreel.tui.drawing import Span, spread, strip_of, width_of
from gapreel.tui.pager import Pager, wrapped
from gapreel.tui.rows import Rows
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from textual.timer import Timer

WIDE = 140
_SETTLING_S = 0.04
_KEY_NAMES = {"escape": "esc", "slash": "/", "right_square_bracket": "]"}


class Host(Protocol):
    """The app, as its screens know it."""

    daemon: Daemon

    @property
    def notice(self) -> str: ...
    def say(self, text: str) -> None: ...
    def complain(self, error: GapreelError) -> None: ...
    def open_recording(self, recording_id: str, link: tuple[str, str] | None = None) -> None: ...
    def close_recording(self, screen: Frame) -> None: ...


def host(node: DOMNode) -> Host:
    return cast(Host, node.app)


def begin(node: DOMNode, work: Callable[[], Awaitable[None]], group: str | None = None) -> None:
    """It ends with the node, or when other work of its group begins."""
    node.run_worker(cast(Any, work), group=group or "default", exclusive=bool(group))


def refusal_lines(error: GapreelError) -> list[Line]:
    return [Line(error.message, "yellow"), Line(error.next, "dim")]


class Loader:
    """Runs one load at a time, and gives announcements at most a quarter of the time."""

    def __init__(self, node: Widget, load: Callable[[], Awaitable[None]]) -> None:
        self._node, self._load = node, load
        self._is_running = self._is_wanted = False
        self._rest_until = 0.0
        self._timer: Timer | None = None

    def now(self) -> None:
        self._is_wanted = True
        if not self._is_running:
            self._is_running = True
            begin(self._node, self._run)

    def soon(self) -> None:
        if not self._timer:
            wait_s = max(self._rest_until - time.monotonic(), 0.1)
            self._timer = self._node.set_timer(wait_s, self._when_rested)

    def _when_rested(self) -> None:
        self._timer = None
        if self._is_running or self._rest_until > time.monotonic():
            self.soon()
        else:
            self.now()

    async def _run(self) -> None:
        while self._is_wanted:
            self._is_wanted, began = False, time.monotonic()
            try:
                await self._load()
            except GapreelError as error:
                host(self._node).complain(error)
            self._rest_until = time.monotonic() + min(3 * (time.monotonic() - began), 3)
        self._is_running = False


class Bar(Widget):
    """Lines that are drawn anew whenever it is refreshed. It is as high as they are many."""

    def __init__(self, draw: Callable[[int], Sequence[Sequence[Span]]]) -> None:
        super().__init__()
        self._draw_lines = draw

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self._draw_lines(width))

    def render_line(self, y: int) -> Strip:
        lines = self._draw_lines(self.size.width)
        return strip_of(lines[y] if y < len(lines) else [], self.size.width)


class Tab(Widget):
    """It loads only while it is in view."""

    title = ""

    def __init__(self) -> None:
        super().__init__()
        self.pager = Pager(lambda kind, target: self.frame.follow(kind, target))
        self.loader = Loader(self, self.load)
        self.is_stale = True
        self.display = False

    def compose(self) -> ComposeResult:
        yield self.pager

    @property
    def daemon(self) -> Daemon:
        return host(self).daemon

    @property
    def frame(self) -> Frame:
        return cast(Frame, self.screen)

    def enter(self) -> None:
        self.screen.set_focus(self.pager)

    def back(self) -> bool:
        """Undo one thing, and say whether there was any."""
        return False

    def matters(self, news: Data) -> bool:
        return False

    def facts(self) -> str:
        """For the right end of the tabs' line."""
        return ""

    async def load(self) -> None:
        pass


class ListTab(Tab):
    """A list, with the details of the row under the cursor beside it or below it."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self.draw_row, self.choose, self.moved)
        self._wants_details = self._is_describing = False

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self.pager

    def draw_row(self, row: int, width: int) -> list[Span]:
        raise NotImplementedError

    def outline(self) -> tuple[object, Iterable[Line]]:
        """What the cursor is on, and what can be said of that with no call."""
        raise NotImplementedError

    async def details(self) -> Iterable[Line]:
        return self.outline()[1]

    def describe(self) -> None:
        subject, lines = self.outline()
        is_new = subject != self.pager.subject or not self.rows.count
        if is_new:
            self.pager.show(lines, subject)
        if self.has_class("empty") == bool(self.rows.count):
            self.toggle_class("empty")
            if self.display and not isinstance(self.screen.focused, Input):
                self._focus_list_or_text()
        self.frame.redraw()
        self._wants_details = True
        # A busy run must not keep cancelling the call for the row that is being read.
        if is_new or not self._is_describing:
            self._is_describing = True
            begin(self, self._describe_in_full, "details")

    async def _describe_in_full(self) -> None:
        while self._wants_details:
            await asyncio.sleep(_SETTLING_S)  # A key that is held down makes no call for each row.
            self._wants_details = False
            subject, lines = self.outline()
            try:
                lines = await self.details() if self.rows.count else lines
            except GapreelError as error:
                lines = [*lines, Line(""), *refusal_lines(error)]
            self.pager.show(lines, subject)
        self._is_describing = False

    def enter(self) -> None:
        self._focus_list_or_text()

    def _focus_list_or_text(self) -> None:
        has_no_list = self.has_class("reading") or self.has_class("empty")
        self.screen.set_focus(self.pager if has_no_list else self.rows)

    def back(self) -> bool:
        was_reading = self.screen.focused is self.pager and bool(self.rows.count)
        self.remove_class("reading")
        self._focus_list_or_text()
        return was_reading

    def choose(self) -> None:
        self.add_class("reading")
        self.enter()

    def moved(self) -> None:
        """The user has put the cursor on another row."""
        self.describe()


class Frame(Screen[None]):
    AUTO_FOCUS = ""
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (WIDE, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar = [
        *(Binding(str(n + 1), f"tab({n})", show=False) for n in range(5)),
        Binding("right,l", "next_tab(1)", show=False),
        Binding("left,h", "next_tab(-1)", show=False),
        Binding("r", "reload", show=False),
    ]

    def __init__(self, tabs: Sequence[Tab]) -> None:
        super().__init__()
        self.tabs, self.tab = tabs, tabs[0]
        self._head, self._foot = Bar(self._draw_head), Bar(self._draw_foot)
        self._heights = (0, 0)

    def compose(self) -> ComposeResult:
        yield self._head
        yield from self.tabs
        yield self._foot

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._foot.refresh())
        self.show(self.tab)

    def on_screen_resume(self) -> None:
        self.catch_up()
        self.redraw()

    def heading(self, width: int) -> list[list[Span]]:
        """The lines above the tabs."""
        return []

    def follow(self, kind: str, target: str) -> None:
        """Go where a line's link leads."""

    def show(self, tab: Tab) -> None:
        self.tab.display, tab.display, self.tab = False, True, tab
        tab.enter()
        self.catch_up()
        self.redraw()

    def catch_up(self) -> None:
        if self.tab.is_stale:
            self.tab.is_stale = False
            self.tab.loader.now()

    def hear(self, news: Sequence[Data]) -> None:
        for tab in self.tabs:
            # Every one is offered, since a tab may take note of it.
            if [each for each in news if tab.matters(each) or each["type"] == ONLINE]:
                if tab is self.tab and self.is_current:
                    tab.loader.soon()
                else:
                    tab.is_stale = True

    def redraw(self) -> None:
        width = self.app.size.width
        before = self._heights
        self._heights = len(self.heading(width)), len(self._notice(width))
        for bar in (self._head, self._foot):
            bar.refresh(layout=before != self._heights)

    def action_tab(self, number: int) -> None:
        if number < len(self.tabs):
            self.show(self.tabs[number])

    def action_next_tab(self, direction: int) -> None:
        self.action_tab((self.tabs.index(self.tab) + direction) % len(self.tabs))

    def action_reload(self) -> None:
        begin(self, self._reload)

    async def _reload(self) -> None:
        try:
            await host(self).daemon.start()
        except GapreelError as error:
            host(self).say(f"{error.message} {error.next}")
        else:
            self.hear([{"type": ONLINE}])

    def on_click(self, event: events.Click) -> None:
        if event.screen_y == self._heights[0]:
            for number in range(len(self.tabs)):
                if event.screen_x < width_of(self._tab_names()[: number + 1]):
                    return self.action_tab(number)
        return None

    def _tab_names(self) -> list[Span]:
        return [
            (f" {number} {tab.title} ", "bold reverse" if tab is self.tab else "")
            for number, tab in enumerate(self.tabs, 1)
        ]

    def _draw_head(self, width: int) -> list[list[Span]]:
        names = self._tab_names()
        facts = f" {self.tab.facts()} "
        facts = facts.rjust(width - width_of(names) - (width_of([(facts, "")]) - len(facts)))
        tabs = spread([*names, (facts, "dim")], [], width)
        return [*self.heading(width), tabs, [("─" * width, "dim")]]

    def _notice(self, width: int) -> list[list[Span]]:
        notice = host(self).notice
        parts = wrapped(notice, max(width - 2, 8)) if notice else ()
        return [[(f" {part}", "bold yellow")] for part in parts][:4]

    def _draw_foot(self, width: int) -> list[list[Span]]:
        def hint(key: str, what: str) -> list[Span]:
            return [(f" {_KEY_NAMES.get(key, key)} ", "bold"), (f"{what} ", "dim")]

        last = [*hint("?", "keys"), *hint("q", "quit")]
        keys: list[Span] = []
        bindings = self.active_bindings
        if isinstance(self.focused, Input):
            keys, last, bindings = [*hint("enter", "keep"), *hint("escape", "clear")], [], {}
        for key, active in bindings.items():
            more = hint(key, active.binding.description)
            if active.binding.show and width_of([*keys, *more, *last]) <= width:
                keys += more
        rule = [("─" * width, "dim")]
        return [rule, *self._notice(width), spread([*keys, ("", "")], last, width)]
