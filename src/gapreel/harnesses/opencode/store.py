"""Where OpenCode's sessions are kept: its database, or a file from `opencode export`."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from gapreel.harnesses.base.transcript import TranscriptHead
from gapreel.timeline.json_node import Node
from gapreel_sdk.errors import GapreelError

_MESSAGES = """
    SELECT message.id, message.data, part.id, part.data
    FROM message LEFT JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id"""


class Message(NamedTuple):
    info: Node
    parts: list[Node]
    """One that cannot be read is empty."""


class Export:
    """One session, without those of its subagents."""

    def __init__(self, whole: Node) -> None:
        self._whole, info = whole, whole["info"]
        self.head = TranscriptHead(
            info["id"].text,
            info["directory"].text,
            info["time"]["created"].integer or 0,
            info["id"].text if info["parentID"] else "",
        )

    def messages(self, session: str) -> Iterator[Message]:
        for each in self._whole["messages"].items if session == self.head.key else ():
            yield Message(each["info"], each["parts"].items)

    def is_undone(self, session: str) -> bool:
        return bool(self._whole["info"]["revert"])


class Database:
    """It also holds the user's credentials. Only the tables of sessions are read."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._ask = connection.execute

    def sessions(self) -> list[tuple[int, str]]:
        """When each last changed, newest first. Subagents' are left out."""
        query = "SELECT time_updated, id FROM session WHERE parent_id IS NULL ORDER BY 1 DESC"
        return self._ask(query).fetchall()

    def head(self, session: str) -> TranscriptHead | None:
        query = "SELECT directory, time_created, parent_id FROM session WHERE id = ?"
        for folder, began_ms, parent in self._ask(query, [session]):
            return TranscriptHead(session, folder, began_ms, session if parent else "")
        return None

    def messages(self, session: str) -> Iterator[Message]:
        for (_, info), rows in groupby(self._ask(_MESSAGES, [session]), lambda row: row[:2]):
            yield Message(Node.parse(info), [_part(*row[2:]) for row in rows if row[2]])

    def is_undone(self, session: str) -> bool:
        query = "SELECT 1 FROM session WHERE id = ? AND revert IS NOT NULL"
        return bool(self._ask(query, [session]).fetchone())


@contextmanager
def database(path: Path) -> Iterator[Database]:
    """As it is at one moment. A running OpenCode writes on, and is not held up."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as opened:
            opened.text_factory = lambda data: data.decode(errors="replace")
            opened.execute("BEGIN")
            yield Database(opened)
    except sqlite3.Error as error:
        raise GapreelError(
            "invalid_request",
            f"{path} cannot be read as OpenCode's database: {error}.",
            "Run `opencode export SESSION > session.json`, and import that file.",
        ) from None


def _part(part_id: str, data: str) -> Node:
    raw = Node.parse(data).raw
    return Node(raw | {"id": part_id}) if isinstance(raw, dict) else Node()
