"""The SDK's camera, held to one tab whose pictures are wanted only some of the time."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from gapreel_sdk.cdp.camera import Camera
from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.sessions import CdpSession, Json
from gapreel_sdk.cdp.tab import Tab as Page
from gapreel_sdk.cdp.uplink import Outlet
from gapreel_sdk.cdp.verdict import BEFORE_MS

_LARGEST = (1920, 1200)


class TabCamera(Camera):
    """Its samplers always run, but not its screencast. It follows no popups."""

    def __init__(
        self,
        session: CdpSession,
        target: str,
        outlet: Outlet,
        secrets: Callable[[], Sequence[str]],
    ) -> None:
        super().__init__(session, outlet, (), follow_tabs=False)
        self.page = Page(self, self._root, target)
        self.stirred: Callable[[], None] = lambda: None
        """Called as the page is clicked or typed in."""
        self._secrets = secrets
        self._began_ms = time.time() * 1000
        # Otherwise the first frame, perhaps from before the viewport was set, limits the rest.
        self.screencast.size = _LARGEST
        self.screencast.listen(self.page)
        self._tabs.append(self.page)
        self._developing = self.tasks.spawn(self.frame_queue.develop())

    @property
    def secrets(self) -> Sequence[str]:
        return self._secrets()

    def start_screencast(self) -> None:
        """It sends a frame even if the page is as it last was."""
        self.frame_queue.start_over()
        self.screencast.switch(self.page)

    def stop_screencast(self) -> None:
        self.screencast.switch(None)

    def stale_masks_s(self) -> float:
        """For how long a frame would still be masked for the page before, and need replacing."""
        documents = self.page.histories.get(self.page.target, [])[-2:]
        if len(documents) < 2 or not any(each.boxes for each in documents[0].samples[-1:]):
            return 0
        left_ms = documents[1].painted + BEFORE_MS - time.time() * 1000
        return min(max(0, left_ms), BEFORE_MS) / 1000

    def heard(self, tab: Page, document: Document, report: Json) -> None:
        if report["type"] == "pointer" and report["action"] != "move":
            self.stirred()
        super().heard(tab, document, report)

    def navigated(self, tab: Page) -> None:
        """That is no reason to start the screencast."""

    def _late(self, at: float, until: float) -> None:
        reason = "the daemon fell behind while the page changed"
        self.frame_queue.put({"type": "missing", "at": at, "until": until, "reason": reason})
