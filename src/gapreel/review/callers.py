"""Which commands are checks: runners, the tasks and scripts that call them, and a project's own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import cast, get_args

from gapreel.review.flow import Placed
from gapreel.review.runners import CheckKind, Invocation, invocation
from gapreel.shell import Call, Command, past_options

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_TASK_RUNNERS = ("make", "just", "task", "rake", "composer", "turbo", "nx", "mise", "poe", "hatch")
_TEST_DRIVERS = ("tox", "nox")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|tsx|ts-node|ruby|php|perl|pwsh")
_INLINE = ("-c", "-e", "-p", "-r", "--eval", "--print", "-", "-n", "--check")
_DRY = ("-n", "--dry-run", "--just-print", "--help", "--list", "-l", "--version", "-v")
_KINDS: tuple[tuple[CheckKind, re.Pattern[str]], ...] = (
    ("types", re.compile(r"type-?check|check[-:_]?types|\b(?:types|tsc|mypy|pyright)\b")),
    ("lint", re.compile(r"lint|\b(?:vet|clippy|ruff)\b|(?:fmt|format|prettier)[-:_]?check")),
    ("test", re.compile(r"test|\b(?:t|specs?|e2e|unit|checks?|ci|verify|validate|coverage)\b")),
    ("build", re.compile(r"\b(?:build|compile|all)\b")),
)
_NARROWING = re.compile(r"(?i)--?(?:t|k|g|grep|filter|only.*|changed.*|lf|.*(?:pattern|skip).*)")
_LEAVING_OUT = re.compile(
    r"(?i)--(?:no-?check|deselect|ignore.*|exclude|invert|.*(?:ignore|skip)-?pattern.*)"
)
_REPORTING = re.compile(r"-R|--(?:test-)?reporters?|--format")
_HARMLESS = re.compile(
    rf"(?i){_REPORTING.pattern}|--|-[qsvwx]|--(?:no-)?(?:silent|quiet|verbose|colou?rs?|coverage.*"
    r"|ci|run|runInBand|watch(?:All)?|bail|fix|write|pretty|cache|max-?workers|(?:test)?timeout)"
)
_LEAVES_OUT_BY_SETTING = re.compile(r"--?(?:deselect|ignore|skip|exclude)|-k.*\bnot\b")
_STEERING = re.compile(r"(?:\w*_ADDOPTS|GOFLAGS|\w*SKIP\w*|TESTS?|SPEC\w*|ARGS)=.")


@dataclass(frozen=True, slots=True)
class Caller:
    """A command that runs a check, or may."""

    asks: Invocation
    """Its runner is empty if only the output can tell which ran."""
    task: str = ""
    """Such as `npm test`, or a script's path."""
    script: str | None = None
    is_sure: bool = True
    """If not, it is a check only if a runner speaks in its output."""
    is_named: bool = False
    """The user calls it a check, so its exit code is enough."""


def caller(placed: Placed, own_checks: Sequence[str] = ()) -> Caller | None:
    command, call = placed.command, placed.command.call
    if not call.words:
        return None
    found = _runner(call) or _task(call) or _script(call)
    if not (found and found.asks.runner) and (kind := _own_kind(command, own_checks)):
        task = " ".join(word.text for word in call.words)
        return Caller(Invocation("", kind), task, found.script if found else None, is_named=True)
    steering = frozenset(filter(_STEERING.match, placed.settings))
    if found and steering:
        leaving = frozenset(filter(_LEAVES_OUT_BY_SETTING.search, steering))
        filters, exclusions = found.asks.filters | steering, found.asks.exclusions | leaving
        return replace(found, asks=replace(found.asks, filters=filters, exclusions=exclusions))
    return found


def _own_kind(command: Command, own_checks: Sequence[str]) -> CheckKind | None:
    for entry in own_checks:
        kind, _, pattern = entry.partition(":")
        if kind not in get_args(CheckKind):
            kind, pattern = "test", entry
        for call in command.calls:
            text = " ".join(word.text for word in call.words).removeprefix("./")
            if fnmatchcase(text, pattern.strip().removeprefix("./")):
                return cast(CheckKind, kind)
    return None


def _runner(call: Call) -> Caller | None:
    asks = invocation(call)
    if not asks and call.program in _PACKAGE_MANAGERS[1:]:  # As in `yarn jest`.
        rest = past_options(call.program, call.words[1:])
        asks = invocation(rest) if rest.words else None
    return Caller(asks) if asks else None


def _task(call: Call) -> Caller | None:
    program = call.program
    if program in _TEST_DRIVERS:
        return Caller(_asking("test", call.arguments), program, is_sure=False)
    if program not in _PACKAGE_MANAGERS + _TASK_RUNNERS:
        return None
    rest = past_options(program, call.words[1:])
    options = call.arguments[: len(call.words) - 1 - len(rest.words)]
    if rest.program in ("run", "run-script"):
        rest = past_options(program, rest.words[1:])
    elif program in _PACKAGE_MANAGERS and rest.program == "ci":
        return None
    if any(word in _DRY for word in options + rest.arguments * (program == "make")):
        return None
    name, words = rest.program or "all" * (program == "make"), rest.arguments
    if program == "make":
        name = " ".join([name, *(word for word in words if word[:1].isalpha() and "=" not in word)])
        words = [word for word in words if "=" in word]
    kind = _kind_of(name)
    places = [word for word in options if not word.startswith("-") and not word.isdigit()]
    return Caller(_asking(kind or "test", words + places), f"{program} {name}", is_sure=bool(kind))


def _script(call: Call) -> Caller | None:
    if _INTERPRETER.fullmatch(call.program):
        rest = past_options("python" if "python" in call.program else "bash", call.words[1:])
        options = call.arguments[: len(call.words) - 1 - len(rest.words)]
        if not rest.words or any(word in _INLINE for word in options if call.program[-2:] != "sh"):
            return None
        call = rest
    elif "/" not in call.words[0].text:
        return None
    path = call.words[0].text
    return Caller(_asking(_kind_of(path) or "test", call.arguments), path, path, is_sure=False)


def looks_like_check(name: str) -> bool:
    return bool(_kind_of(name) or re.search(r"\brun\b", name))


def _kind_of(name: str) -> CheckKind | None:
    name = name.lower().replace("_", "-")
    return next((kind for kind, words in _KINDS if words.search(name)), None)


def _asking(kind: CheckKind, words: Sequence[str]) -> Invocation:
    """What a task's own arguments do is a guess, so any that may narrow it counts."""
    options = {word: word.partition("=")[0] for word in words if word.startswith("-")}
    exclusions = frozenset(word for word, name in options.items() if _LEAVING_OUT.fullmatch(name))
    filters = exclusions | {word for word, name in options.items() if _NARROWING.fullmatch(name)}
    values = {value for option, value in pairwise(words) if _REPORTING.fullmatch(option)}
    harmless = {word for word, name in options.items() if _HARMLESS.fullmatch(name)}
    plain = frozenset(word for word in words if not word.isdigit()) - values - harmless - filters
    places, filters = (frozenset(), filters | plain) if filters else (plain, filters)
    rewrites = any(word in ("--fix", "--write", "-u", "--updateSnapshot") for word in options)
    return Invocation("", kind, places, filters, exclusions, rewrites=rewrites)
