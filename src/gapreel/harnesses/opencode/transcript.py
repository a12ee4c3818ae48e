"""A past session of OpenCode's. One in its database has the path `…/opencode.db/SESSION`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from gapreel.harnesses.base import events as h
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.tails import file_tail
from gapreel.harnesses.base.transcript import (
    INTERRUPTED,
    MID_TURN,
    NO_SUBAGENT,
    Entry,
    Transcript,
    TranscriptHead,
    believable,
)
from gapreel.harnesses.opencode import parts
from gapreel.harnesses.opencode.store import Database, Export, Message, database
from gapreel.setup.user import User
from gapreel.timeline.json_node import Node
from gapreel_sdk.errors import GapreelError

_EXPORT = re.compile(r'\A(?:Exporting session: \S+)?\s*(?=\{\s*"info":\s*\{\s*"id":\s*"ses)')
_LARGEST_EXPORT = 64 << 20
_DAMAGED = "a message in the transcript is damaged; steps may be missing"
_UNDONE = "some of the session's work was undone in OpenCode, so its checks may not hold"
_REJECTED = "The user rejected permission"
_DENIED = (_REJECTED, "The user has specified a rule")


class OpenCodeTranscript(Transcript):
    pattern = "opencode*.db"

    def __init__(
        self, harness: Harness, path: Path, session: TranscriptHead, export: Export | None = None
    ) -> None:
        super().__init__(harness, path, session)
        self._export = export
        self._steps = Steps(harness, session.cwd, StepKeys())
        self._launches: dict[str, list[tuple[int, str]]] = {}
        """For each subagent's session, when each call set it to work, and the call's id."""

    @classmethod
    def folder(cls, harness: Harness, user: User) -> Path:
        return user.folder("XDG_DATA_HOME", ".local/share") / "opencode"

    @classmethod
    def stored(cls, harness: Harness, user: User) -> Iterator[tuple[int, Path]]:
        folder, chosen = cls.folder(harness, user), user.environment.get("OPENCODE_DB")
        for path in filter(Path.is_file, [folder / chosen] if chosen else folder.glob(cls.pattern)):
            try:
                with database(path) as store:
                    yield from ((ms * 1_000_000, path / key) for ms, key in store.sessions())
            except GapreelError:
                yield 0, path  # Whoever opens it learns what is wrong.

    @staticmethod
    def head_in(line: Node) -> None:
        return None

    @classmethod
    def at_path(cls, harness: Harness, path: Path) -> Transcript | None:
        file = path if path.exists() else path.parent
        start = file_tail(str(file), 400, 0)
        if start.startswith(b"SQLite format 3\0"):
            return cls(harness, path, _head(file, "" if file == path else path.name))
        if file == path and _EXPORT.match(start.decode("utf-8-sig", "replace")):
            export = _export(path)
            return cls(harness, path, export.head, export)
        return None

    def entries(self) -> Iterator[Entry]:
        source = nullcontext(self._export) if self._export else database(self.path.parent)
        with source as store:
            sessions = [self.session.key]
            for session in sessions:
                yield from self._session(store, session)
                sessions += [each for each in self._launches if each not in sessions]
            if store.is_undone(self.session.key):
                self.messages += 1
                yield Entry(self.session.epoch_ms, h.StepsMissing(_UNDONE))

    def _session(self, store: Database | Export, session: str) -> Iterator[Entry]:
        launches = self._launches.get(session, []) if session != self.session.key else []
        at_ms, before = launches[0][0] if launches else self.session.epoch_ms, self.messages
        for message in store.messages(session):
            at_ms = parts.time_of(message.info, "created") or at_ms
            # A later call may set the same subagent to work again.
            begun = [call for began_ms, call in launches if began_ms <= at_ms]
            launcher = begun[-1] if begun else launches[0][1] if launches else ""
            yield from self._message(message, at_ms, launcher)
        if launches and self.messages == before:
            yield Entry(at_ms, h.StepsMissing(NO_SUBAGENT))

    def _message(self, message: Message, at_ms: int, launcher: str) -> Iterator[Entry]:
        info, ended_ms = message.info, parts.time_of(message.info, "completed")
        self.messages += 1 + bool(ended_ms) + len(message.parts)
        if not (info and all(message.parts)):
            yield Entry(at_ms, h.StepsMissing(_DAMAGED))
        if (cwd := info["path"]["cwd"].text) and cwd != self.cwd:
            self.cwd = self._steps.moved_to = cwd
            yield Entry(at_ms, h.Located(cwd))
        if info["role"].text == "user":
            texts = ((p["text"] or p["prompt"]).text for p in message.parts if not p["synthetic"])
            if not launcher and (prompt := "\n".join(filter(None, texts))):
                self.cut_short = MID_TURN
                yield Entry(at_ms, h.Prompted(parts.typed(prompt)))
            return
        for part in message.parts:
            kind, text = part["type"].text, part["text"].text
            if kind == "tool":
                yield from self._call(part, at_ms, launcher)
            elif kind == "step-finish":
                yield Entry(at_ms, parts.usage_in(part))
            elif kind == "text" and text.strip() and not (part["synthetic"] or info["summary"]):
                parent = (self._steps.key(launcher) or h.SOME_SUBAGENT) if launcher else None
                yield Entry(parts.time_of(part, "start") or at_ms, h.Said(text, parent))
        if (error := info["error"]) and error["name"].text != parts.ABORTED and not launcher:
            yield Entry(ended_ms or at_ms, h.AgentError(parts.error_text(error), fatal=True))
        if not launcher:
            self.cut_short = _why_cut_short(message)

    def _call(self, part: Node, at_ms: int, launcher: str) -> Iterator[Entry]:
        state, call = part["state"], part["id"].text
        for step in parts.beginning(self._steps, part, launcher):
            at_ms = step.epoch_ms or at_ms
            yield Entry(at_ms, step)
            ending = parts.ending(part["tool"].text, state)
            ended_ms = max(at_ms, ending.epoch_ms or 0)
            self.messages += bool(ending.epoch_ms)
            if step.shape.kind == "agent" and (subagent := state["metadata"]["sessionId"].text):
                self._launches.setdefault(subagent, []).append((at_ms, call))
            if state["error"].text.startswith(_DENIED):
                yield Entry(ended_ms, h.Denied(step.key))
            yield from (Entry(ended_ms, each) for each in self._steps.end_as(call, ending))


def _why_cut_short(last: Message) -> str | None:
    info = last.info
    if info["error"]:
        return INTERRUPTED if info["error"]["name"].text == parts.ABORTED else None
    if any(part["state"]["error"].text.startswith(_REJECTED) for part in last.parts):
        return None  # A refusal ends the turn.
    goes_on = info["finish"].text == "tool-calls" or not info["time"]["completed"]
    return MID_TURN if goes_on else None


def _head(file: Path, session: str) -> TranscriptHead:
    with database(file) as store:
        if head := store.head(session):
            return head
        newest = [key for _, key in store.sessions()[:1]] or ["SESSION"]
    raise GapreelError(
        "not_found" if session else "invalid_request",
        f"{file} has no session {session[:80]}." if session else f"{file} holds many sessions.",
        f"Name one, as in `gapreel rec import {file / newest[0]}` (`opencode session list` has "
        "their ids), or use `gapreel rec import --last --client opencode`.",
    )


def _export(path: Path) -> Export:
    cause = f"it is larger than {_LARGEST_EXPORT >> 20} MiB"
    if path.stat().st_size <= _LARGEST_EXPORT:
        export = Export(Node.parse(_EXPORT.sub("", path.read_text("utf-8-sig", "replace"))))
        if believable(export.head.epoch_ms):
            return export
        cause = "it is cut short or damaged"
    raise GapreelError(
        "invalid_request",
        f"{path}, an export of OpenCode's, cannot be imported: {cause}.",
        "Export it again, or use `gapreel rec import --last --client opencode`.",
    )
