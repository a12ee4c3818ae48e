"""The parts of a shell line. Nothing in them is expanded."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class Word(NamedTuple):
    text: str
    """Without its quotes. A variable or a substitution stays as it was written."""
    start: int
    """Its place in the line. Inside `bash -c '…'` it is the place of the whole script."""
    end: int
    known: str
    """The text with `UNKNOWN` for each variable or substitution."""


UNKNOWN = "\0"


class Redirect(NamedTuple):
    operator: str
    """With its descriptor, such as `>`, `2>&` or `<<`."""
    target: Word
    document: str | None = None
    """The text of a here-document or a here-string."""

    @property
    def writes_file(self) -> bool:
        target = self.target.text
        is_descriptor = self.operator.endswith("&") and (target.isdigit() or target == "-")
        is_device = target in ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")
        return ">" in self.operator and not is_descriptor and not is_device


class Call(NamedTuple):
    """A program and its arguments."""

    words: tuple[Word, ...] = ()
    is_guess: bool = False
    """It follows a wrapper's option that is not known, so it may be that option's value."""

    @property
    def program(self) -> str:
        """Without its folder."""
        return self.words[0].text.rpartition("/")[2] if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return [word.text for word in self.words[1:]]

    @property
    def texts(self) -> list[str]:
        return [self.program, *self.arguments]


class Command(NamedTuple):
    """A simple command, or else a group, a loop, an `if` or a `case`, which has a `body`."""

    start: int
    end: int
    calls: tuple[Call, ...] = ()
    """The outermost first: `sudo uv run pytest` is a call of `sudo`, of `uv` and of `pytest`."""
    assignments: tuple[Word, ...] = ()
    """Each is `NAME=value`. Those that `env` or `sudo` is given are among them."""
    redirects: tuple[Redirect, ...] = ()
    substitutions: tuple[Statement, ...] = ()
    """What runs in `$(…)`, backticks and `<(…)`, anywhere in its words."""
    body: tuple[Statement, ...] = ()
    script: tuple[Statement, ...] = ()
    """What it has a shell run, as `bash -c`, `eval`, `ssh` and `docker exec` do."""
    is_remote: bool = False
    """Its script runs on another machine or in a container."""

    @property
    def call(self) -> Call:
        """The one behind the wrappers."""
        return self.calls[-1] if self.calls else Call()

    @property
    def program(self) -> str:
        return self.call.program

    @property
    def arguments(self) -> list[str]:
        return self.call.arguments


class Pipeline(NamedTuple):
    commands: tuple[Command, ...]
    joint: str
    """What follows it: `&&`, `||`, `&`, `;`, a new line, or nothing."""
    is_negated: bool = False


class Statement(NamedTuple):
    """Pipelines that are joined by `&&` and `||`."""

    pipelines: tuple[Pipeline, ...]


class Line(NamedTuple):
    statements: tuple[Statement, ...]
    is_whole: bool = True
    """False if some of it was broken, too long or too deep, so that a command may be missing."""

    def pipelines(self, *, scripts: bool = True) -> Iterator[Pipeline]:
        """At any depth, each before those inside it."""
        for statement in self.statements:
            for pipeline in statement.pipelines:
                yield pipeline
                for each in pipeline.commands:
                    if inner := each.substitutions + each.body + each.script * scripts:
                        yield from Line(inner).pipelines(scripts=scripts)

    def commands(self, *, scripts: bool = True, remote: bool = True) -> Iterator[Command]:
        """At any depth, in the order in which they would start."""
        for statement in self.statements:
            for command in (each for pipeline in statement.pipelines for each in pipeline.commands):
                yield from Line(command.substitutions).commands(scripts=scripts, remote=remote)
                yield command
                follows = scripts and (remote or not command.is_remote)
                inner = command.body + command.script * follows
                yield from Line(inner).commands(scripts=scripts, remote=remote)
