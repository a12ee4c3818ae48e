"""Finding the one element that a call names, in any frame or open shadow root."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, cast

from gapreel.browser.elements.frames import in_frames
from gapreel.browser.elements.scripts import DESCRIBE, FACE
from gapreel.browser.observing.observer import TabObserver
from gapreel.browser.observing.tree import REF
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Frame, Locator, Page

POLL_S = 0.05
_APPEAR_S = 2
_MOST_CANDIDATES = 8
INTERACTIVE = "a[href], button, input, select, textarea, [role=button], [role=link]"
_STYLED = {"checkbox": "checkbox", "switch": "checkbox", "radio": "radio", "button": "file"}
"""The type of input that may have each role, and be hidden behind its label."""
_PLAIN_SELECTOR = re.compile(
    r"""(?:[\w\s#.>,*+~-]|:nth-(?:child|of-type)\(\d+\)"""
    r"""|\[(?:id|name|type|for|role|href|data-testid)=(?:"[^"\\]*"|'[^'\\]*'|[\w-]+)\])++"""
)


class Named(Protocol):
    ref: str | None
    selector: str | None
    role: str | None
    text: str | None


def names_element(asked: Named) -> bool:
    return bool(asked.ref or asked.selector or asked.role or asked.text)


async def locate(
    page: Page, observer: TabObserver, asked: Named, *, guarded: bool = False
) -> Locator | ElementHandle:
    """An error's message quotes the page, so it has to be scrubbed.

    While the page is `guarded`, whether something matches must say nothing of a field's value.
    An accessible name can hold one, so only whole names match.
    """
    from playwright.async_api import Error

    ways = _ways(asked, guarded)
    try:
        if asked.ref:
            with suppress(Error):
                if element := await (await observer.reader()).element(page, asked.ref):
                    return element
        deadline = time.monotonic() + _APPEAR_S
        while ways and time.monotonic() < deadline:
            for way in ways:
                if found := await matches(page, way):
                    return await _only(page, way, found, asked)
            if found := await _behind_labels(page, asked):
                return await _only(page, None, found, asked)
            await asyncio.sleep(POLL_S)
        raise await _missing(page, asked)
    except Error as error:
        if not (fault := selector_fault(error.message)):
            raise
        step = "Give a CSS selector, or a ref from browser_snapshot."
        raise GapreelError("invalid_request", fault, step) from None


def selector_fault(message: str) -> str | None:
    """What is wrong with a selector, if this error of Playwright's is about that."""
    is_fault = "while parsing" in message or "not a valid" in message
    return message.splitlines()[0].partition(": ")[2] if is_fault else None


async def matches(page: Page, way: Callable[[Frame], Locator]) -> list[Locator]:
    """The first few in each frame."""

    async def within(frame: Frame) -> list[Locator]:
        count = await (found := way(frame)).count()
        # Without a position, Playwright refuses to act if a second match has appeared since.
        return [found] if count == 1 else list(map(found.nth, range(min(count, _MOST_CANDIDATES))))

    return [each for found in await in_frames(page, within) for each in found]


def _ways(asked: Named, guarded: bool) -> list[Callable[[Frame], Locator]]:
    """The most exact first. A ref needs none."""
    selector, role, text = asked.selector, asked.role, asked.text
    if sum(map(bool, (asked.ref, selector, role or text))) != 1:
        raise GapreelError(
            "invalid_request",
            "An element is named in exactly one way.",
            "Give `ref`, or `selector`, or `role` with `text`.",
        )
    if asked.ref and not REF.fullmatch(asked.ref):
        raise GapreelError(
            "invalid_request",
            f"{asked.ref!r} is not an element's ref.",
            "Take one such as e12 from browser_snapshot. A tab's goes in `tab`.",
        )
    if guarded and selector and not _PLAIN_SELECTOR.fullmatch(selector):
        raise GapreelError(
            "forbidden",
            "The page holds a stored secret, which such a selector could test.",
            "Use a ref, a role with its whole text, or a selector of tags, ids and classes.",
        )

    def by_text(exact: bool) -> Callable[[Frame], Locator]:
        if role:
            return lambda frame: frame.get_by_role(cast(Any, role), name=text, exact=exact)
        return lambda frame: frame.get_by_text(str(text), exact=exact)

    if selector:
        return [lambda frame: frame.locator(selector)]
    return [] if asked.ref else [by_text(True), *[by_text(False)] * (not guarded)]


def styled_inputs(frame: Frame, role: str, name: str | None) -> Locator:
    """With those that are hidden, whether or not their labels are shown."""
    named = frame.get_by_role(cast(Any, role), name=name, exact=True, include_hidden=True)
    return named.and_(frame.locator(f"input[type={_STYLED[role]}]"))


async def _behind_labels(page: Page, asked: Named) -> list[Locator]:
    async def within(frame: Frame) -> list[Locator]:
        found = styled_inputs(frame, str(asked.role), asked.text)
        shown = await found.evaluate_all(f"(all) => all.map((each) => !!({FACE})(each))")
        return [found.nth(place) for place, is_shown in enumerate(shown) if is_shown]

    frames = await in_frames(page, within) if asked.role in _STYLED else []
    return [each for found in frames for each in found]


async def _only(
    page: Page, way: Callable[[Frame], Locator] | None, found: list[Locator], asked: Named
) -> Locator:
    if way and len(found) > 1:
        found = await matches(page, lambda frame: way(frame).filter(visible=True)) or found
    if len(found) == 1:
        return found[0]
    raise GapreelError(
        "ambiguous_element",
        f"Several elements match {_quoted(asked)}: {await listed(found)}.",
        "Use one of those selectors, or a ref from browser_snapshot.",
    )


async def _missing(page: Page, asked: Named) -> GapreelError:
    def alike(frame: Frame) -> Locator:
        if asked.role:
            return frame.get_by_role(cast(Any, asked.role))
        return frame.locator(INTERACTIVE).filter(visible=True)

    lack = f"The ref {asked.ref} is stale" if asked.ref else f"Nothing matches {_quoted(asked)}"
    others = await listed(await matches(page, alike))
    return GapreelError(
        "no_element",
        f"{lack}. The page has: {others}." if others else f"{lack}.",
        "Take a new browser_snapshot, and use a ref from it.",
    )


def _quoted(asked: Named) -> str:
    return asked.selector or " ".join(filter(None, (asked.role, asked.text and f"“{asked.text}”")))


async def listed(elements: list[Locator]) -> str:
    described = (each.evaluate(DESCRIBE, timeout=1000) for each in elements[:_MOST_CANDIDATES])
    return "; ".join(
        f"{each['role'] or each['tag']} “{each['name'] or each['text'] or ''}” at {each['css']}"
        for each in await asyncio.gather(*described, return_exceptions=True)
        if isinstance(each, dict)
    )
