"""For each command of a shell line: where it runs, and what the line's exit code and output say
about it.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from gapreel.shell import UNKNOWN, Command, Pipeline, Statement, parse

_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_LINKED_ON_MACOS = ("/private/tmp/", "/private/var/")
_THE_PROJECT = re.compile(
    r"^(?:\$\((?:git rev-parse|pwd|dirname)[^()]*\)|\$\{?\w*(?:PWD|PROJECT_DIR)\}?)"
)
_VARIABLE = re.compile(r"^\$\{?(\w+)\}?")
_STATUS = re.compile(r"\$\?|\$\{\?\}")
_FIRST_STATUS = re.compile(r"\$\{PIPESTATUS\[0\]\}|\$\{?pipestatus\[1\]\}?")


class Placed(NamedTuple):
    command: Command
    folder: str = ""
    """Absolute, or from where the line starts."""
    decides: bool = True
    """If the line exits 0, this command ran and exited 0."""
    filters: tuple[Command, ...] = ()
    """The commands that its output is piped through."""
    saved_to: str | None = None
    """Where its output goes instead of being shown. Empty if that is no file that can be named."""
    status_echo: str | None = None
    """A pattern for the line in which the next command prints its exit code."""
    is_detached: bool = False
    is_fed: bool = False
    """It is itself a filter."""
    guards: tuple[str, ...] = ()
    """The programs before it whose failing, or whose success, would keep it from running."""
    settings: tuple[str, ...] = ()
    """Each `NAME=value` that it is given, or that the line has exported before it."""


@lru_cache(maxsize=1024)
def joined(folder: str, path: str) -> str:
    """With forward slashes, since a transcript may come from another system than this one."""
    path = path.replace("\\", "/") if _DRIVE.match(path) or _DRIVE.match(folder) else path
    if _DRIVE.match(path) or path.startswith(("~", "$", UNKNOWN)):
        return posixpath.normpath(path)
    whole = posixpath.normpath(posixpath.join(folder, path))
    whole = whole.removeprefix("/private") if whole.startswith(_LINKED_ON_MACOS) else whole
    return "" if whole == "." else whole


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder.rstrip('/')}/") or not folder


@lru_cache(maxsize=512)
def flow(text: str) -> tuple[Placed, ...]:
    """The simple commands, in the order in which they start."""
    line = parse(text)
    return tuple(_Shell(text).walk(line.statements, Placed(Command(0, 0), decides=line.is_whole)))


def vouched_for(text: str) -> list[Command]:
    """The commands that ran and exited 0, if the line did."""
    return [each.command for each in flow(text) if each.decides]


def within(script: str, outer: Placed) -> Iterator[Placed]:
    """The commands of a script that `outer` runs."""
    line = parse(script)
    outer = outer._replace(decides=outer.decides and line.is_whole)
    return _Shell(script, outer.folder).walk(line.statements, outer)


@dataclass
class _Shell:
    text: str
    folder: str = ""
    stops_on_error: bool = False
    fails_with_pipe: bool = False
    may_have_left: bool = False
    is_tested: bool = False
    """It is within a group before `&&` or `||`, where `set -e` stops nothing."""
    goes_on: bool = False
    """Statements follow, here or after the braces that it is within."""
    exported: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=lambda: {"HOME": "~"})

    def walk(self, statements: tuple[Statement, ...], outer: Placed) -> Iterator[Placed]:
        was_tested, went_on = self.is_tested, self.goes_on
        for number, statement in enumerate(statements, 1):
            pipelines, following = statement.pipelines, statements[number : number + 1]
            is_detached = pipelines[-1].joint == "&"
            last_or = max((n for n, p in enumerate(pipelines) if p.joint == "||"), default=-2)
            for at, pipeline in enumerate(pipelines):
                is_last = at == len(pipelines) - 1
                holds = at > last_or + 1 and not (is_detached or pipeline.is_negated)
                self.is_tested = was_tested or not is_last
                self.goes_on = went_on or bool(following)
                ends_line = not self.goes_on or (self.stops_on_error and not self.is_tested)
                around = outer._replace(
                    decides=outer.decides and holds and ends_line and not self.may_have_left,
                    is_detached=outer.is_detached or is_detached,
                    status_echo=None,
                    guards=(*outer.guards, *(p.commands[-1].program for p in pipelines[:at][-8:])),
                )
                yield from self._pipeline(pipeline, around, following if holds else ())

    def _pipeline(
        self, pipeline: Pipeline, around: Placed, following: tuple[Statement, ...]
    ) -> Iterator[Placed]:
        commands = pipeline.commands
        saved = [to for each in commands if (to := _saved_to(each)) is not None]
        for at, command in enumerate(commands):
            gives_status = at == len(commands) - 1 or self.fails_with_pipe
            asked = _STATUS if gives_status else _FIRST_STATUS if at == 0 else None
            placed = Placed(
                command,
                self.folder,
                around.decides and gives_status,
                (*commands[at + 1 :][:8], *around.filters),
                saved[0] if saved else around.saved_to,
                _echo_of(asked, following[0]) if asked and following else None,
                around.is_detached,
                at > 0,
                around.guards,
                (*around.settings, *self.exported, *(word.text for word in command.assignments)),
            )
            if command.substitutions:
                unseen = placed._replace(decides=False, filters=(), saved_to="")
                yield from replace(self).walk(command.substitutions, unseen)
            if command.script:
                inner = _Shell("", self.folder)
                inner._set(command.arguments)
                yield from inner.walk(command.script, placed)
            elif command.body:
                opening = self.text[command.start : command.start + 1]
                is_group = opening in ("(", "{")
                body = placed if is_group else placed._replace(decides=False, guards=("if",))
                inner = replace(self, goes_on=False) if opening == "(" else self
                yield from inner.walk(command.body, body)
            else:
                self._obey(command)
            if not command.script or any(each.writes_file for each in command.redirects):
                yield placed

    def _obey(self, command: Command) -> None:
        program, words = command.program, command.arguments
        if program in ("cd", "pushd") and words:
            to = _VARIABLE.sub(lambda name: self.variables.get(name[1], name[0]), words[-1])
            # Where a script finds its own project, it has not left it.
            self.folder = "" if to == "-" or _THE_PROJECT.match(to) else joined(self.folder, to)
        elif program == "export":
            self.exported = (*self.exported, *words)[-20:]
        elif not program:
            self.variables.update(word.text.partition("=")[::2] for word in command.assignments)
        elif program == "set":
            self._set(words)
        elif program in ("trap", "alias", "return") or (program == "exit" and words[:1] != ["1"]):
            self.may_have_left = True

    def _set(self, words: list[str]) -> None:
        """Each option has its own sign, as in `set -e +o pipefail`."""
        for word, following in pairwise([*takewhile("--".__ne__, words), ""]):
            if re.fullmatch(r"[-+][a-zA-Z]+", word):
                named = following if "o" in word else ""
                if named == "pipefail":
                    self.fails_with_pipe = word[0] == "-"
                if named == "errexit" or "e" in word:
                    self.stops_on_error = word[0] == "-"


def _saved_to(command: Command) -> str | None:
    for each in command.redirects:
        if re.fullmatch(r"[1&]?>[>|]?", each.operator):
            if each.writes_file:
                return each.target.text
            if each.target.text == "/dev/null":
                return ""
    return None


def _echo_of(status: re.Pattern[str], statement: Statement) -> str | None:
    command = statement.pipelines[0].commands[0]
    parts = status.split(" ".join(command.arguments))
    if command.program != "echo" or len(parts) != 2:
        return None
    return rf"(?m)^{re.escape(parts[0])}(\d+){re.escape(parts[1])}\r?$"
