"""What each recording's successful steps did, as habits."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from gapreel.features.skills import habits
from gapreel.features.skills.habits import Habit
from gapreel.features.skills.steps import LOOKING_KINDS
from gapreel.recording.folder import Folder
from gapreel.recording.in_parallel import read_each
from gapreel.recording.library import Library
from gapreel.recording.notes import noted
from gapreel.timeline.events import ActionBegan
from gapreel.timeline.journal import read_header
from gapreel.timeline.notes import Note
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.errors import GapreelError

_ORIGINS = (b'{"kind":"import"', b'{"kind":"session"')


class Trail(Note):
    file = "habits.json"
    habits: tuple[Habit, ...]
    """Each once."""
    steps: tuple[int, ...]
    """Their places in `habits`, in the order in which they were done."""
    ids: tuple[str, ...]
    """For each of those, the id of its step."""
    sessions: frozenset[str]
    is_imported: bool


def trails_of(library: Library, folders: Sequence[Folder]) -> list[Trail | None]:
    """None for one that cannot be read. Blocks."""
    return noted(library, Trail, folders, partial(read_each, _if_readable))


def _if_readable(folder: Folder) -> Trail | None:
    try:
        return _trail(folder.journal)
    except (GapreelError, OSError):
        return None


def _trail(journal: Path) -> Trail:
    """Not through `read_run`, which builds a model of every line and rewrites every output."""
    begun: dict[str, dict[str, Any]] = {}
    done: list[tuple[int, str, tuple[Habit, ...]]] = []
    looking: set[str] = set()  # The tools that only look. Most calls are theirs.
    with journal.open("rb", buffering=1 << 16) as file:
        sessions, is_imported = {read_header(file).session}, False
        for raw in file:
            try:
                if b'"action_' not in raw and not raw.startswith(_ORIGINS):
                    continue
                line = from_json(raw, cache_strings="keys")
                if line["kind"] == "action_begin":
                    begun[line["id"]] = line
                elif line["kind"] == "action_end" and line["status"] == "ok":
                    began = begun.pop(line["id"])
                    if began.get("tool") in looking:
                        continue
                    began["label"] = line.get("label") or began["label"]
                    call = ToolCall.of_action(ActionBegan.model_validate(began))
                    if call.tool and call.kind in LOOKING_KINDS:
                        looking.add(call.tool)
                    elif found := _habits(call, began["label"]):
                        done.append((int(began["at_ms"]), sys.intern(line["id"]), found))
                elif line["kind"] == "import":  # Its header names whoever imported it.
                    sessions, is_imported = set(), True
                elif line["kind"] == "session":
                    sessions.add(str(line["key"]))
            except (ValueError, KeyError, TypeError, AttributeError):
                continue  # A damaged line, which the recording's health reports.
    done.sort(key=lambda each: each[0])
    places: dict[Habit, int] = {}
    steps = [places.setdefault(habit, len(places)) for _, _, found in done for habit in found]
    return Trail(
        habits=tuple(places),
        steps=tuple(steps),
        ids=tuple(step_id for _, step_id, found in done for _ in found),
        sessions=frozenset(sessions),
        is_imported=is_imported,
    )


def _habits(call: ToolCall, label: str) -> tuple[Habit, ...]:
    if call.kind == "shell":
        return habits.of_line(call.command)
    if call.changes:
        return tuple(map(habits.of_change, call.paths))
    is_work = call.kind in ("mcp", "browser") or not (call.tool or call.kind in LOOKING_KINDS)
    return (habits.of_label(label),) if is_work and not call.is_own else ()
