"""The daemon's end of `gapreel hook`: which recordings an event goes to, and how long they last."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace

from gapreel.harnesses.base.faults import Answer
from gapreel.ingest.calls import Call, Calls
from gapreel.ingest.hooks.misses import digests_of, take_misses
from gapreel.ingest.hooks.payload import Payload
from gapreel.ingest.hooks.sessions import SILENCE_S, Session, Sessions
from gapreel.ingest.hooks.writer import HookWriter
from gapreel.ingest.policy import Policy
from gapreel.recording.caller import Caller
from gapreel.recording.live import Recording
from gapreel.recording.open_recordings import MOST_OPEN_RECORDINGS, OpenRecordings
from gapreel.recording.work_tree import WorkTree
from gapreel.timeline.events import AgentRecognised, Missed
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecStart
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

log = logging.getLogger(__name__)

MOST_LOGS = MOST_OPEN_RECORDINGS // 2
"""A log is the recording that `--always` keeps of a session. The rest is for those asked for."""
_MOST_UNHEARD = 1000
_TENDING_S = 5
_LOOK_S = 1.4
"""How long a hook may wait for a look at the work tree. It gives up after 2 s."""

Answerer = Callable[[Payload, Call | None], Answer | None]


class Hooks:
    def __init__(
        self,
        home: Home,
        open_recordings: OpenRecordings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._home = home
        self._open_recordings = open_recordings
        self._clock = clock
        self._sessions = Sessions(clock)
        self._writers: dict[str, HookWriter] = {}
        self._answerers: dict[str, Answerer] = {}
        self._began_unheard: dict[bytes, bool] = {}
        """For the digests of sessions that missed hooks: whether they missed only their start."""
        self._tending: asyncio.Task[None] | None = None
        open_recordings.catch_ups.append(self._note_misses)
        open_recordings.watchers.append(self._watch)

    def calls(self, recording: Recording) -> Calls:
        """For a stream that may see the same calls as the hooks."""
        return self._writer(recording).calls

    def answer_with(self, recording: Recording, answerer: Answerer) -> None:
        """It is told of the recording's events, and may say what a hook is to print."""
        self._answerers[recording.id] = answerer

    async def hear(
        self, caller: Caller, client: str, query: dict[str, str], body: bytes
    ) -> Answer | None:
        payload, due = Payload(client, query, body), time.monotonic() + _LOOK_S
        if payload.is_foreign:  # A refusal would count as a missed hook of its real sender's.
            return None
        await payload.complete()
        if self._start_tending():
            await self.tend()
        session = self._sessions.heard(payload)
        async with session.lock:
            self._note_misses()
            asked = session.asked = payload if payload.request else session.asked
            if payload.event in ("Stop", "SessionEnd") and not payload.subagent:
                session.asked = None
            asked_for = await self._asked_for(session)
            if not (asked_for or session.log or payload.always):
                return None
            policy = await asyncio.to_thread(self._read_policy)
            if payload.always and not (asked_for and asked_for.fed_by == "run"):
                await self._open_log(caller, session, payload, policy)
            recordings = [each for each in (asked_for, session.log) if each]
            if payload.event == "UserPromptSubmit" and not payload.subagent:
                await _look(recordings, WorkTree.prepare_for_prompt, due)
            for recording in recordings:
                if recording.is_open:
                    await self._write(recording, payload, policy, asked)
            if payload.event == "Stop" and not payload.subagent:
                await _look(recordings, WorkTree.look, due)
            if payload.event == "SessionEnd":
                await self._close_log(session)
            if asked_for and asked_for.is_open and (answer := self._answerers.get(asked_for.id)):
                return answer(payload, self._writer(asked_for).call_before(payload))
            return None

    def is_in_use(self, recording: Recording) -> bool:
        """Whether an agent that is known to be running still has it."""
        living = (each for each in self._sessions if each.ended_at is None)
        owners = (s for s in living if any(s.owns(key, recording) for key in recording.sessions))
        return not all(map(self._has_fallen_silent, owners))

    async def tend(self) -> None:
        """Close what belongs to sessions that are over, whether or not they said so."""
        self._note_misses()
        for session in self._sessions:
            if session.ended_at is None and not session.lock.locked():
                if session.process and not session.process.lives:
                    session.ended_at = self._clock()
                    await self._close_log(session, "the agent went away without ending its session")
                elif self._has_fallen_silent(session):
                    session.ended_at = self._clock()
                    await self._close_log(session)
        for recording in list(self._open_recordings.open.values()):
            if not recording.fed_by and self._sessions.has_lost_its_agents(recording):
                await self._open_recordings.stop(
                    recording, "its agent left it open and did not come back"
                )
        recordings = self._open_recordings.open.values()
        for session in filter(self._sessions.is_long_over, self._sessions):
            if not any(session.owns(key, each) for each in recordings for key in each.sessions):
                self._sessions.forget(session)

    def _read_policy(self) -> Policy | None:
        """For each event, so that a change needs no restart. None if it cannot be read."""
        self._open_recordings.plugins.refresh()
        try:
            return Policy.read(self._home)
        except (GapreelError, OSError):
            return None

    def _start_tending(self) -> bool:
        """True if it had stopped."""
        if self._tending and not self._tending.done():
            return False
        self._tending = asyncio.create_task(self._keep_tending())
        return True

    def _watch(self, _: Recording) -> None:
        # Soon, since a recording that is about to stop is still open.
        asyncio.get_running_loop().call_soon(self._drop_closed_writers)
        if self._sessions:
            self._start_tending()

    async def _keep_tending(self) -> None:
        """With no recording open there is nothing to close, and the next hook catches up."""
        while True:
            await asyncio.sleep(_TENDING_S)
            try:
                await self.tend()
            except Exception:
                log.exception("Agents' sessions could not be tended")
            if not (self._sessions and self._open_recordings.open):
                return

    def _has_fallen_silent(self, session: Session) -> bool:
        if self._clock() - session.heard_at < SILENCE_S:
            return False
        open_ones = (each for each in self._writers.values() if each.recording.is_open)
        return not (session.process and any(each.is_busy(session.key) for each in open_ones))

    async def _asked_for(self, session: Session) -> Recording | None:
        named = self._open_recordings.of_session(session.named)
        recording = named or self._own(session, session.key)
        # An interactive agent has no stream that would name its session.
        is_unlinked = recording is None or recording.fed_by == "run"
        recording = recording or await self._of_its_server(session)
        if recording and is_unlinked:
            with suppress(GapreelError, OSError):
                self._open_recordings.attach(session.key, recording)
        return recording

    def _own(self, session: Session, key: str) -> Recording | None:
        recording = self._open_recordings.of_session(key)
        return recording if recording and session.may_feed(recording) else None

    async def _of_its_server(self, session: Session) -> Recording | None:
        """An agent may take a new id, as for `/clear`, while its MCP server keeps the old one."""
        process = session.process
        if not (process and (process.server_variable or process.tells_no_session)):
            return None
        unfed = (each for each in self._open_recordings.open.values() if not each.fed_by)
        keys = {key for each in unfed for key in each.sessions}
        if keys - session.strangers:
            session.strangers = keys
            session.server_keys = await asyncio.to_thread(process.server_keys)
        return next(filter(None, (self._own(session, key) for key in session.server_keys)), None)

    async def _write(
        self, recording: Recording, payload: Payload, policy: Policy | None, asked: Payload | None
    ) -> None:
        try:
            await self._writer(recording).write(payload, policy, asked)
        except GapreelError as error:
            now_ms = recording.clock.now_ms()
            recording.note(Missed(at_ms=now_ms, end_ms=now_ms, reason=error.message))
        except OSError:
            log.debug("%s lost a hook's event", recording.id)

    def _writer(self, recording: Recording) -> HookWriter:
        if recording.id not in self._writers:
            self._drop_closed_writers()
            self._writers[recording.id] = HookWriter(recording)
        return self._writers[recording.id]

    def _drop_closed_writers(self) -> None:
        self._writers = {name: s for name, s in self._writers.items() if s.recording.is_open}
        self._answerers = {name: a for name, a in self._answerers.items() if name in self._writers}

    def _note_misses(self) -> None:
        if misses := take_misses(self._home):
            known = self._began_unheard
            for miss in misses:
                known |= {each: miss.is_of_start and known.get(each, True) for each in miss.digests}
            if len(known) > _MOST_UNHEARD or not all(miss.digests for miss in misses):
                known.clear()
            for recording in self._open_recordings.open.values():
                writer = self._writer(recording)
                ours = digests_of(recording.sessions | writer.sessions)
                for miss in misses:
                    if ours & miss.digests or (writer.sessions and not miss.digests):
                        writer.missed(miss.began, miss.ended)

    async def _open_log(
        self, caller: Caller, session: Session, payload: Payload, policy: Policy | None
    ) -> None:
        if session.log or payload.event == "SessionEnd":
            return
        if self._open_recordings.plugins.deny_lists.denies_folder(payload.cwd):
            return
        logged = [each for each in self._sessions if each.log and each.log.is_open]
        for oldest in logged[: max(0, len(logged) + 1 - MOST_LOGS)]:
            await self._close_log(oldest, f"more than {MOST_LOGS} agent sessions were open")
        cwd = payload.cwd if policy else None
        # The owner's, who asked for it: no agent can end it, and no agent's loss of a scope does.
        owner = replace(caller, session=session.key, cwd=cwd)
        asked = RecStart({"kind": "none"}, label=f"{payload.dialect.harness.label} session")
        try:
            recording = await self._open_recordings.start(
                owner, asked, Scrubber(), lambda: None, aside=True
            )
        except (GapreelError, OSError) as error:
            log.warning("A session of %s is not on record: %s", payload.client, error)
            return
        recording.note(AgentRecognised(at_ms=0, name=payload.client))
        # A daemon that was slow to start, and is there for the first prompt, has missed no work.
        missed_only_start = self._began_unheard.pop(digests_of([session.key]).pop(), False)
        is_first = payload.event == "UserPromptSubmit" and missed_only_start
        opens = payload.dialect.opens_session(payload.event, payload.transcript)
        if not (opens or is_first or session.was_logged):
            reason = "the agent's session began before this recording"
            recording.note(Missed(at_ms=0, end_ms=0, reason=reason))
        session.log, session.was_logged = recording, True

    async def _close_log(self, session: Session, interrupted: str | None = None) -> None:
        recording, session.log = session.log, None
        if recording:
            await self._open_recordings.stop(recording, interrupted)


async def _look(
    recordings: list[Recording], look: Callable[[WorkTree], Future[None]], due: float
) -> None:
    """A look that is overdue goes on while the agent does."""
    if looks := [asyncio.wrap_future(look(r.work_tree)) for r in recordings if r.work_tree]:
        await asyncio.wait(looks, timeout=max(0, due - time.monotonic()))
