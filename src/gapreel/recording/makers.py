"""Who made or imported a recording, in which sessions and when. This is what decides `last`."""

from __future__ import annotations

import logging
import os
import time
from contextlib import suppress
from typing import NamedTuple

from gapreel.recording.caller import Caller
from gapreel.recording.folder import Folder
from gapreel.storage import Versioned
from gapreel.timeline.events import Header
from gapreel.timeline.journal import read_header
from gapreel_sdk.errors import GapreelError

log = logging.getLogger(__name__)


class Maker(NamedTuple):
    caller: str
    session: str
    at: float
    """In seconds since 1970."""


class _Imports(Versioned):
    """Kept beside the journal, which an import of an unchanged transcript must leave as it is."""

    version: int = 1
    imports: list[Maker]


def makers(folder: Folder, header: Header, sessions: list[str]) -> list[Maker]:
    at = header.started_at.timestamp()
    keys = filter(None, [*sessions, header.given_session])
    return [*(Maker(header.creator, key, at) for key in keys), *_imports(folder)]


def makers_of_unreadable(folder: Folder) -> list[Maker]:
    """If `last` passed over a damaged recording, it would show an earlier run in its place."""
    with suppress(GapreelError, OSError), folder.journal.open("rb") as file:
        header = read_header(file)
        return makers(folder, header, [header.session])
    # The id holds the second in which it began, so it is counted from that second's end.
    return [Maker("owner", "", folder.created_s + 1), *_imports(folder)]


def note_import(folder: Folder, caller: Caller) -> None:
    now = Maker(caller.name, caller.session, time.time())
    others = [each for each in _imports(folder) if each[:2] != now[:2]]
    _Imports(imports=[*others, now]).write(folder.imports)


def _imports(folder: Folder) -> list[Maker]:
    if stored := _Imports.read_if_sound(folder.imports):
        return stored.imports
    if os.path.lexists(folder.imports):
        log.warning("%s cannot be read, so `last` ignores its imports.", folder.imports)
    return []
