"""What follows when an agent loses scopes: its calls, recordings, runs and tabs end."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from gapreel.consent.identity import OWNER
from gapreel.consent.pending_calls import control_stopped
from gapreel.features import services as s
from gapreel.features.agent_runs import StartedAgents
from gapreel.features.sharing import Shares
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Halted

log = logging.getLogger(__name__)
T = TypeVar("T")

_RECHECK_S = 60
"""Timers stand still while the machine sleeps, and expiries do not."""


@dataclass
class Control:
    announcer: s.Announcer
    recordings: s.OpenRecordings
    shares: Shares
    started_agents: StartedAgents
    ledger: s.Ledger
    audit: s.Audit
    approvals: s.Approvals
    consent: s.Gate
    tabs: s.Tabs
    pending_calls: s.PendingCalls
    _news: asyncio.Event = field(default_factory=asyncio.Event, init=False)

    async def stoppable(
        self, caller: s.Caller, scope: str | None, work: Coroutine[Any, Any, T], *, cancel: bool
    ) -> T:
        """Work that is not safe to `cancel` runs on, and what it began is ended afterwards."""
        if caller.is_owner:
            return await work
        if scope and not self.consent.holds(caller, scope):
            work.close()
            raise control_stopped()

        def undo() -> Awaitable[Halted]:
            return self.enforce([caller.name], "the user stopped it as it began")

        return await self.pending_calls.run(caller.name, scope, work, None if cancel else undo)

    async def enforce(self, names: Iterable[str], reason: str) -> Halted:
        """End whatever these callers no longer hold the scope for."""
        held = {name: self._held(name) for name in names if name != OWNER.name}
        self.pending_calls.stop(
            lambda f: f.caller in held and f.scope not in {None, *held[f.caller]}
        )
        self.shares.halt({name for name in held if "share:create" not in held[name]})
        barred = {name for name in held if "rec:write" not in held[name]}
        recordings = [
            each for each in self.recordings.open.values() if each.header.creator in barred
        ]
        _, run_ids, _ = await asyncio.gather(
            asyncio.gather(*(self.recordings.stop(each, reason) for each in recordings)),
            self.started_agents.halt({name for name in held if "agent:run" not in held[name]}),
            asyncio.gather(*(self.tabs.enforce(name, held[name]) for name in held)),
        )
        return Halted(agents=sorted(held), recording_ids=[each.id for each in recordings] + run_ids)

    async def take_away(self, names: Iterable[str], reason: str) -> Halted:
        """Store what the ledger has dropped, and act on it without waiting to see if it can be."""
        saving = asyncio.create_task(self.ledger.save())
        try:
            self.grants_changed()
            halted = await self.enforce(names, reason)
        finally:
            await asyncio.shield(saving)
        return halted

    async def stop_all(self) -> Halted:
        reason = "the user stopped all control"
        self.pending_calls.stop(lambda pending_call: pending_call.scope is not None)
        self.approvals.withdraw(None)
        self.audit.note("stopped")
        self.announcer.tell_owner("control.stopped")
        names = {recording.header.creator for recording in self.recordings.open.values()}
        try:
            self.ledger.suspend_all()
        except (GapreelError, OSError):
            # Grants that cannot be read allow nothing, and are left for their owner to mend.
            return await self.enforce(names, reason)
        try:
            return await self.take_away(names | set(self.ledger.holders), reason)
        finally:
            await self.tabs.end_scripts_left_behind()

    def grants_changed(self) -> None:
        self._news.set()
        self.announcer.tell_owner("grants.changed")

    async def watch_expiries(self) -> None:
        """Runs until cancelled, and sleeps for good while no grant has an expiry."""
        while True:
            self._news.clear()
            wait_s = None
            try:
                if lost := self.ledger.drop_lapsed():
                    for name, scopes in lost.items():
                        if scopes:
                            self.audit.note("lapsed", name, scopes)
                    await self.take_away(lost, "its agent's grant expired")
                wait_s = self.ledger.seconds_to_next_lapse()
            except (GapreelError, OSError) as error:
                log.error("Grants cannot be kept up to date: %s", error)
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s and min(wait_s, _RECHECK_S)):
                    await self._news.wait()

    def _held(self, name: str) -> set[str]:
        try:
            return self.ledger.scopes(name)
        except (GapreelError, OSError):
            return set()
