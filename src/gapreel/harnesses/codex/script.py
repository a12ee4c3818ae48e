"""The JavaScript in which Codex's model may call its tools, and what such a script answers.

A script is never run here. Only arguments that are written out as literals are read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pydantic import JsonValue

from gapreel.harnesses.base.events import Status
from gapreel.harnesses.codex.tools import Told, was_aborted
from gapreel.timeline.json_node import Node

_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)"""
    r"""|("(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?|[\w$]++|=>|&&|\|\||\S)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]{1,5})\}|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\\\\)*+\$\{")
_BRANCHES = frozenset({"if", "for", "while", "do", "switch", "function", "=>", "try"})
_CONDITIONS = frozenset({"?", ":", "&&", "||"})
_HEAD = re.compile(
    r"Script (?:(completed|failed|terminated)|running with cell ID (\S+))\n.*\nOutput:\n{0,2}"
)
_STATUSES: dict[str, Status] = {"completed": "ok", "failed": "failed"}
_MOST_CALLS = 256


class ScriptCall(NamedTuple):
    name: str
    """Empty if the script works it out."""
    argument: Node
    is_certain: bool
    """Whether the script, once it gets that far, makes exactly this call, once."""


def calls_in(code: str) -> list[ScriptCall]:
    found = list(islice(_calls([each for each in _TOKEN.findall(code) if each]), _MOST_CALLS + 1))
    return found if len(found) <= _MOST_CALLS else [ScriptCall("", Node(), False)]


def _calls(tokens: list[str]) -> Iterator[ScriptCall]:
    constants: dict[str, JsonValue] = {}
    has_branched = False
    for at, token in enumerate(tokens):
        has_branched = has_branched or token in _BRANCHES
        match [token, *tokens[at + 1 : at + 4]]:
            case ["const", name, "=", _]:
                constants.pop(name, None)
                with suppress(ValueError, IndexError, RecursionError):
                    value, end = _literal(tokens, at + 3, constants)
                    # An object may be changed later, and an operator would go on with the value.
                    if isinstance(value, str) and (tokens[end] == ";" or tokens[end].isalpha()):
                        constants[name] = value
            case ["tools", ".", name, "("]:
                argument, is_certain = None, False
                with suppress(ValueError, IndexError, RecursionError):
                    argument, end = _literal(tokens, at + 4, constants)
                    is_certain = tokens[end] in (")", ",") and not has_branched
                before = [
                    each for each in tokens[max(0, at - 3) : at] if each not in ("(", "await")
                ]
                is_conditional = bool(before) and before[-1] in _CONDITIONS
                yield ScriptCall(name, Node(argument), is_certain and not is_conditional)
            case _ if token == "tools" or (_has_substitution(token) and "tools." in token):
                yield ScriptCall("", Node(), False)


def _literal(tokens: list[str], at: int, constants: dict[str, JsonValue]) -> tuple[JsonValue, int]:
    """The value that starts there, and where it ends. Raises if it has to be computed."""
    token = tokens[at]
    if token in ("{", "["):
        fields: dict[str, JsonValue] = {}
        closer, at = "}" if token == "{" else "]", at + 1
        while tokens[at] != closer:
            name = str(len(fields)) if token == "[" else tokens[at].strip("\"'")
            if token == "{" and tokens[at + 1] == ":":
                at += 2
            fields[name], at = _literal(tokens, at, constants)
            if tokens[at] not in (",", closer):
                raise ValueError
            at += tokens[at] == ","
        return fields if token == "{" else list(fields.values()), at + 1
    if token[0] in "\"'`" and not _has_substitution(token):
        text = _ESCAPE.sub(_unescaped, token[1:-1])
        # JavaScript escapes a character past U+FFFF as two halves.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), at + 1
    if token in constants:
        return constants[token], at + 1
    if token in ("true", "false", "null") or token[0].isdigit():
        return Node.parse(token.replace("_", "")).raw, at + 1
    raise ValueError


def _has_substitution(token: str) -> bool:
    return token[0] == "`" and bool(_SUBSTITUTION.search(token))


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2] or escape[3]:
        return chr(int(digits, 16))
    return _ESCAPED.get(escape[4], escape[4])


def script_answer(answer: str) -> tuple[Status, str, str]:
    """How a script ended, what it printed, and its cell if it is still running."""
    if head := _HEAD.match(answer):
        return _STATUSES.get(head[1], "unfinished"), answer[head.end() :], head[2] or ""
    return "unfinished" if was_aborted(answer) else "failed", answer, ""


def printed_results(output: str) -> list[Told]:
    """Those of commands, where the script printed them whole."""
    lines = (Node.parse(line) for line in output.split("\n") if line.startswith("{"))
    told = (
        Told(each["output"].text, each["exit_code"].integer, str(each["session_id"].integer or ""))
        for each in lines
        if isinstance(each["output"].raw, str)
    )
    return [each for each in told if each.code is not None or each.process]
