"""What a terminal or a transcript showed at any moment, from the rows' file and the journal.

Each scene is set from the few entries before its moment, so a late one costs what an early one
does, and no scene depends on which were asked for before it.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import BinaryIO

from PIL.Image import Image

from gapreel.capture.terminal import theme
from gapreel.capture.terminal.cells import (
    Cells,
    Line,
    Scene,
    Strip,
    Style,
    cells_of,
    shortened,
    wrapped,
)
from gapreel.capture.terminal.layout import DEFAULT_GRID
from gapreel.capture.terminal.prose import RememberingTypesetter, head_of
from gapreel.capture.terminal.results import result_rows
from gapreel.capture.terminal.rows import QuietLine, RowsReader
from gapreel.capture.terminal.transcript import Transcript, tally
from gapreel.timeline import events as e
from gapreel.timeline.activity import view_at
from gapreel.timeline.journal import read_line_at
from gapreel.timeline.model import Action, Entry, Mark, Moment, Step, Timeline, Words
from gapreel.timeline.scrub import Scrubber

_ENTRIES_IN_VIEW = 2 * DEFAULT_GRID.rows + 4
"""A step has two, and takes a row at least."""
_COMMAND_ROWS = 2
_IMAGE_MS = 2000
_MOST_ROWS_KEPT = 256


class Scenes:
    def __init__(
        self,
        timeline: Timeline,
        journal: BinaryIO,
        rows: RowsReader,
        read_still: Callable[[str], Image | None],
    ) -> None:
        """Of an excerpt, a transcript shows only what that holds."""
        self._timeline, self._journal, self._rows = timeline, journal, rows
        self._entries = entries = timeline.entries
        self._since_ms = timeline.stretch[0] if timeline.stretch else 0
        self._type = RememberingTypesetter(Scrubber())
        self._tool_images = timeline.tool_images
        self._actions = {action.id: action for action in timeline.actions}
        self._begun = array("i", accumulate(map(_is_beginning, entries), initial=0))
        self._failed = array("i", accumulate(map(_is_failure, entries), initial=0))
        self._running = list(_latest_running(entries))
        self._was_asked = any(each.kind == "prompt" for each in timeline.words)
        self._is_imported = any(step.source == "import" for step in timeline.steps[:1])
        self._line = lru_cache(_ENTRIES_IN_VIEW)(self._read)
        self._result = lru_cache(_ENTRIES_IN_VIEW)(self._set_result)
        self._status = lru_cache(1)(self._set_status)
        self._cells = lru_cache(_MOST_ROWS_KEPT)(Line.cells)
        self._still = lru_cache(1)(read_still)
        self._shown = lru_cache(1)(self._transcript)

    def at(self, moment: Moment) -> Scene:
        count = bisect_right(self._entries, moment, key=lambda entry: entry.moment)
        view = view_at(self._timeline, moment)
        title, agent = self._names(view, moment.at_ms)
        names = Strip(
            self._type.line(title, Style(theme.QUIET)),
            self._type.line(agent or "", Style(theme.MAGENTA)),
        )
        if count and (image := self._image(self._entries[count - 1], moment)):
            return Scene(*DEFAULT_GRID, names, [], self._status(count), image)
        if view == "terminal":
            screen = self._rows.screen_at(moment.at_ms)
            grid = screen.grid if screen else DEFAULT_GRID
            body = list(map(self._cells, screen.lines)) if screen else []
            return Scene(*grid, names, body, self._status(count))
        first = max(0, count - _ENTRIES_IN_VIEW)
        since_ms = self._entries[first].at_ms if first else self._since_ms
        quiet = self._rows.quiet_lines_until(moment.at_ms, since_ms, DEFAULT_GRID.rows)
        transcript = self._shown(first, count, tuple(quiet), with_results=True)
        is_command = agent and self._timeline.views and not (first or self._was_asked)
        body = transcript.view(self._command(title) if is_command else [])
        return Scene(*DEFAULT_GRID, names, body, self._status(count))

    def change_times(self, start_ms: int, end_ms: int) -> list[int]:
        """When the scene may change, after `start_ms` and up to and including `end_ms`."""
        told = self._entries.column("at_ms")
        times = set(told[bisect_right(told, start_ms) : bisect_right(told, end_ms)])
        ends = (mark.start_ms + _IMAGE_MS for mark in self._tool_images)
        times.update(at_ms for at_ms in ends if start_ms < at_ms <= end_ms)
        times.update(self._rows.times(start_ms, end_ms))
        return sorted(times)

    def _image(self, latest: Entry, moment: Moment) -> Image | None:
        """A tool's image is in view for a while, unless something else happens."""
        mark = latest.subject
        if isinstance(mark, Mark) and mark.is_tool_image and mark.still:
            return self._still(mark.still) if moment.at_ms < mark.start_ms + _IMAGE_MS else None
        return None

    def _names(self, view: str, at_ms: int) -> tuple[str, str | None]:
        """The title and the agent."""
        timeline = self._timeline
        if alike := [line for line in timeline.views if line.view == view]:
            line = next((each for each in reversed(alike) if each.at_ms <= at_ms), alike[0])
            return head_of(line.title), line.agent
        names = [timeline.agent, "imported" if self._is_imported else None]
        return head_of(timeline.header.label), ", ".join(filter(None, names))

    def _command(self, title: str) -> list[Cells]:
        command = self._type.line(title, Style(theme.BRIGHT, bold=True))
        command = shortened(command, _COMMAND_ROWS * DEFAULT_GRID.columns - 20)
        prompt = cells_of("$ ", Style(theme.GREEN, bold=True))
        return wrapped(prompt + command, DEFAULT_GRID.columns)

    def _set_status(self, count: int) -> Strip:
        last = count - 1
        while last > 0 and _is_spoken(self._entries[last]) and count - last < _ENTRIES_IN_VIEW:
            last -= 1
        transcript = self._transcript(max(0, last), last + 1, (), with_results=False)
        return Strip(transcript.latest, tally(self._begun[count], self._failed[count]))

    def _transcript(
        self, first: int, count: int, quiet: tuple[QuietLine, ...], *, with_results: bool
    ) -> Transcript:
        transcript, entries = Transcript(self._type, *DEFAULT_GRID), self._entries[first:count]
        for action in self._begun_earlier(entries, self._running[count]):
            transcript.begin_step(action.id, head_of(action.label), action.parent_id)
        transcript.scroll_away()
        waiting = list(reversed(quiet))
        for entry in entries:
            moment, subject, is_end = entry.moment, entry.subject, entry.is_end
            while waiting and waiting[-1].at_ms < moment.at_ms:
                transcript.add_quiet(waiting.pop().line.cells())
            if isinstance(subject, Words):
                self._add_words(transcript, subject)
            elif isinstance(subject, Mark):
                transcript.note(head_of(subject.label), subject.severity)
            elif is_end:
                rows = self._result(subject.id) if with_results else []
                took_ms = subject.end_ms - subject.start_ms
                transcript.end_step(subject.id, subject.status, rows, took_ms)
            else:
                transcript.begin_step(subject.id, head_of(subject.label), subject.parent_id)
        for line in reversed(waiting):
            transcript.add_quiet(line.line.cells())
        return transcript

    def _begun_earlier(self, entries: list[Entry], running: Action | None) -> list[Action]:
        """The actions that were open as these entries began, as far as the scene needs them."""
        found: dict[str, Action] = {}
        subject: Step | Words | None
        for subject in [running, *(entry.subject for entry in entries)] if entries else []:
            if isinstance(subject, Words) and subject.kind == "aside":
                said = self._line(subject.offset)
                subject = self._actions.get(getattr(said, "parent_id", ""))
            while isinstance(subject, Action) and subject.id not in found:
                found[subject.id] = subject
                subject = self._actions.get(subject.parent_id or "")
        return sorted(
            (each for each in found.values() if _is_open(each, entries[0].moment)),
            key=lambda action: action.begin_offset,
        )

    def _add_words(self, transcript: Transcript, words: Words) -> None:
        match line := self._line(words.offset):
            case e.Asked():
                transcript.ask(head_of(line.text))
            case e.AgentSaid():
                transcript.say(head_of(line.text), line.parent_id)
            case e.Missed():
                transcript.note(line.reason, "warning")

    def _set_result(self, action_id: str) -> list[Cells]:
        action = self._actions[action_id]
        began, ended = self._read(action.begin_offset), self._read(action.end_offset or 0)
        if not (isinstance(began, e.ActionBegan) and isinstance(ended, e.ActionEnded)):
            return []
        seen = map(self._read, self._timeline.edits.get(action_id, ()))
        edits = [line for line in seen if isinstance(line, e.EditSeen)]
        return result_rows(self._type, began, ended, edits, failed=action.status == "failed")

    def _read(self, offset: int) -> object:
        line, hide = read_line_at(self._journal, offset), self._timeline.hide
        if hide and isinstance(line, e.Line):
            return line.model_validate(hide(line.model_dump()))
        return line


def _is_open(action: Action, moment: Moment) -> bool:
    has_ended = action.end_offset and Moment(action.end_ms, action.end_offset) < moment
    return Moment(action.start_ms, action.begin_offset) < moment and not has_ended


def _is_beginning(entry: Entry) -> int:
    return int(isinstance(entry.subject, Action) and not entry.is_end)


def _is_failure(entry: Entry) -> int:
    subject = entry.subject
    return int(entry.is_end and isinstance(subject, Action) and subject.status == "failed")


def _is_spoken(entry: Entry) -> bool:
    return isinstance(entry.subject, Words) and entry.subject.kind != "omission"


def _latest_running(entries: Iterable[Entry]) -> Iterator[Action | None]:
    """Before the first entry, and after each."""
    running: dict[str, Action] = {}
    yield None
    for _, _, subject, is_end in entries:
        if isinstance(subject, Action):
            running[subject.id] = subject
            if is_end:
                del running[subject.id]
        yield next(reversed(running.values()), None)
