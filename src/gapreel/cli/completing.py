"""What a shell may offer at a Tab: a value to a line, each with a note after a tab character."""

from __future__ import annotations

import os
import re
import shlex
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gapreel.cli import show
from gapreel.cli.commands import SHARED, Command, Parameter
from gapreel.cli.door import Door
from gapreel.cli.help import sections, summary, value_name
from gapreel_sdk.errors import GapreelError

Offer = tuple[str, str]

_FILES = ":files"
"""Leaves the word to the shell's own completion of paths."""
_PATIENCE_S = 3
_PATH_VALUES = ("FILE", "PATH", "PATHS", "DIR", "SPEC", "PACKAGE", "COMMAND", "TAPE")
_NAMING_SKILLS = ("skill list", "skill outcome", "skill bench", "skill link")
_TARGETS = ("terminal", "screen", "window", "browser_tab", "none")


def complete(shell: str, line: str) -> None:
    """`line` is the command line up to the cursor."""
    if hasattr(signal, "alarm"):
        signal.alarm(_PATIENCE_S)  # A daemon that hangs must not take the user's shell with it.
    *before, typed = _split(line)[1:] or [""]
    flag = ""
    if typed.startswith("--") and "=" in typed and "--" not in before:
        flag, _, typed = typed.partition("=")
        before.append(flag)
    for value, note in _offers(Command(), before, typed):
        if value == _FILES:
            print(value)
        elif value.startswith(typed) and value.isprintable():
            # Bash replaces only what follows the last = or :, and the others the whole word.
            if shell == "bash":
                value = value[max(typed.rfind("="), typed.rfind(":")) + 1 :]
            elif flag:
                value = f"{flag}={value}"
            text = "".join(each if each.isprintable() else " " for each in show.cut(note, 70))
            print(f"{value}\t{text}")


def _split(line: str) -> list[str]:
    """The last word may be empty, or lie within a quote that is still open."""
    for closing in ("", "'", '"'):
        with suppress(ValueError):
            *words, last = shlex.split(f"{line}\0{closing}")
            return [*words, last.removesuffix("\0")]
    return []


def _offers(command: Command, before: list[str], typed: str) -> Iterator[Offer]:
    awaited, position, has_options = None, 0, True
    for word in before:
        if awaited:
            awaited = None
        elif has_options and word == "--":
            has_options = False
        elif has_options and word.startswith("-"):
            awaited = next(
                (p for p in _options(command) if word in p.flags and not p.is_switch), None
            )
        elif command.is_group:
            if word not in command.commands:
                return
            command = command.commands[word]
        else:
            position += 1
            has_options &= not command.described.get("options_come_first")
    words = command.words
    arguments = [each for each in command.arguments if not each.hidden]
    if awaited:
        yield from _values(words, awaited, typed)
    elif has_options and typed.startswith("-"):
        for option in _options(command):
            yield from ((flag, summary(option)) for flag in (*option.flags, *option.denials))
    elif command.is_group:
        names = (name for each in sections(command).values() for name in each)
        yield from ((n, summary(command.commands[n])) for n in names if n.startswith(typed))
    elif position < len(arguments) or (arguments and arguments[-1].multiple):
        yield from _values(words, arguments[min(position, len(arguments) - 1)], typed)


def _options(command: Command) -> list[Parameter]:
    return [*command.options, *SHARED]


def _values(words: str, parameter: Parameter, typed: str) -> list[Offer]:
    name, value = parameter.name, value_name(parameter)
    if allowed := parameter.choices:
        return [(each, "") for each in allowed]
    if name in ("recording_id", "against") or (words.startswith("skill") and name in ("a", "b")):
        return [("last", "The last that you made"), *_recordings(typed)]
    if value == "TAPE" and (tapes := [each for each in _tapes() if each.startswith(typed)]):
        return [(each, "") for each in tapes]
    if words in _NAMING_SKILLS and name in ("name", "names"):
        skills = (Path.home() / ".agents" / "skills").glob("*/SKILL.md")
        return sorted((each.parent.name, "") for each in skills)
    if words.startswith("config") and name == "name":
        from gapreel_sdk.settings import SETTINGS

        return [(key, setting.about) for key, setting in SETTINGS.items()]
    if name in ("turn", "step", "target"):
        return [(each, "") for each in (_TARGETS if name == "target" else ["last"])]
    return [(_FILES, "")] if parameter.type == "path" or value in _PATH_VALUES else []


def _recordings(typed: str) -> Iterator[Offer]:
    """The newest, if a daemon is running. Six characters are enough to search them all."""
    digits = typed.removeprefix("rec_")
    query = digits if re.fullmatch("[0-9a-f]{6,16}", digits) else None
    with suppress(GapreelError, OSError):
        for item in Door().call("rec_list", query=query, limit=100 if digits else 20)["items"]:
            whole = item["recording_id"]
            value = whole if typed.startswith("r") else show.short_id(whole)
            yield value, f"{item.get('verdict') or item['state']}: {item['label']}"


def _tapes() -> list[str]:
    here = Path.cwd()
    root = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    return sorted(os.path.relpath(each) for each in root.glob("tests/gapreel/**/*.tape"))
