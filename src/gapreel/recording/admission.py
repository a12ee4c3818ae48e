"""What may enter one recording. Of what may not, its `health` says so, and says no more."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from gapreel.recording.plugins import Plugins
from gapreel.recording.plugins.journal_events import of_line, placed
from gapreel.timeline import events as e
from gapreel.timeline.model import AGENTS_OWN, LEFT_OUT
from gapreel_sdk.plugins import Event
from gapreel_sdk.settings import DENY_CWD_PREFIXES

_RENEWAL_MS = 1000


class Admission:
    """Any thread may use it."""

    def __init__(
        self, plugins: Plugins, header: e.Header, write: Callable[[e.Missed, bool], None]
    ) -> None:
        """`write` is also told whether the line is the first with its reason."""
        self._plugins, self._header, self._write = plugins, header, write
        self._stretches: dict[str, e.Missed] = {}
        self._since_last_step: set[str] = set()
        self._in_denied_folders: set[str] = set()

    @property
    def reasons(self) -> set[str]:
        return set(self._stretches)

    def locate(self, agent: str, cwd: str | None) -> None:
        """`agent` is any name for whoever now works in `cwd`, or with None has ended."""
        if cwd is not None and self._plugins.deny_lists.denies_folder(cwd):
            self._in_denied_folders.add(agent)
        else:
            self._in_denied_folders.discard(agent)

    @property
    def folder_setting(self) -> str | None:
        """Its name, while any of the recording's agents works in a folder that it denies."""
        return DENY_CWD_PREFIXES.name if self._in_denied_folders else None

    def setting_against(self, event: Event) -> str | None:
        """Asks the gates, and notes nothing."""
        if self._in_denied_folders and _may_come_from_anywhere(event):
            return self.folder_setting
        refusal = self._plugins.has_gates and self._plugins.refusal(placed(event, self._header))
        return refusal.setting if refusal else None

    def refuse(self, event: Event, at_ms: int) -> str | None:
        """If a gate is against the event, note that it is left out, and give the setting."""
        if setting := self.setting_against(event):
            self.leave_out(setting, at_ms)
        return setting

    def screened(self, line: e.Line) -> e.Line | None:
        """What may be kept of a line that is no step, and that nobody waits for."""
        if not self._plugins.has_gates:
            return line
        if isinstance(line, e.TreeSeen) and line.baseline:
            self._screen_baseline(line.baseline, line.at_ms)
        if isinstance(line, e.FileTouched | e.FileDiffered):
            paths = [line.path]
            if isinstance(line, e.FileDiffered):
                paths += (d.old_path for d in (line.since_start, line.in_turn) if d and d.old_path)
            if any(self.refuse(Event("change", path=path), line.at_ms) for path in paths):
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
        if is_covered and reason in self._since_last_step:
            return
        start_ms, end_ms = (known.at_ms, known.end_ms) if known else (at_ms, at_ms)
        line = e.Missed(at_ms=min(start_ms, at_ms), end_ms=max(end_ms, at_ms), reason=reason)
        self._stretches[reason] = line
        self._since_last_step.add(reason)
        self._write(line, not known)

    def leave_out_call(self, setting: str, status: str, at_ms: int) -> None:
        """One that has ended."""
        self.leave_out(setting, at_ms)
        if status == "failed":
            self.leave_out(setting, at_ms, "a call that failed was")

    def see_step(self) -> None:
        """A turn or a range of steps is judged by the holes in it, however soon it follows one."""
        self._since_last_step = set()

    def _screen_baseline(self, baseline: e.Baseline, at_ms: int) -> None:
        """A file that was dirty already hides no step. If the run touches it, that is a hole."""
        judged = [(f, self.setting_against(Event("change", path=f.path))) for f in baseline.dirty]
        baseline.dirty = [file for file, setting in judged if not setting]
        baseline.left_out += len(judged) - len(baseline.dirty)
        for setting in sorted({setting for _, setting in judged if setting}):
            reason = f"the name of an uncommitted file was {LEFT_OUT} {setting}"
            self._write(e.Missed(at_ms=at_ms, end_ms=at_ms, reason=reason, keeps_steps=True), True)


def _may_come_from_anywhere(event: Event) -> bool:
    """A hook names the folder of each call, and how a run ended is Gapreel's own word."""
    if event.kind == "mark":
        return event.source not in AGENTS_OWN
    return event.kind != "change" and (event.kind, event.source) != ("call", "hook")
