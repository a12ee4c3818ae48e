"""Reads what a runner's command line asks for."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import dropwhile

from gapreel.review.runners.known import RUNNERS
from gapreel.review.runners.model import Invocation
from gapreel.review.runners.runner import Options, Runner
from gapreel.shell import Call

_ROLES = ("plain", "places", "filters", "exclusions", "lenient", "rewrites", "no_check", "needs")
_INTERPRETER = re.compile(r"python[0-9.]*|php[0-9.]*|node|ruby|sh|bash")
_ENDING = re.compile(r"\.(?:exe|cmd|bat|phar|[cm]?js)$")
_NEGATION = re.compile(r"-k .*\bnot\b|.*!", re.DOTALL)
_SETTING = re.compile(r"[0-9.]+%?|true|false")
"""The value of an option that is not listed. Any other is taken for a place, which claims less."""


def invocation(call: Call) -> Invocation | None:
    """None unless this runs a check. `pytest --version` and `--collect-only` do not."""
    words = call.texts
    for _ in range(3):
        if not words:
            break
        program = _ENDING.sub("", words[0].rpartition("/")[2])
        for runner, verbs in _by_program().get(program, ()):
            if found := _read(runner, verbs, words[1:]):
                return found
        if program == "coverage" and "-m" in words:
            words = words[words.index("-m") + 1 :]
        elif _INTERPRETER.fullmatch(program):
            words = list(dropwhile(lambda word: word.startswith("--"), words[1:]))
        else:
            break
    return None


@cache
def _by_program() -> dict[str, list[tuple[Runner, list[str]]]]:
    found = defaultdict(list)
    for runner in RUNNERS:
        for program, *verbs in map(str.split, runner.commands):
            found[program].append((runner, verbs))
    return found


@cache
def _roles(options: Options) -> dict[str, str]:
    listed = {name: role for role in _ROLES for name in getattr(options, role).split()}
    return dict.fromkeys(("-h", "-help", "--help", "--version"), "no_check") | listed


def _read(runner: Runner, verbs: list[str], arguments: list[str]) -> Invocation | None:
    prepared = runner.prepare(arguments) if runner.prepare else arguments
    if prepared is None:
        return None
    roles = _roles(runner.options)
    found: dict[str, list[str]] = defaultdict(list)
    for role, name, value in _parts(prepared, runner.options):
        found[role].append(value if role in ("places", "operand") else f"{name} {value}".strip())
    said, operands = found["operand"][: len(verbs)], found["operand"][len(verbs) :]
    is_asked = found["needs"] or any(roles.get(word) == "needs" for word in operands)
    is_refused = found["no_check"] or any(roles.get(word) == "no_check" for word in operands[:1])
    if said != verbs or is_refused or (runner.options.needs and not is_asked):
        return None
    found[runner.options.operands] += operands
    places = frozenset(map(_place, found["places"]))
    return Invocation(
        runner.name,
        runner.kind,
        places=frozenset() if "." in places else places,
        filters=frozenset(found["filters"] + found["exclusions"]),
        exclusions=frozenset([*found["exclusions"], *filter(_NEGATION.match, found["filters"])]),
        is_lenient=bool(found["lenient"]),
        rewrites=bool(found["rewrites"]),
    )


def _parts(arguments: list[str], options: Options) -> Iterator[tuple[str, str, str]]:
    """The role, the name and the value of each option and operand."""
    roles, rest = _roles(options), arguments[::-1]
    while rest:
        word = rest.pop()
        if not word.startswith("-"):
            yield "operand", "", word
            continue
        name, equals, value = word.partition("=")
        is_listed = name in roles or f"{name}=" in roles
        if not is_listed and options.joins_letters and word[1:2].isalpha():
            for at, letter in enumerate(word[1:64], 2):
                name, value = f"-{letter}", word[at:]
                if f"{name}=" in roles or not value:
                    break
                yield roles.get(name, "plain"), name, ""
        if role := roles.get(f"{name}="):
            if not (value or equals) and rest and not rest[-1].startswith("-"):
                value = rest.pop()
            yield role, name, value
            continue
        if not value and word != "--" and rest and _SETTING.fullmatch(rest[-1]) and rest[-1] != ".":
            value = rest.pop()
        if value.lower() != "false":
            yield roles.get(name, "plain"), name, ""


def _place(text: str) -> str:
    path, colons, test = text.partition("::")
    return posixpath.normpath(path.removesuffix("...")) + colons + test
