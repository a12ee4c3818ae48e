"""Acts that decide which page a session is on."""

from __future__ import annotations

from gapreel.browser.acts import labels, pages
from gapreel.browser.acts.act import Act
from gapreel.browser.tab import Tab
from gapreel.features.browsing.tabs import claim, held, new_tab
from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.cdp.sessions import CdpError
from gapreel_sdk.errors import GapreelError


@handles(o.BROWSER_TAB_NEW)
async def open_tab(core: Core, caller: Caller, asked: a.BrowserTabNew) -> r.Acted:
    url = asked.url and pages.full_url(asked.url)

    async def arrive(act: Act, _: object) -> None:
        if url:
            return await pages.go_to(act, url, f"Open {labels.place(url)}")
        await act.page()
        return act.begin("Open a tab")

    # What the user has allowed for one visit belongs to the tab that was stopped on its way.
    own = core.tabs.of_session(caller)
    tab = next((tab for tab in own if core.acts.watch(tab).unreached == asked), None)
    tab = tab or await _new(core, caller, asked, url)
    core.tabs.make_current(tab)
    act = Act(core.acts, caller, o.BROWSER_TAB_NEW, tab, asked)
    act.watch.unreached = None
    try:
        return await act.perform(arrive, must_arrive=True)
    except GapreelError as error:
        if error.code == "approval_required":
            act.watch.unreached = asked
        else:
            core.tabs.close(tab)
        raise


@handles(o.BROWSER_NAVIGATE)
async def navigate(core: Core, caller: Caller, asked: a.BrowserNavigate) -> r.Acted:
    if bool(asked.url) == bool(asked.go):
        raise GapreelError(
            "invalid_request",
            "It takes one place to go to.",
            "Give `url`, or `go`: back, forward or reload.",
        )
    url = asked.url and pages.full_url(asked.url)
    if url and not asked.tab and not core.tabs.of_session(caller):
        tab = await _new(core, caller, a.BrowserTabNew(), url)
    else:
        tab = core.tabs.find(caller, asked.tab)
        core.acts.watch(tab).require_no_dialog()
        if url or asked.go == "reload":
            core.tabs.site_policy.admit(held(tab), url or tab.url)
    act = Act(core.acts, caller, o.BROWSER_NAVIGATE, tab, asked)
    return await act.perform(pages.navigate, must_arrive=True)


@handles(o.BROWSER_TAB_CLAIM)
async def switch(core: Core, caller: Caller, asked: a.BrowserTabClaim) -> r.Acted:
    tab = claim(core, caller, asked.tab)

    async def note(act: Act, _: object) -> None:
        act.begin(f"Switch to {labels.place(tab.url)}")

    return await Act(core.acts, caller, o.BROWSER_TAB_CLAIM, tab, asked).perform(note)


@handles(o.BROWSER_TAB_CLOSE)
async def close(core: Core, caller: Caller, asked: a.BrowserTabClose) -> r.TabClosed:
    """It waits for nothing in the page, which may hang."""
    tab = core.tabs.find(caller, asked.tab)
    step = Act(core.acts, caller, o.BROWSER_TAB_CLOSE, tab, asked).step
    is_users = held(tab).claimed and not tab.opener
    step.begin(asked.intent or ("Give the tab back" if is_users else "Close the tab"))
    (core.tabs.release if is_users else core.tabs.close)(tab)
    step.end("ok", [])
    left = core.tabs.of_session(caller)
    result = r.TabClosed(closed=tab.ref, current=core.acts.state(left[-1]) if left else None)
    if is_users:
        result.notices = ["It was the user's, so it stays open for them."]
    return result


async def _new(core: Core, caller: Caller, asked: a.BrowserTabNew, url: str | None) -> Tab:
    try:
        return await new_tab(core, caller, asked, url)
    except CdpError as error:
        raise GapreelError(
            "browser_failed", f"No tab opened. {error}", "Try again.", "safe"
        ) from None
