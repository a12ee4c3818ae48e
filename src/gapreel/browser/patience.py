"""Waiting for a page, which answers nothing under a dialog or while a navigation is held back."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import NoReturn, TypeVar

from gapreel.browser.tab import Tab
from gapreel_sdk.errors import GapreelError

T = TypeVar("T")


async def answer_of(
    tab: Tab, work: Awaitable[T], within_s: float, obstacle: Awaitable[NoReturn]
) -> T:
    """The work is given up when time runs out, or as soon as `obstacle` raises."""
    tasks = working, blocked = asyncio.ensure_future(work), asyncio.ensure_future(obstacle)
    try:
        await asyncio.wait(tasks, timeout=within_s, return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        if blocked.done():
            blocked.result()
    finally:
        for task in tasks:
            task.cancel()
            # Once it has been given up, nobody asks how it failed.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
    raise GapreelError(
        "browser_failed",
        f"{tab.ref} did not answer within {round(within_s, 1):g} s: it is busy or still loading.",
        "Try again, or close it with browser_tab_close.",
    )
