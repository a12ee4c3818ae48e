"""Ending the JavaScript that a caller has left running in a tab."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from gapreel.browser.connection import Session
from gapreel.browser.tab import Tab
from gapreel_sdk.cdp.sessions import CdpError

_ANSWER_S = 2.0
"""A page that is in a loop or under a dialog does not answer."""


async def switch_off(tab: Tab) -> Session | None:
    """Empty the page. While the session lasts, its timers run no script."""
    session = None
    with suppress(CdpError, TimeoutError):
        async with asyncio.timeout(_ANSWER_S):
            session = await tab.browser.attach(tab.target_id)
            await session.send("Emulation.setScriptExecutionDisabled", {"value": True})
            # The switch ends before a page hears of its own end. New content drops its listeners.
            await session.send("Page.setDocumentContent", {"frameId": tab.target_id, "html": ""})
    return session


async def load_afresh(tab: Tab) -> None:
    """For a tab of the user's own, which has to stay open."""
    tab.scripted, tab.left_scripted_at = False, None
    if not tab.browser.is_managed:
        # The debugger may have left already, and the browser asks before it posts a form again.
        return tab.browser.root.post("Gapreel.reloadTarget", {"targetId": tab.target_id})
    url = tab.url
    if session := await switch_off(tab):
        # Page.reload would post a form again, and going to the same fragment loads nothing.
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(_ANSWER_S):
                await session.send("Page.navigate", {"url": "about:blank"})
        session.post("Emulation.setScriptExecutionDisabled", {"value": False})
        session.post("Page.navigate", {"url": url}, lambda _: session.detach())
    return None
