"""Reading the words that were typed for a verb or a group.

argparse would refuse a value that begins with a dash, such as a prompt, and the libraries that do
not would take longer to load than an everyday verb takes in all.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gapreel.cli.commands import SHARED, Command, Parameter
from gapreel.cli.options import bad_value, mistake
from gapreel_sdk.errors import GapreelError

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "path": Path}
_WANTED = {"integer": "a whole number", "number": "a number"}


def read_options(command: Command, typed: Iterable[str]) -> tuple[dict[str, list[Any]], list[str]]:
    """What was given for each option, by its name, and the other words."""
    known = {f: each for each in (*command.options, *SHARED) for f in (*each.flags, *each.denials)}
    options_come_first = command.is_group or command.described.get("options_come_first")
    given: dict[str, list[Any]] = {}
    words, others = deque(typed), []
    while words and (word := words.popleft()) != "--":
        if word == "-" or not word.startswith("-"):
            others.append(word)
            if options_come_first:
                break
            continue
        flag, attached = _split(word)
        if not (option := known.get(flag)):
            raise _unknown(command, flag, known)
        value: Any = attached
        if option.is_switch:
            if attached is not None:
                if flag.startswith("--"):
                    raise mistake(command.words, f"Option '{flag}' does not take a value.")
                words.appendleft(f"-{attached}")
            value = flag in option.flags
        elif attached is None:
            if not words:
                raise mistake(command.words, f"Option '{flag}' requires a value.")
            value = words.popleft()
        given.setdefault(option.name, []).append(value)
    return given, [*others, *words]


def read_values(
    command: Command, given: dict[str, list[Any]], words: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """A value for each of a verb's parameters, and the words that none of them took."""
    given, arguments = dict(given), command.arguments
    for position, argument in enumerate(arguments, 1):
        count = max(0, len(words) - len(arguments[position:])) if argument.multiple else 1
        given[argument.name], words = words[:count], words[count:]
    values = {each.name: _value(command, each, given.get(each.name)) for each in command.parameters}
    if words and not command.described.get("takes_extra_words"):
        raise mistake(command.words, f"Got unexpected extra words ({' '.join(words)}).")
    return values, words


def _split(word: str) -> tuple[str, str | None]:
    """The flag, and the value in `--output=FILE` or `-oFILE`."""
    if not word.startswith("--"):
        return word[:2], word[2:] or None
    flag, equals, value = word.partition("=")
    return flag, value if equals else None


def _value(command: Command, parameter: Parameter, texts: list[Any] | None) -> Any:
    if texts:
        values = [_converted(command, parameter, text) for text in texts]
        return values if parameter.multiple else values[-1]
    if parameter.required:
        kind = "option" if parameter.flags else "argument"
        allowed = f" Choose from: {', '.join(parameter.choices)}." * bool(parameter.choices)
        raise mistake(command.words, f"Missing {kind} '{_name(parameter)}'.{allowed}")
    return parameter.default


def _converted(command: Command, parameter: Parameter, text: Any) -> Any:
    if isinstance(parameter.type, list):
        for choice in parameter.type:
            if choice.lower() == text.lower():
                return choice
        reason = f"{text!r} is not one of {', '.join(map(repr, parameter.type))}"
    else:
        try:
            return _TYPES[parameter.type](text)
        except ValueError:
            reason = f"it takes {_WANTED[parameter.type]}"
    raise bad_value(command.words, _name(parameter), reason)


def _name(parameter: Parameter) -> str:
    return max(parameter.flags, key=len, default=parameter.metavar or parameter.name.upper())


def _unknown(command: Command, flag: str, known: Iterable[str]) -> GapreelError:
    from difflib import get_close_matches

    near = " or ".join(get_close_matches(flag, known, 2, 0.7))
    meant = f" (did you mean {near}?)" if near else ""
    return mistake(command.words, f"No such option: {flag}{meant}")
