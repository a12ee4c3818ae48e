"""The `gapreel` program: finding the verb that was asked for, and how a failure leaves it."""

from __future__ import annotations

import gc
import io
import os
import sys
from functools import partial
from importlib import import_module
from itertools import takewhile
from typing import Any

from gapreel.cli import show
from gapreel.cli.commands import Command
from gapreel.cli.door import PRESENTERS, PROGRAMS, Data, Door
from gapreel.cli.options import mistake
from gapreel.cli.parsing import read_options, read_values
from gapreel.cli.spellings import as_arguments
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.version import __version__

_OTHER_WORDS = {"ls": "list", "rm": "delete", "remove": "delete", "watch": "play", "record": "run"}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe or a file a code page, which has no ✓.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="replace")
    door, words = Door(), sys.argv[1:]
    try:
        perform(door, words)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would try to write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
    except (GapreelError, OSError) as error:
        sys.exit(door.refuse(GapreelError.from_exception(error)))


def perform(door: Door, words: list[str]) -> None:
    """A verb gives an exit code other than 0 by raising `SystemExit` or an error."""
    if words[:1] == ["__complete"] and len(words) == 3:
        from gapreel.cli.completing import complete

        return complete(*words[1:])
    # A mistake in the words is found before they have all been read.
    door.as_json = "--json" in takewhile("--".__ne__, words)
    command, given = Command(), dict[str, list[Any]]()
    while True:
        if command.words == "share" and words != ["--help"] and not {*command.commands} & {*words}:
            words = ["create", *words]
        own, words = read_options(command, words)
        given |= own
        if "help" in given:
            return _explain(command)
        if "version" in given and not command.words:
            return print(f"gapreel {__version__}")
        if not command.is_group:
            break
        if not words:
            return _offer_verbs(door, command)
        name, *words = words
        if name == "help":
            words.append("--help")
        else:
            command = command.commands.get(name) or _not_stored(command, name)
    values, door.extra_words = read_values(command, given, words)
    door.as_json, door.session = "as_json" in given, given.get("session", [None])[-1] or None
    return _run(door, command, values)


def _run(door: Door, command: Command, values: Data) -> None:
    """Loads that verb's module and no other."""
    described = command.described
    if described["module"]:
        import_module(described["module"])
    gc.freeze()  # See `entry`.
    gc.enable()
    program = PROGRAMS[command.words][0] if command.words in PROGRAMS else None
    own = {name: values.pop(name) for name in described.get("own", ())}
    (program or partial(_plain, described))(door, **own, **as_arguments(values))


def _plain(described: Data, door: Door, /, **asked: Any) -> None:
    operation, line = described["operation"], described["prints"]
    data = door.call(operation, start=described["starts"], **asked, **described["fixed"])
    door.answer(data, partial(show.line, line) if line else PRESENTERS.get(operation, show.fields))


def _explain(command: Command) -> None:
    from gapreel.cli.help import page

    print(page(command, sys.stdout), flush=True)


def _offer_verbs(door: Door, group: Command) -> None:
    from gapreel.cli.help import page

    if not group.words:
        return print(page(group, sys.stdout, brief=True), flush=True)
    if door.as_json:
        raise mistake(group.words, "Missing verb.")
    print(page(group, sys.stderr), file=sys.stderr)
    raise SystemExit(2)


def _not_stored(group: Command, name: str) -> Command:
    """A verb that has been declared since verbs.json was written, or else a slip."""
    from gapreel.cli.describing import describe_verbs

    if found := Command(group.words, describe_verbs()).commands.get(name):
        return found
    meant = " or ".join(f"`gapreel {words}`" for words in _meant_by(group, name))
    raise GapreelError(
        "invalid_request",
        f"`{group.path}` has no verb {name!r}." + f" Did you mean {meant}?" * bool(meant),
        f"`{group.path} --help` lists its verbs.",
    )


def _meant_by(group: Command, typed: str) -> list[str]:
    """Whole verbs. Those of other groups count too, so that `list` finds `rec list`."""
    from difflib import get_close_matches

    typed = _OTHER_WORDS.get(typed.lower(), typed.lower())
    names = group.commands
    elsewhere = [words for words in group.verbs if words.split()[-1] == typed]
    elsewhere.sort(key=lambda words: (" " in words, not words.startswith("rec ")))
    near = get_close_matches(typed, names, 2, 0.7) or [n for n in names if n.startswith(typed)]
    here = [names[name].words for name in near]
    return here[:1] if typed in names else (elsewhere or here)[:2]
