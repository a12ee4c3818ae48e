"""The chat file of a session that is under way, which has the results that its stream hides."""

from __future__ import annotations

import glob
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gapreel.harnesses.base.transcript import stamp_of
from gapreel.harnesses.gemini import HARNESS
from gapreel.harnesses.gemini.chat import has_ended
from gapreel.timeline.json_node import Node

_LONGEST_LINE = 64 << 20
_MOST_PAST = 16 << 20
"""Of a session that is resumed."""


class LiveChat:
    """It reads no further than it must, so a stream that lags behind the file costs no memory."""

    def __init__(self, session: str, environment: Mapping[str, str], cwd: str) -> None:
        names = (HARNESS.folder_variable, "HOME", "USERPROFILE")
        home = next(filter(None, map(environment.get, names)), "")
        self._chats = Path(cwd, home, HARNESS.folder, "tmp") if home else None
        self._pattern = f"*/chats/session-*-{glob.escape(session[:8])}.jsonl"
        self._offsets: dict[Path, int] = {}
        self._awaited: dict[str, int] = {}
        self._ended: dict[str, tuple[Path, Node]] = {}

    def expect(self, call_id: str, began_ms: int) -> None:
        """A model may give a call the id of an older one."""
        self._awaited[call_id] = began_ms

    def take(self, call_id: str) -> tuple[Path, Node] | None:
        """The file and the record of a call, once it is there as ended."""
        with suppress(OSError, ValueError, NotImplementedError):
            self._read_until(call_id)
            if call_id not in self._ended and self._chats:
                for path in filter(Path.is_file, self._chats.glob(self._pattern)):
                    self._offsets.setdefault(path, max(0, path.stat().st_size - _MOST_PAST))
                self._read_until(call_id)
        return self._ended.pop(call_id, None)

    def _read_until(self, call_id: str) -> None:
        for path in filter(Path.is_file, self._offsets):
            with path.open("rb") as file:
                file.seek(self._offsets[path])
                while call_id not in self._ended:
                    line = file.readline(_LONGEST_LINE)
                    if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                        break
                    self._offsets[path] += len(line)
                    if b'"toolCalls"' in line and b'"result"' in line:
                        self._note(path, Node.parse(line))

    def _note(self, path: Path, message: Node) -> None:
        for call in filter(has_ended, message["toolCalls"].items):
            began_ms = self._awaited.get(call["id"].text)
            if began_ms is not None and (stamp_of(call) or 0) >= began_ms:
                del self._awaited[call["id"].text]
                self._ended[call["id"].text] = path, call
