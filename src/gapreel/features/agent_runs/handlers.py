"""Starting an agent on a prompt."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from gapreel.features import services as s
from gapreel.features.agent_runs.started_agents import StartedAgent, StartedAgents
from gapreel.features.handlers import handles
from gapreel.ingest.run import policy_for
from gapreel.review import review_of
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.AGENT_RUN)
async def run(
    asked: a.AgentRun, caller: s.Caller, agents: StartedAgents, recordings: s.OpenRecordings
) -> r.AgentStarted:
    if not asked.prompt.strip():
        raise GapreelError("invalid_request", "The prompt is blank.", "Say what is to be done.")
    a.named_profile(asked.profile, asked.max_seconds)
    folder = _folder(caller, asked.cwd)
    await policy_for(agents.home, recordings.plugins, [asked.client], str(folder))
    started_agent = await agents.start(caller, asked, folder)
    with suppress(TimeoutError):
        await asyncio.wait_for(started_agent.ended.wait(), asked.wait_ms / 1000)
    state, notices = _standing(started_agent, asked.client)
    result = r.AgentStarted(
        recording_id=str(started_agent.recording_id),
        state=state,
        exit_code=started_agent.exit_code,
        notices=notices,
    )
    if state != "running":
        with suppress(GapreelError, OSError):  # It may have been deleted since.
            _, timeline = await agents.recordings.read(caller, result.recording_id)
            review = await asyncio.to_thread(review_of, timeline)
            result.verdict, result.reason = review.verdict, review.reason
    return result


def _folder(caller: s.Caller, cwd: str) -> Path:
    with suppress(OSError, ValueError, RuntimeError):
        folder = Path(caller.cwd or "", Path(cwd).expanduser())
        if folder.is_absolute() and folder.is_dir() and os.access(folder, os.X_OK):
            return folder.resolve()
    raise GapreelError(
        "invalid_request",
        f"cwd {cwd[:200]!r} is not a folder that can be entered.",
        "Give the absolute path of the project.",
    )


def _standing(started_agent: StartedAgent, client: str) -> tuple[str, list[str]]:
    if not started_agent.ended.is_set():
        return "running", []
    if started_agent.exit_code == 0 and not started_agent.halted.is_set():
        return "finished", []
    if started_agent.exit_code is None or started_agent.halted.is_set():
        return "stopped", []
    return "failed", [
        f"{client} exited with code {started_agent.exit_code}. {started_agent.last_words}".strip()
    ]
