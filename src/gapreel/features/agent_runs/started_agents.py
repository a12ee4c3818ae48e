"""The agents that Gapreel has started. Each runs for no longer than it is recorded."""

from __future__ import annotations

import asyncio
import json
import os
import re
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gapreel.features import services as s
from gapreel.ingest.headless import client_command, client_environment
from gapreel.ingest.run import OBSERVED
from gapreel.processes.ending import kill_group
from gapreel.processes.starting import PYTHON_MODULE
from gapreel.recording.open_recordings import MOST_OPEN_RECORDINGS
from gapreel.timeline.model import Mark
from gapreel.timeline.scrub import Scrubber, secret_values
from gapreel.timeline.shortening import shortened
from gapreel_sdk.arguments import AgentRun
from gapreel_sdk.errors import GapreelError

_START_S = 30
_END_S = 10
_TAIL_BYTES = 65_536
_LONGEST_LABEL = 200
_UNRECORDED = re.compile(rb"Running the command without recording it\. (.*)\n")
"""What `gapreel run` says when the daemon refuses it. Nothing is announced then."""
_EXIT_MARK = re.compile(r".* exited with code (\d+)")
MOST_AT_ONCE = 4


class StartedAgent:
    def __init__(self, agents: StartedAgents, caller: s.Caller, asked: AgentRun, cwd: Path) -> None:
        self.caller = caller
        self.recording_id: str | None = None
        self.exit_code: int | None = None
        self.begun = asyncio.Event()
        """It has a recording, or never will."""
        self.ended = asyncio.Event()
        """Its outcome is known, though its reel may still be in the making."""
        self.halted = asyncio.Event()
        self._recordings, self._announcer = agents.recordings, agents.announcer
        self._hooks = agents.hooks
        self._asked = asked
        self._cwd = cwd
        self._client = client_command(asked.client, agents.home)
        self._environment = client_environment(agents.home, cwd, caller.desktop)
        self._scrubber = Scrubber(secret_values(os.environ))
        self._session = f"agent-run-{os.urandom(8).hex()}"
        self._failure = ""
        self._stderr = b""
        self._refused = asyncio.Event()

    @property
    def last_words(self) -> str:
        """What the client's stream gave as the reason for failing, else the end of its stderr."""
        said = self._failure or self._stderr.decode(errors="replace")
        return " ".join(self._scrubber.excerpt(said, 600).split())

    async def see_through(self) -> None:
        """Returns when none of its processes is left."""
        cursor = self._announcer.cursor
        try:
            supervisor = await self._start_supervisor()
            gone = asyncio.create_task(self._read_stderr(supervisor))
            recorded = asyncio.create_task(self._follow(supervisor, cursor))
            halted = asyncio.create_task(self.halted.wait())
            refused = asyncio.create_task(self._refused.wait())
            ends = (gone, halted, recorded, refused)
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            refused.cancel()
            if self.ended.is_set():  # `gapreel run` has yet to make the reel.
                await asyncio.wait([gone, halted], return_when=asyncio.FIRST_COMPLETED)
            halted.cancel()
            recording = self._recordings.open.get(self.recording_id or "")
            if recording and self.halted.is_set():
                with suppress(GapreelError, OSError):
                    recording.mark("Gapreel was told to end this run", "warning", OBSERVED)
            await _dismiss(supervisor, gone)
            if self.recording_id:
                await asyncio.wait([recorded], timeout=_END_S)
            recorded.cancel()
        except OSError as error:
            self._failure = str(error)
        finally:
            self.begun.set()
            self.ended.set()

    async def _start_supervisor(self) -> Process:
        options = [f"--session={self._session}", "--target=terminal", f"--label={self._label()}"]
        reel = {"--profile": self._asked.profile, "--max-seconds": self._asked.max_seconds}
        options += [f"{name}={value}" for name, value in reel.items() if value]
        return await asyncio.create_subprocess_exec(
            *(*PYTHON_MODULE, "gapreel.processes.supervisor"),
            *(*PYTHON_MODULE, "gapreel", "run", *options, "--", *self._client),
            cwd=self._cwd,
            env=self._environment,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=PIPE,
            start_new_session=True,
            # The daemon's own would hide the agent's files from everyone who shares the folder.
            umask=0o022 | (~self._cwd.stat().st_mode & 0o077),
        )

    def _label(self) -> str:
        """Scrubbed here, because any user can read a command line."""
        title = self._asked.label or f"{self._asked.client}: {self._asked.prompt}"
        line = " ".join(self._scrubber.excerpt(title, 10_000).replace("\0", " ").split())
        return shortened(line, _LONGEST_LABEL)

    async def _follow(self, supervisor: Process, cursor: int) -> None:
        """Returns when the recording has ended, or has failed to begin."""
        assert supervisor.stdin
        while True:
            patience_s = None if self.recording_id else _START_S
            news = await self._announcer.since(cursor, self._session, patience_s)
            if not news.events:
                return
            cursor = news.cursor
            for event in news.events:
                if event.type == "recording.started":
                    self.recording_id = event.recording_id
                    self._journal_prompt()
                    self.begun.set()
                    # Only now, because `gapreel run` also runs a command that it cannot record.
                    if not supervisor.stdin.is_closing():
                        supervisor.stdin.write(json.dumps(self._asked.prompt).encode() + b"\n")
                elif event.type == "recording.stopped":
                    with suppress(GapreelError, OSError):
                        await self._read_outcome()
                    return

    def _journal_prompt(self) -> None:
        """`gapreel run` would miss it if the client's program had another name."""
        if recording := self._recordings.open.get(self.recording_id or ""):
            turns = self._hooks.calls(recording).turns
            turns.expect(self._asked.prompt)
            with suppress(OSError):
                turns.settle()

    async def _read_outcome(self) -> None:
        _, timeline = await self._recordings.read(self.caller, self.recording_id)
        marks = [s for s in timeline.steps if isinstance(s, Mark) and s.source == "stream"]
        if marks and (exited := _EXIT_MARK.fullmatch(marks[-1].label)):
            failures = [mark.label for mark in marks[:-1] if mark.severity == "critical"]
            self.exit_code, self._failure = int(exited[1]), "".join(failures[-1:])
            self.ended.set()

    async def _read_stderr(self, supervisor: Process) -> None:
        assert supervisor.stderr
        while more := await supervisor.stderr.read(_TAIL_BYTES):
            if not self.ended.is_set():
                self._stderr = (self._stderr + more)[-_TAIL_BYTES:]
            if not self.recording_id and (refusal := _UNRECORDED.search(self._stderr)):
                self._failure = refusal[1].decode(errors="replace")
                self._refused.set()
        await supervisor.wait()


async def _dismiss(supervisor: Process, gone: asyncio.Task[None]) -> None:
    assert supervisor.stdin
    supervisor.stdin.close()
    await asyncio.wait([gone], timeout=_END_S)
    if not gone.done():  # Something has killed or frozen the supervisor itself.
        kill_group(supervisor)
        await asyncio.wait([gone], timeout=1)
        gone.cancel()


@dataclass
class StartedAgents:
    home: s.Home
    recordings: s.OpenRecordings
    announcer: s.Announcer
    hooks: s.Hooks
    _running: dict[StartedAgent, asyncio.Task[None]] = field(default_factory=dict, init=False)

    async def start(self, caller: s.Caller, asked: AgentRun, cwd: Path) -> StartedAgent:
        """Returns once the agent has its recording."""
        if sum(not each.ended.is_set() for each in self._running) >= MOST_AT_ONCE:
            raise GapreelError(
                "rate_limited",
                f"{MOST_AT_ONCE} agents that Gapreel started are running already.",
                "Wait until one of them has ended.",
            )
        if len(self.recordings.open) >= MOST_OPEN_RECORDINGS:
            raise GapreelError(
                "too_large",
                f"{MOST_OPEN_RECORDINGS} recordings are open already, and a run needs one more.",
                "Stop one, and try again.",
            )
        started_agent = StartedAgent(self, caller, asked, cwd)
        # A task of its own, since the call that began it may be cancelled at any point.
        self._running[started_agent] = asyncio.create_task(started_agent.see_through())
        self._running[started_agent].add_done_callback(lambda _: self._running.pop(started_agent))
        await started_agent.begun.wait()
        if started_agent.recording_id:
            return started_agent
        if started_agent.halted.is_set():
            raise GapreelError(
                "control_stopped", "The run was stopped as it began.", "Ask your user."
            )
        raise GapreelError(
            "capture_unavailable",
            f"The run could not be recorded, so it was given no prompt. {started_agent.last_words}",
            "Mend that, and try again.",
        )

    async def halt(self, callers: Collection[str] | None = None) -> list[str]:
        """End the runs that these callers started, or all. Gives their recordings' ids."""
        chosen = [each for each in self._running if callers is None or each.caller.name in callers]
        cut_short = [each for each in chosen if not each.ended.is_set()]
        for started_agent in chosen:
            started_agent.halted.set()
        if chosen:
            await asyncio.wait([self._running[each] for each in chosen])
        return [each.recording_id for each in cut_short if each.recording_id]
