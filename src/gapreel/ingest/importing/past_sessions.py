"""A project's past sessions, of every client, and which of them are recorded already."""

from __future__ import annotations

import logging
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from gapreel.harnesses.base.harness import load_parts
from gapreel.harnesses.base.json_lines import json_lines
from gapreel.harnesses.base.transcript import Transcript
from gapreel.harnesses.base.unknown_calls import call_ids_in
from gapreel.ingest.importing.finding import is_inside, open_transcript
from gapreel.ingest.importing.importer import earlier_import
from gapreel.recording.library import Library
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

log = logging.getLogger(__name__)

_MOST_BOOKKEEPING_LINES = 2000


def past_sessions(user: User, client: str | None) -> tuple[list[Path], int]:
    """The project's, newest first, and how many others do not say where they ran.

    A file that cannot be opened may be the project's, so it is listed, for its import to name.
    """
    found: list[tuple[int, Path]] = []
    unplaced = 0
    for harness, reader in load_parts("transcript", Transcript):
        if client not in (None, harness.name):
            continue
        own: list[tuple[int, Path]] = []
        unread: list[tuple[int, Path]] = []
        elsewhere: set[Path] = set()
        for changed_ns, path in reader.stored(harness, user):
            try:
                session = open_transcript(path).session
            except Exception as error:  # Whatever is wrong with one must not hide the others.
                log.debug("%s cannot be opened: %s", path, error)
                unread += [] if _holds_no_session(path) else [(changed_ns, path)]
                continue
            if session.subagent:
                continue
            if is_inside(session.cwd, user.project):
                own.append((changed_ns, path))
            elif not session.cwd:
                unplaced += 1
            elif reader.has_folder_per_project:
                elsewhere.add(path.parent)
        elsewhere -= {path.parent for _, path in own}
        found += own + [each for each in unread if each[1].parent not in elsewhere]
    return [path for _, path in sorted(found, reverse=True)], unplaced


def recorded_live(library: Library, transcript: Transcript) -> str | None:
    """The id of a recording in which a stream or hooks showed this session at work."""
    key = transcript.session.key
    for folder in library.of_session(key):
        with suppress(GapreelError, OSError):
            # A session also owns what it imported, and what it filmed by hand.
            if earlier_import(library, folder.id)[1]:
                continue
            timeline = library.timeline(folder)
            if timeline.agent and key in timeline.sessions:
                return folder.id
    return None


def _holds_no_session(path: Path) -> bool:
    """A client that is opened and closed again leaves a file with only its own notes."""
    if not (path.suffix == ".jsonl" and path.is_file()):
        return False
    with suppress(OSError), closing(json_lines(path)) as lines:
        notes = (line for _, line, _ in islice(lines, _MOST_BOOKKEEPING_LINES))
        return all(
            line and line["type"] and not (line["message"] or line["payload"] or line["data"])
            and not any(True for _ in call_ids_in(line))
            for line in notes
        )  # fmt: skip
    return False
