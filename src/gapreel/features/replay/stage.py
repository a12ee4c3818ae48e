"""A replay's own tabs, numbered as they open, and whether they can be got on with."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from gapreel.browser.acts import Acts
from gapreel.browser.acts.watch import Watch
from gapreel.browser.browser import Browser
from gapreel.browser.tab import Hold, Tab
from gapreel.features.replay.direct import Direct
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.script import Script
from gapreel.features.replay.spare import Spare
from gapreel.features.replay.traffic import Traffic
from gapreel.recording.caller import Caller
from gapreel.recording.typed import learn
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import BROWSER_NAVIGATE

if TYPE_CHECKING:
    from playwright.async_api import Page

CALM_S = 0.5
"""A page that has been quiet for so long is taken to have done what it was going to."""
_RESTLESS_S = 3
"""Some pages never stop asking their server."""


class Stage:
    """`caller` has a session of the replay's own, which is what makes its context a fresh one."""

    def __init__(
        self, acts: Acts, browser: Browser, caller: Caller, script: Script, size: tuple[int, int]
    ) -> None:
        self.acts = acts
        self.caller = caller
        self.script = script
        self.scrubber = Scrubber()
        for secret in script.secrets:
            learn(self.scrubber, secret)
        self.traffic = Traffic(script.steps, self.scrubber)
        self.opened: list[Tab] = []
        self.acted_at = 0.0
        """When the last step ended that may have set a timer going."""
        self.taken: dict[tuple[str, str, str | None], str | None] = {}
        """The spec's selector for each element that was acted on, by page, place and text."""
        self._browser = browser
        self._viewport = size
        self._visits: set[str] = set()
        self._direct: Direct | None = None
        self._is_over = False
        self._let_go: Callable[[], None] | None = None
        acts.tabs.watchers.append(self._hear)

    def hold(self) -> Hold:
        return Hold(
            self.caller, visits=self._visits, scrubber=self.scrubber, viewport=self._viewport
        )

    async def open(self, spare: Spare | None = None) -> Tab:
        async def opening() -> Tab:
            ready = await spare.take(self._browser, self.hold()) if spare else None
            tab = ready or await self.acts.tabs.open(self._browser, self.hold(), private=True)
            if self._is_over:
                self.acts.tabs.close(tab)
            elif not self._let_go:
                self._let_go = self.acts.tabs.contexts.keep(tab)
            return tab

        # A replay that is stopped meanwhile must leave no tab behind.
        tab = await asyncio.shield(opening())
        for secret in self.script.secrets:
            self.acts.observers.learn(tab, secret)
        return tab

    def close(self) -> None:
        self._is_over = True
        self.acts.tabs.watchers.remove(self._hear)
        if self._let_go:
            self._let_go()
        for tab in self.opened:
            if not tab.closed:
                self.acts.tabs.close(tab)

    @property
    def live(self) -> list[Tab]:
        """The current one is the last."""
        return self.acts.tabs.of_session(self.caller)

    def tab(self, number: int | None) -> Tab | None:
        """None if it has yet to open."""
        if number and number > len(self.opened):
            return None
        live = self.live
        tab = self.opened[number - 1] if number else (live or self.opened)[-1]
        if tab not in live:
            what = "crashed" if tab.crashed else "been closed"
            raise Miss("no_tab", f"tab {self.opened.index(tab) + 1}", f"It has {what}.")
        return tab

    def require_admitted(self) -> None:
        """Raise what the site policy has said, if it has stopped any of the tabs."""
        for tab in self.live:
            if barrier := tab.barrier:
                refusal = barrier.refusal
                final = GapreelError(refusal.code, refusal.message, refusal.next)
                raise refusal if barrier.waiting else final

    async def page(self, tab: Tab) -> Page:
        return await self.acts.page(tab, BROWSER_NAVIGATE)

    def direct(self, tab: Tab) -> Direct | None:
        """None between two documents."""
        camera = self.acts.observers.of(tab).camera
        documents = camera.page.documents if camera else []
        top = [each for each in documents if each.frame == tab.target_id]
        if top and not (self._direct and self._direct.document is top[-1]):
            self._direct = Direct(top[-1], tab.inputs)
        return self._direct if top else None

    def is_calm(self, waiting_since: float, *, at_last: bool = False) -> bool:
        """Whether what the tabs show is what they are going to. Never while a page is coming."""
        now, quiet_since = time.monotonic(), self.traffic.quiet_since()
        if self.traffic.is_navigating():
            return False
        is_quiet = now - max(quiet_since, self.acted_at) >= CALM_S
        return is_quiet or at_last or now - waiting_since >= _RESTLESS_S

    async def change(self, within_s: float) -> None:
        live = self.live
        await (self.acts.watch(live[-1]).change(within_s) if live else asyncio.sleep(within_s))

    @property
    def watches(self) -> set[Watch]:
        return {self.acts.watch(tab) for tab in self.live}

    def _hear(self, event: str, tab: Tab) -> None:
        if event == "held" and tab.hold and tab.hold.caller is self.caller:
            self.opened.append(tab)
            self.acts.watch(tab).logs.heard = self.traffic.heard
