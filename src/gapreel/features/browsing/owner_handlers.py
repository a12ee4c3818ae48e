"""What the owner does for browsers: starting the managed one, storing secrets, and pairing."""

from __future__ import annotations

from gapreel.browser.extension.pairings import CODE_S
from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.storage import in_turn
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.BROWSER_LAUNCH)
async def launch(
    asked: a.BrowserLaunch, caller: s.Caller, tabs: s.Tabs, browsers: s.Browsers
) -> r.BrowserInfo:
    browser = await browsers.managed(caller.desktop, asked.headless)
    if asked.headless not in (None, browser.headless):
        if any(tab.hold for tab in tabs.of_browser(browser)):
            raise GapreelError(
                "already_running",
                "The managed browser is in use, in the other mode.",
                "End it first with `gapreel browser stop`, which closes its tabs.",
            )
        await browsers.stop_managed()
        browser = await browsers.managed(caller.desktop, asked.headless)
    return browsers.describe(browser)


@handles(o.BROWSER_STOP)
async def stop(_: a.Nothing, browsers: s.Browsers) -> r.Result:
    await browsers.stop_managed()
    return r.Result()


@handles(o.SECRET_SET)
async def store(
    asked: a.SecretSet, announcer: s.Announcer, audit: s.Audit, secrets: s.Secrets
) -> r.StoredSecret:
    stored = await in_turn(
        secrets.store, asked.name, asked.site, asked.value, replace=asked.replace
    )
    audit.note("secret_stored", cause=f"{stored.name} for {stored.site}")
    announcer.tell_owner("secrets.changed")
    return stored


@handles(o.SECRET_LIST)
async def listing(_: a.Nothing, secrets: s.Secrets) -> r.StoredSecrets:
    return r.StoredSecrets(items=secrets.listed())


@handles(o.SECRET_DELETE)
async def forget(
    asked: a.SecretDelete, announcer: s.Announcer, audit: s.Audit, secrets: s.Secrets
) -> r.Result:
    await in_turn(secrets.forget, asked.name)
    audit.note("secret_deleted", cause=asked.name)
    announcer.tell_owner("secrets.changed")
    return r.Result()


@handles(o.PAIRING_BEGIN)
async def begin(_: a.Nothing, extensions: s.Extensions) -> r.PairingCode:
    return r.PairingCode(code=extensions.pairings.begin(), expires_in_s=CODE_S)


@handles(o.PAIRING_LIST)
async def list_pairings(_: a.Nothing, extensions: s.Extensions) -> r.Pairings:
    return r.Pairings(items=extensions.listed())


@handles(o.PAIRING_REVOKE)
async def revoke(
    asked: a.PairingRevoke, announcer: s.Announcer, audit: s.Audit, extensions: s.Extensions
) -> r.Result:
    await extensions.revoke(asked.browser)
    audit.note("unpaired", cause=asked.browser)
    announcer.tell_owner("pairings.changed")
    return r.Result()
