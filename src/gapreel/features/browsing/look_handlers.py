"""Looking at a tab: its accessibility tree, and its picture."""

from __future__ import annotations

import asyncio

from gapreel.browser.acts.locate import locate, names_element
from gapreel.browser.observing.observer import Frame
from gapreel.browser.observing.snapshot import censored, part_of, snapshot
from gapreel.capture import shots
from gapreel.features import services as s
from gapreel.features.browsing.tabs import ready
from gapreel.features.handlers import handles
from gapreel.media.stills import jpeg_image
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

_ANSWER_S = 20
_PICTURE_S = 8
_BLIND = "A frame that could not be measured is blacked out whole."


@handles(o.BROWSER_SNAPSHOT)
async def take_snapshot(asked: a.BrowserSnapshot, caller: s.Caller, acts: s.Acts) -> r.Snapshot:
    from playwright.async_api import Error

    observer = acts.observers.of(acts.tabs.find(caller, asked.tab))
    tab = observer.tab

    async def look() -> tuple[str, str]:
        _, page = await ready(acts, caller, o.BROWSER_SNAPSHOT, tab.ref)
        scope = None
        if names_element(asked):
            try:
                scope = await locate(page, asked, guarded=tab.holds_secret)
            except GapreelError as error:
                message = await censored(acts.observers, observer, error.message)
                raise GapreelError(error.code, message, error.next) from None
        # The browser is slow to announce a title.
        seen = await asyncio.gather(page.title(), snapshot(acts.observers, observer, page, scope))
        acts.tabs.site_policy.admit(tab.held(), page.url, o.BROWSER_SNAPSHOT)
        return seen

    try:
        title, whole = await observer.unless_blocked(look(), _ANSWER_S)
    except Error as error:
        cause = tab.held().scrubber.excerpt(error.message.partition("\n")[0], 300)
        raise GapreelError("browser_failed", cause, "Try again.") from None
    text, rest = part_of(whole, asked.offset)
    scrubber = acts.observers.scrubber_of(caller)
    result = r.Snapshot(
        ref=tab.ref,
        url=scrubber.excerpt(tab.url, 500),
        title=scrubber.excerpt(title, 200),
        snapshot=text,
        next_offset=rest,
    )
    if rest:
        more = f"{len(whole) - rest:,} more characters"
        result.notices = [f"There are {more}: repeat with offset {rest}, or name an element."]
    return result


@handles(o.BROWSER_SCREENSHOT)
async def screenshot(
    asked: a.BrowserScreenshot, caller: s.Caller, home: s.Home, acts: s.Acts
) -> r.TabShot:
    observer = acts.observers.of(acts.tabs.find(caller, asked.tab))
    tab = observer.tab

    async def look() -> Frame | None:
        await ready(acts, caller, o.BROWSER_SCREENSHOT, tab.ref)
        if not tab.browser.is_managed:
            # Only the tab in front is drawn.
            acts.tabs.make_current(tab)
        return await observer.picture(_PICTURE_S)

    frame = await observer.unless_blocked(look(), _ANSWER_S)
    if not frame:
        raise GapreelError(
            "capture_unavailable",
            f"No picture of {tab.ref} could be shown to be free of secrets: the page is busy, "
            "loading or out of view, or its secure fields cannot be followed.",
            "Try again once it is calm, or use browser_snapshot.",
            "safe",
        )
    image = await asyncio.to_thread(jpeg_image, frame.picture)
    path = await asyncio.to_thread(shots.keep, home, image)
    notices = [_BLIND] if frame.head.verdict.blind else []
    return r.TabShot(path=str(path), width=image.width, height=image.height, notices=notices)
