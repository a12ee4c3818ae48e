"""The programs that a shell line runs, which is all that a tape keeps of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from gapreel import shell
from gapreel_sdk.tapes.tools import NAME, SCRIPT_RUNNERS, SUBCOMMAND, WITH_SUBCOMMANDS

_HOME = re.compile(r"(?:^|/)(?:home|Users)/[^/]*$|^/root$")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[0-9.]*|node|ruby|perl|source|\.")
_SCRIPT = re.compile(r".+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)")


def programs(line: str) -> list[str]:
    """Such as `git push`, or `sudo` and then `rm`. When in doubt, a word is left out."""
    found = (name for each in shell.parse(line).commands(remote=False) for name in names_of(each))
    return [name for name, _ in groupby(filter(None, found))]


def names_of(command: shell.Command) -> Iterator[str]:
    for call in command.calls:
        if not call.is_guess and call.words[0].text != "time":
            yield _with_subcommands(call)
    call = command.call
    if _INTERPRETER.fullmatch(call.program) and not (command.script or call.is_guess):
        words = (word.known for word in call.words[1:])
        first = next((w for w in words if w in ("-", "-c") or not w.startswith("-")), "")
        if _SCRIPT.fullmatch(name := _file_name(first)):
            yield name


def _file_name(word: str) -> str:
    name = word.rpartition("/")[2]
    is_name = NAME.fullmatch(name) and not _HOME.search(word) and "://" not in word
    return name if is_name else ""


def _with_subcommands(call: shell.Call) -> str:
    name, rest = _file_name(call.words[0].known), call
    while name in WITH_SUBCOMMANDS or name in SCRIPT_RUNNERS:
        rest = shell.past_options(call.program, rest.words[1:])
        if rest.is_guess or not (rest.words and SUBCOMMAND.fullmatch(rest.words[0].known)):
            break
        name += f" {rest.program}"
    return name
