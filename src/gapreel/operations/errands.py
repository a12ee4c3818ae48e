"""Starting an agent on a prompt."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from gapreel.agents.errand import Errand
from gapreel.agents.run import policy_for
from gapreel.operations.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.AGENT_RUN)
async def run(core: Core, caller: Caller, asked: a.AgentRun) -> r.AgentStarted:
    if not asked.prompt.strip():
        raise GapreelError("invalid_request", "The prompt is blank.", "Say what is to be done.")
    folder = _folder(caller, asked.cwd)
    await policy_for(core.home, [asked.client], str(folder))
    errand = await core.errands.start(caller, asked, folder, core.bulletin)
    with suppress(TimeoutError):
        await asyncio.wait_for(errand.ended.wait(), asked.wait_ms / 1000)
    state, notices = _standing(errand, asked.client)
    return r.AgentStarted(
        recording_id=str(errand.recording_id),
        state=state,
        exit_code=errand.exit_code,
        notices=notices,
    )


def _folder(caller: Caller, cwd: str) -> Path:
    with suppress(OSError, ValueError, RuntimeError):
        folder = Path(caller.cwd or "", Path(cwd).expanduser())
        if folder.is_absolute() and folder.is_dir() and os.access(folder, os.X_OK):
            return folder.resolve()
    raise GapreelError(
        "invalid_request",
        f"cwd {cwd[:200]!r} is not a folder that can be entered.",
        "Give the absolute path of the project.",
    )


def _standing(errand: Errand, client: str) -> tuple[str, list[str]]:
    if not errand.ended.is_set():
        return "running", []
    if errand.exit_code == 0 and not errand.halted.is_set():
        return "finished", []
    if errand.exit_code is None or errand.halted.is_set():
        return "stopped", []
    return "failed", [f"{client} exited with code {errand.exit_code}. {errand.last_words}".strip()]
