"""The SQLite index of recordings. It holds nothing that their folders do not."""

from __future__ import annotations

import logging
import os
import re
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from gapreel.installed import INSTALLED
from gapreel.recording.caller import is_repository
from gapreel.recording.makers import Maker, Whereabouts
from gapreel_sdk.arguments import RecList
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Listing, Summary

log = logging.getLogger(__name__)

CATALOG_VERSION = 10
_DAMAGE_CODES = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_CONSTRAINT")
_DAMAGE_WORDS = ("Could not decode", "no such ", "malformed JSON", "foreign key mismatch")
"""SQLite has no checksums, so damage to a name or a value shows only as another error."""
# Words have a table of their own, so that a listing never pages through them.
_SCHEMA = f"""
CREATE TABLE recordings (
    id TEXT PRIMARY KEY, started_at TEXT NOT NULL, project TEXT, state TEXT NOT NULL,
    agent TEXT, outcome TEXT, verdict TEXT, summary TEXT NOT NULL, stamp TEXT NOT NULL
);
CREATE INDEX recordings_by_age ON recordings (started_at, id);
CREATE TABLE words (id TEXT PRIMARY KEY REFERENCES recordings ON DELETE CASCADE, text TEXT);
CREATE TABLE makers (
    id TEXT REFERENCES recordings ON DELETE CASCADE, caller TEXT, session TEXT, at REAL,
    root BLOB, is_always_on INTEGER NOT NULL, is_idle INTEGER NOT NULL
);
CREATE INDEX makers_by_id ON makers (id);
CREATE TABLE work (
    key TEXT, id TEXT REFERENCES recordings ON DELETE CASCADE, place TEXT, PRIMARY KEY (key, id)
) WITHOUT ROWID;
CREATE INDEX work_by_id ON work (id);
PRAGMA user_version = {CATALOG_VERSION};
"""

_NEWEST_FIRST = "ORDER BY started_at DESC, id DESC"
"""An imported recording's id tells only the second in which it began."""
_TERM = re.compile(r'["“]([^"”]*)["”]?|(\S+)')
_SHORTEST_ID_PART = 6
"""A shorter word would be found in ids by chance."""


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _terms(query: str) -> list[str]:
    """Its words and its quoted phrases. A quote that is still open runs to the end."""
    terms = (_one_line(phrase or word) for phrase, word in _TERM.findall(_folded(query)))
    return [term for term in terms if term]


class Entry(NamedTuple):
    summary: Summary
    words: Iterable[str]
    makers: Iterable[Maker]
    stamp: str
    """That of the files, from before they were read."""
    work: Iterable[str] = ()
    place: str = ""
    """The folder that it was started in."""
    where: Whereabouts = Whereabouts()


class DamagedCatalog(GapreelError):
    def __init__(self, path: Path) -> None:
        super().__init__("storage_failed", f"{path} is damaged.", "Run `gapreel reindex`.")


class Catalog:
    """Safe to use from any thread. Opens empty if the file is damaged, or other code made it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            self._open()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            log.warning("Rebuilding the catalog: %s", error)
            self.reset()

    def reset(self) -> None:
        with self._lock:
            self._db.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            self._open()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def put(self, entry: Entry) -> None:
        summary, words, makers, stamp, work, place, (root, *kind) = entry
        key = summary.recording_id
        project = summary.project and _folded(summary.project)
        sorting = (summary.agent and _folded(summary.agent), summary.outcome, summary.verdict)
        row = (key, summary.started_at, project, summary.state, *sorting, summary.model_dump_json())
        made = [(key, *each, root and os.fsencode(root), *kind) for each in makers]
        # One by one, since folding a text takes a dozen times its size.
        text = "\n".join(_folded(_one_line(each)) for each in dict.fromkeys(words))
        with self._transaction() as db:
            db.execute("DELETE FROM recordings WHERE id = ?", (key,))
            db.execute("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, stamp))
            db.execute("INSERT INTO words VALUES (?, ?)", (key, text))
            db.executemany("INSERT INTO makers VALUES (?, ?, ?, ?, ?, ?, ?)", made)
            rows = ((each, key, f"{place}/") for each in {"", *work} if place)
            db.executemany("INSERT INTO work VALUES (?, ?, ?)", rows)

    def with_work(self, keys: Iterable[str], folder: str, most: int) -> list[str]:
        """For each key of `Timeline.work`, the newest that were started in that folder or below.

        Every recording has the empty key. The oldest of them comes first.
        """
        query = (
            "SELECT started_at, id FROM work JOIN recordings USING (id)"
            f" WHERE key = ? AND instr(place, ?) = 1 {_NEWEST_FIRST} LIMIT ?"
        )
        within = f"{folder}/" * bool(folder)
        with self._transaction() as db:
            found = {row for key in keys for row in db.execute(query, (key, within, most))}
        return [id for _, id in sorted(found)]

    def of_session(self, session: str) -> list[str]:
        made = "SELECT id FROM makers WHERE session = ?"
        query = f"SELECT id FROM recordings WHERE id IN ({made}) {_NEWEST_FIRST}"
        with self._transaction() as db:
            return [id for (id,) in db.execute(query, (session,))]

    def remove(self, recording_id: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM recordings WHERE id = ?", (recording_id,))

    def empty_log(self) -> None:
        """SQLite overwrites what was replaced, but its log keeps the earlier pages."""
        with self._transaction() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def compact(self) -> None:
        """Write every page anew, so that none keeps a scrap of what it once held."""
        with self._transaction() as db:
            db.execute("VACUUM")
        self.empty_log()

    def states(self) -> dict[str, str]:
        with self._transaction() as db:
            return dict(db.execute("SELECT id, state FROM recordings"))

    def stamp(self, recording_id: str) -> str | None:
        with self._transaction() as db:
            found = db.execute("SELECT stamp FROM recordings WHERE id = ?", (recording_id,))
            return next((str(stamp) for (stamp,) in found), None)

    def last(self, caller: str | None, session: str | None, root: Path | None) -> str | None:
        """None stands for any caller, or any session."""
        # A script may run in a repository, and then export from a folder that is none.
        here = (root and os.fsencode(root), bool(root and not session and is_repository(root)))
        with self._transaction() as db:
            row = db.execute(
                "SELECT id FROM makers"
                " WHERE caller = coalesce(?, caller) AND session = coalesce(?, session)"
                " ORDER BY is_idle, coalesce(root != ? AND (is_always_on OR ?), 0),"
                # One that was made in the future was made before the clock was set back.
                " at > ?, at DESC, id DESC LIMIT 1",
                (caller, session, *here, time.time() + 1),
            ).fetchone()
        return str(row[0]) if row else None

    def names(self, field: Literal["project", "agent"]) -> list[str]:
        """As the newest recording spells each."""
        with self._transaction() as db:
            rows = db.execute(
                f"SELECT json_extract(summary, '$.{field}'), max(started_at) FROM recordings"
                f" WHERE {field} IS NOT NULL GROUP BY {field} ORDER BY {field}"
            )
            return [name for name, _ in rows]

    def search(self, asked: RecList) -> Listing:
        limit, offset = asked.limit, asked.offset
        values = _terms(asked.query or "")
        source = "recordings JOIN words USING (id)" if values else "recordings"
        tests = [
            f"instr({'text' if len(term) < _SHORTEST_ID_PART else 'id || char(10) || text'}, ?)"
            for term in values
        ]
        wanted = {"project": asked.project, "agent": asked.agent, "outcome": asked.outcome}
        for column, value in (wanted | {"verdict": asked.verdict}).items():
            if value:
                tests.append(f"{column} = ?")
                values.append(_folded(value))
        matching = f"FROM {source} WHERE {' AND '.join(tests) or 'TRUE'}"
        with self._transaction() as db:
            (total,) = db.execute(f"SELECT count(*) {matching}", values).fetchone()
            rows = db.execute(
                f"SELECT summary {matching} {_NEWEST_FIRST} LIMIT ? OFFSET ?",
                (*values, limit, offset),
            )
            items = [Summary.model_validate_json(summary) for (summary,) in rows]
        return Listing(
            items=items,
            total=total,
            next_offset=offset + limit if offset + limit < total else None,
        )

    def _open(self) -> None:
        self._db.close()
        db = self._db = sqlite3.connect(self._path, check_same_thread=False)
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        )
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version == 0:
            made_by = f"PRAGMA application_id = {INSTALLED.edition};"
            db.executescript(f"BEGIN; {_SCHEMA} {made_by} COMMIT;")
        elif version != CATALOG_VERSION:
            raise sqlite3.DatabaseError(f"it has version {version}")
        elif db.execute("PRAGMA application_id").fetchone() != (INSTALLED.edition,):
            raise sqlite3.DatabaseError("its verdicts are those of another edition of Gapreel")
        # Zeros in a page can make it look empty, with no error from any query.
        if (finding := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(finding)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except (ValidationError, UnicodeDecodeError):
            raise DamagedCatalog(self._path) from None
        except sqlite3.DatabaseError as error:
            if "closed database" in str(error):
                message = "The catalog is closed, since the daemon is stopping."
                raise GapreelError("storage_failed", message, "Start it again.") from None
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(_DAMAGE_CODES) or str(error).startswith(_DAMAGE_WORDS):
                raise DamagedCatalog(self._path) from None
            raise GapreelError(
                "disk_full" if "full" in str(error) else "storage_failed",
                f"The catalog {self._path} failed: {error}.",
                "Free some space if the disk is full, then run `gapreel reindex`.",
            ) from None
