"""Commenting for a caller that has no gh of its own, such as an agent over MCP."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import Any

from gapreel.features import services as s
from gapreel.features.handlers import HANDLERS, handles
from gapreel.features.pull_requests.commenting import Commenting
from gapreel.features.pull_requests.gh import Gh
from gapreel.processes.starting import plain_environment
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SHARE_BUCKET, SHARE_ENDPOINT

# They tell where the shell stood that started the daemon, which is not where the caller stands.
_OF_ANOTHER_PLACE = ("GH_REPO", "GITHUB_REF", "GITHUB_EVENT_PATH", "GIT_DIR", "GIT_WORK_TREE")


@handles(o.PR_PREFLIGHT)
async def preflight(
    _: a.PrPreflight, caller: s.Caller, home: s.Home, recordings: s.OpenRecordings
) -> r.PrReadiness:
    run_by = None
    if (recording := recordings.of_session(caller.session)) and recording.fed_by == "run":
        run_by = (await recordings.timeline(recording.folder)).agent or "gapreel-run"
    can_share = bool(SHARE_ENDPOINT.read(home) and SHARE_BUCKET.read(home))
    return r.PrReadiness(can_share=can_share, run_by=run_by)


@handles(o.PR_COMMENT)
async def comment(
    asked: a.PrComment, caller: s.Caller, consent: s.Gate, services: s.Services
) -> r.Commented:
    if asked.dry_run:
        consent.require(caller, o.PR_COMMENT, "rec:read")
    if not caller.cwd or not await asyncio.to_thread(Path(caller.cwd).is_dir):
        raise GapreelError(
            "invalid_request",
            "The caller's folder is not known.",
            "Call from the repository, and over HTTP give it as cwd in Gapreel-Context.",
        )
    loop = asyncio.get_running_loop()
    calls: set[asyncio.Task[Any] | None] = set()

    async def perform(name: str, given: dict[str, Any]) -> Any:
        calls.add(asyncio.current_task())
        arguments = o.OPERATIONS[name].arguments(**given)
        return (await services.call(HANDLERS[name], arguments, caller=caller)).model_dump()

    def call(name: str, **given: Any) -> Any:
        # A share whose comment was never posted is still taken back.
        if name != "share_revoke":
            gh.require_not_stopped()
        return asyncio.run_coroutine_threadsafe(perform(name, given), loop).result()

    inherited = plain_environment().items()
    gh = Gh(caller.cwd, {name: value for name, value in inherited if name not in _OF_ANOTHER_PLACE})
    try:
        return await asyncio.to_thread(Commenting(asked, gh, call, call).run)
    finally:
        gh.stop()
        for task in filter(None, calls):
            task.cancel()
