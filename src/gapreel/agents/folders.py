"""The folders that an agent or one of its calls works in, as far as its own words tell."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import islice, pairwise

from pydantic import JsonValue

from gapreel.timeline.json_node import Node

_CD = re.compile(
    r"""(?:^|[;&|(\n])[ \t]{0,40}(?:cd|pushd)[ \t]+(?:--[ \t]+)?"""
    r"""((?:"[^"\n]{0,1000}"|'[^'\n]{0,1000}'|\\.|[^\s;&|()"'\\]){1,1000})"""
)
_QUOTING = re.compile(r"""["']|\\(?=[ "'()&])""")
_HOME = re.compile(r"^(?:\$HOME|\$\{HOME\})(?=/|$)")
_MOST_MOVES = 32


def folders_entered(arguments: JsonValue, cwd: str) -> list[str]:
    """Where a call starts, and then where each `cd` in its command leads."""
    given = Node(arguments)
    folders = [cwd]
    if workdir := given["workdir"].text:
        folders.append(_from(cwd, workdir))
    for move in islice(_CD.finditer(given["command"].text), _MOST_MOVES):
        target = _HOME.sub("~", _QUOTING.sub("", move[1]))
        folders.append(folders[-2:][0] if target == "-" else _from(folders[-1], target))
    return folders


def codex_folder(words: Sequence[str], cwd: str) -> str:
    """Where a command line of Codex's makes it work. Its stream does not say."""
    for word, following in pairwise([*words, ""]):
        if word in ("-C", "--cd"):
            return _from(cwd, following)
        if word.startswith(("-C", "--cd=")):
            return _from(cwd, word.removeprefix("--cd").removeprefix("-C").removeprefix("="))
    return cwd


def _from(cwd: str, path: str) -> str:
    if path.startswith("~") and "\0" not in path:
        path = os.path.expanduser(path)  # noqa: PTH111
    return os.path.normpath(os.path.join(cwd, path))  # noqa: PTH118
