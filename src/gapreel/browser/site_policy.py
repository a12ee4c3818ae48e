"""Where a held tab may go. Every request for a document waits here, redirects and popups too."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from gapreel.browser.browser import Browser
from gapreel.browser.tab import Barrier, Hold, Tab
from gapreel.consent.gate import Gate
from gapreel.consent.sites import site_of
from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import BROWSER_NAVIGATE, Operation

_EMPTY = re.compile(r"(about:blank(#.*)?)?|chrome-error://chromewebdata/")


class SitePolicy:
    def __init__(self, gate: Gate, port: int) -> None:
        self.gate = gate
        self._port = f":{port}"

    def is_daemon(self, url: str) -> bool:
        """By the port alone: any name can be made to lead to this machine."""
        return (site_of(url) or "").endswith(self._port)

    def allows(self, hold: Hold, url: str) -> bool:
        """Without asking anybody."""
        site = site_of(url)
        if not site:
            return hold.caller.is_owner or bool(_EMPTY.fullmatch(url))
        return not self.is_daemon(url) and (
            site in hold.visits or self.gate.covers(hold.caller, site)
        )

    def admit(
        self, hold: Hold, url: str, operation: Operation[..., Any, Any] = BROWSER_NAVIGATE
    ) -> None:
        """Raise unless these tabs may show the URL. It may put the question to the user."""
        if self.allows(hold, url):
            return
        site = site_of(url)
        if not site or self.is_daemon(url):
            what = "Gapreel's own port" if site else f"A {url.partition(':')[0][:30]}: address"
            raise GapreelError(
                "forbidden", f"{what} cannot be opened in this tab.", "Use an http or https site."
            )
        cause = f"Visit {hold.scrubber.excerpt(url, 300)}"
        self.gate.confirm_site(hold.caller, operation, site, cause)
        hold.visits.add(site)

    async def judge(
        self, browser: Browser, tab: Tab | None, paused: Json, barred: Callable[[Tab], None]
    ) -> None:
        """`tab` is None for a frame's document, which belongs to the site that embeds it."""
        url, request = paused["request"]["url"], {"requestId": paused["requestId"]}
        passes = False
        try:
            if tab and tab.hold:
                passes = await self._lets_through(tab, tab.hold, url, barred)
            else:
                passes = not (tab and tab.closed)
        finally:
            if passes:
                browser.root.post("Fetch.continueRequest", request)
            else:
                # As when the user presses Stop, the page that was there stays.
                browser.root.post("Fetch.failRequest", {**request, "errorReason": "Aborted"})

    async def _lets_through(
        self, tab: Tab, hold: Hold, url: str, barred: Callable[[Tab], None]
    ) -> bool:
        tab.barrier = None
        while True:
            try:
                self.admit(hold, url)
            except GapreelError as refusal:
                asked = "approval" in refusal.details and not tab.barrier
                barrier = tab.barrier = Barrier(url, refusal, waiting=asked)
                barred(tab)
                if not asked:
                    return False
                answer = await self.gate.answer_to(refusal, hold.caller)
                if tab.barrier is not barrier or tab.hold is not hold:
                    return False
                if answer == "withdrawn":
                    tab.barrier = None
                    return False
            else:
                tab.barrier = None
                return True
