"""An open recording. Text is scrubbed here, before the journal or the picture gets it."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import JsonValue

from gapreel import review
from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.media.picture import Size
from gapreel.recording.admission import Admission
from gapreel.recording.announcements import Announcer
from gapreel.recording.clock import Clock
from gapreel.recording.earlier import Earlier
from gapreel.recording.film import Channel, Film
from gapreel.recording.folder import Folder
from gapreel.recording.late_secrets import LateSecrets
from gapreel.recording.plugins import Plugins, journal_events
from gapreel.recording.plugins.journal_events import of_act, of_mark
from gapreel.recording.pulse import Pulse
from gapreel.recording.scrubbed_act import scrubbed_act
from gapreel.recording.terminal_track import TerminalTrack
from gapreel.recording.work_tree import WorkTree
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.model import LEFT_OUT, Hole
from gapreel.timeline.scrub import Scrubber
from gapreel.timeline.secrets.printed import of_output, reads_background
from gapreel.timeline.secrets.provenance import Provenance, of_file
from gapreel.timeline.tool_call import ToolCall, ToolResult
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.plugins import Event
from gapreel_sdk.review_wording import injected_note

log = logging.getLogger(__name__)

DETAIL_LIMIT = 4000
"""Characters kept of an action's input, of its output, and of what a subagent said."""
WORK_LIMIT = 50_000
"""Characters kept of a command or an edit, which the review must be able to read whole."""
PROMPT_LIMIT = 100_000
ANSWER_LIMIT = 20_000
MOST_OPEN_ACTIONS = 1000
ASLEEP = "the machine was asleep"
QUIET_MS = 2500
_LONGEST_PATCH = 20_000
_UNLABELLED = "(a step that has not ended)"


def derived_id(seed: str, digits: int) -> str:
    """A trace or span id that the same seed always gives."""
    return hashlib.sha256(seed.encode()).hexdigest()[:digits]


@dataclass(frozen=True)
class Origin:
    """Who reports a step, and its place in a trace."""

    source: str
    trace_id: str | None = None
    parent_span_id: str | None = None
    cwd: str | None = None
    """Where a caller works. Only the gates are told."""


class Recording:
    """Used from the event loop, except for `start_filming` and `end`, which block."""

    def __init__(
        self,
        folder: Folder,
        header: e.Header,
        clock: Clock,
        scrubber: Scrubber,
        announcer: Announcer,
        earlier: Earlier | None = None,
        plugins: Plugins | None = None,
    ) -> None:
        """With `earlier`, it goes on from where a dead daemon left it."""
        self.earlier = earlier or Earlier()
        self.folder = folder
        self.header = header
        self.clock = clock
        self.scrubber = scrubber
        self.late_secrets = LateSecrets(
            folder, scrubber, lambda: self.track.beginnings if self.track else []
        )
        self.sessions = {header.session}
        self.open_actions = self.earlier.open_actions
        self.film: Film | None = None
        self.source: Source | TerminalSource | None = None
        self.track: TerminalTrack | None = None
        self.channel: Channel | None = None
        """The first source's, unless that is the terminal."""
        self.work_tree: WorkTree | None = None
        self.pulse: Pulse | None = None
        self.is_open = True
        self.fed_by: Literal["run", "tab", "hooks"] | None = None
        """The kind of connection, or the agent's hooks, that it lasts as long as, if any."""
        self.plugins = plugins or Plugins()
        self.admission = Admission(self.plugins, header, self._note_omission)
        self._refused: dict[str, str] = {}
        """For each open action that is in no file, the setting that refused it."""
        self._announcer = announcer
        self._steps = self.earlier.last_step
        self._written_ms = 0
        self._in_background = Provenance.UNKNOWN
        self._unjournalled: e.Missed | None = None
        self._journal = Journal(folder.journal)
        if not earlier:
            self._journal.append(header)
            self.tell_sinks(journal_events.of_header(header))
        clock.on_sleep = lambda at, end: self.note(
            e.Missed(at_ms=at, end_ms=end, reason=ASLEEP, keeps_steps=True)
        )

    @property
    def id(self) -> str:
        return self.folder.id

    @property
    def terminal(self) -> TerminalSource | None:
        return self.source if isinstance(self.source, TerminalSource) else None

    def start_filming(
        self, source: Source | TerminalSource, start_ms: int = 0, earlier_size: Size | None = None
    ) -> None:
        """Put the first source on air, and return once its first picture is stored.

        `earlier_size` is that of a video which is there already, and is to be continued.
        """
        self.source = source
        if isinstance(source, TerminalSource):
            if self._steps:
                source.see_step(start_ms)
            self.track = TerminalTrack(self.folder.rows, self.clock, self.note, start_ms)
        self.film = Film(
            self.folder.video,
            earlier_size or source.size,
            self.clock,
            self.note,
            start_ms,
            append=earlier_size is not None,
            beneath=self.track,
        )
        if isinstance(source, TerminalSource):
            assert self.track
            source.start(self.track)
            self.track.go_on_air(start_ms)
        else:
            self.channel = self.film.channel(self.header.target, source.masking)
            source.start(self.channel)
            self.film.catch_up().result()

    def catch_up(self) -> list[Future[None]]:
        """They are done once the files hold everything that has been shown so far."""
        return [each.catch_up() for each in (self.terminal, self.film) if each]

    def end(self, interrupted: str | None = None) -> None:
        """Store the last picture and close the journal."""
        try:
            if self.work_tree:
                self.work_tree.look_last()
            if self.source:
                self.source.stop()
        finally:
            at_ms = self.clock.now_ms()
            if self.film:
                self.film.close(at_ms)
            if self.track:
                self.track.close()
            if self.work_tree:
                self.work_tree.close()
            self.note(e.Closed(at_ms=at_ms, interrupted=interrupted))
            self._journal.close()

    def begin_action(
        self,
        label: str | None,
        origin: Origin,
        *,
        at_ms: int | None = None,
        key: str | None = None,
        tool: str | None = None,
        call_id: str | None = None,
        input: JsonValue = None,
        shape: e.ToolShape | None = None,
        parent_id: str | None = None,
        cwd: str = "",
        act: e.BrowserAct | None = None,
    ) -> e.ActionBegan:
        """`key` is the reporter's own id for the action, which then determines its span.

        With no label, it gets one as it ends. `act` is for the gates, and is stored only then.
        """
        if len(self.open_actions) >= MOST_OPEN_ACTIONS:
            raise GapreelError(
                "too_large",
                f"{self.id} already has {MOST_OPEN_ACTIONS:,} open actions.",
                "End some with rec_action_end.",
            )
        setting = None
        if not shape:  # `Calls` has asked about an agent's own, which it pairs even if refused.
            event = Event(
                "call", label or "", tool, of_act(act), cwd=origin.cwd, source=origin.source
            )
            setting = self.admission.refuse(event, self._time(at_ms))
        action_id = self._next_id()
        parent = self.open_actions.get(parent_id or "")
        trace_id = origin.trace_id or self.header.trace_id
        is_work = shape and shape.kind in ("shell", "edit", "write", "delete")
        limit, cwd = (WORK_LIMIT, cwd) if is_work else (DETAIL_LIMIT, "")
        input = self.scrubber.value(input, limit)  # First, as the label may repeat a value.
        line = e.ActionBegan(
            at_ms=self._time(at_ms),
            id=action_id,
            label=self.scrubber.text(label) if label else _UNLABELLED,
            source=origin.source,
            tool=tool and self.scrubber.excerpt(tool, 200),
            call_id=call_id and self.scrubber.identifier(call_id),
            parent_id=parent_id,
            input=input,
            shape=shape,
            cwd=None if cwd in ("", self.header.cwd) else self.scrubber.excerpt(cwd, DETAIL_LIMIT),
            trace_id=trace_id,
            span_id=derived_id(f"{self.id}:{key or action_id}", 16),
            parent_span_id=parent.span_id if parent else origin.parent_span_id,
        )
        if setting:
            self._steps += 1
            self._refused[line.id], self.open_actions[line.id] = setting, line
            if self.work_tree:
                call = ToolCall.of_action(line)
                self.work_tree.denied_call_began(line.id, call, "", line.at_ms)
            return line
        if twin := self.earlier.twin(line):
            return twin
        self._begin_step(line, "action.began")
        self.open_actions[line.id] = line
        if self.work_tree:
            self.work_tree.step_began(ToolCall.of_action(line))
        self.see_step(line.at_ms)
        return line

    def end_action(
        self,
        action_id: str,
        status: str,
        *,
        output: str = "",
        at_ms: int | None = None,
        label: str | None = None,
        exit_code: int | None = None,
        still_running: bool = False,
        output_limit: int = DETAIL_LIMIT,
        act: e.BrowserAct | None = None,
        fault: e.Injected | None = None,
    ) -> e.ActionEnded:
        began = self.open_actions[action_id]
        if action_id in self._refused:
            return self._end_refused(began, status, self._time(at_ms))
        if not began.shape and self.plugins.has_gates:
            output, label, act = self._admitted_ending(began, status, output, label, act)
        call = replace(ToolCall.of_action(began), result=ToolResult(status, output, exit_code))
        telling = review.findings_in(output) if call.command and output_limit else ""
        if telling and status == "ok" and review.runner_failed(call, telling):
            status, exit_code = "failed", exit_code or 0
        is_cut, provenance = len(output) > output_limit, self._provenance(call, still_running)
        output = self.scrubber.excerpt(output, output_limit, provenance)
        at_ms = max(began.at_ms, self._time(at_ms))
        line = e.ActionEnded(at_ms=at_ms, id=action_id, status=status, output=output or None)
        line.label, line.exit_code = label and self.scrubber.text(label), exit_code
        if telling and is_cut and review.may_check(call):
            line.findings = self.scrubber.excerpt(telling, WORK_LIMIT, provenance)
        line.act = act and scrubbed_act(act, self.scrubber)
        line.still_running = still_running or None
        if fault:
            line.fault = fault.model_copy(update={"asked": self.scrubber.text(fault.asked)})
            line.label = f"{began.label} {injected_note(fault.kind)}"
        if action_id in self.earlier.ended:
            del self.open_actions[action_id]
            return line
        self._append(line)
        del self.open_actions[action_id]
        if self.work_tree:
            self.work_tree.step_ended(action_id, ToolCall.of_action(began), status)
        if self.film:
            self.film.allow_skipping_flicker(at_ms)
        self.see_step(at_ms)
        self.announce("action.ended", id=action_id)
        return line

    def _end_refused(self, began: e.ActionBegan, status: str, at_ms: int) -> e.ActionEnded:
        del self.open_actions[began.id]
        self.admission.leave_out_call(self._refused.pop(began.id), status, at_ms)
        if self.work_tree:
            self.work_tree.denied_call_ended(began.id)
        return e.ActionEnded(at_ms=max(began.at_ms, at_ms), id=began.id, status=status)

    def _admitted_ending(
        self, began: e.ActionBegan, status: str, output: str, label: str | None,
        act: e.BrowserAct | None,
    ) -> tuple[str, str | None, e.BrowserAct | None]:  # fmt: skip
        """Only now is all of a browser's step known."""
        refuse, at_ms = self.admission.refuse, self.clock.now_ms()
        call = Event("call", label or began.label, began.tool, of_act(act), source=began.source)
        if (label or act) and (setting := refuse(call, at_ms)):
            return "", f"A step that was {LEFT_OUT} {setting}", None
        if refuse(replace(call, kind="result", text=output, status=status), at_ms):
            return "", label, None
        return output, label, act

    def _provenance(self, call: ToolCall, still_running: bool) -> Provenance:
        """Agents name a command that goes on in many ways, so its reader may be reading any."""
        own = of_output(call)
        if call.command and (still_running or call.in_background):
            self._in_background = max(self._in_background, own)
        if not reads_background(call):
            return own
        waiting = (ToolCall.of_action(began) for began in self.open_actions.values())
        return max(own, self._in_background, *(of_output(each) for each in waiting if each.command))

    def see_edit(self, action_id: str, patch: str, at_ms: int) -> None:
        """Keep the hunks by which an open action changed its file, unless that stores secrets."""
        paths = ToolCall.of_action(self.open_actions[action_id]).paths
        if len(paths) != 1 or action_id in self.earlier.ended:
            return
        if (provenance := of_file(paths[0])) < Provenance.STORE:
            patch = self.scrubber.excerpt(patch, _LONGEST_PATCH, provenance)
            line = e.EditSeen(at_ms=at_ms, action_id=action_id, path=paths[0], patch=patch)
            if self.admission.screened(line):
                self._append(line)

    def find_action(self, action_id: str | None, label: str | None, source: str) -> str:
        """The newest open action that fits whichever of the two is given.

        Only one from the same source: a claim must not decide how an observed action ended.
        """
        wanted = label and self.scrubber.text(label)
        own = [began for began in self.open_actions.values() if began.source == source]
        for began in reversed(own):
            if action_id in (None, began.id) and wanted in (None, self.scrubber.text(began.label)):
                return began.id
        listed = [f"{a.id} {a.label[:60]!r}" for a in own[-5:]]
        asked = f" {(action_id or wanted or '')[:60]!r}" if action_id or wanted else ""
        raise GapreelError(
            "not_found",
            f"{self.id} has no open action{asked}.",
            f"End one of: {', '.join(listed)}." if listed else "Begin one with rec_action_begin.",
        )

    def mark(
        self,
        note: str,
        severity: str,
        origin: Origin,
        *,
        at_ms: int | None = None,
        with_still: bool = False,
        unmasked: bool = False,
        act: e.BrowserAct | None = None,
    ) -> e.Marked:
        """One that a gate refuses has no `still`. It is written only if it tells of a failure.

        One with a still keeps no `act`, since there is nothing in it to do again.
        """
        event = replace(of_mark(note, severity, origin.source, act), cwd=origin.cwd)
        if setting := self.admission.refuse(event, self._time(at_ms)):
            note, with_still, act = f"An error, whose text was {LEFT_OUT} {setting}", False, None
        mark_id = self._next_id()
        line = e.Marked(
            at_ms=self._time(at_ms),
            id=mark_id,
            note=self.scrubber.text(note),
            severity=severity,
            source=origin.source,
            still=f"stills/{mark_id}.png" if with_still else None,
            unmasked=unmasked or None,
            trace_id=origin.trace_id,
            parent_span_id=origin.parent_span_id,
            act=scrubbed_act(act, self.scrubber) if act and not with_still else None,
        )
        if setting and severity != "critical":
            self._steps += 1
            return line
        if self.earlier.has(line):
            return line
        self._begin_step(line, "mark.added")
        if not with_still:
            self.see_step(line.at_ms)
        return line

    def ask(self, text: str, at_ms: int | None = None) -> None:
        """Begin a turn with a person's prompt, which the gates have admitted."""
        self.admission.see_step()
        line = e.Asked(at_ms=self._time(at_ms), text=self.scrubber.excerpt(text, PROMPT_LIMIT))
        if not self.earlier.has(line):
            if self.work_tree:
                self.work_tree.begin_turn(line.at_ms)
            self._append(line)

    def say(self, text: str, *, at_ms: int | None = None, parent_id: str | None = None) -> None:
        if self.admission.refuse(Event("answer", text), self._time(at_ms)):
            return
        text = self.scrubber.excerpt(text, DETAIL_LIMIT if parent_id else ANSWER_LIMIT)
        line = e.AgentSaid(at_ms=self._time(at_ms), text=text, parent_id=parent_id)
        if self.earlier.has(line):
            return
        self._append(line)
        self.see_step(line.at_ms)

    def see_step(self, at_ms: int) -> None:
        """The journal has a new line that a transcript shows."""
        if self.terminal:
            self.terminal.see_step(at_ms)

    def note_event(self, line: e.AgentEvent) -> None:
        identifier = self.scrubber.identifier
        line.event, line.session = self.scrubber.excerpt(line.event, 200), identifier(line.session)
        line.subagent = line.subagent and identifier(line.subagent)
        if self.admission.screened(line):
            line.details = self.scrubber.value(line.details, DETAIL_LIMIT)
            self._append(line)

    def relabel(self, label: str) -> None:
        line = e.Relabelled(at_ms=self.clock.now_ms(), label=self.scrubber.text(label))
        if not self.admission.screened(line):
            return
        self._append(line)
        self.header = self.header.model_copy(update={"label": line.label})

    def reword(self, clean: Callable[[str], str]) -> None:
        """Clean the labels that it keeps in memory, as its journal's have been."""
        self.header = self.header.model_copy(update={"label": clean(self.header.label)})
        for began in self.open_actions.values():
            began.label = clean(began.label)

    def journal_paused(self) -> AbstractContextManager[None]:
        return self._journal.paused()

    def show_life(self) -> None:
        """Journal the time now and then, so that a crash loses little of a quiet stretch."""
        if (now_ms := self.clock.now_ms()) - self._written_ms >= QUIET_MS:
            self.note(e.Alive(at_ms=now_ms))

    def take_stock(self) -> None:
        """Journal a sleep or a stall that has only just ended."""
        self.clock.now_ms()
        if self.pulse:
            self.pulse.feel()

    def unjournalled(self) -> Hole | None:
        """The hole that the journal cannot tell of, because it still cannot be written."""
        missed = self._unjournalled
        return Hole(missed.at_ms, self.clock.now_ms(), missed.reason) if missed else None

    def join(self, session: str) -> None:
        if session not in self.sessions:
            self._append(e.SessionJoined(at_ms=self.clock.now_ms(), key=session))
            self.sessions.add(session)

    def announce(self, type: str, **details: str) -> None:
        self._announcer.announce(type, self.id, self.sessions, **details)

    def note(self, line: e.Line) -> None:
        """Journal what nobody waits to hear back about; a failure becomes a hole. Any thread."""
        if self.earlier.is_replaying and isinstance(line, e.Missed):
            return  # It is journalled already, or lies within the hole that the death has left.
        try:
            if kept := self.admission.screened(line):
                self._append(kept)
        except OSError:
            log.debug("%s could not journal a %s line", self.id, line.kind)

    def tell_sinks(self, event: Event, line: e.Line | None = None) -> None:
        self.plugins.tell(journal_events.placed(event, self.header, line), self.scrubber)

    def _note_omission(self, line: e.Missed, is_first: bool) -> None:
        if is_first:
            self.see_step(line.end_ms)
        self.note(line)

    def _append(self, line: e.Line) -> None:
        try:
            if hole := self._unjournalled:
                self._journal.append(hole.model_copy(update={"end_ms": self.clock.now_ms()}))
                self._unjournalled = None
            self._journal.append(line)
            self._written_ms = line.at_ms
        except OSError as error:
            reason = f"the journal could not be written: {error.strerror}"
            self._unjournalled = hole or e.Missed(at_ms=line.at_ms, end_ms=0, reason=reason)
            raise
        if self.plugins.has_sinks:
            for event in journal_events.written(line, self.open_actions):
                self.tell_sinks(event, line)

    def _begin_step(self, line: e.ActionBegan | e.Marked, announcement: str) -> None:
        self._append(line)
        self.admission.see_step()
        self._steps += 1
        if self.film:
            self.film.allow_cut(line.at_ms)
        self.announce(announcement, id=line.id)

    def _next_id(self) -> str:
        return e.step_id(self._steps + 1)

    def _time(self, at_ms: int | None) -> int:
        return self.clock.now_ms() if at_ms is None else at_ms
