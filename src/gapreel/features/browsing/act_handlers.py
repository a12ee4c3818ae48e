"""Acting in a tab."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import Any

from gapreel.browser.acts import cookies, fields, keys, pages, pointer
from gapreel.browser.acts.act import Act
from gapreel.features import services as s
from gapreel.features.browsing.tabs import ready
from gapreel.features.handlers import handles
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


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
