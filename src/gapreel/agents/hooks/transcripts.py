"""What hooks leave out and the clients' own files tell. Everything here blocks."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath

from gapreel.agents.codex import KILLED_AT_EXIT, item_output, item_status
from gapreel.agents.content import content_text
from gapreel.agents.happenings import StepEnded
from gapreel.timeline.json_node import Node

TAIL_BYTES = 4 << 20
_STILL_RUNNING = "\nProcess running with session ID "


@dataclass(frozen=True)
class Outcome:
    step: StepEnded
    at: float | None
    """Seconds since the epoch."""
    ran: bool
    """If not, Codex answered the model with a refusal, and its stream has nothing of the call."""


def codex_outcomes(transcript: str, call_ids: Iterable[str]) -> dict[str, Outcome]:
    """How those of the calls ended whose end is in the last part of the transcript."""
    tail = _tail(transcript, TAIL_BYTES)
    found = {call_id: _outcome(tail, call_id) for call_id in call_ids}
    return {call_id: outcome for call_id, outcome in found.items() if outcome}


def claude_launcher(transcript: str, subagent: str) -> str:
    """The id of the Agent call that started a subagent, if Claude Code has noted it yet."""
    folder = PurePath(transcript.removesuffix(".jsonl"), "subagents")
    note = _tail(str(folder / PurePath(f"agent-{subagent}.meta.json").name), 64 << 10)
    return Node.parse(note.decode(errors="replace"))["toolUseId"].text


def _outcome(tail: bytes, call_id: str) -> Outcome | None:
    refusal = None
    for line in _lines_with(tail, f'"{call_id}"'.encode()):
        payload, item = line["payload"], line["payload"]["item"]
        if payload["type"].text == "item_completed" and item["id"].text == call_id:
            code, output = item["exit_code"].integer, item_output(item) or item["stdout"].text
            step = StepEnded(call_id, item_status(item), output, code)
            if code == KILLED_AT_EXIT:
                step = StepEnded(call_id, "unfinished", output)
            return Outcome(step, _moment(line), ran=True)
        if payload["type"].text.endswith("call_output") and payload["call_id"].text == call_id:
            output = content_text(payload["output"])
            if _STILL_RUNNING not in output[:300]:
                refusal = Outcome(StepEnded(call_id, "failed", output), _moment(line), ran=False)
    return refusal


def _lines_with(data: bytes, wanted: bytes) -> Iterator[Node]:
    """Newest first."""
    end = len(data)
    while (at := data.rfind(wanted, 0, end)) >= 0:
        end = data.rfind(b"\n", 0, at) + 1
        stop = data.find(b"\n", at)
        yield Node.parse(data[end : stop if stop >= 0 else None].decode(errors="replace"))


def _moment(line: Node) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(line["timestamp"].text).timestamp()
    return None


def _tail(path: str, most: int) -> bytes:
    """Empty unless it is a regular file: a pipe or a device could hold the thread for ever."""

    def without_waiting(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))

    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
            with open(path, "rb", opener=without_waiting) as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - most))
                return file.read(most)
    return b""
