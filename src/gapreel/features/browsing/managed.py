"""What the owner does for the managed browser: starting and ending it, and storing secrets."""

from __future__ import annotations

from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel.storage import in_turn
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.BROWSER_LAUNCH)
async def launch(core: Core, caller: Caller, asked: a.BrowserLaunch) -> r.BrowserInfo:
    browser = await core.browsers.managed(caller.desktop, asked.headless)
    if asked.headless not in (None, browser.headless):
        if any(tab.hold for tab in core.tabs.of_browser(browser)):
            raise GapreelError(
                "already_running",
                "The managed browser is in use, in the other mode.",
                "End it first with `gapreel browser stop`, which closes its tabs.",
            )
        await core.browsers.stop_managed()
        browser = await core.browsers.managed(caller.desktop, asked.headless)
    return core.browsers.describe(browser)


@handles(o.BROWSER_STOP)
async def stop(core: Core, caller: Caller, _: a.Nothing) -> r.Result:
    await core.browsers.stop_managed()
    return r.Result()


@handles(o.SECRET_SET)
async def store(core: Core, caller: Caller, asked: a.SecretSet) -> r.StoredSecret:
    stored = await in_turn(
        core.secrets.store, asked.name, asked.site, asked.value, replace=asked.replace
    )
    core.audit.note("secret_stored", cause=f"{stored.name} for {stored.site}")
    core.announcer.tell_owner("secrets.changed")
    return stored


@handles(o.SECRET_LIST)
async def listing(core: Core, caller: Caller, _: a.Nothing) -> r.StoredSecrets:
    return r.StoredSecrets(items=core.secrets.listed())


@handles(o.SECRET_DELETE)
async def forget(core: Core, caller: Caller, asked: a.SecretDelete) -> r.Result:
    await in_turn(core.secrets.forget, asked.name)
    core.audit.note("secret_deleted", cause=asked.name)
    core.announcer.tell_owner("secrets.changed")
    return r.Result()
