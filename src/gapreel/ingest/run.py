"""A wrapped command's output, turned into a recording's steps and terminal picture."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath

from gapreel.capture.terminal.concealing import without_concealed
from gapreel.capture.terminal.sequences import without_sequences
from gapreel.harnesses import names_with
from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.command_line import CommandLine
from gapreel.harnesses.base.folders import folder_from
from gapreel.harnesses.base.harness import every_harness, load_parts
from gapreel.ingest.agent_command import AgentCommand
from gapreel.ingest.calls import Call, Calls, short_label
from gapreel.ingest.exit_screen import ExitScreen
from gapreel.ingest.faults.injection import STAND_INS
from gapreel.ingest.faults.plan import FaultPlan
from gapreel.ingest.plain_command import PlainCommand
from gapreel.ingest.policy import Policy
from gapreel.ingest.stream import StreamReader
from gapreel.ingest.verify import Checks
from gapreel.recording.live import Origin
from gapreel.recording.plugins import Plugins, Refusal
from gapreel.timeline.events import AgentRecognised, ExitScreenShown, Missed
from gapreel.timeline.model import LEFT_OUT
from gapreel_sdk.api.recordings import RunAttachment
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import DENY_CWD_PREFIXES, DENY_TOOLS, GATES
from gapreel_sdk.tapes.faults import Fault

log = logging.getLogger(__name__)

OBSERVED = Origin("stream")
_LONGEST_SESSION_KEY = 200
_NOT_STARTED = (126, 127)
_STREAM_OPTIONS = {"--json", "json", "stream-json"}


async def policy_for(home: Home, plugins: Plugins, command: Sequence[str], cwd: str) -> Policy:
    """Raises if the settings let nothing of this command be recorded, or cannot be read."""

    def read() -> Policy:
        try:
            policy = Policy.read(home)
        except GapreelError as error:  # Not the caller's mistake, so its command still runs.
            raise GapreelError("forbidden", error.message, error.next) from None
        plugins.refresh()
        folders = [cwd]
        for harness, line in load_parts("command_line", CommandLine):
            if PurePath(command[0]).stem in harness.programs:
                folders.append(folder_from(cwd, line(command[1:]).folder))
        if any(map(plugins.deny_lists.denies_folder, folders)):
            raise Refusal(DENY_CWD_PREFIXES.name).error("The run")
        return policy

    return await asyncio.to_thread(read)


class Run:
    """Once the recording has been stopped by someone else, whatever follows is ignored."""

    def __init__(
        self,
        calls: Calls,
        command: Sequence[str],
        cwd: str,
        link: Callable[[str], None],
        policy: Policy,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """`link` lets another session key write to the recording."""
        self.recording = calls.recording
        self._calls = calls
        self._program = PurePath(command[0]).name
        self._admission = self.recording.admission
        calls.policy = policy
        self._asks_for_stream = any(word.rpartition("=")[2] in _STREAM_OPTIONS for word in command)
        calls.awaits_stream = self._asks_for_stream
        programs = (every_harness()[name].program for name in names_with("hooks"))
        self._is_known_agent = PurePath(command[0]).stem in programs
        self._agents = AgentCommand(command)
        self._is_agents_program = self._agents.starts_agent or any(
            PurePath(command[0]).stem in each.programs for each in every_harness().values()
        )
        self.checks = Checks(calls, cwd)
        self._plain = PlainCommand(self.recording, command, cwd)
        if not self._is_agents_program:
            self._plain.ask_about_command()
        self._exit_screen = ExitScreen()
        self._has_ended = self._never_began = self._is_display_unheard = False
        self._drawing_later = False
        self._link = link
        self._starts = 0
        self._faults: FaultPlan | None = None
        self.unfired: list[str] = []
        """Once it has ended: for each fault that never fired, a sentence that says why."""
        calls.turns.expect("".join(self._agents.prompts[:1]))
        self._reader = StreamReader(cwd, environment, program=PurePath(command[0]).stem)
        self._shown_kind = self._reader.kind
        self._open: dict[str, Call] = {}
        self._heard_ms = 0
        earlier = self.recording.earlier
        self._withholds_replay = any(LEFT_OUT in reason for reason in earlier.reasons)
        """Hooks may have said what to leave out of it, and they are not heard again."""
        calls.is_hooked |= earlier.heard_hooks

    @property
    def stream(self) -> str:
        return self._reader.kind

    @property
    def is_agent(self) -> bool:
        return self._is_agents_program or self._calls.is_hooked or self.stream != "plain"

    @property
    def has_denied_folders(self) -> bool:
        return bool(self.recording.plugins.deny_lists.folders)

    @property
    def stream_clues(self) -> list[str]:
        """None for an agent that draws its own display, in which JSON is only quoted."""
        if self._agents.starts_agent and not self._asks_for_stream:
            return []
        return [clue.decode() for clue in self._reader.clues]

    def attach(self, hook: Sequence[str]) -> RunAttachment | None:
        """A stream tells the steps already, and would gain lines about the hooks."""
        is_needed = self._faults or not self._agents.streams_steps
        return self._agents.attach(hook) if hook and is_needed else None

    def plan(self, faults: Sequence[Fault], *, is_resumed: bool) -> FaultPlan:
        found = None if is_resumed else self._agents.direct
        self._faults = FaultPlan(faults, self._calls, found[0] if found else None)
        return self._faults

    @property
    def advice(self) -> list[str]:
        """How to get steps, once an agent has ended without a way to tell of any."""
        is_heard = self._calls.is_hooked or self.stream != "plain"
        return [] if is_heard or self._never_began else [*self._agents.how_to_get_steps()][:1]

    def take_title_from_prompt(self) -> None:
        """What was asked says more than a command line."""

        def relabel(prompt: str) -> None:
            started = (h for h in every_harness().values() if self._program in h.programs)
            harness = self._reader.harness or next(started, None)
            title = f"{harness.label}: {prompt}" if harness else prompt
            self.recording.relabel(short_label(self.recording, title))

        self._calls.turns.on_first = relabel

    def asked(self, text: str, *, from_stdin: bool = False) -> None:
        """The prompt as `--prompt` gives it, or all that the command was sent on stdin."""
        if from_stdin:
            self._agents.stdin = text.replace("\0", "")
            self._calls.turns.expect("".join(self._agents.prompts[:1]))
        elif text.strip() and self.recording.is_open:
            self._calls.turns.expect(text)
            with suppress(OSError):
                self._calls.turns.settle()

    def stdout(self, data: bytes, age_ms: int) -> None:
        self._hear(age_ms)
        self._agents.printed(data)
        if self.stream == "plain" and self.is_agent:
            self._exit_screen.printed(data, self._heard_ms)
        if work_tree := self.recording.work_tree:
            work_tree.run_log.printed(data)
        self._apply(self._reader.feed(data))

    def stderr(self, data: bytes) -> None:
        self._apply([h.Printed(data)])

    def paused(self) -> None:
        self._apply(self._reader.flush())

    def resized(self, columns: int, rows: int) -> None:
        if terminal := self.recording.terminal:
            terminal.resize(columns, rows)

    def scrolled(self) -> None:
        """Text was left out that held nothing of an agent's."""
        self.paused()
        self._draw(self._plain.cut(self._heard_ms))
        self._agents.lost_output()
        if terminal := self.recording.terminal:
            terminal.skip()

    def skipped(self) -> None:
        """Output came faster than it could be sent. A plain command loses only scrolled-by text."""
        self._reader.skip()
        self._draw(self._plain.cut(self._heard_ms))
        self._agents.lost_output()
        self._recall_agent()
        if terminal := self.recording.terminal:
            terminal.skip()
        if self.stream != "plain" and self.recording.is_open:
            reason = "the agent's output came too fast, so steps may be missing"
            now_ms = self.recording.clock.now_ms()
            self.recording.note(Missed(at_ms=self._heard_ms, end_ms=now_ms, reason=reason))

    def replayed(self) -> None:
        """The output so far had been sent to an earlier daemon. What follows is new."""
        self._recall_agent()
        if self._withholds_replay and (terminal := self.recording.terminal):
            terminal.skip()
        self._withholds_replay = False
        self.recording.earlier.end_replay()
        self._calls.withdraw_ended()

    def ended(self, code: int | None, age_ms: int = 0, printed: int = 0) -> None:
        """`code` is None if the end of the command was not seen. Only the first call counts."""
        if self._has_ended:
            return
        self._has_ended, self._never_began = True, code in _NOT_STARTED
        self._hear(age_ms)
        self._apply(self._reader.finish())
        if self.recording.is_open:
            self._draw(self._plain.rest(self._heard_ms))
        self._apply(self._plain_answer(code))
        if self.recording.is_open:
            with suppress(OSError):
                self._calls.turns.settle()
        if code is not None and self.recording.is_open:
            agent = self._program if self.stream == "plain" else self.stream
            severity = "critical" if code else "info"
            with suppress(OSError):
                if self._is_display_unheard and not self._calls.is_hooked:
                    self._admission.leave_out(
                        GATES.name, self._heard_ms, "the agent's own display was"
                    )
                self._calls.mark_last_failure(OBSERVED, self._heard_ms)
                if code == 0:
                    self._note_exit_screen()
                note = f"{agent} exited with code {code}"
                mark = self.recording.mark(note, severity, OBSERVED, at_ms=self._heard_ms)
                if not self.is_agent:
                    self._plain.ended(code, mark, printed)
        self._conclude_faults()
        self.checks.draws_output = self.stream == "plain" and not self._calls.hides_display

    def _conclude_faults(self) -> None:
        self.unfired = [*self._faults.unfired()] if self._faults else []
        for sentence in self.unfired * self.recording.is_open:
            with suppress(GapreelError, OSError):
                self.recording.mark(sentence.rstrip("."), "critical", OBSERVED)

    def _note_exit_screen(self) -> None:
        at_ms = self._exit_screen.shown_ms(
            is_alone=self._agents.is_alone, session_end_ms=self._calls.session_end_ms
        )
        if at_ms is not None and self.recording.terminal:
            self.recording.note(ExitScreenShown(at_ms=at_ms))

    def _plain_answer(self, code: int | None) -> Iterator[h.Said]:
        """After a failure, what an agent printed is an error's text."""
        if words := self._calls.closing_words:  # No stream has brought them.
            yield h.Said(words)
        elif code == 0 and self.stream == "plain" and not self._plain.refused_by:
            output = without_concealed(self._agents.output, self.recording.scrubber)
            if answer := self._agents.answer_in(without_sequences(output).replace("\r", "")):
                yield h.Said(answer)

    def _start_task(self) -> None:
        """A script may run several agents, each with a prompt of its own."""
        self._starts += 1
        if self._starts > 1:
            for text in self._agents.prompts[self._starts - 1 : self._starts]:
                self._calls.turns.settle()
                self._calls.turns.hear(text, "arguments", self._heard_ms)

    def _hear(self, age_ms: int) -> None:
        self._heard_ms = max(self._heard_ms, self.recording.clock.now_ms() - age_ms)

    def _recall_agent(self) -> None:
        if not self._reader.harness:
            self._reader.expect(self.recording.earlier.agent)
            self._apply([])

    def _apply(self, events: Iterable[h.HarnessEvent]) -> None:
        if not self.recording.is_open:
            return
        terminal = self.recording.terminal
        if (harness := self._reader.harness) and self.stream != self._shown_kind:
            self._shown_kind = self.stream
            self.recording.note(AgentRecognised(at_ms=self._heard_ms, name=harness.name))
            if "session" in harness.stream_lacks:
                self._calls.streamed.add(harness.name)
            if terminal:
                terminal.use_transcript(self.stream, self._heard_ms)
        for event in events:
            try:
                self._record(event)
            except GapreelError as error:
                at_ms = self._heard_ms
                self.recording.note(Missed(at_ms=at_ms, end_ms=at_ms, reason=error.message))
            except OSError:
                log.debug("%s lost a step", self.recording.id)

    def _record(self, event: h.HarnessEvent) -> None:
        recording, at_ms = self.recording, self._heard_ms
        if isinstance(event, h.StepBegan | h.StepEnded) and event.epoch_ms:
            at_ms = min(at_ms, max(0, recording.clock.stamp_ms(event.epoch_ms / 1000)))
        match event:
            case h.Printed(data):
                if not (self.is_agent or self._withholds_replay):
                    self._plain.output.add(data)
                if recording.terminal and self._may_show_output():
                    self._draw(self._plain.admitted(data, at_ms))
                    if self._plain.wait_s and not self._drawing_later:
                        self._draw_later()
            case h.Located(cwd):
                self._admission.locate("stream", cwd)
            case h.SessionNamed(key) if len(key) <= _LONGEST_SESSION_KEY:
                self._calls.streamed.add(key)
                self._link(key)
                self._start_task()
            case h.StartedAgain():
                self._start_task()
            case h.Prompted(text):
                self._calls.turns.hear(text, "stream", at_ms)
            case h.UsedSoFar():
                self._calls.use([event], at_ms)
            case h.Said(parent=parent):
                self._calls.say(event, self._open.get(parent or ""), at_ms)
            case h.StepBegan(input={"command": command}) if (
                recording.earlier.is_replaying and self._faults and command in STAND_INS.values()
            ):
                pass  # A hook has told the earlier daemon of the call that it stood in for.
            case h.StepBegan(key, parent=parent):
                within = self._open.get(parent or "")
                self._open[key] = self._calls.begin(event, "stream", within, at_ms)
            case h.StepEnded(key) if key in self._open:
                self._calls.end(self._open.pop(key), event, at_ms)
            case h.StepsMissing(reason):
                recording.note(Missed(at_ms=at_ms, end_ms=at_ms, reason=reason))
            case h.AgentError():
                self._calls.warn(event, OBSERVED, at_ms)

    def _draw(self, data: bytes) -> None:
        earlier, terminal = self.recording.earlier, self.recording.terminal
        if data and terminal and self.recording.is_open:
            terminal.write(data, is_old=earlier.is_replaying and self._heard_ms <= earlier.last_ms)

    def _draw_later(self) -> None:
        """No more output may come to bring the waiting lines with it."""

        def draw() -> None:
            self._drawing_later = False
            if self.recording.is_open:
                self._draw(self._plain.whole_lines(self._heard_ms))

        self._drawing_later = True
        asyncio.get_running_loop().call_later(self._plain.wait_s, draw)

    def _may_show_output(self) -> bool:
        calls, plugins, at_ms = self._calls, self.recording.plugins, self.recording.clock.now_ms()
        if self._withholds_replay:
            return False
        is_agent = calls.is_hooked or self._is_known_agent
        draws_itself = is_agent and self.stream == "plain" and not self._asks_for_stream
        if (plugins.deny_lists.tools or plugins.has_text_gates) and draws_itself:
            # Nothing tells where in an agent's own display a denied call stands.
            if not calls.hides_display and (terminal := self.recording.terminal):
                terminal.use_transcript(self._program)
            calls.hides_display = True
            if plugins.deny_lists.tools:
                self._admission.leave_out(DENY_TOOLS.name, at_ms, "the agent's own display was")
            elif not calls.is_hooked:  # Hooks tell each step, and each is put to the gates.
                self._is_display_unheard = True
            return False
        # An agent may log a call's errors beside its stream.
        running = (key for key, call in self._open.items() if call.left_out_by)
        return self._calls.admits(at_ms, next(running, None))
