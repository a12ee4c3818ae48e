"""Giving and taking grants, and what follows for the questions that are waiting."""

from __future__ import annotations

from dataclasses import dataclass

from gapreel.consent.identity import SCRIPT
from gapreel.consent.ledger import Holder, Term
from gapreel.consent.sites import covers
from gapreel.features import services as s
from gapreel.features.permissions.control import Control
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


def term_of(asked: a.GrantAdd | a.ApprovalDecide) -> Term:
    if asked.until_revoked and asked.expires_in_s:
        raise GapreelError(
            "invalid_request",
            "A grant cannot both expire and last until it is revoked.",
            "Give expires_in_s or until_revoked.",
        )
    return "until_revoked" if asked.until_revoked else asked.expires_in_s


@dataclass
class Granting:
    announcer: s.Announcer
    ledger: s.Ledger
    audit: s.Audit
    approvals: s.Approvals
    control: Control

    def holder(self, name: str) -> Holder:
        if name not in self.ledger.holders:
            raise GapreelError(
                "not_found", f"{name} holds no grant or token.", "See `gapreel grants list`."
            )
        return self.ledger.holders[name]

    async def give(self, name: str, scopes: list[str], sites: list[str], term: Term) -> None:
        if name.startswith(SCRIPT):
            self.holder(name)
        await self.ledger.add(name, scopes, term, sites)
        self.control.grants_changed()

    async def restore(self, scopes: dict[str, set[str]]) -> None:
        """Those of each one's scopes that are still suspended, with the expiries that they had."""
        due = {name: sorted(some & self.ledger.suspended(name)) for name, some in scopes.items()}
        if due := {name: still for name, still in due.items() if still}:
            await self.ledger.resume(due)
            self.control.grants_changed()
            for name, still in due.items():
                self.audit.note("resumed", name, still)
            self.announcer.tell_owner("control.resumed")

    def settle_satisfied(self, name: str) -> None:
        """A question that a grant has answered need not be put any longer."""
        held, sites = self.ledger.scopes(name), self.ledger.sites(name)
        for request in self.approvals.pending():
            asked = request.asked
            moot = asked.needs in held or (held and asked.kind == "access")
            moot = moot or (asked.kind == "resume" and not self.ledger.suspended(name))
            if asked.agent == name and (moot or (asked.site and covers(sites, asked.site))):
                self.approvals.settle(request, "allowed")
                self.approvals.use(request)

    async def revoked(self, name: str, event: str, scopes: list[str]) -> r.Halted:
        self.audit.note(event, name, scopes)
        self.approvals.withdraw({name})
        return await self.control.take_away([name], "the user revoked its agent's access")
