"""Pairing the extension."""

from __future__ import annotations

from gapreel.browser.extension.pairings import CODE_S
from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.PAIRING_BEGIN)
async def begin(core: Core, caller: Caller, _: a.Nothing) -> r.PairingCode:
    return r.PairingCode(code=core.extensions.pairings.begin(), expires_in_s=CODE_S)


@handles(o.PAIRING_LIST)
async def listing(core: Core, caller: Caller, _: a.Nothing) -> r.Pairings:
    return r.Pairings(items=core.extensions.listed())


@handles(o.PAIRING_REVOKE)
async def revoke(core: Core, caller: Caller, asked: a.PairingRevoke) -> r.Result:
    await core.extensions.revoke(asked.browser)
    core.audit.note("unpaired", cause=asked.browser)
    core.announcer.tell_owner("pairings.changed")
    return r.Result()
