"""Opening and claiming tabs, and getting one ready for a call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gapreel.browser.browser import MANAGED
from gapreel.browser.tab import Hold, Tab
from gapreel.consent.sites import site_of
from gapreel.features import services as s
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import Page

_USER_TABS = "browser:user_tabs"


async def ready(
    acts: s.Acts, caller: s.Caller, operation: o.Operation[..., Any, Any], ref: str | None
) -> tuple[Tab, Page]:
    """The session's tab, if the caller may see what it shows. It raises before anything is done."""
    tab = acts.tabs.find(caller, ref)
    if tab.barrier and tab.barrier.waiting:
        acts.tabs.site_policy.admit(tab.held(), tab.barrier.url, operation)
    return tab, await acts.page(tab, operation)


def state_of(tab: Tab) -> r.TabState:
    scrubber = tab.hold.scrubber if tab.hold else Scrubber()
    return r.TabState(
        ref=tab.ref, url=scrubber.excerpt(tab.url, 500), title=scrubber.excerpt(tab.title, 200)
    )


@dataclass
class TabAccess:
    """How a caller comes to hold a tab."""

    consent: s.Gate
    tabs: s.Tabs
    browsers: s.Browsers

    async def new_tab(self, caller: s.Caller, asked: a.BrowserTabNew, url: str | None) -> Tab:
        """Still empty, but only opened once the caller may go on to `url`."""
        hold = Hold(caller)
        if asked.browser in (None, MANAGED):
            browser = await self.browsers.managed(caller.desktop)
        else:
            self.consent.require(caller, o.BROWSER_TAB_NEW, _USER_TABS)
            if asked.private or asked.browser not in self.browsers.connected:
                raise GapreelError(
                    "no_browser",
                    "Only the managed browser has private tabs."
                    if asked.private
                    else f"No browser named {asked.browser!r} is connected.",
                    "Leave `browser` out, or take one from gapreel_status.",
                )
            browser = self.browsers.connected[str(asked.browser)]
        if url:
            self.tabs.site_policy.admit(hold, url, o.BROWSER_TAB_NEW)
        return await self.tabs.open(browser, hold, private=asked.private)

    def claimable(self, caller: s.Caller) -> list[Tab]:
        """Tabs of the user's, and the caller's own from other sessions. Never Gapreel's window."""
        own = self.tabs.of_session(caller)

        def offered(tab: Tab) -> bool:
            holder = tab.hold and tab.hold.caller
            if caller.is_owner or (holder and holder.name == caller.name):
                return True
            is_users = not holder or holder.is_owner
            return is_users and bool(site_of(tab.url)) and self.consent.holds(caller, _USER_TABS)

        others = (tab for tab in self.tabs.all.values() if tab not in own)
        return [
            tab for tab in others if offered(tab) and not self.tabs.site_policy.is_daemon(tab.url)
        ]

    def claim(self, caller: s.Caller, ref: str) -> Tab:
        tab = self.tabs.all.get(ref)
        if tab and tab in self.tabs.of_session(caller):
            self.tabs.make_current(tab)
            return tab
        holder = tab and tab.hold and tab.hold.caller
        is_users = not holder or holder.is_owner
        if tab and is_users:
            self.consent.require(caller, o.BROWSER_TAB_CLAIM, _USER_TABS)
        if not tab or tab not in self.claimable(caller):
            raise GapreelError(
                "no_tab", f"There is no tab {ref} to claim.", "Take one from browser_tab_list."
            )
        shown, site = state_of(tab), site_of(tab.url)
        whose = "your tab" if is_users else "its other session's tab"
        cause = f"Take over {whose} “{shown.title}”, on {site or 'no site'}."
        self.consent.confirm(caller, o.BROWSER_TAB_CLAIM, {"tab": ref, "site": site}, cause)
        claimed = not tab.hold or tab.hold.claimed or (is_users and not caller.is_owner)
        hold = Hold(caller, claimed, {site} if site else set())
        if tab.hold:
            hold.scrubber = tab.hold.scrubber
        self.tabs.take(tab, hold)
        return tab
