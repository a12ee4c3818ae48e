"""What a harness's `command_line.py` defines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import ClassVar, NamedTuple

FOLDER = "{folder}"


class Attachment(NamedTuple):
    """What gives one session of an agent a hook, and changes none of the user's settings."""

    words: list[str]
    """They go first among its arguments. `FOLDER` stands for the private folder of the files."""
    files: dict[str, str]
    variables: Mapping[str, str] = MappingProxyType({})
    """For its environment, also with `FOLDER`. One that the user has set keeps its value."""


class CommandLine(ABC):
    """The arguments with which an agent is started. Options are listed between spaces."""

    valued: ClassVar[str] = ""
    """The options that take the next word."""
    optional: ClassVar[str] = ""
    """Those that take it unless it is an option."""
    variadic: ClassVar[str] = ""
    """Those that take every word up to the next option."""
    other_commands: ClassVar[str] = ""
    """The first operands with which it starts no session."""
    sessionless: ClassVar[str] = "-h --help -v --version"
    """The options with which it starts none."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.options: dict[str, str] = {}
        self.operands: list[str] = []
        taker = ""
        for at, word in enumerate(arguments):
            is_owed = taker and taker in self.valued.split()
            if word == "--" and not is_owed:
                self.operands += arguments[at + 1 :]
                break
            if word.startswith("-") and word != "-" and not is_owed:
                taker = self._take_option(word)
            elif taker:
                self.options[taker] = word
                taker = taker if taker in self.variadic.split() else ""
            else:
                self.operands.append(word)

    def _take_option(self, word: str) -> str:
        """Gives the option's name if a value may follow."""
        takers = f"{self.valued} {self.optional} {self.variadic}".split()
        name, has_value, value = word.partition("=")
        if not word.startswith("--"):  # As in `-cp` and `-mNAME`.
            for at, letter in enumerate(word[1:100], 2):
                name, value = f"-{letter}", word[at:]
                has_value, self.options[name] = value, ""
                if name in takers:
                    break
        self.options[name] = value
        return name if name in takers and not has_value else ""

    def has(self, options: str) -> bool:
        return any(name in self.options for name in options.split())

    def value(self, options: str) -> str:
        """Of the first of these that has one."""
        return next(filter(None, map(self.options.get, options.split())), "")

    @property
    def starts_session(self) -> bool:
        is_command = self.operands and self.operands[0] in self.other_commands.split()
        return not (is_command or self.has(self.sessionless))

    @property
    def folder(self) -> str:
        """Where it is told to work, if its stream does not say."""
        return ""

    @abstractmethod
    def prompts(self, stdin: str) -> list[str]:
        """As the agent makes them of its arguments and of what it is sent on standard input."""

    @property
    def prints_answer(self) -> bool:
        """Whether it prints its closing words when it has done, and no stream."""
        return False

    def answer_in(self, printed: str) -> str:
        """The closing words in that output, with which its standard error may be mixed."""
        return printed

    @property
    def streams_steps(self) -> bool:
        """Whether its arguments ask for a stream that tells each step."""
        return False

    def attachment(self, hook: str) -> Attachment | None:
        """How to make it run this shell line on every event, if it allows that."""
        return None

    def how_to_get_steps(self, *, was_attached: bool) -> str:
        """For a session that told of none, by neither a stream nor a hook."""
        return ""


def likeliest_prompt(operands: Sequence[str]) -> str:
    """The value of an option from a later release passes for an operand too."""
    return max(operands, key=len, default="")
