"""Who made or imported a recording, in which sessions and when. This is what decides `last`."""

from __future__ import annotations

import logging
import os
import time
from contextlib import suppress
from typing import NamedTuple

from gapreel.recording.caller import Caller, is_repository, project_root
from gapreel.recording.folder import Folder
from gapreel.storage import Versioned
from gapreel.timeline.events import Header
from gapreel.timeline.journal import read_header
from gapreel.timeline.model import Timeline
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


class Whereabouts(NamedTuple):
    """Work goes on side by side in many projects, so its age alone does not decide."""

    root: str | None = None
    """Of its project, if it belongs to one."""
    is_always_on: bool = False
    is_idle: bool = False
    """It is always on, and nothing has been asked or done in it."""

    @classmethod
    def of(cls, timeline: Timeline, *, was_imported: bool) -> Whereabouts:
        header = timeline.header
        root = project_root(header.cwd) if header.cwd else None
        if header.always_on:
            return cls(str(root) if root else None, True, not (timeline.actions or timeline.words))
        # An import, or the demo, is wanted where it was asked for and not where it ran.
        is_own = root and header.project == root.name and is_repository(root) and not was_imported
        return cls(str(root) if is_own else None)


def makers(folder: Folder, timeline: Timeline) -> list[Maker]:
    """A session that is always on counts from its latest prompt."""
    prompts = (each.at_ms for each in timeline.words if each.kind == "prompt")
    asked_ms = max(prompts, default=0) if timeline.header.always_on else 0
    return _makers(folder, timeline.header, timeline.sessions, asked_ms)


def _makers(folder: Folder, header: Header, sessions: list[str], at_ms: int = 0) -> list[Maker]:
    if header.from_file:  # Whom it names, and when, is no fact about this machine.
        return _imports(folder)
    at = header.started_at.timestamp() + at_ms / 1000
    keys = filter(None, [*sessions, header.given_session])
    return [*(Maker(header.creator, key, at) for key in keys), *_imports(folder)]


def makers_of_unreadable(folder: Folder) -> list[Maker]:
    """If `last` passed over a damaged recording, it would show an earlier run in its place."""
    with suppress(GapreelError, OSError), folder.journal.open("rb") as file:
        header = read_header(file)
        return _makers(folder, header, [header.session])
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
