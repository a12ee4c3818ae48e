"""What may enter one recording. Of what may not, its `health` says so, and says no more."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from gapreel.recording.plugins import Plugins
from gapreel.recording.plugins.journal_events import of_line, placed
from gapreel.timeline import events as e
from gapreel.timeline.model import LEFT_OUT
from gapreel_sdk.plugins import Event

_RENEWAL_MS = 1000


class Admission:
    """Any thread may use it."""

    def __init__(
        self, plugins: Plugins, header: e.Header, write: Callable[[e.Missed, bool], None]
    ) -> None:
        """`write` is also told whether the line is the first with its reason."""
        self._plugins, self._header, self._write = plugins, header, write
        self._stretches: dict[str, e.Missed] = {}
        self._in_this_turn: set[str] = set()

    @property
    def has_gates(self) -> bool:
        return self._plugins.has_gates

    @property
    def reasons(self) -> set[str]:
        return set(self._stretches)

    def setting_against(self, event: Event) -> str | None:
        """Asks the gates, and notes nothing."""
        refusal = self._plugins.refusal(placed(event, self._header)) if self.has_gates else None
        return refusal.setting if refusal else None

    def refuse(self, event: Event, at_ms: int) -> str | None:
        """If a gate is against the event, note that it is left out, and give the setting."""
        if setting := self.setting_against(event):
            self.leave_out(setting, at_ms)
        return setting

    def screened(self, line: e.Line) -> e.Line | None:
        """What may be kept of a line that is no step, and that nobody waits for."""
        if not self.has_gates:
            return line
        if isinstance(line, e.TreeSeen) and line.baseline:
            dirty = line.baseline.dirty
            line.baseline.dirty = [f for f in dirty if self._admits_path(f.path, line.at_ms)]
            line.baseline.left_out += len(dirty) - len(line.baseline.dirty)
        if isinstance(line, e.FileTouched | e.FileDiffered):
            paths = [line.path]
            if isinstance(line, e.FileDiffered):
                paths += (d.old_path for d in (line.since_start, line.in_turn) if d and d.old_path)
            if not all(self._admits_path(path, line.at_ms) for path in paths):
                return None
        if isinstance(line, e.CommandEnded):  # Its parts were judged as they came.
            return line
        if not any(self.refuse(replace(each, id=None), line.at_ms) for each in of_line(line, {})):
            return line
        if not isinstance(line, e.FileDiffered):
            return None
        for difference in filter(None, (line.since_start, line.in_turn)):
            difference.patch, difference.withheld = None, "denied"
        return line

    def leave_out(self, setting: str, at_ms: int, what: str = "part of the run was") -> None:
        """One stretch, from the first time to the last, stands for all of a kind."""
        reason = f"{what} {LEFT_OUT} {setting}"
        known = self._stretches.get(reason)
        is_covered = known and known.at_ms <= at_ms < known.end_ms + _RENEWAL_MS
        if is_covered and reason in self._in_this_turn:
            return
        start_ms, end_ms = (known.at_ms, known.end_ms) if known else (at_ms, at_ms)
        line = e.Missed(at_ms=min(start_ms, at_ms), end_ms=max(end_ms, at_ms), reason=reason)
        self._stretches[reason] = line
        self._in_this_turn.add(reason)
        self._write(line, not known)

    def begin_turn(self) -> None:
        """Each turn is judged by the holes that reach into it, however soon it follows."""
        self._in_this_turn = set()

    def _admits_path(self, path: str, at_ms: int) -> bool:
        return not self.refuse(Event("change", path=path), at_ms)
