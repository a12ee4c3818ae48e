"""The agents that Gapreel has started for its callers."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from pathlib import Path

from gapreel.features import services as s
from gapreel.features.agent_runs.started_agent import StartedAgent
from gapreel.recording.open_recordings import MOST_OPEN_RECORDINGS
from gapreel_sdk.arguments import AgentRun
from gapreel_sdk.errors import GapreelError

MOST_AT_ONCE = 4


class StartedAgents:
    def __init__(self, home: s.Home, open_recordings: s.OpenRecordings) -> None:
        self._home = home
        self._open_recordings = open_recordings
        self._running: dict[StartedAgent, asyncio.Task[None]] = {}

    async def start(
        self, caller: s.Caller, asked: AgentRun, cwd: Path, announcer: s.Announcer
    ) -> StartedAgent:
        """Returns once the agent has its recording."""
        if sum(not each.ended.is_set() for each in self._running) >= MOST_AT_ONCE:
            raise GapreelError(
                "rate_limited",
                f"{MOST_AT_ONCE} agents that Gapreel started are running already.",
                "Wait until one of them has ended.",
            )
        if len(self._open_recordings.open) >= MOST_OPEN_RECORDINGS:
            raise GapreelError(
                "too_large",
                f"{MOST_OPEN_RECORDINGS} recordings are open already, and a run needs one more.",
                "Stop one, and try again.",
            )
        started_agent = StartedAgent(self._home, caller, asked, cwd)
        # A task of its own, since the call that began it may be cancelled at any point.
        self._running[started_agent] = asyncio.create_task(
            started_agent.see_through(self._open_recordings, announcer)
        )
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
