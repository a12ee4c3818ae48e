"""What watches one held tab: its samplers, its dialogs, and its pictures when they are wanted."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn, Protocol, TypeVar

from gapreel.browser.connection import Session
from gapreel.browser.observing.camera import TabCamera
from gapreel.browser.observing.tree import TreeReader
from gapreel.browser.patience import answer_of
from gapreel.browser.site_policy import SitePolicy
from gapreel.browser.tab import Hold, Tab
from gapreel.media.picture import MaskedJpeg, Size
from gapreel.recording import tab_messages as m
from gapreel_sdk.cdp.camera import check_version
from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.sessions import CdpError, Json, Tasks
from gapreel_sdk.cdp.verdict import BEFORE_MS
from gapreel_sdk.errors import GapreelError

T = TypeVar("T")

_LINGERING_S = 1.0
"""For this long after a navigation, a picture may still be of the page before."""
_LAST_CHANGE_S = 0.08
_SETTLING_S = 0.6
"""A page that keeps moving is taken as it is after this long."""
_DRAINING_S = 2.0
_FRAME_S = 2.0
_TIDYING_S = 10
_MOST_VISITS = 200


class Frame(NamedTuple):
    head: m.FrameHead
    jpeg: bytes

    @property
    def picture(self) -> MaskedJpeg:
        return MaskedJpeg(self.jpeg, self.head.verdict.boxes)


class Audience(Protocol):
    def secrets_for(self, observer: TabObserver) -> Sequence[str]:
        """The values that its pages should look out for."""

    def typed(self, observer: TabObserver, secret: m.Secret) -> None: ...

    def driven(self, observer: TabObserver) -> None: ...

    def see(self, observer: TabObserver, item: Frame | m.Message) -> bool:
        """False if there was no room for it."""


class TabObserver:
    """The `Outlet` of its camera."""

    def __init__(self, tab: Tab, hold: Hold, site_policy: SitePolicy, audience: Audience) -> None:
        self.tab = tab
        self.hold = hold
        """It outlasts the tab's, for the frames that are still on their way."""
        self.camera: TabCamera | None = None
        self.dialog: str | None = None
        """The kind that is open."""
        self._site_policy = site_policy
        self._audience = audience
        self._session: Session | None = None
        self._reader: TreeReader | None = None
        self._trouble: GapreelError | None = None
        self._viewers: set[object] = set()
        self._latest: Frame | None = None
        self._visits = deque([(0.0, tab.url)], _MOST_VISITS)
        self._blocked = asyncio.Event()
        self._retry: asyncio.TimerHandle | None = None
        self._closed = False
        self._tasks = Tasks()
        self._starting = self._tasks.spawn(self._start())

    async def ready(self) -> TabCamera:
        await asyncio.wait([self._starting])
        if self._trouble:
            raise self._trouble
        if self._closed or not self.camera:
            raise self.tab.lost()
        return self.camera

    async def reader(self) -> TreeReader:
        page = (await self.ready()).page
        self._reader = self._reader or TreeReader(page)
        return self._reader

    def watch(self, viewer: object) -> None:
        """Frames flow for as long as anybody watches."""
        self._viewers.add(viewer)
        self._cast_if_watched()

    def unwatch(self, viewer: object) -> None:
        self._viewers.discard(viewer)
        if not self._viewers:
            self._latest = None
            if self.camera:
                self.camera.stop_screencast()

    async def picture(self, within_s: float) -> Frame | None:
        """The page as it has come to be. None if no safe picture of that can be had in time."""
        viewer, asked_at = object(), time.time()
        with suppress(TimeoutError):
            try:
                async with asyncio.timeout(within_s):
                    camera = await self.ready()
                    frame_queue = camera.frame_queue
                    frame_queue.parting = True
                    await asyncio.sleep(_LAST_CHANGE_S)
                    await asyncio.sleep(camera.stale_masks_s())
                    while not self._closed:
                        self.watch(viewer)
                        await frame_queue.picture(time.time() + _SETTLING_S, within_s)
                        # A frame that repeats the latest is not sent, but counts as shown.
                        if self._latest and camera.page.shown_at >= asked_at * 1000:
                            return self._latest
                        await asyncio.sleep(BEFORE_MS / 1000)
            finally:
                self.unwatch(viewer)
                if self.camera:
                    self.camera.frame_queue.parting = self._closed
        return None

    async def catch_up(self) -> None:
        """Have every document report what has been typed. One that goes or hangs is passed over."""
        page = (await self.ready()).page

        async def ask(document: Document) -> None:
            with suppress(CdpError, TimeoutError):
                async with asyncio.timeout(None if document.frame == page.target else _FRAME_S):
                    await document.inspect("() => null")

        await asyncio.gather(*map(ask, page.documents))

    async def measure(self) -> Size | None:
        """The viewport, scroll bars included."""
        page = (await self.ready()).page
        with suppress(CdpError):
            view = (await page.session.send("Page.getLayoutMetrics"))["cssVisualViewport"]
            for document in page.documents:
                if document.frame == page.target:
                    sides = await document.inspect("() => [innerWidth, innerHeight]")
                    return Size(*(max(1, round(side * view.get("zoom", 1))) for side in sides))
        return None

    async def unless_blocked(self, work: Awaitable[T], within_s: float) -> T:
        return await answer_of(self.tab, work, within_s, self._until_blocked())

    def barred(self) -> None:
        self._blocked.set()

    async def close(self) -> None:
        """Frames that were taken before now still go out."""
        self._closed = True
        self._blocked.set()
        self._tasks.cancel()
        if camera := self.camera:
            camera.stop_screencast()
            camera.frame_queue.parting = True
            if self.tab.closed or self.tab.crashed:
                camera.page.abandon()
            with suppress(TimeoutError):
                await asyncio.wait_for(camera.frame_queue.emptied(), _DRAINING_S)
            await camera.release()
        if self._session:
            self._session.detach()

    def send(self, message: Json) -> None:
        told = m.MESSAGE.validate_python(message)
        if isinstance(told, m.Secret):
            self._audience.typed(self, told)
        elif not isinstance(told, m.Stop) and self._may_show(told.at):
            self._audience.see(self, told)

    def send_frame(self, head: Json, jpeg: bytes) -> bool:
        frame = Frame(m.FrameHead.model_validate(head), jpeg)
        if not self._may_show(frame.head.at):
            self._latest = None
            self._audience.see(self, m.Unshown(type="barred", at=frame.head.at))
            # A still page sends nothing when it is allowed, or when the last one is out of view.
            if self._retry:
                self._retry.cancel()
            self._retry = asyncio.get_running_loop().call_later(_LINGERING_S, self._cast_if_watched)
            return True
        self._latest = frame if self._viewers else None
        return self._audience.see(self, frame)

    def _may_show(self, at: float) -> bool:
        """Whether the holder may see every page that the tab has shown since just before then."""
        for since, url in reversed(self._visits):
            if not self._site_policy.allows(self.hold, url):
                return False
            if since < at - _LINGERING_S:
                break
        return True

    def _cast_if_watched(self) -> None:
        if self.camera and self._viewers and not self._closed:
            self.camera.start_screencast()

    async def _until_blocked(self) -> NoReturn:
        while True:
            if self._closed:
                raise self.tab.lost()
            if self.dialog:
                raise GapreelError(
                    "dialog_open",
                    f"{self.tab.ref} shows a dialog ({self.dialog}), and waits for its answer.",
                    "Answer it with browser_dialog.",
                )
            self._blocked.clear()
            await self._blocked.wait()
            if (barrier := self.tab.barrier) and barrier.waiting:
                raise barrier.refusal

    async def _start(self) -> None:
        try:
            check_version(self.tab.browser.version["product"])
            session = self._session = await self.tab.browser.attach(self.tab.target_id)
            camera = TabCamera(
                session, self.tab.target_id, self, lambda: self._audience.secrets_for(self)
            )
            camera.page.is_popup = bool(self.tab.opener)
            camera.stirred = lambda: self._audience.driven(self)
            session.on("Page.frameNavigated", lambda event: self._navigated(event["frame"]))
            session.on("Page.javascriptDialogOpening", lambda event: self._shows(event["type"]))
            session.on("Page.javascriptDialogClosed", lambda _: self._shows(None))
            self.camera = camera
            # What is committed: the tab's own URL may be one that it is only on its way to.
            tree, _ = await asyncio.gather(session.send("Page.getFrameTree"), camera.page.prepare())
            self._visits[0] = 0.0, tree["frameTree"]["frame"]["url"].removeprefix(":")
        except GapreelError as error:
            self._trouble = error
        except CdpError as error:
            self._trouble = GapreelError(
                "capture_unavailable",
                f"The secure fields of {self.tab.ref} cannot be watched: {error}",
                "Open another tab with browser_tab_new.",
            )
        else:
            self._cast_if_watched()
            self._tasks.spawn(self._tidy(camera))
            return
        self.camera, camera_left = None, self.camera
        if not (self._session and self._session.ended):
            lost = m.Lost(type="lost", at=time.time(), reason="the tab cannot be filmed")
            self._audience.see(self, lost)
        if camera_left:
            try:
                await camera_left.release()
            finally:
                # The observer may be closed meanwhile, and no longer knows this camera.
                camera_left.tasks.cancel()

    async def _tidy(self, camera: TabCamera) -> None:
        """Samples are otherwise forgotten only as frames pass."""
        while True:
            await asyncio.sleep(_TIDYING_S)
            camera.page.forget_before(time.time() * 1000)

    def _navigated(self, frame: Json) -> None:
        if frame["id"] == self.tab.target_id:
            self._visits.append((time.time(), frame["url"]))
            if self.hold.relays:
                self._audience.driven(self)

    def _shows(self, dialog: str | None) -> None:
        self.dialog = dialog
        self._blocked.set()
