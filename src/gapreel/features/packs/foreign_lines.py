"""Holding a pack's journal to what a release can have written, and scrubbing it again."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import PureWindowsPath
from typing import Any, TypeVar

from gapreel.features.packs.archive import STILL, Refused
from gapreel.recording.folder import RECORDING_ID, Folder
from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage
from gapreel.timeline.scrub import Provenance, Scrubber
from gapreel.timeline.secrets.printed import of_command, of_output
from gapreel.timeline.secrets.provenance import of_file
from gapreel.timeline.tool_call import ToolCall, ToolResult
from gapreel_sdk.arguments import RecExport

Stored = TypeVar("Stored", e.Header, e.Line)

LONGEST_MS = 400 * 86_400_000
_MOST_MOTION_MS = 7 * 86_400_000
_MOST_LINES = 1_000_000
_EARLIEST = datetime(2020, 1, 1, tzinfo=UTC)
_CLOCKS_DIFFER_BY = timedelta(days=1)
_NO_LIMIT = 1 << 24
_LONGEST_FOLDER = 1000
_LONGEST_NAME = 20_000
"""Twice what a caller may give as a label or a note. Listings print those whole."""
_LONG = frozenset({"text", "command", "output", "findings", "patch"})
_FREE = frozenset({"input", "details", "arguments"})
_PLACES = frozenset({"point", "box", "viewport"})
_RANDOM = frozenset({"call_id", "session", "subagent", "key", "content", "was", "made"})
_STEP = re.compile(r"evt-[0-9]{1,9}")
_SHAPES = {
    **dict.fromkeys(("id", "mark_id"), _STEP),
    **dict.fromkeys(("parent_id", "action_id"), re.compile(f"{_STEP.pattern}|{e.UNKNOWN_STEP}")),
    **dict.fromkeys(("span_id", "parent_span_id"), re.compile("[0-9a-f]{16}")),
    "trace_id": re.compile("[0-9a-f]{32}"),
    "commit": re.compile("[0-9a-f]{7,64}"),
    "recording_id": RECORDING_ID,
    "digest": re.compile("[0-9a-f]{64}"),
    **dict.fromkeys(("source", "masking", "target"), re.compile("[a-z_]{1,20}")),
}
"""Views print these as they are, and make the names of files of some."""


class ForeignLines:
    def __init__(self, folder: Folder, scrubber: Scrubber, check: Callable[[], None]) -> None:
        self._folder, self._scrubber, self._check = folder, scrubber, check
        self._open: dict[str, e.ActionBegan] = {}
        self._ids: set[str] = set()
        self._lines = self._motion_ms = 0
        self.stills: set[str] = set()
        """Those that a mark names and the pack has."""
        self.had_secrets = False

    def header(self, header: e.Header) -> e.Header:
        began = header.started_at
        if not (began.tzinfo and _EARLIEST <= began <= datetime.now(UTC) + _CLOCKS_DIFFER_BY):
            raise Refused("by this machine's clock it began in the future, or before 2020")
        # They are its exports' defaults, so they must be what an export may be asked for.
        RecExport(**header.model_dump(include={"profile", "max_seconds"}))
        # Packages and comments take it out of every text, so it could erase "From a file".
        if header.cwd and (
            len(header.cwd) > _LONGEST_FOLDER or not PureWindowsPath(header.cwd).root
        ):
            header = header.model_copy(update={"cwd": None})
        return self._cleaned(header, Provenance.UNKNOWN)

    def line(self, line: e.Line | Damage) -> e.Line | Damage:
        self._check()
        self._lines += 1
        if self._lines > _MOST_LINES:
            raise Refused(f"its journal has over {_MOST_LINES:,} lines")
        if isinstance(line, Damage):
            return line
        line = self._cleaned(line, self._provenance(line))
        if isinstance(line, e.ActionBegan | e.Marked):
            if line.id in self._ids:
                return Damage()
            self._ids.add(line.id)
        match line:
            case e.ActionBegan():
                self._open[line.id] = line
            case e.Marked(still=str(still)):
                is_own = still == f"stills/{line.id}.png" and STILL.fullmatch(still)
                if is_own and (self._folder.path / still).exists():
                    self.stills.add(still)
                else:
                    line.still = None
            case e.Moved():
                self._motion_ms += line.last_ms - line.at_ms
                if line.last_ms < line.at_ms or self._motion_ms > _MOST_MOTION_MS:
                    raise Refused("its pictures move backwards, or for over 7 days")
        return line

    def _provenance(self, line: e.Line) -> Provenance:
        """That of its output or its patch, as when it was first scrubbed."""
        match line:
            case e.ActionEnded() if began := self._open.pop(line.id, None):
                result = ToolResult(line.status, line.output or "", line.exit_code)
                return of_output(replace(ToolCall.of_action(began), result=result))
            case e.CommandEnded():
                return of_command(line.command)
            case e.FileDiffered() | e.EditSeen():
                return of_file(line.path)
        return Provenance.UNKNOWN

    def _cleaned(self, line: Stored, provenance: Provenance) -> Stored:
        fields = line.model_dump(exclude_none=True)
        if (cleaned := self._value("", fields, provenance)) == fields:
            return line
        self.had_secrets = True
        return type(line).model_validate(cleaned)

    def _value(self, name: str, value: Any, provenance: Provenance) -> Any:
        if name in _FREE:
            return self._scrubber.value(value, _NO_LIMIT)
        if name == "names":  # Its keys are free too, and must not be taken for a line's fields.
            return {part: self._scrubber.text(each) for part, each in value.items()}
        if isinstance(value, dict):
            return {key: self._value(key, each, provenance) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._value(name, each, provenance) for each in value)
        if isinstance(value, int | float):
            least, most = _range_of(name)
            if not (least <= value <= most and math.isfinite(value)):
                raise Refused("its journal has a time or a number that no recording can have")
        if not isinstance(value, str):
            return value
        if shape := _SHAPES.get(name):
            if not shape.fullmatch(value):
                raise Refused(f"its journal has an impossible `{name}`")
            return value
        if name in _RANDOM:
            return self._scrubber.identifier(value)
        if name not in _LONG:
            return self._scrubber.excerpt(value, _LONGEST_NAME)
        is_content = name in ("output", "findings", "patch")
        return self._scrubber.text(value, provenance if is_content else Provenance.UNKNOWN)


def _range_of(name: str) -> tuple[int, int]:
    if name.endswith("_ms"):
        # A file may have changed before the recording began, and -1 is "no rows yet".
        return -(2**53) if name in ("changed_ms", "rows_ms") else 0, LONGEST_MS
    if name in _PLACES:
        return -(10**8), 10**8
    return 0 if name == "offset" else -(2**53), 2**53
