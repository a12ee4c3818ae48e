"""What follows when an agent loses scopes: its calls, recordings, runs and tabs end."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from gapreel.consent.identity import OWNER
from gapreel.consent.pending_calls import control_stopped
from gapreel.features.core import Core
from gapreel.recording.caller import Caller
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Halted

log = logging.getLogger(__name__)
T = TypeVar("T")

_RECHECK_S = 60
"""Timers stand still while the machine sleeps, and expiries do not."""


async def stoppable(
    core: Core, caller: Caller, scope: str | None, work: Coroutine[Any, Any, T], *, cancel: bool
) -> T:
    """Work that is not safe to `cancel` runs on, and what it began is ended afterwards."""
    if caller.is_owner:
        return await work
    if scope and not core.consent.holds(caller, scope):
        work.close()
        raise control_stopped()

    def undo() -> Awaitable[Halted]:
        return enforce(core, [caller.name], "the user stopped it as it began")

    return await core.pending_calls.fly(caller.name, scope, work, None if cancel else undo)


async def enforce(core: Core, names: Iterable[str], reason: str) -> Halted:
    """End whatever these callers no longer hold the scope for."""
    held = {name: _held(core, name) for name in names if name != OWNER.name}
    core.pending_calls.stop(lambda f: f.caller in held and f.scope not in {None, *held[f.caller]})
    core.shares.halt({name for name in held if "share:create" not in held[name]})
    barred = {name for name in held if "rec:write" not in held[name]}
    recordings = [
        each for each in core.open_recordings.open.values() if each.header.creator in barred
    ]
    _, run_ids, _ = await asyncio.gather(
        asyncio.gather(*(core.open_recordings.stop(each, reason) for each in recordings)),
        core.started_agents.halt({name for name in held if "agent:run" not in held[name]}),
        asyncio.gather(*(core.tabs.enforce(name, held[name]) for name in held)),
    )
    return Halted(agents=sorted(held), recording_ids=[each.id for each in recordings] + run_ids)


async def take_away(core: Core, names: Iterable[str], reason: str) -> Halted:
    """Store what the ledger has dropped, and act on it without waiting to see if it can be."""
    saving = asyncio.create_task(core.ledger.save())
    try:
        core.grants_changed()
        halted = await enforce(core, names, reason)
    finally:
        await asyncio.shield(saving)
    return halted


async def watch_expiries(core: Core) -> None:
    """Runs until cancelled, and sleeps for good while no grant has an expiry."""
    while True:
        core.grants_news.clear()
        wait_s = None
        try:
            if lost := core.ledger.drop_lapsed():
                for name, scopes in lost.items():
                    if scopes:
                        core.audit.note("lapsed", name, scopes)
                await take_away(core, lost, "its agent's grant expired")
            wait_s = core.ledger.seconds_to_next_lapse()
        except (GapreelError, OSError) as error:
            log.error("Grants cannot be kept up to date: %s", error)
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s and min(wait_s, _RECHECK_S)):
                await core.grants_news.wait()


def _held(core: Core, name: str) -> set[str]:
    try:
        return core.ledger.scopes(name)
    except (GapreelError, OSError):
        return set()
