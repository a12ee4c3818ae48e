"""Claude Code's `projects/<folder>/<session>.jsonl`, and its subagents' files beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.content import content_text, images_in
from gapreel.harnesses.base.json_lines import json_lines
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.transcript import (
    INTERRUPTED,
    MID_TURN,
    NO_SUBAGENT,
    Entry,
    Transcript,
    TranscriptHead,
    at,
    stamp_of,
)
from gapreel.harnesses.base.unknown_calls import call_ids_in
from gapreel.harnesses.claude_code import HARNESS
from gapreel.harnesses.claude_code.hooks import ClaudeHooks
from gapreel.harnesses.claude_code.prompts import (
    INTERRUPTION,
    blocks_of,
    command_in,
    is_note,
    tagged,
    typed_in,
)
from gapreel.harnesses.claude_code.results import answered, failure
from gapreel.harnesses.claude_code.stream import AGENT_TOOLS, TASK_STATUSES
from gapreel.harnesses.claude_code.usage import ClaudeMeter
from gapreel.timeline.json_node import Node

_ROLES = ("user", "assistant")
_MOST_EARLY_RESULTS = 16
_FILE_ID = re.compile(r"[\w-]{1,100}")
_WORKFLOW = "Workflow"
_NOT_UNDERSTOOD = "a line that may hold a tool call was not understood, so steps may be missing"


class ClaudeTranscript(Transcript):
    pattern = "projects/*/*.jsonl"
    has_folder_per_project = True
    last_totals = Node()

    @staticmethod
    def head_in(line: Node) -> TranscriptHead | None:
        key, epoch_ms = line["sessionId"].text, stamp_of(line)
        if not (key and epoch_ms and line["type"].text in _ROLES and line["message"]):
            return None
        subagent = line["agentId"].text if line["isSidechain"] else ""
        return TranscriptHead(key, line["cwd"].text, epoch_ms, subagent)

    def entries(self) -> Iterator[Entry]:
        return _Reading(self).entries()

    def _note(self, line: Node) -> None:
        if line["type"].text == "cost-state":
            self.last_totals = line

    def _is_message(self, line: Node) -> bool:
        return _is_conversation(line) or any(True for _ in call_ids_in(line))


class _Reading:
    """What must be remembered while a session is read, and no longer."""

    def __init__(self, transcript: ClaudeTranscript) -> None:
        self._transcript = transcript
        self._folder = str(transcript.path.absolute().with_suffix(""))
        self._meter = ClaudeMeter(transcript.session.key)
        self._keys = StepKeys()
        self._main = _Thread(self._steps(), None)
        self._launchers: dict[str, _Launcher] = {}
        self._uuids: set[int] = set()
        self._sidechains: dict[str, _Thread] = {}
        self._command: Entry | None = None
        self._threads = [self._main]
        self._subagents: dict[str, _Thread] = {}
        """By their ids, those that the session's own file has told of."""
        self._doubts: dict[str, int] = {}
        """For the id of each call that a line only hints at, the time of the first such line."""

    def entries(self) -> Iterator[Entry]:
        main = self._transcript.path
        yield from self._transcript.read(main, partial(self._message, None))
        # By age, since a subagent may have launched another.
        for epoch_ms, path in sorted(map(_start, self._subagent_files())):
            thread = self._thread_in(path, epoch_ms)
            yield from self._transcript.read(path, partial(self._message, thread))
            yield from thread.abandon()
        yield from at(self._main.last_ms, self._meter.read(self._transcript.last_totals))
        for thread in reversed(self._threads):
            yield from thread.abandon()
        for launcher in reversed(self._launchers.values()):
            if launcher.is_open:
                yield Entry(launcher.last_ms, h.StepEnded(launcher.key, "unfinished"))
            if self._lacks_steps(launcher):
                yield Entry(launcher.epoch_ms, h.StepsMissing(NO_SUBAGENT))
        known = set[str]().union(*(thread.steps.calls for thread in self._threads))
        if times := [at_ms for call_id, at_ms in self._doubts.items() if call_id not in known]:
            yield Entry(min(times), h.StepsMissing(_NOT_UNDERSTOOD))

    def _subagent_files(self) -> Iterator[Path]:
        main = self._transcript.path
        # Releases 2.0.x kept them among the files of all the project's sessions.
        tasks = (each.task for each in self._launchers.values() if _FILE_ID.fullmatch(each.task))
        beside = {main.with_name(f"agent-{task}.jsonl") for task in tasks} - {main}
        within = main.with_suffix("").glob("subagents/**/agent-*.jsonl")
        return filter(Path.is_file, [*beside, *within])

    def _thread_in(self, path: Path, epoch_ms: int) -> _Thread:
        agent, launchers = path.stem.removeprefix("agent-"), self._launchers.values()
        # A workflow that is resumed keeps its folder.
        runs = [each for each in launchers if each.run == path.parent.name]
        for each in runs:
            each.files += 1
        begun = [each for each in runs if each.epoch_ms <= epoch_ms] or runs[:1]
        call_id = ClaudeHooks(HARNESS).launcher(str(self._transcript.path), agent)
        named = next((each for each in launchers if each.task == agent), None)
        launcher = begun[-1] if begun else self._launchers.get(call_id) or named
        thread = self._subagents.get(agent) or self._thread(launcher)
        thread.is_excerpt = False
        return thread

    def _lacks_steps(self, launcher: _Launcher) -> bool:
        if launcher.is_workflow:
            agents = int(launcher.ran) if launcher.agents is None else launcher.agents
            return launcher.files < agents
        if thread := next((t for t in self._subagents.values() if t.launcher is launcher), None):
            # Progress is no longer told once a subagent is in the background.
            lacks_some = launcher.is_detached or len(thread.steps.calls) < launcher.calls
            return thread.is_excerpt and lacks_some
        return launcher.ran and not launcher.is_followed

    def _thread(self, launcher: _Launcher | None = None) -> _Thread:
        self._threads.append(_Thread(self._steps(), launcher))
        return self._threads[-1]

    def _steps(self) -> Steps:
        return Steps(HARNESS, self._transcript.session.cwd, self._keys)

    def _message(self, own: _Thread | None, epoch_ms: int, line: Node) -> Iterator[Entry]:
        # Compacting a session writes the messages that it keeps a second time.
        if (uuid := line["uuid"].text) and hash(uuid) in self._uuids:
            return
        self._uuids.add(hash(uuid))
        if _is_conversation(line):
            yield from self._take(own or self._thread_of(line), line, epoch_ms)
        elif line["data"]["type"].text == "agent_progress":
            yield from self._progress(line, epoch_ms)
        else:
            self._doubt(line, epoch_ms)

    def _doubt(self, unread: Node, epoch_ms: int) -> None:
        for call_id in call_ids_in(unread):
            self._doubts.setdefault(call_id, epoch_ms)

    def _progress(self, line: Node, epoch_ms: int) -> Iterator[Entry]:
        """Some releases copy a subagent's calls into the session's own file."""
        call_id, told = line["parentToolUseID"].text, line["data"]["message"]
        agent = line["data"]["agentId"].text or call_id
        if agent not in self._subagents:
            self._subagents[agent] = self._thread(self._launchers.get(call_id))
            self._subagents[agent].is_excerpt = True
        if told["type"].text in _ROLES:
            yield from self._take(self._subagents[agent], told, stamp_of(told) or epoch_ms)
        else:
            self._doubt(line, epoch_ms)

    def _take(self, thread: _Thread, line: Node, epoch_ms: int) -> Iterator[Entry]:
        # Whatever of this turns out to have been read is no doubt in the end.
        self._doubt(line["message"], epoch_ms)
        if thread is not self._main:
            self._follow(thread, line, epoch_ms)
        if line["type"].text == "assistant":
            yield from self._assistant(thread, line, epoch_ms)
            yield from at(epoch_ms, self._meter.read(line))
        else:
            yield from self._user(thread, line, epoch_ms)
        thread.last_ms = epoch_ms

    def _thread_of(self, line: Node) -> _Thread:
        """Releases before 2.0 wrote subagents' messages among the others, as chains."""
        if not line["isSidechain"] or self._transcript.session.subagent:
            return self._main
        thread = self._sidechains.get(line["parentUuid"].text) or self._thread()
        self._sidechains[line["uuid"].text] = thread
        return thread

    def _follow(self, thread: _Thread, line: Node, epoch_ms: int) -> None:
        """Where nothing names a subagent's launcher, its first message is the launcher's prompt."""
        if not thread.launcher and not thread.last_ms:
            prompt = hash(content_text(line["message"]["content"]))
            free = (each for each in self._launchers.values() if not each.is_followed)
            thread.launcher = next((each for each in free if each.prompt == prompt), None)
        if launcher := thread.launcher:
            launcher.is_followed, launcher.last_ms = True, max(launcher.last_ms, epoch_ms)

    def _assistant(self, thread: _Thread, line: Node, epoch_ms: int) -> Iterator[Entry]:
        message, is_main = line["message"], thread is self._main
        if is_main and self._command:
            yield self._command
            self._command = None
        parent = thread.launcher.key if thread.launcher else None
        goes_on = message["stop_reason"].text == "tool_use"
        if line["isApiErrorMessage"]:
            yield Entry(epoch_ms, h.AgentError(content_text(message["content"]), fatal=is_main))
        elif message["model"].text == "<synthetic>":  # The client's filler after an interruption.
            return
        else:
            for block in blocks_of(message):
                if block["type"].text == "text" and block["text"].text.strip():
                    if not thread.is_excerpt:  # Its own file has the same words.
                        within = None if is_main else parent or h.SOME_SUBAGENT
                        yield Entry(epoch_ms, h.Said(block["text"].text, within))
                elif block["type"].text == "tool_use":
                    goes_on = True
                    yield from self._begin(thread, block, parent, epoch_ms)
        if is_main:
            self._transcript.cut_short = MID_TURN if goes_on else None

    def _begin(
        self, thread: _Thread, block: Node, parent: str | None, epoch_ms: int
    ) -> Iterator[Entry]:
        call_id, tool = block["id"].text, block["name"].text
        for began in thread.steps.begin(call_id, tool, block["input"]):
            yield Entry(epoch_ms, replace(began, parent=parent, cwd=self._transcript.cwd))
            if tool in (*AGENT_TOOLS, _WORKFLOW):
                # It outlasts turns, so it is taken out of the thread's care.
                list(thread.steps.end(call_id, "ok"))
                prompt = hash(block["input"]["prompt"].text)
                self._launchers[call_id] = _Launcher(began.key, prompt, epoch_ms, tool == _WORKFLOW)
                self._transcript.launchers.add(began.key)
            if early := thread.early.pop(call_id, None):
                yield from at(early[0], self._result(thread, *early))

    def _user(self, thread: _Thread, line: Node, epoch_ms: int) -> Iterator[Entry]:
        texts = [content_text(line["attachment"]["prompt"])]
        is_typed = not (is_note(line) or is_note(line["attachment"]))
        for block in blocks_of(line["message"]):
            if block["type"].text == "tool_result":
                is_typed = False
                yield from at(epoch_ms, self._result(thread, epoch_ms, block, line))
            else:
                texts.append(block["text"].text)
        is_typed &= thread is self._main
        for text in texts:
            if text.startswith("<task-notification>"):
                yield from at(epoch_ms, self._notified(text))
            elif thread is self._main and text.startswith(INTERRUPTION):
                self._transcript.cut_short = INTERRUPTED
                yield from at(epoch_ms, self._main.steps.abandon())
                yield Entry(epoch_ms, h.AgentError("The user interrupted the turn", fatal=False))
            # A slash command is a prompt only if the model answers it; /exit and /model are not.
            elif is_typed and ((command := command_in(text)) or text.startswith("<local-command")):
                self._command = Entry(epoch_ms, h.Prompted(command)) if command else None
        if is_typed and (prompt := "\n".join(filter(str.strip, map(typed_in, texts)))):
            self._transcript.cut_short, self._command = MID_TURN, None
            if not line["attachment"]:  # One that was queued joins the turn in hand.
                yield from self._main.abandon()
            yield Entry(epoch_ms, h.Prompted(prompt))

    def _result(
        self, thread: _Thread, epoch_ms: int, block: Node, line: Node
    ) -> Iterator[h.HarnessEvent]:
        call_id, outcome = block["tool_use_id"].text, line["toolUseResult"]
        if not (key := thread.steps.key(call_id)):
            thread.early[call_id] = epoch_ms, block, line
            if len(thread.early) > _MOST_EARLY_RESULTS:
                del thread.early[next(iter(thread.early))]
            return
        output, is_shell = content_text(block["content"]), thread.steps.is_shell(call_id)
        if block["is_error"]:
            ending = h.StepEnded("", "failed", *failure(output))
        else:
            ending = answered(output, outcome, is_shell=is_shell, session_folder=self._folder)
        if line["permissionDecision"]["decision"].text == "reject":
            yield h.Denied(key)
        if launcher := self._launchers.get(call_id):
            launcher.ran = ending.status == "ok"
            launcher.task = outcome["agentId"].text or outcome["taskId"].text
            launcher.run = outcome["runId"].text
            launcher.calls = outcome["totalToolUseCount"].integer or 0
            launcher.is_detached = outcome["status"].text == "async_launched"
            if not launcher.is_detached:
                yield from launcher.end(ending.status, ending.output)
        else:
            yield from thread.steps.end_as(
                call_id, replace(ending, images=images_in(block["content"]))
            )

    def _notified(self, text: str) -> Iterator[h.HarnessEvent]:
        status = TASK_STATUSES.get(tagged(text, "status"), "unfinished")
        summary = tagged(text, "summary")
        task = tagged(text, "task-id")  # Earlier releases give only this.
        alike = (each for each in reversed(self._launchers.values()) if task and each.task == task)
        if launcher := self._launchers.get(tagged(text, "tool-use-id")) or next(alike, None):
            agents = tagged(text.rpartition("<usage>")[2], "agent_count")[:9]
            launcher.agents = int(agents) if agents.isdecimal() else launcher.agents
            yield from launcher.end(status, tagged(text, "result") or summary)
        elif status == "failed":
            about = self._main.steps.key(tagged(text, "tool-use-id"))
            yield h.AgentError(summary or "A background task failed.", fatal=False, about=about)


class _Launcher:
    """A call that starts a subagent, or a workflow of them."""

    def __init__(self, key: str, prompt: int, epoch_ms: int, is_workflow: bool) -> None:
        self.key = key
        self.prompt = prompt
        self.epoch_ms = self.last_ms = epoch_ms
        self.is_open = True
        self.is_workflow = is_workflow
        self.ran = self.is_followed = self.is_detached = False
        self.task = ""
        """The id of its subagent, or of its workflow's task."""
        self.calls = 0
        """How many its subagent made, by the client's count."""
        self.run = ""
        """The name of the folder that holds a workflow's files."""
        self.files = 0
        self.agents: int | None = None
        """How many a workflow ran, by the client's count."""

    def end(self, status: h.Status, output: str) -> Iterator[h.StepEnded]:
        if self.is_open:
            self.is_open = False
            yield h.StepEnded(self.key, status, output)


class _Thread:
    """The conversation of the agent, or of one subagent."""

    def __init__(self, steps: Steps, launcher: _Launcher | None) -> None:
        self.steps = steps
        self.launcher = launcher
        self.last_ms = 0
        self.is_excerpt = False
        """Whether it is known only from progress lines."""
        self.early: dict[str, tuple[int, Node, Node]] = {}
        """Results that were written before their calls."""

    def abandon(self) -> Iterator[Entry]:
        return at(self.last_ms, self.steps.abandon())


def _is_conversation(line: Node) -> bool:
    return line["type"].text in _ROLES or line["attachment"]["type"].text == "queued_command"


def _start(path: Path) -> tuple[int, Path]:
    with closing(json_lines(path)) as lines:
        return next(filter(None, (stamp_of(line) for _, line, _ in lines if line)), 0), path
