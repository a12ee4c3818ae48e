"""One recording: its review, its diff, its steps, its terminal and its tape."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import ClassVar

from textual.binding import Binding

from gapreel.cli import show
from gapreel.cli.door import Data
from gapreel.cli.review import Line, changed_path, verdict_style
from gapreel.durations import length
from gapreel.tui import looks
from gapreel.tui.daemon import ONLINE
from gapreel.tui.dialogs import Choice
from gapreel.tui.drawing import Span, inert, spread
from gapreel.tui.frame import Frame, ListTab, Loader, Tab, host, refusal_lines
from gapreel.tui.pager import wrapped
from gapreel.tui.steps import Steps
from gapreel.tui.tapes import tape_lines
from gapreel_sdk import review_wording as words
from gapreel_sdk.errors import GapreelError

_LETTERS = {"added": "A", "deleted": "D", "renamed": "R"}
_LINES_AT_ONCE = 100_000


class Review(Tab):
    title = "Review"


class Diff(ListTab):
    title = "Diff"

    def __init__(self) -> None:
        super().__init__()
        self._changes: Data | None = None
        self._files: list[Data] = []

    def take(self, changes: Data) -> None:
        was = self._files[self.rows.cursor]["path"] if self._files else None
        self._changes, self._files = changes, changes["files"]
        self.rows.fill(len(self._files), self._place_of(was))
        self.describe()

    def go_to(self, path: str) -> None:
        self.rows.go(self._place_of(path) or 0, centred=True)
        self.describe()

    def _place_of(self, path: str | None) -> int | None:
        return next((at for at, file in enumerate(self._files) if file["path"] == path), None)

    def facts(self) -> str:
        return words.diffstat(self._files) if self._files else ""

    def draw_row(self, row: int, width: int) -> list[Span]:
        file = self._files[row]
        counts = [(f" +{file['added']:,}", "dim"), (f" -{file['removed']:,}", "dim")]
        letter = _LETTERS.get(file["status"], "M")
        return spread([(f"{letter} ", "dim"), (changed_path(file), "")], counts, width)

    def outline(self) -> tuple[object, Iterable[Line]]:
        if not self._files:
            return None, [Line("No change was seen."), *self._notices()] if self._changes else []
        file = self._files[self.rows.cursor]
        return file["path"], [Line(f"{changed_path(file)}  ({words.file_facts(file)})", "bold")]

    async def details(self) -> Iterable[Line]:
        patch = self._files[self.rows.cursor].get("patch")
        return [*self.outline()[1], *self._notices(), *(looks.patch_lines(patch) if patch else ())]

    def _notices(self) -> list[Line]:
        return [Line(notice, "dim") for notice in (self._changes or {}).get("notices", ())]


class _Text(Tab):
    """A text that the daemon makes of the recording."""

    def __init__(self, recording_id: str) -> None:
        super().__init__()
        self.recording_id = recording_id

    def matters(self, news: Data) -> bool:
        return news.get("recording_id") == self.recording_id

    async def load(self) -> None:
        try:
            self.pager.show(await self.read())
        except GapreelError as error:
            if error.code == "daemon_unreachable":
                raise
            self.pager.show(refusal_lines(error))

    async def read(self) -> list[Line]:
        raise NotImplementedError


class Terminal(_Text):
    title = "Terminal"

    async def read(self) -> list[Line]:
        lines: list[Line] = []
        page: Data = {"next_offset": 0}
        while (offset := page["next_offset"]) is not None:
            page = await self.daemon.call(
                "rec_output", recording_id=self.recording_id, offset=offset, limit=_LINES_AT_ONCE
            )
            lines += map(Line, page["lines"])
        notices = [Line(notice, "yellow") for notice in page["notices"]]
        return notices + (lines or [Line("Its terminal showed nothing.", "dim")])


class Tape(_Text):
    title = "Tape"

    async def read(self) -> list[Line]:
        found = await self.daemon.call("inspect_tape", recording_id=self.recording_id, limit=10_000)
        steps = {step["seq"]: step["id"] for step in found["steps"]}
        lines = [Line("What `gapreel tape save` would keep of this run.", "dim"), Line("")]
        lines += tape_lines(found["tape"], steps=steps)
        if offset := found["next_offset"]:
            more = f"`gapreel tape inspect {self.recording_id} --offset {offset}` has the others."
            lines.append(Line(more, "dim"))
        return lines


class Recording(Frame):
    BINDINGS: ClassVar = [
        Binding("n", "failure(1)", "next failure"),
        Binding("N", "failure(-1)", show=False),
        Binding("t", "turn", "turn"),
        Binding("f", "follow", "follow"),
        Binding("right_square_bracket", "neighbour(1)", "next"),
        Binding("left_square_bracket", "neighbour(-1)", show=False),
        Binding("escape", "back", "back"),
        Binding("p", "app.play", "play"),
        Binding("o", "app.window", "window"),
    ]

    def __init__(self, recording_id: str, link: tuple[str, str] | None = None) -> None:
        self._overview, self._diff, self._steps = Review(), Diff(), Steps(recording_id)
        texts = Terminal(recording_id), Tape(recording_id)
        super().__init__([self._overview, self._diff, self._steps, *texts])
        self.recording_id, self._link = recording_id, link
        self._summary: Data | None = None
        self._review: Data | None = None
        self._turns: list[Data] = []
        self._turn: int | None = None
        self._came_from: Tab | None = None
        self._has_jumped = False
        self._instead = f"Reading {recording_id}…"
        """The heading, for as long as there is no summary."""
        self._loader = Loader(self, self._load)

    def on_mount(self) -> None:
        self._loader.now()

    def hear(self, news: Sequence[Data]) -> None:
        own = [each["type"] for each in news if each.get("recording_id") == self.recording_id]
        if "recording.deleted" in own:
            self._loader.now()
            return
        super().hear(news)
        if any(each["type"] == ONLINE for each in news) or any("export." not in t for t in own):
            self._loader.soon()

    async def _load(self) -> None:
        call, turn, is_first = host(self).daemon.call, self._turn, not self._summary
        try:
            # In this order the daemon judges it once, since the summary only needs the verdict.
            review = await call("rec_review", recording_id=self.recording_id, patch=True)
            summary = await call("rec_get", recording_id=self.recording_id, limit=1, details=False)
            self._turns = review["turns"]
            self._steps.judge(review)
            if turn:
                review = await call(
                    "rec_review", recording_id=self.recording_id, turn=turn, patch=True
                )
        except GapreelError as error:
            if error.code != "not_found":
                self._instead = f"{self.recording_id} cannot be read."
                if self._review:
                    raise
                self._overview.pager.show(refusal_lines(error))
                self.redraw()
                return
            host(self).say(f"{self.recording_id} has been deleted.")
            host(self).close_recording(self)
            return
        self._summary, self._review = summary, review
        self._overview.pager.show(looks.findings(summary, review), turn)
        self._diff.take(review["changes"])
        if link := self._link:
            self._link = None
            self._go(*link)
        elif is_first and summary["state"] == "recording" and self.tab is self._overview:
            self.show(self._steps)
        self.refresh_bindings()
        self.redraw()

    def heading(self, width: int) -> list[list[Span]]:
        if not (summary := self._summary):
            return [[(f" {self._instead}", "bold")], [], []]
        line = looks.standing(summary, self._review)
        reason = islice(wrapped(inert(line.text), max(width - 2, 8)), 3)
        facts = [summary["project"], summary.get("agent"), length(summary["duration_ms"])]
        if width >= 120:
            facts += [show.moment(summary["started_at"]), self.recording_id]
        right = [(f"  {' · '.join(filter(None, facts))} ", "dim")]
        label = spread([(f" {' '.join(summary['label'].split())}", "")], right, width)
        return [*([(f" {part}", line.style)] for part in reason), label, []]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn":
            return len(self._turns) > 1
        if action == "neighbour":
            return isinstance(self.tab, ListTab)
        if action == "follow":
            return bool(self._summary and self._summary["state"] == "recording")
        return True

    def follow(self, kind: str, target: str) -> None:
        came_from = self.tab
        self._go(kind, target)
        self._came_from = came_from if came_from is not self.tab else None

    def _go(self, kind: str, target: str) -> None:
        if kind == "turn":
            self._review_turn(int(target))
            return
        tab = self._diff if kind == "file" else self._steps
        self.show(tab)
        tab.go_to(target)

    def _review_turn(self, turn: int | None) -> None:
        self._turn = turn or None
        self._loader.now()

    def action_turn(self) -> None:
        choices = [("The whole recording", "")] + [
            (
                f"{turn['turn']}. {turn['verdict']:10} {' '.join((turn['asked'] or '').split())}",
                verdict_style(turn["verdict"], turn.get("changed_files")),
            )
            for turn in self._turns
        ]

        def chosen(row: int | None) -> None:
            if row is not None:
                self._review_turn(row)

        self.app.push_screen(Choice("Turn", choices, self._turn or 0), chosen)

    def action_failure(self, direction: int) -> None:
        is_new = self.tab is not self._steps and not self._has_jumped
        self._has_jumped = True
        self.show(self._steps)
        self._steps.go_to_failure(direction, from_start=is_new)

    def action_follow(self) -> None:
        self.show(self._steps)
        self._steps.toggle_following()

    def action_neighbour(self, direction: int) -> None:
        if isinstance(self.tab, ListTab):
            self.tab.rows.action_move(direction)

    def action_back(self) -> None:
        came_from, self._came_from = self._came_from, None
        if self.tab.back():
            self._came_from = came_from
        elif came_from and came_from is not self.tab:
            self.show(came_from)
        elif self._turn:
            self._review_turn(None)
        else:
            host(self).close_recording(self)
