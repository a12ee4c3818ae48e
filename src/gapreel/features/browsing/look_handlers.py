"""Looking at a tab: its accessibility tree, its picture, its logs and what is expected of it."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from gapreel.browser.acts import checks, labels
from gapreel.browser.acts.act import Act
from gapreel.browser.acts.element import handle_of
from gapreel.browser.acts.locate import POLL_S, locate, names_element
from gapreel.browser.acts.watch import Interrupted, Watch
from gapreel.browser.observing.observer import Frame
from gapreel.browser.observing.snapshot import censored, part_of, snapshot
from gapreel.browser.observing.tree import route_to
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
_LOOK_S = 15


@handles(o.BROWSER_SNAPSHOT)
async def take_snapshot(asked: a.BrowserSnapshot, caller: s.Caller, acts: s.Acts) -> r.Snapshot:
    from playwright.async_api import Error

    observer = acts.observers.of(acts.tabs.find(caller, asked.tab))
    tab = observer.tab

    async def look() -> tuple[str, str]:
        _, page = await ready(acts, caller, o.BROWSER_SNAPSHOT, tab.ref)
        route = []
        if names_element(asked):
            try:
                found = await locate(page, observer, asked, guarded=tab.holds_secret)
            except GapreelError as error:
                message = await censored(acts.observers, observer, error.message)
                raise GapreelError(error.code, message, error.next) from None
            route = await route_to(await handle_of(found))
        tree = await snapshot(acts.observers, observer, route)
        # The page may have gone on to another site since it was found ready.
        acts.tabs.site_policy.admit(tab.held(), tree.url, o.BROWSER_SNAPSHOT)
        return tree.title, "\n".join(map(str, tree.lines))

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
    step = Act(acts, caller, o.BROWSER_SCREENSHOT, tab, asked).step
    await step.keep_still(f"Screenshot of {labels.place(tab.url)}", image)
    notices = [_BLIND] if frame.head.verdict.blind else []
    return r.TabShot(path=str(path), width=image.width, height=image.height, notices=notices)


@handles(o.BROWSER_EXPECT)
async def expect(asked: a.BrowserExpect, caller: s.Caller, acts: s.Acts) -> r.Expected:
    """With no `tab` it follows the session, whose popup may close as it waits."""
    from playwright.async_api import Error

    if not asked.text and (asked.absent or not asked.url_pattern):
        raise GapreelError(
            "invalid_request", "There is nothing to expect.", "Give `text` or `url_pattern`."
        )
    deadline, met = time.monotonic() + asked.timeout_ms / 1000, False
    while True:
        tab, page = await ready(acts, caller, o.BROWSER_EXPECT, asked.tab)
        watch = acts.watch(tab)
        # The page may be between two documents. What else interrupts it, `ready` reports.
        with suppress(Error, Interrupted):
            if checks.url_matcher(asked.url_pattern or "*", watch.hold.scrubber)(page.url):
                met = not asked.text or asked.absent != await watch.unless_blocked(
                    tab, checks.shows(page, watch, asked.text), _LOOK_S
                )
        if tab.hold and (met or time.monotonic() >= deadline):
            break
        met = False
        await watch.change(2 * POLL_S)
    text = asked.text and f"{'no ' * asked.absent}“{asked.text}”"
    wanted = " at ".join(filter(None, (text, asked.url_pattern)))
    step = Act(acts, caller, o.BROWSER_EXPECT, tab, asked).step
    if met:
        step.mark(asked.intent or f"Saw {wanted}", "info")
        return r.Expected(id=step.id)
    step.act.error = "expectation_failed"
    step.mark(f"Not met: {asked.intent}" if asked.intent else f"Expected {wanted}", "critical")
    raise GapreelError(
        "expectation_failed",
        f"Expected {watch.hold.scrubber.excerpt(wanted, 300)} within {asked.timeout_ms} ms, "
        f"in vain. The tab is at {acts.state(tab).url}.",
        "Look at the page with browser_snapshot, or wait longer with `timeout_ms`.",
    )


@handles(o.BROWSER_WAIT_FOR_REQUEST)
async def wait(asked: a.BrowserWaitForRequest, caller: s.Caller, acts: s.Acts) -> r.RequestSeen:
    tab, _ = await ready(acts, caller, o.BROWSER_WAIT_FOR_REQUEST, asked.tab)
    act = Act(acts, caller, o.BROWSER_WAIT_FOR_REQUEST, tab, asked)
    watch, step = act.watch, act.step
    wanted = " ".join(map(str, filter(None, (asked.method, asked.url_pattern, asked.status))))
    step.begin(asked.intent or f"Wait for {wanted}")
    deadline, status = time.monotonic() + asked.timeout_ms / 1000, "unfinished"
    try:
        while True:
            alike = checks.requests_like(watch, asked)
            over = time.monotonic() >= deadline or not watch.probes
            fitting = [each for each in alike if asked.status in (None, each.status)]
            if found := [each for each in fitting if each.status or each.ended or over]:
                step.note_requests(found[-1:], every=True)
                status = "ok"
                return r.RequestSeen(request=found[-1].seen(act.scrubber))
            watch.require_no_dialog()
            if over:
                others = ", ".join(str(each.status or "none") for each in alike[-5:])
                raise GapreelError(
                    "expectation_failed",
                    f"No request matched {act.scrubber.excerpt(wanted, 300)}."
                    + (f" Others to that URL had the status {others}." if others else ""),
                    "See those that were made with browser_requests.",
                )
            await watch.change(deadline - time.monotonic())
    except GapreelError as error:
        status, step.act.error = "failed", error.code
        raise
    finally:
        step.end(status, [])


@handles(o.BROWSER_CONSOLE)
async def console(asked: a.BrowserConsole, caller: s.Caller, acts: s.Acts) -> r.ConsoleLines:
    watch = await _logged(acts, caller, asked.tab)
    lines = watch.logs.lines(watch.hold.scrubber, asked.limit, errors=asked.errors_only)
    return r.ConsoleLines(items=lines)


@handles(o.BROWSER_REQUESTS)
async def requests(asked: a.BrowserRequests, caller: s.Caller, acts: s.Acts) -> r.RequestList:
    watch = await _logged(acts, caller, asked.tab)
    wanted = [each for each in watch.logs.since(0) if each.failed or not asked.errors_only]
    if asked.url_pattern:
        fits = checks.url_matcher(asked.url_pattern, watch.hold.scrubber)
        wanted = [each for each in wanted if fits(each.url)]
    return r.RequestList(items=[each.seen(watch.hold.scrubber) for each in wanted[-asked.limit :]])


async def _logged(acts: s.Acts, caller: s.Caller, ref: str | None) -> Watch:
    """Logs can be read under a dialog."""
    tab = acts.tabs.find(caller, ref)
    watch = acts.watch(tab)
    acts.tabs.site_policy.admit(watch.hold, tab.url)
    await acts.observers.catch_up(tab)
    return watch
