"""Acting in a tab, and choosing the tab and the page that a session is on."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any

from gapreel.browser.acts import cookies, fields, keys, labels, pages, pointer
from gapreel.browser.acts.act import Act
from gapreel.features import services as s
from gapreel.features.browsing.tabs import TabAccess, ready, state_of
from gapreel.features.handlers import handles
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


def _bind(
    operation: o.Operation[..., Any, r.Acted], body: Callable[[Act, Any], Coroutine[Any, Any, None]]
) -> None:
    @handles(operation)
    async def handle(asked: Any, caller: s.Caller, acts: s.Acts) -> r.Acted:
        tab, _ = await ready(acts, caller, operation, asked.tab)
        return await Act(acts, caller, operation, tab, asked).perform(body)


_bind(o.BROWSER_CLICK, pointer.click)
_bind(o.BROWSER_HOVER, pointer.hover)
_bind(o.BROWSER_SCROLL, pointer.scroll)
_bind(o.BROWSER_FILL, fields.fill)
_bind(o.BROWSER_SELECT, fields.select)
_bind(o.BROWSER_UPLOAD, fields.upload)
_bind(o.BROWSER_PRESS, keys.press)


@handles(o.BROWSER_DIALOG)
async def dialog(asked: a.BrowserDialog, caller: s.Caller, acts: s.Acts) -> r.Acted:
    tab = acts.tabs.find(caller, asked.tab)
    asking = acts.watch(tab).asking
    tab = asking.tab if asking else tab
    return await Act(acts, caller, o.BROWSER_DIALOG, tab, asked).perform(pages.answer)


@handles(o.BROWSER_EVALUATE)
async def evaluate(asked: a.BrowserEvaluate, caller: s.Caller, acts: s.Acts) -> r.Evaluated:
    tab, _ = await ready(acts, caller, o.BROWSER_EVALUATE, asked.tab)
    act = Act(acts, caller, o.BROWSER_EVALUATE, tab, asked)
    acted = await act.perform(pages.evaluate)
    return r.Evaluated(**acted.model_dump(exclude_unset=True), value=act.value)


@handles(o.BROWSER_CLEAR_COOKIES)
async def clear(asked: a.BrowserClearCookies, caller: s.Caller, acts: s.Acts) -> r.CookiesCleared:
    tab = acts.tabs.find(caller, asked.tab)
    act = Act(acts, caller, o.BROWSER_CLEAR_COOKIES, tab, asked)
    await act.perform(cookies.clear_cookies)
    return r.CookiesCleared(cleared=act.value or 0)


@handles(o.BROWSER_TAB_NEW)
async def open_tab(
    asked: a.BrowserTabNew, caller: s.Caller, tabs: s.Tabs, acts: s.Acts, access: TabAccess
) -> r.Acted:
    url = asked.url and pages.full_url(asked.url)

    async def arrive(act: Act, _: object) -> None:
        if url:
            return await pages.go_to(act, url, f"Open {labels.place(url)}")
        await act.page()
        return act.begin("Open a tab")

    # What the user has allowed for one visit belongs to the tab that was stopped on its way.
    own = tabs.of_session(caller)
    tab = next((tab for tab in own if acts.watch(tab).unreached == asked), None)
    tab = tab or await access.new_tab(caller, asked, url)
    tabs.make_current(tab)
    act = Act(acts, caller, o.BROWSER_TAB_NEW, tab, asked)
    act.watch.unreached = None
    try:
        return await act.perform(arrive, must_arrive=True)
    except GapreelError as error:
        if error.code == "approval_required":
            act.watch.unreached = asked
        else:
            tabs.close(tab)
        raise


@handles(o.BROWSER_NAVIGATE)
async def navigate(
    asked: a.BrowserNavigate, caller: s.Caller, tabs: s.Tabs, acts: s.Acts, access: TabAccess
) -> r.Acted:
    if bool(asked.url) == bool(asked.go):
        raise GapreelError(
            "invalid_request",
            "It takes one place to go to.",
            "Give `url`, or `go`: back, forward or reload.",
        )
    url = asked.url and pages.full_url(asked.url)
    if url and not asked.tab and not tabs.of_session(caller):
        tab = await access.new_tab(caller, a.BrowserTabNew(), url)
    else:
        tab = tabs.find(caller, asked.tab)
        acts.watch(tab).require_no_dialog()
        if url or asked.go == "reload":
            tabs.site_policy.admit(tab.held(), url or tab.url)
    act = Act(acts, caller, o.BROWSER_NAVIGATE, tab, asked)
    return await act.perform(pages.navigate, must_arrive=True)


@handles(o.BROWSER_TAB_CLAIM)
async def switch(
    asked: a.BrowserTabClaim, caller: s.Caller, acts: s.Acts, access: TabAccess
) -> r.Acted:
    tab = access.claim(caller, asked.tab)

    async def note(act: Act, _: object) -> None:
        act.begin(f"Switch to {labels.place(tab.url)}")

    return await Act(acts, caller, o.BROWSER_TAB_CLAIM, tab, asked).perform(note)


@handles(o.BROWSER_TAB_CLOSE)
async def close(
    asked: a.BrowserTabClose, caller: s.Caller, tabs: s.Tabs, acts: s.Acts
) -> r.TabClosed:
    """It waits for nothing in the page, which may hang."""
    tab = tabs.find(caller, asked.tab)
    step = Act(acts, caller, o.BROWSER_TAB_CLOSE, tab, asked).step
    is_users = tab.held().claimed and not tab.opener
    step.begin(asked.intent or ("Give the tab back" if is_users else "Close the tab"))
    (tabs.release if is_users else tabs.close)(tab)
    step.end("ok", [])
    left = tabs.of_session(caller)
    result = r.TabClosed(closed=tab.ref, current=acts.state(left[-1]) if left else None)
    if is_users:
        result.notices = ["It was the user's, so it stays open for them."]
    return result


@handles(o.BROWSER_TAB_LIST)
async def listing(_: a.Nothing, caller: s.Caller, tabs: s.Tabs, access: TabAccess) -> r.TabList:
    await tabs.refresh([*tabs.of_session(caller), *access.claimable(caller)])
    own = tabs.of_session(caller)
    items = [
        r.ListedTab(
            **dict(state_of(tab)),
            browser=tab.browser.name,
            current=[tab] == own[-1:],
            own=tab in own,
        )
        for tab in (*own, *access.claimable(caller))
    ]
    return r.TabList(items=items)
