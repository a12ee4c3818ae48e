"""A recording's steps, each with its input and output."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gapreel.cli.door import Data
from gapreel.cli.review import Line
from gapreel.cli.step import step_lines
from gapreel.durations import length
from gapreel.tui import looks
from gapreel.tui.daemon import ONLINE
from gapreel.tui.drawing import Span, spread
from gapreel.tui.frame import ListTab, host

_FIRST_PAGE, _PAGE = 500, 10_000
_SIGNS = {
    "ok": ("✓", ""),
    "failed": ("✗", "red"),
    "unknown": ("?", "yellow"),
    "unfinished": ("…", "yellow"),
    "info": ("◆", ""),
    "warning": ("◆", "yellow"),
    "critical": ("◆", "red"),
    "diagnostic": ("!", "yellow"),
}


def _diagnosis(event: Data) -> str:
    return f"{event.get('message') or ''} {event.get('url') or ''}"


class Step(NamedTuple):
    offset: int
    """Among the recording's events, which include its gaps."""
    id: str
    label: str
    status: str
    start_ms: int
    took_ms: int | None
    is_aside: bool
    is_nested: bool

    @classmethod
    def of(cls, offset: int, event: Data) -> Step:
        start_ms = event.get("start_ms") or event.get("at_ms") or 0
        return cls(
            offset,
            event.get("id") or "",
            event.get("label") or event.get("note") or _diagnosis(event),
            event.get("status") or event.get("severity") or event["kind"],
            start_ms,
            event["end_ms"] - start_ms if event.get("end_ms") is not None else None,
            bool(event.get("aside")),
            bool(event.get("parent_id")),
        )


class Steps(ListTab):
    title = "Steps"

    def __init__(self, recording_id: str) -> None:
        super().__init__()
        self._recording_id = recording_id
        self._steps: list[Step] = []
        self._results: dict[str, str] = {}
        """What the review made of the checks that did not pass, by their steps."""
        self._is_whole = self._must_start_over = False
        self._wanted: str | int | None = None
        """A step's id, or the direction to a failure, while the steps are still loading."""
        self.is_following = False

    def matters(self, news: Data) -> bool:
        self._must_start_over |= news["type"] == ONLINE
        if news.get("recording_id") != self._recording_id or news["type"].startswith("export."):
            return False
        # A redaction, or a secret that was learnt late, changes steps that had already ended.
        self._must_start_over |= news["type"].startswith("recording.")
        return True

    def facts(self) -> str:
        place = f"{self.rows.cursor + 1:,} of {self.rows.count:,}" * bool(self.rows.count)
        return "following · " * self.is_following + place + " so far" * (not self._is_whole)

    def judge(self, review: Data) -> None:
        """A runner can fail behind a pipe, in a call that ends well."""
        by_result = sorted(review["checks"], key=lambda check: check["result"] == "failed")
        results = {c["action_id"]: c["result"] for c in by_result if c["result"] != "passed"}
        if results != self._results:
            self._results = results
            self.rows.refresh()
            if self._steps:
                self.describe()

    async def load(self) -> None:
        kept = 0 if self._must_start_over else self._settled()
        self._must_start_over = False
        old, steps = self._steps, self._steps[:kept]
        offset: int | None = old[kept].offset if kept else 0
        while offset is not None:
            limit = _PAGE if steps or old else _FIRST_PAGE
            page = await self.daemon.call(
                "rec_get",
                recording_id=self._recording_id,
                offset=offset,
                limit=limit,
                details=False,
            )
            events = enumerate(page["events"], offset)
            fresh = [Step.of(at, event) for at, event in events if event["kind"] != "gap"]
            if kept and len(steps) == kept and (not fresh or fresh[0][:2] != old[kept][:2]):
                steps, offset, kept = [], 0, 0  # Something has come in before the kept ones.
                continue
            steps += fresh
            offset = page["next_offset"]
            if offset is None or len(steps) >= len(old):
                self._is_whole = offset is None
                self._take(steps.copy())
        self.is_following &= page["state"] == "recording"
        self.frame.redraw()

    def _settled(self) -> int:
        """How many steps of a long run need not be fetched again."""
        if len(self._steps) <= _FIRST_PAGE:
            return 0
        still_open = (at for at, step in enumerate(self._steps) if step.status == "unfinished")
        return next(still_open, len(self._steps) - 1)

    def _take(self, steps: list[Step]) -> None:
        was, cursor = self._current, self.rows.cursor
        self._steps = steps
        if was and was.id and (cursor >= len(steps) or steps[cursor].id != was.id):
            cursor = next((at for at, step in enumerate(steps) if step.id == was.id), cursor)
        self.rows.fill(len(steps), cursor)
        if self.is_following:
            self.rows.go(len(steps))
        if isinstance(self._wanted, str):
            self.go_to(self._wanted)
        elif self._wanted:
            self.go_to_failure(self._wanted)
        self.describe()

    @property
    def _current(self) -> Step | None:
        return self._steps[self.rows.cursor] if self._steps else None

    def _status(self, step: Step) -> str:
        return self._results.get(step.id, "ok") if step.status == "ok" else step.status

    def go_to(self, step_id: str) -> None:
        found = (at for at, step in enumerate(self._steps) if step.id == step_id)
        self._jump(next(found, None), step_id, f"There is no step {step_id}.")

    def go_to_failure(self, direction: int, *, from_start: bool = False) -> None:
        """Past the last one, it goes round."""
        count, at = len(self._steps), self.rows.cursor
        first = int(not (from_start or self._wanted) or direction < 0)
        order = (at + direction * n for n in range(first, count + first))
        rows = (row % count for row in order if self._is_whole or 0 <= row < count)
        failed = (row for row in rows if self._status(self._steps[row]) in ("failed", "critical"))
        self._jump(next(failed, None), direction, "No step failed.")

    def _jump(self, row: int | None, wanted: str | int, otherwise: str) -> None:
        self.is_following = False
        self._wanted = wanted if row is None and not self._is_whole else None
        if row is not None:
            self.rows.go(row, centred=True)
            self.describe()
        elif self._is_whole:
            host(self).say(otherwise)

    def toggle_following(self) -> None:
        self.is_following = not self.is_following
        if self.is_following:
            self.rows.go(self.rows.count)
        self.describe()

    def moved(self) -> None:
        self.is_following, self._wanted = False, None
        super().moved()

    def draw_row(self, row: int, width: int) -> list[Span]:
        step = self._steps[row]
        sign, colour = _SIGNS.get(self._status(step), ("·", ""))
        minutes, seconds = divmod(step.start_ms // 1000, 60)
        took = "" if step.took_ms is None or step.status == "unfinished" else length(step.took_ms)
        label = "  " * step.is_nested + " ".join(step.label.split())
        left = [(f"{sign} ", colour), (label, colour or "dim" * step.is_aside)]
        return spread(left, [(f" {took:>8} {minutes:>4}:{seconds:02}", "dim")], width)

    def outline(self) -> tuple[object, Iterable[Line]]:
        if not (step := self._current):
            return None, [Line("It has no steps. Its terminal may show more.")] * self._is_whole
        return step.id or step.offset, [Line(f"{step.id}  {step.label}".strip(), "bold")]

    async def details(self) -> Iterable[Line]:
        if not (step := self._current) or not step.id:
            return self.outline()[1]
        found = await self.daemon.call("rec_step", recording_id=self._recording_id, step=step.id)
        lines = step_lines(found)
        notices = [Line(notice, "yellow") for notice in found["notices"]]
        return [
            *(looks.of_check(line, is_borne_out=False)._replace(link=None) for line in lines),
            *notices,
        ]
