"""What every verb shares: `--json`, `--session`, the way to the daemon and the way to answer."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TextIO, TypeVar

from gapreel.cli.commands import stored
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.wire import Wire

Data = dict[str, Any]
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def printable(text: str) -> str:
    """Text from a recording must not steer the terminal that it is printed on."""
    return text.translate(_CONTROLS)


def tell(text: str) -> None:
    to_stderr(f"gapreel: {printable(text)}\n")


def to_stderr(text: str) -> None:
    """Unbuffered, and silent if stderr is closed or full: that must not change an exit code."""
    if sys.stderr:
        with suppress(OSError):
            if sys.platform == "win32" and sys.stderr.isatty():
                # A console would read bytes in its code page.
                print(text, end="", file=sys.stderr, flush=True)
            else:
                os.write(sys.stderr.fileno(), text.encode(sys.stderr.encoding, "replace"))


def screen() -> TextIO | None:
    """Where the user would see a question."""
    return next((each for each in (sys.stderr, sys.stdout) if each and each.isatty()), None)


def confirm(question: str, on: TextIO, *, insists: bool = False) -> bool:
    """No, unless the user says yes.

    If it `insists`, other words are asked about again, and the end of the input counts as Ctrl-C.
    """
    while True:
        print(f"{question} [y/N] ", end="", file=on, flush=True)
        line = sys.stdin.buffer.readline()
        answer = line.strip().lower()
        if not line:
            if insists:
                raise KeyboardInterrupt
            print(file=on, flush=True)
        if not insists or answer in (b"y", b"yes", b"n", b"no", b""):
            return answer in (b"y", b"yes")


class Door:
    def __init__(self) -> None:
        self.as_json = False
        self.session: str | None = None
        self.extra_words: list[str] = []
        """Those that no parameter took, if the verb allows any."""

    @cached_property
    def home(self) -> Home:
        return Home()

    @cached_property
    def wire(self) -> Wire:
        return Wire(self.home, self.session, warn=tell)

    def call(self, operation: str, /, *, start: bool = False, **arguments: Any) -> Any:
        """Arguments that are None are left out."""
        given = {name: value for name, value in arguments.items() if value is not None}
        reads_library = operation in stored()["of_the_library"]
        start = start or (reads_library and self.home.recordings.exists())
        try:
            return self.wire.call(operation, given, start=start)
        except GapreelError as error:
            is_absent = error.code == "daemon_unreachable" and "sandboxed" not in error.details
            if is_absent and reads_library and not start:
                error.next = f"Nothing has been recorded yet: try `gapreel demo`. {error.next}"
            raise

    def answer(self, data: Any, show: Callable[[Any], object]) -> None:
        if self.as_json:
            print(json.dumps({"ok": True, "data": data}), flush=True)
            return
        show(data)
        sys.stdout.flush()
        for notice in data.get("notices", ()):
            tell(notice)

    def refuse(self, error: GapreelError) -> int:
        if self.as_json:
            print(json.dumps(error.envelope()), flush=True)
        else:
            tell(f"{error.message} [{error.code}]")
            to_stderr(f"  {printable(error.next)}\n")
        return error.kind.exit_code


Program = TypeVar("Program", bound=Callable[..., None])
Presenter = Callable[[Data], None]
PROGRAMS: dict[str, tuple[Callable[..., None], dict[str, Any]]] = {}
PRESENTERS: dict[str, Presenter] = {}


def verb(words: str, **settings: bool) -> Callable[[Program], Program]:
    """Register a verb that does more than make one call. Its first parameter is the `Door`.

    If an operation declares a verb of these words, that verb's arguments arrive as keywords: in
    keyword-only parameters or in `**asked`. Its other parameters add to them, or replace them.

    With `options_come_first`, all that follows the first argument is arguments too. With
    `takes_extra_words`, those that no parameter takes are in `Door.extra_words`, not refused.
    """

    def register(function: Program) -> Program:
        PROGRAMS[words] = function, settings
        return function

    return register


def presents(*operations: str) -> Callable[[Presenter], Presenter]:
    """Register how the plain verbs of these operations print their result for a person."""

    def register(function: Presenter) -> Presenter:
        PRESENTERS.update(dict.fromkeys(operations, function))
        return function

    return register
