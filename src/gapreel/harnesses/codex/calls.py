"""The calls in one thread of a rollout, each of which becomes a step once its outcome is known.

A call is there twice: as the model asked for it, and as the item that it became. The item is what
Codex's stream shows. Calls that were refused, and those of older releases, have no item.
A call that a script makes is there only in the script's text, and as its item if it has one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace

from gapreel.harnesses.base.content import content_text, images_in
from gapreel.harnesses.base.events import (
    Denied,
    Status,
    StepEnded,
    StepsMissing,
)
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.transcript import (
    Entry,
    Transcript,
    at,
)
from gapreel.harnesses.codex.lines import is_harmless
from gapreel.harnesses.codex.script import calls_in, printed_results, script_answer
from gapreel.harnesses.codex.tools import (
    KILLED_AT_EXIT,
    SCRIPT,
    SCRIPT_WAIT,
    Told,
    asked_call,
    item_call,
    item_output,
    item_status,
    mcp_name,
    told_of,
    was_aborted,
)
from gapreel.timeline.json_node import Node

_WORK = ("Bash", "apply_patch")
_DELEGATING = ("spawn_agent", "send_input", "resume_agent", "wait", "close_agent")
_NO_STEPS = (
    *("update_plan", "view_image", "request_user_input", "get_goal", "create_goal", "update_goal"),
    *("list_agents", "send_message", "followup_task", "interrupt_agent", "sleep"),
)
_OLDER = ("write_stdin", "web_search", "web__run")
"""These matter only where there are no items."""
_NO_STATUS = "this release's transcript does not say whether {} failed"
_UNREAD_SCRIPT = "the transcript does not say which calls a script made, or how they ended"
_UNKNOWN_LINE = "a line of the kind {!r} may hold a call and is not understood"
_KILLED = 128 + 9
_MOST_DOUBTS = 32
_LONGEST_OUTPUT = 1 << 20

Follow = Callable[[str, StepEnded], Generator[Entry, None, StepEnded]]
"""Reads a subagent's thread, given its id and the ending of the call that launched it."""


@dataclass(eq=False)
class _Asked:
    """A call of the model's that has no outcome yet."""

    epoch_ms: int
    tool: str
    arguments: Node
    patch: str = ""
    cwd: str = ""
    process: str = ""
    output: str = ""
    images: tuple[str, ...] = ()
    is_denied: bool = False
    alias: str = ""
    """The tool that a script calls, so that a setting which denies it denies the script."""
    is_certain: bool = True
    """If not, a script may have made it with other arguments, several times or not at all."""
    calls: list[_Asked] = field(default_factory=list)
    """Those in a script's text for which no item has come."""


class Calls:
    def __init__(
        self, transcript: Transcript, keys: StepKeys, parent: str | None, follow: Follow
    ) -> None:
        self.has_items = False
        """Whether this release writes an item for each call that ran."""
        self._transcript, self._parent, self._follow = transcript, parent, follow
        self._steps = Steps(transcript.harness, transcript.session.cwd, keys)
        self._asked: dict[str, _Asked] = {}
        self._seen: set[str] = set()
        """The ids of all calls so far."""
        self._doubts: set[str] = set()

    def abandon(self, epoch_ms: int, keep: int = 0) -> Iterator[Entry]:
        """All that have no outcome, but for the newest `keep`."""
        while len(self._asked) > keep:
            yield from self._abandon_oldest(epoch_ms)

    def _abandon_oldest(self, epoch_ms: int) -> Iterator[Entry]:
        call_id, asked = next(iter(self._asked.items()))
        if asked.tool == SCRIPT:
            yield from self._script_ended(call_id, epoch_ms, "unfinished")
        elif asked.is_certain:
            yield from self._settle(call_id, epoch_ms, "unfinished")
        else:
            del self._asked[call_id]
            yield from self._doubt(asked.epoch_ms, _UNREAD_SCRIPT)

    def _doubt(self, epoch_ms: int, reason: str) -> Iterator[Entry]:
        if reason not in self._doubts and len(self._doubts) < _MOST_DOUBTS:
            self._doubts.add(reason)
            yield Entry(epoch_ms, StepsMissing(reason))

    def not_understood(self, epoch_ms: int, body: Node) -> Iterator[Entry]:
        """No hole if it is about a call that is read from other lines."""
        if not is_harmless(body) and (body["call_id"] or body["id"]).text not in self._seen:
            yield from self._doubt(epoch_ms, _UNKNOWN_LINE.format(body["type"].text[:60]))

    def mcp_ended(self, epoch_ms: int, event: Node) -> Iterator[Entry]:
        result, call = event["result"], event["invocation"]
        status: Status = "failed" if result["Err"] or result["Ok"]["isError"] else "ok"
        output = result["Err"].text or content_text(result["Ok"]["content"])
        call_id, tool = event["call_id"].text, mcp_name(call)
        asked = self._asked_for(call_id, _Asked(epoch_ms, tool, call["arguments"]))
        asked.tool, asked.arguments = tool, call["arguments"]
        asked.images = images_in(result)
        yield from self._settle(call_id, epoch_ms, status, output)

    def item(
        self, item: Node, began_ms: int | None, ended_ms: int, *, is_mid_turn: bool
    ) -> Iterator[Entry]:
        """An older release's event has no `began_ms`, and says less of a call than its request."""
        call_id, code = item["id"].text, item["exit_code"].integer
        has_patch = call_id in self._asked and self._asked[call_id].patch
        if not (call := item_call(item, self._steps.cwd, with_diffs=not has_patch)):
            yield from self.not_understood(ended_ms, item)
            return
        asked = self._asked_for(call_id, _Asked(ended_ms, *call))
        if began_ms:
            asked.epoch_ms, (asked.tool, asked.arguments) = began_ms, call
        asked.images = images_in(item)
        asked.is_denied = item["status"].text == "declined"
        threads = [*item["receiver_thread_ids"].items, item["agent_thread_id"]]
        status = item_status(item)
        # What is left running when Codex ends gets its own code for that, or the shell's.
        is_late = code in (KILLED_AT_EXIT, _KILLED) and not is_mid_turn
        if is_late or (code == KILLED_AT_EXIT and began_ms):
            status, code = "unfinished", None
        output = item_output(item) or item["stderr"].text
        yield from self._settle(call_id, ended_ms, status, output, code, subagent=threads[0].text)

    def _asked_for(self, call_id: str, reported: _Asked) -> _Asked:
        """The call that Codex reports. One from a script has an id that the model never saw."""
        if call_id not in self._seen:
            self._seen.add(call_id)
            self._strike_off(reported)
        return self._asked.setdefault(call_id, reported)

    def _strike_off(self, reported: _Asked) -> None:
        """Take a call out of those that scripts name, so that it is not a step twice."""
        command, tools = reported.arguments["command"].text, (_plain(reported.tool), "")
        scripts = [each for each in self._asked.values() if each.tool == SCRIPT]
        running = [(script, call) for script in reversed(scripts) for call in script.calls]
        alike = [pair for pair in running if _plain(pair[1].tool) in tools]
        same = [pair for pair in alike if pair[1].arguments["command"].text == command]
        left_running = [
            key
            for key, call in self._asked.items()
            if key not in self._seen and _plain(call.tool) in tools
            if not call.is_certain or call.arguments["command"].text == command
        ]
        computed = [pair for pair in alike if not pair[1].is_certain]
        if left_running and not (same or computed):
            del self._asked[left_running[0]]
        elif found := same or computed or alike:
            script, call = found[0]
            script.calls.remove(call)

    def ask(self, epoch_ms: int, call: Node) -> Iterator[Entry]:
        asked = self._call_of(epoch_ms, call)
        if not asked.tool:
            yield from self.not_understood(epoch_ms, call)
        call_id = call["call_id"].text or f"call-{self._transcript.messages}"
        self._seen.add(call_id)
        if not (asked.tool and self._matters(asked.tool)):
            return
        self._asked[call_id] = asked
        if asked.tool == "web_search":  # The model's provider does it, and no answer follows.
            yield from self._settle(call_id, epoch_ms, "ok")
        elif asked.tool == SCRIPT:
            for name, given, is_certain in calls_in(call["input"].text):
                fields = {"name": name, "arguments": json.dumps(given.value), "input": given.text}
                inner = self._call_of(epoch_ms, Node({**fields}))
                if self._matters(inner.tool):
                    asked.calls.append(replace(inner, is_certain=is_certain))
                    asked.alias = asked.alias or inner.tool

    def _call_of(self, epoch_ms: int, call: Node) -> _Asked:
        return _Asked(epoch_ms, *asked_call(call, self._steps.cwd), self._transcript.cwd)

    def _matters(self, tool: str) -> bool:
        return tool not in _NO_STEPS and not (tool in _OLDER and self.has_items)

    def answer(self, epoch_ms: int, body: Node) -> Iterator[Entry]:
        call_id, answer = body["call_id"].text, body["output"]
        if call_id not in self._asked:
            yield from self.not_understood(epoch_ms, body)
            return
        asked, text = self._asked[call_id], content_text(answer["content"] or answer)
        asked.images = images_in(answer)
        if asked.tool == SCRIPT_WAIT:
            call_id = self._running(call_id, SCRIPT, "cell_id")
            if not call_id:
                return
        if self._asked[call_id].tool != SCRIPT:
            yield from self._told(epoch_ms, call_id, told_of(text), in_script=False)
            return
        script = self._asked[call_id]
        status, output, script.process = script_answer(text)
        script.output = "\n".join(filter(None, (script.output, output)))[-_LONGEST_OUTPUT:]
        if not script.process:
            yield from self._script_ended(call_id, epoch_ms, status)

    def _running(self, call_id: str, tool: str, field: str) -> str:
        """The id of the call for which this one only fetches more output; empty if it is over."""
        wanted = (tool, str(self._asked.pop(call_id).arguments[field].raw))
        return next((key for key, c in self._asked.items() if (c.tool, c.process) == wanted), "")

    def _told(self, epoch_ms: int, call_id: str, told: Told, *, in_script: bool) -> Iterator[Entry]:
        """End a call that has no item, by what the model was told."""
        output, code, process = told
        if self._asked[call_id].tool == "write_stdin":
            call_id = self._running(call_id, "Bash", "session_id")
            if not call_id or (code is None and not process):
                return
        asked, answered = self._asked[call_id], Node.parse(output)
        asked.output = (asked.output + output)[-_LONGEST_OUTPUT:]
        if process and asked.tool == "Bash":
            asked.process = process
            return
        is_mcp = asked.tool.startswith("mcp__")
        # Each of these would have an item if it had run, or else an exit code or an answer in JSON.
        if asked.tool in _DELEGATING:
            refused = self.has_items or not isinstance(answered.raw, dict)
        else:
            refused = asked.tool in _WORK or (is_mcp and self.has_items)
        status: Status = "failed" if code else "ok"
        if code is None and was_aborted(output):
            status = "unfinished"
        elif code is None and refused and not in_script:
            status = "failed"
        elif code is None and (in_script or asked.tool not in _DELEGATING):
            what = "a call of an MCP tool" if is_mcp else f"a call of {asked.tool[:60]}"
            what = "a call in a script" if in_script else what
            yield from self._doubt(epoch_ms, _NO_STATUS.format(what))
            status = "unfinished" if asked.tool == "Bash" else status
        subagent = (answered["agent_id"] or answered["task_name"]).text
        code = code if asked.tool == "Bash" else None
        yield from self._settle(call_id, epoch_ms, status, "", code, subagent=subagent)

    def _script_ended(self, call_id: str, epoch_ms: int, status: Status) -> Iterator[Entry]:
        """Its calls that have no item become steps. It is one itself only if they cannot."""
        script = self._asked[call_id]
        calls = {f"{call_id}.{number}": call for number, call in enumerate(script.calls, 1)}
        are_certain = all(call.is_certain for call in script.calls)
        # Where each call that ran has an item, the first without one is what stopped the script.
        stopped = script.calls[:1] if self.has_items else script.calls
        if status != "ok" and are_certain and [c.tool != "write_stdin" for c in stopped] == [True]:
            self._asked[call_id] = stopped[0]
            yield from self._settle(call_id, epoch_ms, status, script.output)
        elif status == "ok" and self.has_items:  # A command may outlive its script.
            del self._asked[call_id]
            for key, call in calls.items():
                self._asked[key] = replace(
                    call, is_certain=call.is_certain and _has_item(call.tool)
                )
        elif status == "ok" and are_certain and (results := _results_of(script)) is not None:
            del self._asked[call_id]
            self._asked |= calls
            for key, told in zip(calls, results, strict=True):
                yield from self._told(epoch_ms, key, told, in_script=True)
        else:
            if calls:
                yield from self._doubt(epoch_ms, _UNREAD_SCRIPT)
            if any(each.code for each in printed_results(script.output)) and not self.has_items:
                status = "failed"
            yield from self._settle(call_id, epoch_ms, status)

    def _settle(
        self,
        call_id: str,
        epoch_ms: int,
        status: Status,
        output: str = "",
        code: int | None = None,
        *,
        subagent: str = "",
    ) -> Iterator[Entry]:
        """A step is told only once it has ended, since its item says when it really began."""
        asked = self._asked.pop(call_id)
        ending = StepEnded("", status, output or asked.output, code, images=asked.images)
        if asked.tool in ("write_stdin", SCRIPT_WAIT):
            return
        for began in self._steps.begin(call_id, asked.tool, asked.arguments):
            given = began.input
            if asked.patch and isinstance(given, dict):  # Where hooks give it too.
                given = given | {"command": asked.patch}
            cwd = asked.cwd or self._transcript.cwd
            step = replace(began, input=given, parent=self._parent, cwd=cwd, alias=asked.alias)
            yield Entry(asked.epoch_ms, step)
            if asked.is_denied:
                yield Entry(epoch_ms, Denied(began.key))
            if asked.tool == "spawn_agent" and subagent:
                launch = replace(ending, key=began.key, epoch_ms=epoch_ms)
                ending = yield from self._follow(subagent, launch)
        yield from at(ending.epoch_ms or epoch_ms, self._steps.end_as(call_id, ending))


def _results_of(script: _Asked) -> list[Told] | None:
    """One for each of its calls. None if one of them failed, and it is not known which."""
    printed = printed_results(script.output)
    commands = [call for call in script.calls if call.tool in ("Bash", "write_stdin")]
    if commands and len(printed) == len(commands):
        results = dict(zip(commands, printed, strict=True))
    elif commands and any(each.code for each in printed):
        return None
    # Output that cannot be told apart must not pass from a denied call to another.
    elif len({(call.tool, call.arguments["workdir"].text) for call in script.calls}) == 1:
        results = {script.calls[-1]: Told(script.output)}
    else:
        results = {}
    return [results.get(call, Told("")) for call in script.calls]


def _has_item(tool: str) -> bool:
    return tool in (*_WORK, *_DELEGATING) or tool.startswith("mcp__")


def _plain(tool: str) -> str:
    """A script has _ for the punctuation in a tool's name."""
    return re.sub(r"\W", "_", tool)
