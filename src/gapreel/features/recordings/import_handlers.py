"""Importing a past transcript, or a packed recording."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from gapreel.features import packs
from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.handlers import handles
from gapreel.ingest.importing.finding import latest_transcript, open_transcript
from gapreel.ingest.importing.importer import Import
from gapreel.ingest.policy import Policy
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.recording.makers import note_import
from gapreel.recording.plugins import Plugins
from gapreel.recording.project import place
from gapreel.review import review_of
from gapreel.timeline.scrub import Scrubber, secret_values
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

A = TypeVar("A")
R = TypeVar("R")

# One at a time bounds the memory, and two imports of one session cannot cross.
_IMPORTS = ThreadPoolExecutor(1, "import")
MOST_REVIEWED = 20_000
"""The review of more actions is so large that sending it holds up other calls."""


@handles(o.REC_IMPORT)
async def rec_import(
    asked: a.RecImport,
    caller: s.Caller,
    home: s.Home,
    daemon: s.DaemonState,
    announcer: s.Announcer,
    library: s.Library,
    exports: Exports,
    recordings: s.OpenRecordings,
) -> r.Imported:
    if bool(asked.path) == asked.last or (asked.client and asked.path):
        raise GapreelError(
            "invalid_request",
            "An import takes either a transcript's path, or `last` with an optional `client`.",
            "Run `gapreel rec import PATH`, or give it `--last` or `--all`.",
        )
    work = partial(_import, home, library, recordings.plugins, caller)
    result = await in_turn(work, asked, daemon, library, exports)
    if result.change != "unchanged":
        announce_import(library.folder(result.recording_id), caller, announcer, recordings.plugins)
    return result


def announce_import(
    folder: Folder, caller: s.Caller, announcer: s.Announcer, plugins: Plugins
) -> None:
    plugins.tell_of_import(folder.journal)
    announcer.announce("recording.stopped", folder.id, [caller.session])


async def in_turn(
    work: Callable[[A, Callable[[], None], Callable[[str], None]], R],
    asked: A,
    daemon: s.DaemonState,
    library: s.Library,
    exports: Exports,
) -> R:
    """`work` also gets a check that raises once nobody waits, and a way to end exports."""
    loop, abandoned = asyncio.get_running_loop(), threading.Event()

    def check() -> None:
        if abandoned.is_set() or daemon.stopping.is_set():
            raise s.stopped_during("import")

    def end_exports(recording_id: str) -> None:
        """They would read the new journal at the offsets of the old."""
        if folder := library.find(recording_id):
            asyncio.run_coroutine_threadsafe(exports.abandon(folder), loop).result(60)

    try:
        return await loop.run_in_executor(_IMPORTS, work, asked, check, end_exports)
    finally:
        abandoned.set()


def _import(
    home: s.Home,
    library: s.Library,
    plugins: Plugins,
    caller: s.Caller,
    asked: a.RecImport,
    check: Callable[[], None],
    end_exports: Callable[[str], None],
) -> r.Imported:
    environment = os.environ if asked.environment is None else asked.environment
    notices = []
    plugins.refresh()
    if asked.path and (pack := packs.pack_at(place(caller, asked.path))):
        scrubber = Scrubber(secret_values(environment))
        folder, is_new = packs.unpack(pack, asked, library, plugins, scrubber, check)
        change = "created" if is_new else "unchanged"
        return _imported(library, caller, asked, folder, change, pack, [])
    if asked.path:
        transcript = open_transcript(place(caller, asked.path))
    else:
        user = s.User(environment, caller.root or Path("/"))
        transcript, is_own = latest_transcript(user, asked.client)
        if not is_own:
            notices.append("This project has no transcript, so the newest of another was taken.")
    scrubber = Scrubber(set(secret_values(environment)) - {transcript.session.key})
    job = Import(
        transcript, caller, scrubber, asked.label, asked.project, Policy.read(home), plugins
    )
    change = job.into(library, check, lambda: end_exports(job.recording_id))
    if transcript.is_torn:
        notices.append("The transcript's last line is incomplete, and was left out.")
    if change == "outdated":
        notices.append("A fuller copy of this session was imported before, and is kept.")
    folder = library.folder(job.recording_id)
    return _imported(library, caller, asked, folder, change, transcript.path, notices)


def _imported(
    library: s.Library,
    caller: s.Caller,
    asked: a.RecImport,
    folder: Folder,
    change: str,
    source: Path,
    notices: list[str],
) -> r.Imported:
    note_import(folder, caller)
    try:
        timeline = library.timeline(folder)
        # Before the index, which then has its verdict at no cost.
        review = review_of(timeline) if len(timeline.actions) <= MOST_REVIEWED else None
    finally:
        library.index(folder)
    if origin := timeline.header.from_file:
        notices.append(f"{account.FROM_FILE} It says that it was {origin.recording_id}.")
    if change in ("unchanged", "outdated"):
        change, header = "unchanged", timeline.header
        if asked.label not in (None, header.label) or asked.project not in (None, header.project):
            notices.append(f"To rename it, run `gapreel rec delete {folder.id}` and import again.")
    return r.Imported(
        **dict(account.summary(folder, timeline)),
        change=change,
        transcript_path=str(source),
        health=account.health(folder, timeline),
        review=review,
        notices=notices,
    )
