"""The owner's hand on who holds what: grants, script tokens, and Stop all control."""

from __future__ import annotations

import asyncio
from datetime import datetime

from gapreel.consent.identity import SCRIPT, agent_name, holder_name, script_name
from gapreel.consent.scopes import SCOPES, expand
from gapreel.consent.sites import site_pattern
from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.permissions.control import Control
from gapreel.features.permissions.granting import Granting, term_of
from gapreel.recording.account import rfc3339
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.AGENT_TOKEN)
async def agent_token(asked: a.AgentToken, tokens: s.Tokens) -> r.AgentIdentity:
    name = agent_name(asked.client)
    return r.AgentIdentity(agent=name, token=tokens.for_agent(name))


@handles(o.GRANT_LIST)
async def listing(_: a.Nothing, ledger: s.Ledger) -> r.Grants:
    items = [_grant(ledger, name) for name in sorted(ledger.holders)]
    return r.Grants(items=items, scopes=list(SCOPES.values()))


@handles(o.GRANT_ADD)
async def add(
    asked: a.GrantAdd, ledger: s.Ledger, audit: s.Audit, approvals: s.Approvals, granting: Granting
) -> r.Grant:
    name, (scopes, sites) = holder_name(asked.agent), _named(asked)
    if not (scopes or sites):
        raise GapreelError(
            "invalid_request",
            "No scope and no site was named.",
            "Add one, as in --scope rec:read; `gapreel grants scopes` lists them.",
        )
    await granting.give(name, scopes, sites, term_of(asked))
    approvals.pardon(name)
    audit.note("granted", name, scopes + sites)
    granting.settle_satisfied(name)
    return _grant(ledger, name)


@handles(o.GRANT_REVOKE)
async def revoke(asked: a.GrantRevoke, ledger: s.Ledger, granting: Granting) -> r.Halted:
    name = holder_name(asked.agent)
    holder = granting.holder(name)
    scopes, sites = _named(asked)
    if not (scopes or sites):
        scopes, sites = [*holder.scopes, *holder.suspended], list(holder.sites)
        ledger.clear(name)
    elif unheld := [site for site in sites if site not in holder.sites]:
        raise GapreelError(
            "not_found", f"{name} has no grant for {unheld[0]}.", "See `gapreel grants list`."
        )
    else:
        ledger.switch_off(name, scopes + sites)
    return await granting.revoked(name, "revoked", scopes + sites)


@handles(o.TOKEN_MINT)
async def mint(
    asked: a.TokenMint, ledger: s.Ledger, audit: s.Audit, control: Control
) -> r.MintedToken:
    name, scopes = script_name(asked.name), expand(asked.scopes)
    token = await ledger.mint(name, scopes, asked.expires_in_s)
    audit.note("minted", name, scopes)
    control.grants_changed()
    return r.MintedToken(**dict(_token(ledger, name)), token=token)


@handles(o.TOKEN_LIST)
async def list_tokens(_: a.Nothing, ledger: s.Ledger) -> r.ScriptTokens:
    names = [name for name in sorted(ledger.holders) if name.startswith(SCRIPT)]
    return r.ScriptTokens(items=[_token(ledger, name) for name in names])


@handles(o.TOKEN_REVOKE)
async def revoke_token(asked: a.TokenRevoke, ledger: s.Ledger, granting: Granting) -> r.Halted:
    name = script_name(asked.name)
    holder = granting.holder(name)
    scopes = [*holder.scopes, *holder.suspended]
    ledger.remove(name)
    return await granting.revoked(name, "token_revoked", scopes)


@handles(o.CONTROL_STOP)
async def stop(_: a.Nothing, control: Control) -> r.Halted:
    return await control.stop_all()


@handles(o.CONTROL_RESUME)
async def resume(
    asked: a.ControlResume, ledger: s.Ledger, approvals: s.Approvals, granting: Granting
) -> r.Resumed:
    names = ledger.stopped()
    if asked.agent:
        granting.holder(chosen := holder_name(asked.agent))
        names = [name for name in names if name == chosen]
    await granting.restore({name: ledger.suspended(name) for name in names})
    for name in names:
        approvals.pardon(name, "resume")
        granting.settle_satisfied(name)
    return r.Resumed(agents=names)


@handles(o.AUDIT_LIST)
async def decisions(asked: a.AuditList, audit: s.Audit) -> r.Decisions:
    return r.Decisions(items=await asyncio.to_thread(audit.latest, asked.limit))


def _named(asked: a.GrantAdd | a.GrantRevoke) -> tuple[list[str], list[str]]:
    to_revoke = isinstance(asked, a.GrantRevoke)
    scopes = expand(asked.scopes, to_revoke=to_revoke) if asked.scopes else []
    return scopes, list(map(site_pattern, asked.sites or ()))


def _grant(ledger: s.Ledger, name: str) -> r.Grant:
    holder = ledger.holders[name]

    def listed(terms: dict[str, datetime | None], current: set[str]) -> list[r.HeldScope]:
        ends = {scope: terms[scope] or holder.expires_at for scope in SCOPES if scope in current}
        return [
            r.HeldScope(scope=scope, expires_at=at and rfc3339(at)) for scope, at in ends.items()
        ]

    sites = ledger.sites(name)
    return r.Grant(
        agent=name,
        kind="script" if name.startswith(SCRIPT) else "agent",
        since=rfc3339(holder.since),
        scopes=listed(holder.scopes, ledger.scopes(name)),
        suspended=listed(holder.suspended, ledger.suspended(name)),
        sites=sites,
        sites_expire_at={site: rfc3339(at) for site in sites if (at := holder.sites[site])},
        switched_off={each: rfc3339(at) for each, at in holder.limits.items()},
    )


def _token(ledger: s.Ledger, name: str) -> r.ScriptToken:
    holder, grant = ledger.holders[name], _grant(ledger, name)
    return r.ScriptToken(
        name=name.removeprefix(SCRIPT),
        created_at=grant.since,
        expires_at=holder.expires_at and rfc3339(holder.expires_at),
        scopes=[held.scope for held in grant.scopes],
        suspended=[held.scope for held in grant.suspended],
    )
