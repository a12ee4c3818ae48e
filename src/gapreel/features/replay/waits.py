"""The conditions that a replay waits for: a tab, a dialog, an element, a text and a request."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from gapreel.browser.acts import checks
from gapreel.browser.acts.element import Element
from gapreel.browser.acts.locate import selector_fault
from gapreel.browser.acts.logs import Exchange
from gapreel.browser.tab import Tab
from gapreel.features.replay.finding import Finding
from gapreel.features.replay.look import Sighting, instead
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.spec import model as m
from gapreel.features.replay.stage import Stage
from gapreel.features.replay.verdict import Doubt, Sought
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import Page

T = TypeVar("T")

_PAUSES_S = (0.02, 0.1)
"""Between two looks, at first and at most. A request or a dialog cuts a pause short."""
_LOOK_S = 30
_LOADING_S = 1
_WORDS = """() => {
    const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
    let words = "";
    while (words.length < 20000 && walker.nextNode()) {
        const { data, parentElement: parent } = walker.currentNode;
        const isPrivate = parent.closest("[data-private], [contenteditable], textarea, select");
        if (!isPrivate && parent.checkVisibility({ visibilityProperty: true })) words += data;
        if (getComputedStyle(parent).display !== "inline") words += " ";
    }
    return words;
}"""


class Wait:
    """One step's patience."""

    def __init__(self, stage: Stage, step: m.Step, timeout_ms: int) -> None:
        self._stage = stage
        self._number = step.tab
        self._step = step
        self._has_found = False
        self._began = time.monotonic()
        self._deadline = self._began + timeout_ms / 1000

    @property
    def left_ms(self) -> int:
        return round((self._deadline - time.monotonic()) * 1000)

    async def tab(self) -> Tab:
        async for _ in self._turns():
            if tab := self._stage.tab(self._number):
                return tab
        raise self._no_tab()

    async def dialog(self, message: str | None) -> Tab:
        expected = f"a dialog that says “{message}”" if message else "a dialog"
        async for _ in self._turns():
            for watch in self._stage.watches:
                if (probe := watch.asking) and (dialog := watch.dialog()):
                    if " ".join((message or "").split()) in " ".join(dialog.message.split()):
                        return probe.tab
                    raise Miss("expectation_failed", expected, f"It says “{dialog.message}”.")
        raise Miss("expectation_failed", expected, "None opened.")

    async def element(self, sought: Sought, *, needs: str) -> tuple[Tab, Element, str | None]:
        """With the fallback that found it. It `needs` to be `present`, `visible` or `enabled`.

        A fallback waits until the page is calm, as the one that is going may have a namesake.
        """
        stage, taken = self._stage, self._stage.taken

        async def find(tab: Tab, page: Page) -> tuple[Element, str | None] | Doubt | None:
            # An element that has changed under an act is left to Playwright, which waits for it.
            direct = None if self._has_found else stage.direct(tab)
            finding = Finding(page, direct, self._step, sought, stage.scrubber)
            if element := await finding.at_a_glance(is_owner=stage.caller.is_owner):
                return element, None
            result = await finding.by_looking()
            if not isinstance(result, Sighting):
                return result
            seen = result.match.seen
            if needs != "present" and not seen.is_visible:
                return Doubt("It is there, but hidden.")
            if needs == "enabled" and not seen.is_enabled:
                return Doubt("It is there, but disabled.")
            if result.is_fallback and not self._stage.is_calm(self._began, at_last=is_last):
                return Doubt("The next page was still loading.")
            # Such as the “Delete” that was to open a question with a “Delete” of its own.
            earlier = taken.get((result.frame.url, seen.css, sought.text))
            if result.is_fallback and earlier not in (None, sought.selector):
                return Doubt(f"The only one like it is an earlier step's: {seen}.")
            element = await result.element(sought)
            return (element, result.match.by if result.is_fallback else None) if element else None

        found = None
        async for is_last in self._turns():  # noqa: B007
            tab, found = await self._ask(find)
            if tab and isinstance(found, tuple):
                taken[found[0].frame.url, found[0].locators.css, sought.text] = sought.selector
                self._has_found = True
                return tab, *found
        if isinstance(found, Doubt):
            code = "ambiguous_element" if found.is_ambiguous else "no_element"
            raise Miss(code, str(sought), found.found)
        tab, others = await self._ask(lambda _, page: instead(page, sought))
        raise (
            Miss("no_element", str(sought), others or "Nothing matches.") if tab else self._no_tab()
        )

    async def sight(self, step: m.Expect, expected: str) -> None:
        stage = self._stage
        fits = checks.url_matcher(step.url_pattern or "*", stage.scrubber)

        async def lack(tab: Tab, page: Page) -> str:
            if not fits(page.url):
                return f"The tab is at {page.url}."
            if not step.text:
                return ""
            watch = stage.acts.watch(tab)
            direct = None if watch.had_secret else stage.direct(tab)
            if not (is_shown := bool(direct and await direct.surely_shows(step.text))):
                # Playwright's question would hold up the page that is on its way.
                is_soon = time.monotonic() < min(self._began + _LOADING_S, self._deadline)
                if is_soon and stage.traffic.is_navigating() and not step.absent:
                    return "The next page was still loading."
                is_shown = await checks.shows(page, watch, step.text)
            if is_shown == step.absent:
                return f"It is {'still' if is_shown else 'not'} shown at {page.url}."
            is_early = step.absent and stage.traffic.is_navigating()
            return "The next page was still loading." if is_early else ""

        tab, found = None, None
        async for _ in self._turns():
            tab, found = await self._ask(lack)
            if found == "":
                return
        if not tab:
            raise self._no_tab()
        if step.text and not step.absent:
            _, text = await self._ask(lambda _, page: page.evaluate(_WORDS))
            said = stage.scrubber.excerpt(" ".join(str(text or "").split()), 400)
            found = f"{found} The page says: “{said}”"
        raise Miss("expectation_failed", expected, found or "The page did not answer.")

    async def request(self, step: m.ExpectRequest, expected: str) -> Exchange | None:
        """An absence is watched for until the page is calm, or for the step's own timeout."""
        stage, traffic = self._stage, self._stage.traffic
        alike: list[Exchange] = []
        async for is_last in self._turns():
            alike = traffic.unused(step)
            fitting = [each for each in alike if step.status in (None, each.status)]
            if step.absent and fitting:
                raise Miss("expectation_failed", expected, traffic.told(fitting[0]))
            if step.absent and (is_last or (not step.timeout_ms and stage.is_calm(self._began))):
                return None
            if over := [each for each in fitting if each.status or each.ended or is_last]:
                traffic.use(over)
                return over[0]
            for watch in stage.watches:
                watch.require_no_dialog()
        found = " ".join(map(traffic.told, alike[-3:]))
        raise Miss("expectation_failed", expected, found or "No such request was made.")

    async def _turns(self) -> AsyncIterator[bool]:
        """Each says whether it is the last."""
        pause_s = _PAUSES_S[0]
        while True:
            self._stage.require_admitted()
            is_last = self.left_ms <= 0
            yield is_last
            if is_last:
                return
            await self._stage.change(min(pause_s, self.left_ms / 1000))
            pause_s = min(1.5 * pause_s, _PAUSES_S[1])

    async def _ask(
        self, question: Callable[[Tab, Page], Coroutine[Any, Any, T]]
    ) -> tuple[Tab | None, T | None]:
        """Of the step's tab as it is now: a popup may have opened or closed since the last look."""
        from playwright.async_api import Error

        if not (tab := self._stage.tab(self._number)):
            return None, None
        try:
            page = await self._stage.page(tab)
            within_s = _LOOK_S + max(0, self.left_ms) / 1000
            watch = self._stage.acts.watch(tab)
            return tab, await watch.unless_blocked(tab, question(tab, page), within_s)
        except Error as error:
            # Otherwise the page is between two documents.
            if fault := selector_fault(error.message):
                raise Miss("invalid_request", "a valid selector", fault) from None
        except GapreelError:
            if tab.hold or tab.crashed:
                raise
        return tab, None

    def _no_tab(self) -> Miss:
        return Miss("no_tab", f"tab {self._number}", f"Only {len(self._stage.opened)} opened.")
