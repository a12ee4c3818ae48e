"""How a call of Copilot's ended. It calls every command that it could start a success."""

from __future__ import annotations

import os
import re
from pathlib import PurePath
from typing import NamedTuple

from gapreel import review
from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.tails import saved_output
from gapreel.timeline.json_node import Node
from gapreel.timeline.tool_call import ToolCall

SHELL_READERS = ("read_bash", "read_powershell")
SHELL_STOPPERS = ("stop_bash", "stop_powershell")

_EXITED = re.compile(
    r"<(?:(?:detached command with )?shellId: (?P<shell>.+) completed|exited)"
    r" with exit code (?P<code>-?\d{1,10})>"
)
_RUNNING = re.compile(r"<command .{0,40}?with shellId: (?P<shell>\S+?)(?: .*)?>")
_SAVED = re.compile(r"Output too large to read at once .{0,40}Saved to: (.+)")
_SAVED_NAME = re.compile(r"\d+-copilot-tool-output-[\w-]+\.txt")


class ShellReport(NamedTuple):
    ending: StepEnded
    running_as: str = ""
    """The id of its shell, if the command goes on."""


def shell_report(text: str, code: int | None = None) -> ShellReport:
    """Copilot adds the last line. Anything like it further up is the command's own output."""
    output, _, last = text.rpartition("\n")
    last = last[:1000]
    if exited := _EXITED.fullmatch(last):
        code = int(exited["code"]) if code is None else code
    elif code is None and (running := _RUNNING.fullmatch(last)):
        return ShellReport(
            StepEnded("", "ok", _whole(output), still_running=True), running["shell"]
        )
    output = _whole(output if exited else text)
    if code is None:
        return ShellReport(StepEnded("", "unfinished", output))
    return ShellReport(StepEnded("", "failed" if code else "ok", output, code))


def is_awaited(arguments: Node) -> bool:
    """Whether the step of a command that goes on stays open for its result.

    A development server would be one step as long as the run, with no gaps to cut.
    """
    call = ToolCall("shell", "", arguments, command=arguments["command"].text)
    is_meant_to_end = arguments["mode"].text != "async" and not arguments["detach"]
    return is_meant_to_end or review.may_check(call)


def _whole(output: str) -> str:
    """The file with a long output lasts as long as Copilot runs."""
    if not (saved := _SAVED.match(output)):
        return output
    # A command's output must not have any other file of the user's read into a recording.
    path = "" if "\0" in saved[1] else os.path.realpath(saved[1])
    is_its_own = _SAVED_NAME.fullmatch(PurePath(path).name)
    return saved_output(output.rstrip("\n"), path if is_its_own else "")
