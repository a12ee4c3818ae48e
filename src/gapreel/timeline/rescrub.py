"""Taking secrets that were learnt late out of the lines that a journal already has.

Each line keeps its length, so the offsets that readers hold stay true.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from gapreel.timeline.journal import seal, unseal
from gapreel.timeline.json_node import with_texts
from gapreel.timeline.scrub import REDACTED, redact
from gapreel.timeline.secrets.known import Batch, forms
from gapreel.timeline.secrets.literals import is_stock_password
from gapreel.timeline.spans import merged

_SHORT_MARKER = "***"
"""For a line with no room for the usual one. No form of a secret is shorter."""
_TEXTS = frozenset(
    {"label", "project", "cwd", "input", "output", "note", "text", "details", "act"}
    | {"message", "url", "reason", "element", "title"}
    | {"findings", "command", "commands", "path", "root", "patch", "since_start", "in_turn"}
    | {"head", "baseline", "failure", "fault", "notices", "difference", "interrupted"}
)
"""The rest of a line is Gapreel's own: its kind, ids, times and status."""


def rescrub(journal: Path, values: Iterable[str]) -> bool:
    """True if any line held one of the values. Lines may be appended meanwhile."""
    # "admin" in an earlier line is the page's address more likely than the password.
    wanted = {form for value in values if not is_stock_password(value) for form in forms(value)}
    if not wanted:
        return False
    in_text, in_json = Batch(wanted), Batch(to_json(form).decode()[1:-1] for form in wanted)
    changed, offset = False, 0
    with journal.open("rb") as reading, journal.open("r+b", buffering=0) as writing:
        for stored in reading:
            if any(in_json.in_shortened(stored.decode(errors="replace"))) and (
                line := unseal(stored)
            ):
                content = _without(line.content, in_text)
                if content != line.content.rstrip():
                    writing.seek(offset)
                    writing.write(seal(content.ljust(len(line.content)), line.position))
                    changed = True
            offset += len(stored)
        if changed:
            os.fsync(writing.fileno())
    return changed


def _without(content: bytes, known: Batch) -> bytes:
    fields = from_json(content)
    for marker in (REDACTED, _SHORT_MARKER):
        texts = {name: _hidden(fields[name], known, marker) for name in fields.keys() & _TEXTS}
        if len(rewritten := to_json(fields | texts)) <= len(content):
            break
    return rewritten if len(rewritten) <= len(content) else content


def _hidden(value: JsonValue, known: Batch, marker: str) -> JsonValue:
    return with_texts(value, lambda t: redact(t, merged(known.in_shortened(t)), marker=marker))
