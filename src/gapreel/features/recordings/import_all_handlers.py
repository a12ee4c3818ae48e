"""Importing all of a project's past sessions. Each is whole in the library before the next."""

from __future__ import annotations

import asyncio
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.handlers import handles
from gapreel.features.recordings.import_handlers import announce_import, in_turn
from gapreel.ingest.importing.finding import open_transcript
from gapreel.ingest.importing.importer import EmptySession, Import, NoRoom
from gapreel.ingest.importing.past_sessions import past_sessions, recorded_live
from gapreel.ingest.policy import Policy
from gapreel.recording import account
from gapreel.recording.folder import bytes_in
from gapreel.recording.plugins import Plugins
from gapreel.recording.project import place
from gapreel.timeline.scrub import Scrubber, secret_values
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import MAX_DAYS, MAX_GB

log = logging.getLogger(__name__)


@handles(o.REC_IMPORT_ALL)
async def rec_import_all(
    asked: a.RecImportAll,
    caller: s.Caller,
    home: s.Home,
    daemon: s.DaemonState,
    announcer: s.Announcer,
    library: s.Library,
    exports: Exports,
    recordings: s.OpenRecordings,
) -> r.ImportedAll:
    environment = os.environ if asked.environment is None else asked.environment
    batch = await asyncio.to_thread(_Batch, home, library, recordings.plugins, caller, environment)
    result = await asyncio.to_thread(batch.listed, asked)
    until_s = time.monotonic() + (math.inf if asked.for_ms is None else asked.for_ms / 1000)
    while result.remaining and time.monotonic() < until_s:
        try:
            session = await in_turn(batch.take, result.remaining[0], daemon, library, exports)
        except NoRoom:
            result.is_full = True
            result.notices.append(
                f"The rest would pass {MAX_GB.name}, and other recordings would be deleted for "
                f"them. Raise it with `gapreel config set {MAX_GB.name}`, and import again."
            )
            break
        result.sessions.append(session)
        del result.remaining[0]
        if session.recording and session.change in ("created", "updated"):
            folder = library.folder(session.recording.recording_id)
            announce_import(folder, caller, announcer, recordings.plugins)
    return result


class _Batch:
    """All of it blocks."""

    def __init__(
        self,
        home: s.Home,
        library: s.Library,
        plugins: Plugins,
        caller: s.Caller,
        environment: Mapping[str, str],
    ) -> None:
        self._home, self._library, self._caller = home, library, caller
        self._plugins = plugins
        self._user = s.User(environment, caller.root or Path("/"))
        self._secrets = set(secret_values(environment))
        limit = MAX_GB.read(home) * 1e9
        self._room_bytes = limit - bytes_in(home.recordings) if limit else math.inf

    def listed(self, asked: a.RecImportAll) -> r.ImportedAll:
        result = r.ImportedAll(sessions=[], remaining=[], is_full=False, notices=[])
        if asked.paths is not None:
            result.remaining += (str(place(self._caller, path)) for path in asked.paths)
            return result
        paths, unplaced = past_sessions(self._user, asked.client)
        result.remaining += map(str, paths)
        if not paths:
            result.notices.append(f"No past session ran in {self._user.project}.")
        elif days := MAX_DAYS.read(self._home):
            result.notices.append(
                f"Imports are deleted {days:g} days after they are made ({MAX_DAYS.name})."
            )
        if unplaced:
            result.notices.append(
                f"Sessions that do not say where they ran were left out: {unplaced:,}. "
                "Import those by their paths."
            )
        return result

    def take(
        self, path: str, check: Callable[[], None], end_exports: Callable[[str], None]
    ) -> r.PastSession:
        policy = Policy.read(self._home)
        self._plugins.refresh()
        try:
            change, recording_id = self._import(Path(path), policy, check, end_exports)
        except NoRoom:
            raise
        except EmptySession:
            return r.PastSession(transcript_path=path, change="empty")
        except Exception as error:  # Whatever is wrong with one must not stop the others.
            check()
            if not isinstance(error, GapreelError | OSError):
                log.exception("%s could not be imported", path)
            failure = GapreelError.from_exception(error)
            if failure.code == "disk_full":
                raise failure from None
            return r.PastSession(transcript_path=path, change="failed", error=failure.message)
        folder = self._library.find(recording_id)
        listed = folder and account.summary(folder, self._library.timeline(folder))
        return r.PastSession(transcript_path=path, change=change, recording=listed)

    def _import(
        self,
        path: Path,
        policy: Policy,
        check: Callable[[], None],
        end_exports: Callable[[str], None],
    ) -> tuple[str, str]:
        library, transcript = self._library, open_transcript(path)
        if self._plugins.deny_lists.denies_folder(transcript.session.cwd):
            return "denied", ""
        scrubber = Scrubber(self._secrets - {transcript.session.key})
        job = Import(
            transcript, self._caller, scrubber, None, None, policy, self._plugins, self._room_bytes
        )
        earlier = library.find(job.recording_id)
        if not earlier and (live := recorded_live(library, transcript)):
            return "recorded", live
        if earlier and replace(job, transcript=open_transcript(path)).adds_nothing(library, check):
            return "unchanged", job.recording_id
        before = bytes_in(earlier.path) if earlier else 0
        change = job.into(library, check, lambda: end_exports(job.recording_id))
        if change in ("unchanged", "outdated"):
            return "unchanged", job.recording_id
        folder = library.folder(job.recording_id)
        library.index(folder)
        self._room_bytes -= bytes_in(folder.path) - before
        return change, job.recording_id
