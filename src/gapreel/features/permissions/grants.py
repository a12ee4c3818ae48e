"""The owner's hand on who holds what: grants, script tokens, and Stop all control."""

from __future__ import annotations

import asyncio
from datetime import datetime

from gapreel.consent.identity import SCRIPT, agent_name, holder_name, script_name
from gapreel.consent.ledger import Holder, Term
from gapreel.consent.scopes import SCOPES, expand
from gapreel.consent.sites import covers, site_pattern
from gapreel.features.core import Core, handles
from gapreel.features.permissions.control import enforce, take_away
from gapreel.recording.account import rfc3339
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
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


async def give(core: Core, name: str, scopes: list[str], sites: list[str], term: Term) -> None:
    if name.startswith(SCRIPT):
        _holder(core, name)
    await core.ledger.add(name, scopes, term, sites)
    core.grants_changed()


async def restore(core: Core, name: str, scopes: set[str]) -> None:
    """Those of these scopes that are still suspended, each with the expiry that it had."""
    if still := sorted(scopes & core.ledger.suspended(name)):
        await give(core, name, still, [], None)
        core.audit.note("resumed", name, still)
        core.announcer.tell_owner("control.resumed")


def settle_satisfied(core: Core, name: str) -> None:
    """A question that a grant has answered need not be put any longer."""
    held, sites = core.ledger.scopes(name), core.ledger.sites(name)
    for request in core.approvals.pending():
        asked = request.asked
        moot = asked.needs in held or (held and asked.kind == "access")
        moot = moot or (asked.kind == "resume" and not core.ledger.suspended(name))
        if asked.agent == name and (moot or (asked.site and covers(sites, asked.site))):
            core.approvals.settle(request, "allowed")
            core.approvals.use(request)


@handles(o.AGENT_TOKEN)
async def agent_token(core: Core, caller: Caller, asked: a.AgentToken) -> r.AgentIdentity:
    name = agent_name(asked.client)
    return r.AgentIdentity(agent=name, token=core.tokens.for_agent(name))


@handles(o.GRANT_LIST)
async def listing(core: Core, caller: Caller, _: a.Nothing) -> r.Grants:
    items = [_grant(core, name) for name in sorted(core.ledger.holders)]
    return r.Grants(items=items, scopes=list(SCOPES.values()))


@handles(o.GRANT_ADD)
async def add(core: Core, caller: Caller, asked: a.GrantAdd) -> r.Grant:
    name, (scopes, sites) = holder_name(asked.agent), _named(asked)
    if not (scopes or sites):
        raise GapreelError(
            "invalid_request",
            "No scope and no site was named.",
            "Add one, as in --scope rec:read; `gapreel grants scopes` lists them.",
        )
    await give(core, name, scopes, sites, term_of(asked))
    core.approvals.pardon(name)
    core.audit.note("granted", name, scopes + sites)
    settle_satisfied(core, name)
    return _grant(core, name)


@handles(o.GRANT_REVOKE)
async def revoke(core: Core, caller: Caller, asked: a.GrantRevoke) -> r.Halted:
    name = holder_name(asked.agent)
    holder = _holder(core, name)
    scopes, sites = _named(asked)
    if not (scopes or sites):
        scopes, sites = [*holder.scopes, *holder.suspended], list(holder.sites)
        core.ledger.clear(name)
    elif unheld := [site for site in sites if site not in holder.sites]:
        raise GapreelError(
            "not_found", f"{name} has no grant for {unheld[0]}.", "See `gapreel grants list`."
        )
    else:
        core.ledger.switch_off(name, scopes + sites)
    return await _revoked(core, name, "revoked", scopes + sites)


@handles(o.TOKEN_MINT)
async def mint(core: Core, caller: Caller, asked: a.TokenMint) -> r.MintedToken:
    name, scopes = script_name(asked.name), expand(asked.scopes)
    token = await core.ledger.mint(name, scopes, asked.expires_in_s)
    core.audit.note("minted", name, scopes)
    core.grants_changed()
    return r.MintedToken(**dict(_token(core, name)), token=token)


@handles(o.TOKEN_LIST)
async def tokens(core: Core, caller: Caller, _: a.Nothing) -> r.ScriptTokens:
    names = [name for name in sorted(core.ledger.holders) if name.startswith(SCRIPT)]
    return r.ScriptTokens(items=[_token(core, name) for name in names])


@handles(o.TOKEN_REVOKE)
async def revoke_token(core: Core, caller: Caller, asked: a.TokenRevoke) -> r.Halted:
    name = script_name(asked.name)
    holder = _holder(core, name)
    scopes = [*holder.scopes, *holder.suspended]
    core.ledger.remove(name)
    return await _revoked(core, name, "token_revoked", scopes)


@handles(o.CONTROL_STOP)
async def stop(core: Core, caller: Caller, _: a.Nothing) -> r.Halted:
    reason = "the user stopped all control"
    core.pending_calls.stop(lambda pending_call: pending_call.scope is not None)
    core.approvals.withdraw(None)
    core.audit.note("stopped")
    core.announcer.tell_owner("control.stopped")
    names = {recording.header.creator for recording in core.open_recordings.open.values()}
    try:
        core.ledger.suspend_all()
    except (GapreelError, OSError):
        # Grants that cannot be read allow nothing, and are left for their owner to mend.
        return await enforce(core, names, reason)
    try:
        return await take_away(core, names | set(core.ledger.holders), reason)
    finally:
        await core.tabs.end_scripts_left_behind()


@handles(o.CONTROL_RESUME)
async def resume(core: Core, caller: Caller, asked: a.ControlResume) -> r.Resumed:
    names = core.ledger.stopped()
    if asked.agent:
        _holder(core, chosen := holder_name(asked.agent))
        names = [name for name in names if name == chosen]
    for name in names:
        await restore(core, name, core.ledger.suspended(name))
        core.approvals.pardon(name, "resume")
        settle_satisfied(core, name)
    return r.Resumed(agents=names)


@handles(o.AUDIT_LIST)
async def audit(core: Core, caller: Caller, asked: a.AuditList) -> r.Decisions:
    return r.Decisions(items=await asyncio.to_thread(core.audit.latest, asked.limit))


async def _revoked(core: Core, name: str, event: str, scopes: list[str]) -> r.Halted:
    core.audit.note(event, name, scopes)
    core.approvals.withdraw({name})
    return await take_away(core, [name], "the user revoked its agent's access")


def _named(asked: a.GrantAdd | a.GrantRevoke) -> tuple[list[str], list[str]]:
    return expand(asked.scopes) if asked.scopes else [], list(map(site_pattern, asked.sites or ()))


def _holder(core: Core, name: str) -> Holder:
    if name not in core.ledger.holders:
        raise GapreelError(
            "not_found", f"{name} holds no grant or token.", "See `gapreel grants list`."
        )
    return core.ledger.holders[name]


def _grant(core: Core, name: str) -> r.Grant:
    holder = core.ledger.holders[name]

    def listed(terms: dict[str, datetime | None], current: set[str]) -> list[r.HeldScope]:
        ends = {scope: terms[scope] or holder.expires_at for scope in SCOPES if scope in current}
        return [
            r.HeldScope(scope=scope, expires_at=at and rfc3339(at)) for scope, at in ends.items()
        ]

    sites = core.ledger.sites(name)
    return r.Grant(
        agent=name,
        kind="script" if name.startswith(SCRIPT) else "agent",
        since=rfc3339(holder.since),
        scopes=listed(holder.scopes, core.ledger.scopes(name)),
        suspended=listed(holder.suspended, core.ledger.suspended(name)),
        sites=sites,
        sites_expire_at={site: rfc3339(at) for site in sites if (at := holder.sites[site])},
        switched_off={each: rfc3339(at) for each, at in holder.limits.items()},
    )


def _token(core: Core, name: str) -> r.ScriptToken:
    holder, grant = core.ledger.holders[name], _grant(core, name)
    return r.ScriptToken(
        name=name.removeprefix(SCRIPT),
        created_at=grant.since,
        expires_at=holder.expires_at and rfc3339(holder.expires_at),
        scopes=[held.scope for held in grant.scopes],
        suspended=[held.scope for held in grant.suspended],
    )
