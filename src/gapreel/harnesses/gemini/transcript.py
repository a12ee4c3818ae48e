"""Gemini CLI's `tmp/<project>/chats/session-*.jsonl`, and the `.json` of its older releases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path

from gapreel.harnesses.base.content import content_text
from gapreel.harnesses.base.events import SOME_SUBAGENT, StepsMissing
from gapreel.harnesses.base.harness import Harness
from gapreel.harnesses.base.json_lines import json_lines
from gapreel.harnesses.base.steps import StepKeys, Steps
from gapreel.harnesses.base.tails import file_tail
from gapreel.harnesses.base.transcript import (
    NO_SUBAGENT,
    Entry,
    Transcript,
    TranscriptHead,
    at,
    stamp_of,
)
from gapreel.harnesses.gemini.chat import Chat, messages_in, subagent_file
from gapreel.harnesses.gemini.usage import GeminiMeter
from gapreel.setup.user import User
from gapreel.timeline.json_node import Node
from gapreel_sdk.errors import GapreelError

_LARGEST_DOCUMENT = 64 << 20
_DOCUMENT = re.compile(rb'\A(?:\xef\xbb\xbf)?\s*\{\s*"sessionId"')
_WORKSPACE = re.compile(r"^  - (.+)$|working in the directory: (.+)$", re.MULTILINE)


class GeminiTranscript(Transcript):
    pattern = "tmp/*/chats/session-*.jsonl"
    has_folder_per_project = True

    def __init__(
        self, harness: Harness, path: Path, session: TranscriptHead, document: Node | None = None
    ) -> None:
        self._document = document or Node()
        with closing(json_lines(path)) as lines:
            opening = [document] if document else [line for _, line, _ in islice(lines, 3) if line]
        super().__init__(harness, path, replace(session, cwd=_project_of(path, opening)))

    @staticmethod
    def head_in(line: Node) -> TranscriptHead | None:
        key, began_ms = line["sessionId"].text, stamp_of(Node({"timestamp": line["startTime"].raw}))
        if not (key and began_ms and line["projectHash"]):
            return None
        return TranscriptHead(key, "", began_ms, key if line["kind"].text == "subagent" else "")

    @classmethod
    def at_path(cls, harness: Harness, path: Path) -> Transcript | None:
        if not (document := _document_at(path)):
            return None
        undated = TranscriptHead(document["sessionId"].text, "", int(path.stat().st_mtime * 1000))
        return cls(harness, path, cls.head_in(document) or undated, document)

    @classmethod
    def stored(cls, harness: Harness, user: User) -> Iterator[tuple[int, Path]]:
        """An older session that is resumed is copied to a `.jsonl`, and goes on there."""
        yield from super().stored(harness, user)
        for path in cls.folder(harness, user).glob(cls.pattern.removesuffix("l")):
            with suppress(OSError):
                if not path.with_suffix(".jsonl").exists():
                    yield path.stat().st_mtime_ns, path

    def entries(self) -> Iterator[Entry]:
        keys, meter = StepKeys(), GeminiMeter(self.session.key)

        def interpret(chat: Chat, epoch_ms: int, line: Node) -> Iterator[Entry]:
            yield from chat.read(epoch_ms, line)
            yield from at(epoch_ms, meter.read(line))

        main = Chat(Steps(self.harness, self.cwd, keys))
        for message in messages_in(self._document):
            self.messages += 1
            yield from interpret(main, stamp_of(message) or self.session.epoch_ms, message)
        if not self._document:
            yield from self.read(self.path, partial(interpret, main))
        self.cut_short = main.cut_short
        for call in main.launchers:
            parent = main.steps.key(call["id"].text) or SOME_SUBAGENT
            if path := subagent_file(self.path, self.session.key, call):
                chat = Chat(Steps(self.harness, self.cwd, keys), parent)
                yield from self.read(path, partial(interpret, chat))
                yield from at(chat.last_ms, chat.steps.abandon())
            else:
                yield Entry(stamp_of(call) or main.last_ms, StepsMissing(NO_SUBAGENT))
        yield from at(main.last_ms, main.steps.abandon())

    def _is_message(self, line: Node) -> bool:
        return bool(messages_in(line))


def _document_at(path: Path) -> Node:
    """An older release's session is one JSON value, which has to be read whole."""
    start = file_tail(str(path), 4096, 0)
    is_document = _DOCUMENT.match(start) and b'"messages"' in start.partition(b"}")[0]
    if not is_document or path.suffix == ".jsonl":
        return Node()
    if path.stat().st_size > _LARGEST_DOCUMENT:
        raise GapreelError(
            "too_large",
            f"{path} is a session of an older Gemini CLI, and over {_LARGEST_DOCUMENT >> 20} MiB.",
            "Resume it once in Gemini CLI, and import the .jsonl file that this writes beside it.",
        )
    document = Node.parse(path.read_text("utf-8-sig", "replace").lstrip())
    return document if document["sessionId"].text else Node()


def _project_of(path: Path, opening: list[Node]) -> str:
    """The file has only a hash of its folder, which tells the right one of those it may be."""
    digest = opening[0]["projectHash"].text if opening else ""
    folders = (each for each in _folders_named(path, opening) if each)
    return next((each for each in folders if sha256(each.encode()).hexdigest() == digest), "")


def _folders_named(path: Path, opening: list[Node]) -> Iterator[str]:
    for above in path.absolute().parents[1:3]:
        yield file_tail(str(above / ".project_root"), 4096).decode(errors="replace").strip()
    for line in opening:
        yield from (folder.text for folder in line["directories"].items)
        for message in messages_in(line):
            if message["type"].text == "user":
                yield from map("".join, _WORKSPACE.findall(content_text(message["content"])))
            for call in message["toolCalls"].items:
                file = (call["args"]["file_path"] or call["args"]["absolute_path"]).text[:4096]
                yield from (file[: each.start()] for each in re.finditer(r"[/\\]", file))
