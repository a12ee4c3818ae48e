"""A recording's tool calls. A stream and hooks may both report one, and either may be first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from gapreel.capture.terminal.concealing import without_concealed
from gapreel.harnesses.base.events import AgentError, Said, StepBegan, StepEnded, UsedSoFar
from gapreel.ingest.faults.injection import Injection
from gapreel.ingest.own_calls import was_answered, without_typed_values
from gapreel.ingest.policy import Policy
from gapreel.ingest.tool_images import ToolImages
from gapreel.ingest.turns import Turns
from gapreel.ingest.usage import Usage, line_of
from gapreel.recording.live import DETAIL_LIMIT, Origin, Recording
from gapreel.recording.plugins.journal_events import of_step
from gapreel.recording.work_tree.patches import line_hider
from gapreel.timeline.events import UNKNOWN_STEP, Injected
from gapreel.timeline.json_node import Node
from gapreel.timeline.model import LEFT_OUT
from gapreel.timeline.secrets.printed import reads_background
from gapreel.timeline.secrets.provenance import of_file
from gapreel.timeline.shortening import shortened
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.plugins import Event

Witness = Literal["stream", "hook", "import", "verify"]

REMEMBERED = 4096
"""How many calls one witness may be ahead of the other."""
_LONGEST_LABEL = 160
_STREAM_LAG_MS = 1000
"""A stream may tell of a call that has already run."""
_TICK_MS = 20
"""A file's times are a little behind the clock."""


def short_label(recording: Recording, text: str) -> str:
    """One line. It is scrubbed first, because half of a secret is no longer recognised."""
    text = without_concealed(text, recording.scrubber)
    line = " ".join(recording.scrubber.excerpt(text, 20 * _LONGEST_LABEL).split())
    return shortened(line, _LONGEST_LABEL)


@dataclass(eq=False)
class Call:
    action_id: str
    span_id: str
    start_ms: int
    first: Witness
    pairing_key: str
    seen_by_both: bool = False
    left_out_by: str | None = None
    """The setting that denies it. Unless another witness was first, it then has no action."""
    has_ended: bool = False
    held: tuple[StepBegan, Call | None] | None = None
    """A call of Gapreel's own, and its parent. It gets an action only if it goes unanswered."""
    injection: Injection | None = None


class Calls:
    """The first report of a call's start is written, and the first of its end."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.policy = Policy()
        self.is_hooked = False
        """Whether an agent has been heard through hooks."""
        self.hides_display = False
        """Whether an agent's own display, which may show any call, is kept out of the picture."""
        self.turns = Turns(recording)
        self.usage = Usage(recording.earlier.used)
        self.images = ToolImages(recording)
        self.closing_words = ""
        """What a hook last gave as such, until a stream speaks."""
        self.session_end_ms: int | None = None
        """When a hook last told that the agent is quitting."""
        self.awaits_stream = False
        """Whether the command asks for a stream. Then a hook's closing words are held back."""
        self.streamed: set[str] = set()
        """The agent sessions whose stream is being read."""
        self._admission = recording.admission
        self._last_failure: str | None = None
        """The setting that left out the last call to end, if that call failed."""
        self._unpaired: dict[tuple[Witness, str], list[Call]] = {}
        self._command_left_out_by: str | None = None
        """A command that was denied may go on, and a later call may fetch its output."""
        self._left_out: dict[str, str] = {}
        """For the key of each such call, the setting that denies it."""

    def is_open(self, call: Call) -> bool:
        if not call.action_id:
            return not call.has_ended
        return call.action_id in self.recording.open_actions

    def begin(self, step: StepBegan, witness: Witness, parent: Call | None, at_ms: int) -> Call:
        self.turns.settle()
        setting = self._admission.setting_against(of_step(step, witness))
        step = without_typed_values(step) if step.is_own else step
        is_held = step.is_own and witness != "import"  # An import hears nothing from the tools.
        if setting and step.shape.kind == "shell":
            self._command_left_out_by = setting
        elif self._command_left_out_by and not setting:
            is_reader = reads_background(ToolCall.of(step.tool, step.shape, Node(step.input)))
            setting = self._command_left_out_by if is_reader else None
        if setting and not is_held:
            self._left_out[step.key] = setting
            self._admission.leave_out(setting, at_ms)
        other: Witness = "hook" if witness == "stream" else "stream"
        if alike := self._unpaired.get((other, step.pairing_key)):
            # Of several that are open, the older may be one that was refused before it ran.
            call = next((each for each in alike if not self.is_open(each)), alike[-1])
            self.withdraw(call)
            if setting and not (is_held or call.left_out_by):
                self._deny_writes(call, step, witness, at_ms)
            call.seen_by_both, call.left_out_by = True, call.left_out_by or setting
            return call
        call = Call("", "", at_ms, witness, step.pairing_key, left_out_by=setting)
        if is_held:
            call.held = step, parent
        elif setting:
            self._deny_writes(call, step, witness, at_ms)
        else:
            self._write_start(call, step, parent)
        if step.pairing_key and self.recording.fed_by == "run":
            alike = self._unpaired.setdefault((witness, step.pairing_key), [])
            alike.append(call)
            del alike[:-REMEMBERED]
            if len(self._unpaired) > REMEMBERED:
                del self._unpaired[next(iter(self._unpaired))]
        return call

    def _deny_writes(self, call: Call, step: StepBegan, witness: Witness, at_ms: int) -> None:
        if work_tree := self.recording.work_tree:
            tool_call = ToolCall.of(step.tool, step.shape, Node(step.input))
            began_ms = at_ms - (_STREAM_LAG_MS if witness == "stream" else _TICK_MS)
            work_tree.denied_call_began(call, tool_call, step.cwd, began_ms)
            if not self.is_open(call):
                work_tree.denied_call_ended(call)

    def _write_start(self, call: Call, step: StepBegan, parent: Call | None) -> None:
        parent = parent if parent and parent.action_id else None
        line = self.recording.begin_action(
            short_label(self.recording, step.label),
            Origin(call.first, parent_span_id=parent.span_id if parent else None),
            at_ms=call.start_ms,
            key=step.key,
            tool=step.tool,
            call_id=step.call_id or None,
            input=step.input,
            shape=step.shape,
            cwd=step.cwd,
            parent_id=parent.action_id if parent else None,
        )
        call.action_id, call.span_id = line.id, line.span_id

    def _scrubbed_as_in_file(self, call: Call, step: StepEnded) -> StepEnded:
        """A hook's answer to an edit is its hunks too."""
        paths = ToolCall.of_action(self.recording.open_actions[call.action_id]).paths
        provenance = of_file(paths[0] if paths else "")
        hide = line_hider(step.versions, self.recording.scrubber, provenance)
        return replace(step, patch=hide(step.patch), output=hide(step.output))

    def end(self, call: Call, step: StepEnded, at_ms: int, limit: int = DETAIL_LIMIT) -> None:
        if not self.is_open(call):
            return
        call.has_ended = True
        fault = None
        if given := call.injection:
            is_late, step = not step.output, given.settle(step)
            if given.has_fired:
                fault = Injected(kind=given.fault.kind, asked=str(given.fault))
                at_ms = given.at_ms if is_late else at_ms
        if call.action_id and not call.left_out_by:
            self._ask_about_result(call, step)
        if call.left_out_by and self.recording.work_tree:
            self.recording.work_tree.denied_call_ended(call)
        if call.held and was_answered(step):
            return
        if call.held and not call.left_out_by:
            self._write_start(call, *call.held)
        missing_by = None if call.action_id else call.left_out_by
        if step.status != "unfinished":
            self._last_failure = missing_by if step.status == "failed" else None
        if missing_by:
            self._admission.leave_out_call(missing_by, step.status, at_ms)
        if call.action_id:
            if setting := call.left_out_by:
                self._admission.leave_out(setting, at_ms)
                limit = 0
            if step.versions and limit:
                step = self._scrubbed_as_in_file(call, step)
            if step.patch and limit:
                self.recording.see_edit(call.action_id, step.patch, max(at_ms, call.start_ms))
            began = self.recording.open_actions[call.action_id]
            ended = self.recording.end_action(
                call.action_id,
                step.status,
                output=without_concealed(step.output, self.recording.scrubber),
                at_ms=at_ms,
                exit_code=step.exit_code,
                still_running=step.still_running,
                output_limit=limit,
                fault=fault,
            )
            if step.images and self.policy.keeps_images and not setting:
                self.images.keep(step.images, began, ended.at_ms)

    def _ask_about_result(self, call: Call, step: StepEnded) -> None:
        """A result may quote what its call wrote, so a refusal covers that too."""
        began = self.recording.open_actions[call.action_id]
        if self.recording.plugins.has_gates:
            event = Event("result", step.output, began.tool, began.input, cwd=began.cwd)
            event = replace(event, source=began.source, status=step.status)
            call.left_out_by = self._admission.setting_against(event)
        if call.left_out_by and (work_tree := self.recording.work_tree):
            began_ms = call.start_ms - _STREAM_LAG_MS
            work_tree.denied_call_began(call, ToolCall.of_action(began), began.cwd or "", began_ms)

    def mark_last_failure(self, origin: Origin, at_ms: int) -> None:
        """A run whose last call failed has failed, whether or not that call may be shown."""
        if self._last_failure:
            note = f"The last call failed. It was {LEFT_OUT} {self._last_failure}"
            self.recording.mark(note, "critical", origin, at_ms=at_ms)

    def admits(self, at_ms: int, key: str | None = None) -> bool:
        """Whether words that come now, from inside the step with this key, may be kept."""
        if setting := self._left_out.get(key or "") or self._admission.folder_setting:
            self._admission.leave_out(setting, at_ms)
        return not setting

    def say(self, said: Said, within: Call | None, at_ms: int) -> None:
        self.turns.settle()
        if not said.parent:
            closing_words, self.closing_words = self.closing_words, ""
            if said.text.strip() == closing_words and not self.awaits_stream:
                return
        if self.admits(at_ms, said.parent):
            parent_id = said.parent and ((within and within.action_id) or UNKNOWN_STEP)
            text = without_concealed(said.text, self.recording.scrubber)
            self.recording.say(text, at_ms=at_ms, parent_id=parent_id or None)

    def conclude(self, session: str, text: str, at_ms: int) -> None:
        """Take a hook's closing words. A stream that is not recognised yet may bring them too."""
        if session in self.streamed:
            return
        self.turns.settle()
        self.closing_words = text.strip()
        if not self.awaits_stream:
            self.recording.say(without_concealed(text, self.recording.scrubber), at_ms=at_ms)

    def use(self, totals: Iterable[UsedSoFar], at_ms: int) -> None:
        if rise := sum(map(self.usage.rise, totals), UsedSoFar("")):
            self.recording.note(line_of(rise, at_ms))

    def warn(self, error: AgentError, origin: Origin, at_ms: int) -> None:
        """That something went wrong is always kept, even where its words are not."""
        text = error.text
        if not self.admits(at_ms, error.about):
            setting = self._left_out.get(error.about or "") or self._admission.folder_setting
            text = f"An error, whose text was {LEFT_OUT} {setting}"
        severity = "critical" if error.fatal else "warning"
        self.recording.mark(short_label(self.recording, text), severity, origin, at_ms=at_ms)

    def pair_by(self, call: Call, key: str) -> None:
        """A hook has changed what the stream will say of its call. With no key, it says nothing."""
        self.withdraw(call)
        call.pairing_key = key
        if key:
            self._unpaired.setdefault((call.first, key), []).append(call)

    def withdraw_ended(self) -> None:
        """For when what the other witness said of them was said to an earlier daemon."""
        for call in [each for alike in self._unpaired.values() for each in alike]:
            if not self.is_open(call):
                self.withdraw(call)

    def withdraw(self, call: Call) -> None:
        """The other witness will not report this call, so a later one like it is another."""
        alike = self._unpaired.get((call.first, call.pairing_key), [])
        if call in alike:
            alike.remove(call)
            if not alike:
                del self._unpaired[call.first, call.pairing_key]
