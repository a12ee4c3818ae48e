"""`grants.json`: who holds which scopes until when, who is stopped, and script tokens' hashes.

Version 2 adds a holder's `suspended` and `limits`. A version 1 file reads as one with neither.
"""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict
from pydantic_core import to_json

from gapreel.consent.credentials import digest, matches
from gapreel.storage import Versioned, in_turn
from gapreel_sdk.errors import GapreelError

SCRIPT_TOKEN_PREFIX = "gpr_"

Term = int | datetime | Literal["until_revoked"] | None
"""How long a grant lasts: so many seconds, until then, or None to keep any limit that it has."""


class Holder(BaseModel):
    model_config = ConfigDict(extra="allow")

    since: AwareDatetime
    scopes: dict[str, AwareDatetime | None] = {}
    """Each with its expiry."""
    sites: dict[str, AwareDatetime | None] = {}
    suspended: dict[str, AwareDatetime | None] = {}
    """The scopes that Stop has set aside. Their time runs on."""
    limits: dict[str, AwareDatetime] = {}
    """The expiries of scopes and sites that were switched off, for when they are switched on."""
    token_sha256: str | None = None
    expires_at: AwareDatetime | None = None
    """Of a script token."""

    @property
    def terms(self) -> tuple[dict[str, datetime | None] | dict[str, datetime], ...]:
        return self.scopes, self.suspended, self.sites, self.limits


class _File(Versioned):
    format: str = "gapreel-grants"
    version: int = 2
    holders: dict[str, Holder]


def _store(path: Path, stored: _File) -> None:
    try:
        stored.write(path)
    except OSError:
        # Written tightly, it fits where it was. If this tears, the file allows nothing.
        tight = {"version": stored.version, **stored.model_dump(mode="json", exclude_defaults=True)}
        path.write_bytes(to_json(tight))


def _suspend(holders: dict[str, Holder]) -> None:
    for holder in holders.values():
        holder.suspended, holder.scopes = holder.suspended | holder.scopes, {}


class Ledger:
    """A grant counts once it is on disk. A revocation counts at once, even if the disk is full.

    So a revocation can overtake a grant that is still being stored. That grant is then refused.
    """

    def __init__(self, path: Path, clock: Callable[[], datetime] = lambda: datetime.now(UTC)):
        self._path = path
        self.now = clock
        self._owes_stop = False
        self._storing = asyncio.Lock()
        self._entering: dict[object, Collection[str]] = {}
        """Whose grants are on their way to the disk, and have not been overtaken."""

    @cached_property
    def holders(self) -> dict[str, Holder]:
        stored = _File.read(self._path, "grant everything again")
        holders = stored.holders if stored else {}
        if self._owes_stop and holders:
            _suspend(holders)
            _store(self._path, _File(holders=holders))
        return holders

    def scopes(self, name: str) -> set[str]:
        """Those that can be used now."""
        holder = self._holder(name)
        return self._current(holder.scopes) if holder else set()

    def suspended(self, name: str) -> set[str]:
        holder = self._holder(name)
        return self._current(holder.suspended) if holder else set()

    def stopped(self) -> list[str]:
        """Those who wait for the owner to resume them."""
        return sorted(name for name in self.holders if self.suspended(name))

    def sites(self, name: str) -> list[str]:
        holder = self._holder(name)
        return sorted(self._current(holder.sites)) if holder else []

    def limit(self, name: str, granted: str) -> datetime | None:
        """When this scope or site ends, or would have if it had not been switched off."""
        holder = self._holder(name)
        ends = (terms.get(granted) for terms in (holder.terms if holder else ()))
        return next((at for at in ends if at and not self._is_over(at)), None)

    def end(self, name: str) -> datetime | None:
        """When the last of its scopes ends, if they all do."""
        holder = self._holder(name)
        scopes = holder.scopes | holder.suspended if holder else {}
        if None in scopes.values():
            return None
        return max((at for at in scopes.values() if at and not self._is_over(at)), default=None)

    def script_with(self, token: str) -> str | None:
        for name, holder in self.holders.items():
            if matches(token, holder.token_sha256):
                return None if self._is_over(holder.expires_at) else name
        return None

    async def add(
        self, name: str, scopes: Iterable[str], term: Term, sites: Iterable[str] = ()
    ) -> None:
        """These scopes can be used at once. Any others that are suspended stay so."""
        await self._enter([name], lambda name: self._widened(name, scopes, term, sites))

    async def resume(self, scopes: Mapping[str, Iterable[str]]) -> None:
        """Each holder's, with the expiries that they had. The file is written once for them all."""
        await self._enter(scopes, lambda name: self._widened(name, scopes[name], None, ()))

    def suspend_all(self) -> None:
        """Until `save`, only in memory. If the file cannot be read now, as soon as it can."""
        self._entering.clear()
        self._owes_stop = True
        _suspend(self.holders)
        self._owes_stop = False

    async def mint(self, name: str, scopes: Iterable[str], lifetime_s: int | None) -> str:
        token = SCRIPT_TOKEN_PREFIX + secrets.token_hex(32)

        def new(name: str) -> Holder:
            if name in self.holders:
                raise GapreelError(
                    "invalid_request",
                    f"There is a token named {name.partition(':')[2]} already.",
                    "Choose another name, or revoke that token first.",
                )
            return Holder(
                since=self.now(),
                scopes=dict.fromkeys(scopes),
                token_sha256=digest(token),
                expires_at=self._until(lifetime_s or None),
            )

        await self._enter([name], new)
        return token

    def switch_off(self, name: str, named: Iterable[str]) -> None:
        """Drop these scopes and sites, but not their time limits. Until `save`, only in memory."""
        self._overtake(name)
        limits = {each: self.limit(name, each) for each in named}
        holder = self.holders[name]
        self._drop(holder, limits)
        holder.limits |= {each: at for each, at in limits.items() if at}
        self._remove_if_empty(name)

    def clear(self, name: str) -> None:
        """A script keeps its token. Until `save`, only in memory."""
        self._overtake(name)
        for terms in self.holders[name].terms:
            terms.clear()
        self._remove_if_empty(name)

    def remove(self, name: str) -> None:
        """Until `save`, only in memory."""
        self._overtake(name)
        del self.holders[name]

    def drop_lapsed(self) -> dict[str, list[str]]:
        """Who has lost which scopes and sites. Until `save`, only in memory."""
        lost = {}
        for name, holder in list(self.holders.items()):
            if self._is_over(holder.expires_at):
                lost[name] = [*holder.scopes, *holder.suspended]
                self.remove(name)
            elif lapsed := [
                each for terms in holder.terms for each, at in terms.items() if self._is_over(at)
            ]:
                lost[name] = [each for each in lapsed if each not in holder.limits]
                self._drop(holder, lapsed)
                self._remove_if_empty(name)
        return lost

    def seconds_to_next_lapse(self) -> float | None:
        ends = [holder.expires_at for holder in self.holders.values()]
        ends += [at for each in self.holders.values() for one in each.terms for at in one.values()]
        return min(((at - self.now()).total_seconds() for at in ends if at), default=None)

    async def save(self) -> None:
        async with self._storing:
            await in_turn(_store, self._path, _File(holders=self.holders).model_copy(deep=True))

    def _widened(
        self, name: str, scopes: Iterable[str], term: Term, sites: Iterable[str]
    ) -> Holder:
        holder = (self.holders.get(name) or Holder(since=self.now())).model_copy(deep=True)
        for place, named in ((holder.scopes, scopes), (holder.sites, sites)):
            for each in named:
                place[each] = self.limit(name, each) if term is None else self._until(term)
                holder.suspended.pop(each, None)
                holder.limits.pop(each, None)
        return holder

    async def _enter(self, names: Collection[str], make: Callable[[str], Holder]) -> None:
        ticket = object()
        self._entering[ticket] = names
        try:
            async with self._storing:
                if ticket in self._entering:
                    made = {name: make(name) for name in names}
                    stored = _File(holders=self.holders | made).model_copy(deep=True)
                    await in_turn(stored.write, self._path)
                if ticket not in self._entering:  # What overtook it saves the file next.
                    who = next(iter(names)) if len(names) == 1 else "An agent"
                    raise GapreelError(
                        "control_stopped",
                        f"{who} was stopped or revoked while this was being granted.",
                        "Grant it again if you still want to.",
                    )
                self.holders.update(made)
        finally:
            self._entering.pop(ticket, None)

    def _overtake(self, name: str) -> None:
        self._entering = {ticket: who for ticket, who in self._entering.items() if name not in who}

    def _holder(self, name: str) -> Holder | None:
        holder = self.holders.get(name)
        return holder if holder and not self._is_over(holder.expires_at) else None

    def _drop(self, holder: Holder, named: Iterable[str]) -> None:
        for each in named:
            for terms in holder.terms:
                terms.pop(each, None)

    def _remove_if_empty(self, name: str) -> None:
        if not (any(self.holders[name].terms) or self.holders[name].token_sha256):
            del self.holders[name]

    def _current(self, terms: dict[str, datetime | None]) -> set[str]:
        return {each for each, until in terms.items() if not self._is_over(until)}

    def _until(self, term: Term) -> datetime | None:
        if isinstance(term, int):
            return self.now() + timedelta(seconds=term)
        return term if isinstance(term, datetime) else None

    def _is_over(self, until: datetime | None) -> bool:
        return until is not None and until <= self.now()
