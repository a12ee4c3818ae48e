"""The known agents that a run's command starts: what they are asked, and a plain answer."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from gapreel.harnesses.base.command_line import CommandLine
from gapreel.harnesses.base.harness import Harness, load_parts
from gapreel.processes.shell_line import shell_line
from gapreel.shell import UNKNOWN, Command, parse
from gapreel_sdk.api.recordings import RunAttachment

_LONGEST_PARSED = 15_000
_LONG_WORD = 2000
_MOST_PRINTED = 4 << 20
_SILENT = ("", "cd", "export", "set")
_VERSION_OR_SUFFIX = re.compile(r"@.*|\.(?:exe|cmd)$")
_PASSES_WORDS_ON = ("env", "timeout", "nice", "nohup", "time", "stdbuf", "npx", "bunx", "pnpx")
_OUT_OF_REACH = {"sudo", "doas", "npm"}
"""Another user cannot read a private folder, and npm takes options for its own."""


class _Started(NamedTuple):
    harness: Harness
    line: CommandLine
    document: str | None
    """What it reads on standard input, or None if that is the run's own."""

    def prompts(self, stdin: str) -> list[str]:
        """One that a variable or a substitution fills in is not known, and so is empty."""
        told = self.line.prompts(stdin if self.document is None else self.document)
        return ["" if UNKNOWN in text else text for text in told]


class AgentCommand:
    def __init__(self, command: Sequence[str]) -> None:
        self.stdin = ""
        self._started: list[_Started] = []
        self.is_alone = False
        """Whether the command is one agent and nothing else that prints."""
        self._answers = False
        """Whether all that the command prints is one agent's."""
        self._printed = bytearray()
        self._arguments_at = 0
        """Where in the command the agent's arguments begin, if more can be put there."""
        self._is_attached = False
        parts = load_parts("command_line", CommandLine)
        self._kinds = {name: (h, kind) for h, kind in parts for name in (h.name, *h.programs)}
        # Most commands name no agent, and need not wait for the shell's parser to be loaded.
        if any(name in word for word in command for name in self._kinds):
            self._read(command)

    @property
    def starts_agent(self) -> bool:
        return any(each.prompts("") for each in self._started)

    @property
    def prompts(self) -> list[str]:
        """One for each time that an agent starts on a task."""
        inputs = [self.stdin, *[""] * len(self._started)]
        pairs = zip(self._started, inputs, strict=False)
        return [text for each, stdin in pairs for text in each.prompts(stdin)]

    @property
    def streams_steps(self) -> bool:
        return any(each.line.streams_steps for each in self._started)

    @property
    def direct(self) -> tuple[Harness, CommandLine, int] | None:
        """The one agent that it starts on a task outside any script, and its arguments' place."""
        if not (self._arguments_at and self.starts_agent):
            return None
        return self._started[0].harness, self._started[0].line, self._arguments_at

    def attach(self, hook: Sequence[str]) -> RunAttachment | None:
        """How the command must change to run `hook`, followed by the name of its harness."""
        if not self._arguments_at:
            return None
        harness, line, _ = self._started[0]
        if not (found := line.attachment(shell_line([*hook, harness.name]))):
            return None
        self._is_attached = True
        return RunAttachment(at=self._arguments_at, **found._asdict())

    def how_to_get_steps(self) -> Iterator[str]:
        for harness, line, _ in self._started:
            advice = line.how_to_get_steps(was_attached=self._is_attached)
            if advice and line.prompts("") and not line.streams_steps:
                yield f"{harness.label}'s steps were not recorded. {advice}"

    def printed(self, data: bytes) -> None:
        if self._answers:
            self._printed += data
            if len(self._printed) > _MOST_PRINTED:
                self.lost_output()

    def lost_output(self) -> None:
        self._answers = False
        self._printed.clear()

    @property
    def output(self) -> str:
        return self._printed.decode(errors="replace")

    def answer_in(self, output: str) -> str:
        return self._started[0].line.answer_in(output).strip() if self._answers else ""

    def _read(self, command: Sequence[str]) -> None:
        # The parser gives up on a long line, so a long word is put aside.
        is_long = sum(map(len, command)) > _LONGEST_PARSED
        names = {w: f"long-{n}" for n, w in enumerate(command) if is_long and len(w) > _LONG_WORD}
        aside = {name: word for word, name in names.items()}
        line = parse(shlex.join(names.get(word, word) for word in command))
        piped = {each for pipeline in line.pipelines() for each in pipeline.commands[1:]}
        commands = [each for each in line.commands() if not (each.script or each.body)]
        for each in commands:
            if known := self._kinds.get(_VERSION_OR_SUFFIX.sub("", each.program)):
                harness, kind = known
                words = [aside.get(word.known, word.known) for word in each.call.words[1:]]
                document = next(_inputs(each), "" if each in piped else None)
                self._started.append(_Started(harness, kind(words), document))
                if not any(other.script for other in line.commands()):
                    self._arguments_at = _place_of(words, command)
        speakers = [each for each in commands if each.program not in _SILENT]
        if len(speakers) == len(self._started) == 1 and line.is_whole:
            self.is_alone = True
            is_diverted = any(each.operator in (">", ">>") for each in speakers[0].redirects)
            self._answers = self._started[0].line.prints_answer and not is_diverted


def _place_of(arguments: list[str], command: Sequence[str]) -> int:
    """0 unless they end the command, and whatever starts the agent passes them on as they are."""
    at = len(command) - len(arguments)
    if at < 1 or list(command[at:]) != arguments:
        return 0
    leading = [PurePath(word).name for word in command[: at - 1]]
    is_reached = not leading or leading[0] in _PASSES_WORDS_ON
    return at if is_reached and _OUT_OF_REACH.isdisjoint(leading) else 0


def _inputs(command: Command) -> Iterator[str]:
    return (each.document or "" for each in command.redirects if each.operator.startswith("<"))
