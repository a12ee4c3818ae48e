"""Following a page, its popups and its new tabs, and keeping one of them on air."""

from __future__ import annotations

import asyncio
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress

from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.frame_queue import ClosedPopup, FrameQueue
from gapreel_sdk.cdp.screencast import Screencast
from gapreel_sdk.cdp.sessions import CdpError, CdpSession, Json, Session, Tasks
from gapreel_sdk.cdp.tab import Tab
from gapreel_sdk.cdp.uplink import Outlet
from gapreel_sdk.cdp.verdict import BEFORE_MS, Screen, locate
from gapreel_sdk.errors import GapreelError

_FIRST_PICTURE_S = 3.0
_LAST_PICTURE_S = 1.5
_LAST_CHANGE_S = 0.08
"""How long what a script has just done may take to arrive as a frame."""
_SAME_CLOCK_MS = 1000
_MOST_SECRETS = 200
_OLDEST_CHROMIUM = 140
"""The first whose `DOM.getOuterHTML` shows closed shadow roots."""


def check_version(product: str) -> None:
    if int(product.rpartition("/")[2].partition(".")[0]) < _OLDEST_CHROMIUM:
        raise GapreelError(
            "capture_unavailable",
            f"{product} cannot show Gapreel all of a page's secure fields.",
            f"Use Chromium {_OLDEST_CHROMIUM} or later.",
        )


class Camera:
    """The `Crew` of its tabs."""

    def __init__(
        self, raw: CdpSession, uplink: Outlet, selectors: Sequence[str], follow_tabs: bool
    ) -> None:
        self.name = f"gapreel_{os.urandom(6).hex()}"
        self.selectors = selectors
        self.tasks = Tasks()
        self.screencast = Screencast(
            self.tasks, lambda shot: self.frame_queue.put(shot), self._late
        )
        self.frame_queue = FrameQueue(uplink, self.screencast, lambda: self._tabs)
        self._root = Session(raw)
        self._uplink = uplink
        self._follow_tabs = follow_tabs
        self._tabs: list[Tab] = []
        """The one on air is last."""
        self._typed: dict[str, str] = {}
        self._known_targets: set[str] = set()
        self._context: str | None = None
        self._began_ms = 0.0

    @property
    def secrets(self) -> Sequence[str]:
        return list(dict.fromkeys(self._typed.values()))[-_MOST_SECRETS:]

    async def start(self) -> None:
        """Returns once there is a picture that is safe to show, or none seems to be near."""
        root = self._root
        await self._check_page()
        info = (await root.send("Target.getTargetInfo"))["targetInfo"]
        self._context = info.get("browserContextId")
        self._developing = self.tasks.spawn(self.frame_queue.develop())
        root.on("close", lambda _: self._close_all())
        root.on("Inspector.detached", lambda _: self._close_all())
        await self._add(Tab(self, root, info["targetId"]))
        with suppress(CdpError):
            # A session that is confined to one tab can still film that tab.
            targets = (await root.send("Target.getTargets"))["targetInfos"]
            self._known_targets = {each["targetId"] for each in targets}
            root.on("Target.targetCreated", lambda event: self._created(event["targetInfo"]))
            await root.send("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])
        await self.frame_queue.picture(0, _FIRST_PICTURE_S)

    async def stop(self) -> None:
        """Wait for the picture that the page has come to, and for all that is still on its way."""
        self.frame_queue.parting = True
        if self._tabs:
            await asyncio.sleep(_LAST_CHANGE_S)
            self.frame_queue.ask_again()
            await self.frame_queue.picture(time.time() + BEFORE_MS / 1000, _LAST_PICTURE_S)
        self.screencast.switch(None)
        ends = [self._developing, self.tasks.spawn(self.frame_queue.emptied())]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)

    async def release(self) -> None:
        self.screencast.switch(None)
        parting = [self.tasks.spawn(tab.release()) for tab in self._tabs]
        parting.append(
            self.tasks.spawn(self._root.send("Target.setDiscoverTargets", discover=False))
        )
        await asyncio.wait(parting, timeout=1)
        self._tabs.clear()
        self._typed.clear()
        self._root.end()
        self.tasks.cancel()

    def heard(self, tab: Tab, document: Document, report: Json) -> None:
        if report["type"] == "activity":
            if tab is self.screencast.tab and not tab.is_only_spinning:
                self.screencast.resume()
            return
        if report["type"] == "screenshot":
            self.frame_queue.unsettle(report["at"])
            return
        if report["type"] == "secret":
            field = f"{document.serial}:{report['field']}"
            self._typed[field] = report["value"]
            self._uplink.send({"type": "secret", "field": field, "value": report["value"]})
            return
        if report["action"] != "move":
            self.navigated(tab)
        if tab is self.screencast.tab and (screen := self.screencast.latest):
            self._point(tab, document, report, Screen(*screen.size, tab.zooms))

    def navigated(self, tab: Tab) -> None:
        if tab in self._tabs and tab is not self.screencast.tab:
            self._tabs.remove(tab)
            self._tabs.append(tab)
            self.screencast.switch(tab)

    def diagnosed(self, at: float, message: Json) -> None:
        # Enabling a domain repeats what the page said before the recording began.
        if at >= self._began_ms:
            self.frame_queue.put({**message, "at": self.screencast.seconds(at)})

    async def _check_page(self) -> None:
        """Check the browser and the selectors, and compare its clock with ours."""
        check_version((await self._root.send("Browser.getVersion"))["product"])
        frame = (await self._root.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        # In a world of its own, since a test may have replaced the page's clock.
        world = await self._root.send("Page.createIsolatedWorld", frameId=frame)
        asked_ms = time.time() * 1000
        # CSS forgives an unclosed quote or bracket, which would swallow the selectors after it.
        answer = await self._root.send(
            "Runtime.evaluate",
            expression=f"[Date.now(), {json.dumps(list(self.selectors))}.filter(selector => {{"
            "try { return !document.createElement('g-r').matches(selector + ',g-r'); }"
            "catch { return true; }})]",
            contextId=world["executionContextId"],
            returnByValue=True,
        )
        self._began_ms, wrong = answer["result"]["value"]
        if wrong:
            raise GapreelError(
                "invalid_request",
                f"`secure` holds something that is not a CSS selector: {wrong[0]!r}.",
                "Use plain CSS; Playwright's own selectors, such as text=, do not work here.",
            )
        now_ms = time.time() * 1000
        if not asked_ms - _SAME_CLOCK_MS < self._began_ms < now_ms + _SAME_CLOCK_MS:
            self.screencast.skew_ms = (asked_ms + now_ms) / 2 - self._began_ms

    async def _add(self, tab: Tab) -> None:
        tab.session.on("Inspector.targetCrashed", lambda _: self._remove(tab, "the page crashed"))
        self.screencast.listen(tab)
        self._tabs.append(tab)
        await asyncio.gather(tab.prepare(), tab.session.send("Inspector.enable"))
        self.navigated(tab)

    def _created(self, info: Json) -> None:
        opened_by_ours = any(tab.target == info.get("openerId") for tab in self._tabs)
        new_tab = self._follow_tabs and info.get("browserContextId") == self._context
        if info["targetId"] not in self._known_targets and (
            opened_by_ours or (new_tab and not info.get("openerId"))
        ):
            self.tasks.spawn(self._attach(info["targetId"], is_popup=opened_by_ours))

    async def _attach(self, target: str, *, is_popup: bool) -> None:
        since, send = self._browser_ms(), self._root.send

        def closed(tab: Tab | None) -> None:
            if is_popup:
                self.frame_queue.put(ClosedPopup(tab, since, self._browser_ms()))
            if tab:
                self._remove(tab)

        try:
            attached = await send("Target.attachToTarget", targetId=target, flatten=False)
        except CdpError:
            return closed(None)
        tab: Tab = Tab(self, self._root.child(attached["sessionId"], lambda: closed(tab)), target)
        tab.is_popup = is_popup
        return await self._add(tab)

    def _browser_ms(self) -> float:
        return time.time() * 1000 - self.screencast.skew_ms

    def _remove(self, tab: Tab, reason: str = "the page was closed") -> None:
        if tab not in self._tabs:
            return
        self._tabs.remove(tab)
        tab.abandon()
        if "crashed" in reason:
            self.frame_queue.put(
                {"type": "diagnostic", "at": time.time(), "problem": "crash", "message": reason}
            )
        if tab is self.screencast.tab or not self._tabs:
            self.screencast.switch(self._tabs[-1] if self._tabs else None)
        if not self._tabs:
            self.frame_queue.put({"type": "lost", "at": time.time(), "reason": reason})

    def _close_all(self) -> None:
        for tab in list(self._tabs):
            self._remove(tab)

    def _late(self, at: float, until: float) -> None:
        reason = "the script was blocked, as by time.sleep, while the page changed"
        self.frame_queue.put({"type": "missing", "at": at, "until": until, "reason": reason})

    def _point(self, tab: Tab, document: Document, report: Json, screen: Screen) -> None:
        point, element = report["point"], report["element"]
        boxes = [
            box and locate(tab.histories, tab.target, document.frame, tuple(box), screen)
            for box in (point and point * 2, element and element["box"])
        ]
        self.frame_queue.put(
            {
                "type": "pointer",
                "at": self.screencast.seconds(report["at"]),
                "action": report["action"],
                "point": boxes[0] and boxes[0][:2],
                "element": element and {**element, "box": boxes[1]},
            }
        )
