"""The list of recordings. It holds only the rows near those in view."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from gapreel.cli.door import Data
from gapreel.cli.review import Line, verdict_style
from gapreel.tui import looks
from gapreel.tui.daemon import ONLINE
from gapreel.tui.dialogs import Choice
from gapreel.tui.drawing import Span, fit, spread
from gapreel.tui.frame import ListTab, begin, host
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

_NEAR = 50
_LONGEST_QUERY = 200
_NONE_YET = [
    Line("No recordings yet.", "bold"),
    Line(""),
    Line("Make one with `gapreel demo` or `gapreel run -- <agent>`. It will appear here."),
]
_NO_MATCH = [Line("No recordings match.", "bold"), Line(""), Line("Press esc to see them all.")]


def _when(stamp: str) -> str:
    """The time if it was today, the day if it was this year, and else the month."""
    then, now = datetime.fromisoformat(stamp).astimezone(), datetime.now().astimezone()
    form = "%H:%M" if then.date() == now.date() else "%b %d" if then.year == now.year else "%Y-%m"
    return f"{then:{form}}".rjust(7)


class Library(ListTab):
    title = "Recordings"
    BINDINGS: ClassVar = [
        Binding("slash", "search", "search"),
        Binding("enter,down", "leave_search", show=False, priority=True),
        Binding("v", "verdict", "verdict"),
        Binding("P", "project", "project"),
        Binding("p", "app.play", "play"),
        Binding("o", "app.window", "window"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._filters: dict[str, str] = {}
        self._listed_for: dict[str, str] | None = None
        self._items: dict[int, Data] = {}
        self._project_width = 0
        self._is_review_stale = False
        self._search = Input(placeholder="Words, or a phrase in quotes", max_length=_LONGEST_QUERY)
        self._search.cursor_blink = False
        self._search.border_title, self._search.display = "Search", False

    def compose(self) -> ComposeResult:
        yield self._search
        yield from super().compose()

    @property
    def current(self) -> Data | None:
        return self._items.get(self.rows.cursor)

    @property
    def is_narrowed(self) -> bool:
        return bool(self._filters) or self._search.display

    def matters(self, news: Data) -> bool:
        is_shown = news.get("recording_id", "") == self.pager.subject
        self._is_review_stale |= is_shown or news["type"] == ONLINE
        return str(news["type"]).startswith(("recording.", "action.", "mark"))

    def facts(self) -> str:
        place = f"{self.rows.cursor + 1:,} of {self.rows.count:,}" * bool(self.rows.count)
        filters = [self._filters.get(name) for name in ("verdict", "project")]
        return " · ".join(filter(None, [*filters, place]))

    async def load(self) -> None:
        filters, rows = self._filters, self.rows
        is_new = filters != self._listed_for
        top, height = 0 if is_new else rows.in_view.start, self.app.size.height
        items, total = await self._page(filters, top, height)
        if not is_new:
            # Rows that came or went have moved the cursor's, and the wheel may have left it.
            moved = max(rows.cursor + total - rows.count, 0)
            if moved not in items:
                items |= (await self._page(filters, moved, 1))[0]
        if filters != self._filters:
            return
        was = None if is_new else self.current
        places = {item["recording_id"]: at for at, item in items.items()}
        self._items, self._listed_for = items, filters
        longest = max((len(item["project"] or "") for item in items.values()), default=0)
        self._project_width = min(max(longest, self._project_width), 12)
        rows.fill(total, places.get(was["recording_id"]) if was else None)
        if is_new:
            rows.go(0)
        self.on_rows_scrolled()
        if is_new or self._is_review_stale or self.current != was or not total:
            self._is_review_stale = False
            self.describe()
        self.frame.redraw()

    async def _page(
        self, filters: dict[str, str], top: int, height: int
    ) -> tuple[dict[int, Data], int]:
        offset = max(top - _NEAR, 0)
        limit = top - offset + height + _NEAR
        page = await self.daemon.call("rec_list", **filters, offset=offset, limit=limit)
        return dict(enumerate(page["items"], offset)), page["total"]

    def on_rows_scrolled(self) -> None:
        seen = self.rows.in_view
        wanted = range(max(seen.start - 10, 0), min(seen.stop + 10, self.rows.count))
        if any(row not in self._items for row in wanted):
            self.loader.now()

    def draw_row(self, row: int, width: int) -> list[Span]:
        if not (item := self._items.get(row)):
            return [("…", "dim")]
        verdict, style = looks.badge(item)
        facts = [fit(item["project"] or "", self._project_width), _when(item["started_at"])]
        if width >= 90:
            facts.insert(1, f"{count_of(item['actions'], 'step'):>11}")
        label = "(damaged) " * bool(item.get("damaged"))
        label += "(from a file) " * bool(item.get("from_file")) + " ".join(item["label"].split())
        right = [("  " + "  ".join(facts if width >= 60 else facts[-1:]), "dim")]
        return spread([(fit(verdict, 12), style), (" ", ""), (label, "")], right, width)

    def outline(self) -> tuple[object, Iterable[Line]]:
        if item := self.current:
            return item["recording_id"], [looks.standing(item)]
        return None, [] if self.rows.count else _NO_MATCH if self._filters else _NONE_YET

    async def details(self) -> Iterable[Line]:
        if not (item := self.current):
            return []
        review = await self.daemon.call("rec_review", recording_id=item["recording_id"])
        lines = list(looks.findings(item, review))
        if not self.screen.has_class("wide"):
            return [looks.standing(item, review), *(line for line in lines if any(line[:3]))]
        return [looks.standing(item, review), Line(""), *lines]

    def choose(self) -> None:
        if (item := self.current) and self._listed_for == self._filters:
            host(self).open_recording(item["recording_id"])

    def back(self) -> bool:
        was_typing = self.screen.focused is self._search
        if not super().back() or was_typing:
            self._search.value, self._search.display = "", False
            self._narrow(query="", **{} if was_typing else {"verdict": "", "project": ""})
        return True

    def action_search(self) -> None:
        self._search.display = True
        self.screen.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search.display = self._search.display or bool(event.value)
        self._narrow(query=event.value.strip())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "leave_search" or self.screen.focused is self._search

    def action_leave_search(self) -> None:
        self._search.display = bool(self._search.value)
        self.enter()

    def action_verdict(self) -> None:
        self._offer("verdict", [(word, verdict_style(word, 1)) for word in looks.VERDICTS])

    def action_project(self) -> None:
        begin(self, self._offer_projects, "projects")

    async def _offer_projects(self) -> None:
        try:
            overview = await self.daemon.call("library_overview")
        except GapreelError as error:
            host(self).complain(error)
        else:
            self._offer("project", [(name, "") for name in overview["projects"]])

    def _offer(self, name: str, choices: list[Span]) -> None:
        values = ["", *(value for value, _ in choices)]
        chosen = self._filters.get(name, "")

        def narrow(row: int | None) -> None:
            if row is not None:
                self._narrow(**{name: values[row]})

        current = values.index(chosen) if chosen in values else 0
        choice = Choice(name.title(), [(f"Every {name}", ""), *choices], current)
        self.app.push_screen(choice, narrow)

    def _narrow(self, **changes: str) -> None:
        filters = {name: value for name, value in (self._filters | changes).items() if value}
        if filters != self._filters:
            self._filters = filters
            self.refresh_bindings()
            self.loader.now()
