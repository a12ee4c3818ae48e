"""One try for a step's element: directly if nothing is amiss, and else through Playwright."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeGuard

from gapreel.browser.acts.element import Element
from gapreel.features.replay.direct import Direct, Held, is_plain
from gapreel.features.replay.look import Sighting, glanced, look
from gapreel.features.replay.spec import model as m
from gapreel.features.replay.verdict import Doubt, Sought
from gapreel.timeline.scrub import Scrubber

if TYPE_CHECKING:
    from playwright.async_api import Page

_GLANCED = (m.Click, m.Hover)
_OWNERS_GLANCED = (*_GLANCED, m.Fill, m.Select, m.Upload)
_REACH_MS = 1000
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@dataclass
class Finding:
    page: Page
    direct: Direct | None
    step: m.Step
    sought: Sought
    scrubber: Scrubber

    async def at_a_glance(self, *, is_owner: bool) -> Element | None:
        """The usual case, in which nothing has changed, at a fraction of the cost of a `look`."""
        direct, sought = self.direct, self.sought
        if not (direct and (seen := await direct.glance(sought))):
            return None
        if not is_plain(self.step, seen):
            # What the user may have to confirm is done to the very element that was judged.
            kinds = _OWNERS_GLANCED if is_owner else _GLANCED
            element = glanced(self.page, sought, seen)
            is_agreed = isinstance(self.step, kinds) and await element.locator.count() == 1
            return element if is_agreed else None
        if isinstance(self.step, m.Click):
            # It may be redrawn while it is watched for two frames.
            seen = await direct.glance(sought) if await direct.stands(seen.css) else None
        return Held(**vars(glanced(self.page, sought, seen)), direct=direct) if seen else None

    async def by_looking(self) -> Sighting | Doubt | None:
        """A list that is sorted behind a loading screen puts other rows in the same nodes.

        So one of several look-alikes is clicked only once such a screen could have come, and gone.
        """
        first = await self._look()
        if not (isinstance(self.step, m.Click) and isinstance(first, Sighting)):
            return first
        seen, direct = first.match.seen, self.direct
        is_easy = self._is_usual(first) and is_plain(self.step, seen)
        if direct and is_easy and await direct.stands(seen.css):
            second = await self._look()
            if self._is_usual(second) and second.match.seen.css == seen.css:
                return replace(second, direct=direct)
        elif self.sought.near or self.sought.nth is not None:
            await self.page.evaluate(_TWO_FRAMES)
        elif not first.has_rivals:
            return first
        return await self._once_reachable()

    async def _once_reachable(self) -> Sighting | Doubt | None:
        """By the pointer. What else may be wrong with it is for the next look to say."""
        from playwright.async_api import TimeoutError as Late

        result = await self._look()
        if not (isinstance(result, Sighting) and result.has_rivals):
            return result
        if result.match.seen.is_visible and (element := await result.element(self.sought)):
            try:
                label, position = await element.under_pointer()
                target = label if position else element.handle
                await target.hover(position=position, trial=True, timeout=_REACH_MS)
            except Late:
                return Doubt("Another element covers it, or it keeps moving.")
        return await self._look()

    def _is_usual(self, result: Sighting | Doubt | None) -> TypeGuard[Sighting]:
        main = self.page.main_frame
        return isinstance(result, Sighting) and result.frame is main and not result.is_fallback

    async def _look(self) -> Sighting | Doubt | None:
        return await look(self.page, self.sought, self.scrubber)
