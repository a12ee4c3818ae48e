"""The values that are worth hunting for: an environment's, a project's, and those once hidden."""

from __future__ import annotations

import base64
import binascii
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from gapreel.timeline.secrets import REDACTED, Evidence, Finding
from gapreel.timeline.secrets.credentials import in_addresses
from gapreel.timeline.secrets.known import SHORTEST
from gapreel.timeline.secrets.layers import by_name, findings
from gapreel.timeline.secrets.literals import (
    is_password_like,
    is_setting,
    is_stock_password,
    is_wordy,
    is_worth_learning,
)
from gapreel.timeline.secrets.names import Claim, claim, is_vague
from gapreel.timeline.secrets.passage import Passage
from gapreel.timeline.secrets.provenance import Provenance, of_file

LONGEST_VALUE = 4096
_MOST_ENTRIES = 3000
_MOST_FILES = 32
_LARGEST_FILE = 64 * 1024
_DEEPEST = 3
_NOT_THE_PROJECTS = re.compile(
    r"\.(?!secrets$|streamlit$).*|node_modules|venv|vendor|dist|build|target"
)
_MAY_BE_STORE = re.compile(r"(?i)env|rc$|secret|cred|pass|key|token|vars|cnf")
_EXAMPLE = re.compile("example|sample|template|dist")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +")


def secret_values(environment: Mapping[str, str]) -> list[str]:
    """The values in an environment that are worth hunting for in text."""
    found: list[str] = []
    for name, value in environment.items():
        value, claimed = value.strip(), claim(name)
        if (claimed is Claim.SECRET and not (is_vague(name) and is_wordy(value))) or (
            claimed and is_password_like(value) and "SESSION" not in name
        ):
            found.append(value)
        # Header lists and connection strings name their own secrets; shell functions do not.
        if "\n" not in value and re.search("[:=]", value):
            named = by_name(Passage(value, Provenance.UNKNOWN)) if "=" in value else ()
            for start, end, _ in (*in_addresses(value, unfinished=False), *named):
                found += value[start:end], unquote(value[start:end])
    return [
        value
        for value in dict.fromkeys(found)
        if len(value) >= SHORTEST and not (is_stock_password(value) or is_setting(value))
    ]


def hidden_values(text: str, found: Iterable[Finding]) -> Iterator[str]:
    """Those of a text's findings that are to be hidden wherever else they turn up."""
    for start, end, evidence in found:
        value = text[start:end].strip() if end - start <= LONGEST_VALUE else ""
        value = value[scheme.end() :] if (scheme := _SCHEME.match(value)) else value
        if REDACTED in value or not is_worth_learning(value, evidence):
            continue
        # Of several lines or fields, the plain ones would be hidden everywhere too.
        if "\n" in value or '"' in value:
            yield from filter(is_password_like, re.split(r"""[\s"\\]+""", value))
            continue
        yield from {value, unquote(value)}
        if _BASE64.fullmatch(value):  # As in a Kubernetes Secret, or a Basic header.
            with suppress(binascii.Error, UnicodeDecodeError):
                plain = base64.b64decode(value).decode("ascii").strip().rpartition(":")[2]
                if plain.isprintable() and is_worth_learning(plain, min(evidence, Evidence.NAME)):
                    yield plain


def project_values(folders: Iterable[Path]) -> Iterator[str]:
    """The secrets in the stores that lie in these folders, or a little below them. It blocks."""
    for path in islice(_stores(folders), _MOST_FILES):
        with suppress(OSError), path.open("rb") as file:
            text = file.read(_LARGEST_FILE).decode("utf-8-sig", "replace")
            values = hidden_values(text, findings(text, of_file(path.as_posix())))
            is_example = _EXAMPLE.search(path.name)
            # A project is often the password of its own database.
            yield from (
                value
                for value in values
                if value not in path.parts and (not is_example or is_password_like(value))
            )


def _stores(folders: Iterable[Path]) -> Iterator[Path]:
    """The nearest first. Only a repository is searched in depth: a home folder is no project."""
    waiting = deque((folder, 0) for folder in folders)
    seen: set[Path] = set()
    room = _MOST_ENTRIES
    while waiting and room > 0:
        folder, depth = waiting.popleft()
        if folder in seen:
            continue
        seen.add(folder)
        with suppress(OSError, ValueError), os.scandir(folder) as entries:
            descends = depth < _DEEPEST and (depth or (folder / ".git").exists())
            for entry in islice(entries, room):
                room -= 1
                if entry.is_dir(follow_symlinks=False):
                    if descends and not _NOT_THE_PROJECTS.fullmatch(entry.name):
                        waiting.append((Path(entry.path), depth + 1))
                # A password manager may serve `.env` as a pipe, which would ask its owner.
                elif _is_store(f"{folder.name}/{entry.name}") and entry.is_file():
                    yield Path(entry.path)


def _is_store(name: str) -> bool:
    return bool(_MAY_BE_STORE.search(name)) and of_file(name) >= Provenance.STORE
