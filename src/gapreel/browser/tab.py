"""One page of a connected browser, and who holds it."""

from __future__ import annotations

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gapreel.browser.browser import Browser
from gapreel.browser.facade import Facade
from gapreel.recording.caller import Caller
from gapreel.recording.live import Origin
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import Page

OBSERVED = Origin("browser")
"""Of the steps that Gapreel itself takes or sees in a tab."""


@dataclass
class Barrier:
    """A navigation that the site policy did not let through."""

    url: str
    refusal: GapreelError
    waiting: bool
    """The user has been asked, and it goes on by itself if they agree."""


@dataclass(eq=False)
class Hold:
    """One session's hold on a tab and on the popups that it opens."""

    caller: Caller
    claimed: bool = False
    """It was the user's, so it is given back instead of closed."""
    visits: set[str] = field(default_factory=set)
    """The sites that the user has allowed for these tabs only."""
    scrubber: Scrubber = field(default_factory=Scrubber)
    """Knows what has been in their secure fields. All that an agent is told passes through it."""
    relays: int = 0
    """How many DevTools clients are connected."""
    viewport: tuple[int, int] | None = None
    """Of a managed tab, if not the usual one."""

    def is_of(self, caller: Caller) -> bool:
        return (self.caller.name, self.caller.session) == (caller.name, caller.session)


@dataclass(eq=False)
class Tab:
    ref: str
    browser: Browser
    info: Json
    """The protocol's `TargetInfo`, kept current."""
    opener: Tab | None = None
    hold: Hold | None = None
    barrier: Barrier | None = None
    has_asked: bool = False
    """Whether it has requested a document yet."""
    crashed: bool = False
    closed: bool = False
    holds_secret: bool = False
    """A stored secret has been filled into the present document."""
    scripted: bool = False
    """A caller's own JavaScript has run in the present document."""
    left_scripted_at: str | None = None
    """Its address when an agent or a script gave it back with their JavaScript in it."""
    inputs: Counter[str] = field(default_factory=Counter)
    """What Playwright has sent it, by the event's type or else the command's name."""
    used_at: float = 0
    driving: asyncio.Task[Page] | None = None
    attached: tuple[Page, Facade] | None = None
    """Playwright, if it was given the tab before any session was."""
    releases: list[Callable[[], object]] = field(default_factory=list)
    """Each is called once, when the hold ends or the tab does."""

    @property
    def target_id(self) -> str:
        return str(self.info["targetId"])

    @property
    def context(self) -> str | None:
        return self.info.get("browserContextId")

    @property
    def url(self) -> str:
        return str(self.info["url"])

    @property
    def is_users(self) -> bool:
        """Whether it is given back, not closed, when its holder loses it."""
        return not self.browser.is_managed or bool(self.hold and self.hold.claimed)

    @property
    def title(self) -> str:
        """Empty where the browser shows the URL instead, half decoded, as no scrubber knows it."""
        title = str(self.info["title"])
        host = self.url.partition("://")[2].partition("/")[0].removeprefix("www.")
        stands_in = host and re.match(rf"(\w+://)?(www\.)?{re.escape(host)}[/?#]", title)
        return "" if stands_in else title

    def lost(
        self, next: str = "Open another with browser_navigate or browser_tab_new."
    ) -> GapreelError:
        what = "crashed" if self.crashed else "been closed or taken back"
        what = "gone with its browser" if self.browser.root.ended else what
        return GapreelError("no_tab", f"{self.ref} has {what}.", next)

    def held(self) -> Hold:
        if not self.hold:
            raise self.lost()
        return self.hold

    def ancestors(self) -> Iterator[Tab]:
        tab = self
        while tab.opener:
            yield (tab := tab.opener)
