"""`AsyncBrowserRecorder` and its sync twin."""

from __future__ import annotations

import asyncio
import inspect
import itertools
import os
import time
import warnings
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self, TypedDict, TypeVar, Unpack, overload

from pydantic import ValidationError

from gapreel_sdk import arguments as a
from gapreel_sdk.cdp.camera import Camera
from gapreel_sdk.cdp.sessions import CdpError, CdpSession, SocketSession
from gapreel_sdk.cdp.uplink import Uplink
from gapreel_sdk.client import Client
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.results import Export, Stopped
from gapreel_sdk.wire import Wire

T = TypeVar("T")

_DEFAULT_SIZE = (1280, 720)
_START_TIMEOUT_S = 30


class Options(TypedDict, total=False):
    label: str | None
    project: str | None
    profile: a.Profile
    secure: Sequence[str]
    """CSS selectors of further elements to black out."""
    follow_tabs: bool
    """False films only the page and what it opens, not other new tabs of its context."""
    session: str | None
    home: str | os.PathLike[str] | None


class AsyncBrowserRecorder:
    """Films a Chromium page, its popups and its new tabs. Get one from a `start_` method.

    If its session has an open recording, as inside `gapreel run`, it joins that one.
    """

    recording_id: str
    joined: bool

    def __init__(self, session: CdpSession, owned: bool, options: Options) -> None:
        if unknown := set(options) - Options.__optional_keys__:
            raise TypeError(f"unexpected option {unknown.pop()!r}")
        secure = options.get("secure") or ()
        selectors = [secure] if isinstance(secure, str) else list(secure)
        wire = Wire(Home(options.get("home")), options.get("session"))
        self._options = options
        self._owned: Any = session if owned else None
        self._client = Client(session=wire.session, home=wire.home.path)
        self._uplink = Uplink(wire)
        self._camera = Camera(session, self._uplink, selectors, options.get("follow_tabs", True))
        self._steps = itertools.count()
        self._stopping: asyncio.Future[Stopped] | None = None

    @classmethod
    async def start_playwright(cls, page: Any, **options: Unpack[Options]) -> Self:
        """Attach to a live Playwright page."""
        try:
            session = await page.context.new_cdp_session(page)
        except Exception as error:
            raise _unfilmable(error) from error
        return await cls(session, True, options)._start()

    @classmethod
    async def start_cdp(cls, session: CdpSession | str, /, **options: Unpack[Options]) -> Self:
        """Attach through a page's session, which nothing else should use, or its WebSocket URL."""
        if not isinstance(session, str):
            return await cls(session, False, options)._start()
        try:
            own = await SocketSession.open(session)
        except Exception as error:
            raise _unfilmable(error) from error
        return await cls(own, True, options)._start()

    @classmethod
    async def start_browser_use(cls, browser_session: Any, **options: Unpack[Options]) -> Self:
        """Attach to the tab that a started browser-use `BrowserSession` has in focus."""
        # On a connection of its own: browser-use's keeps only one listener for each event.
        browser, _, _ = str(browser_session.cdp_url).partition("/devtools/browser/")
        target = browser_session.agent_focus_target_id
        if not target:
            raise _unfilmable("the BrowserSession has not been started")
        return await cls.start_cdp(f"{browser.rstrip('/')}/devtools/page/{target}", **options)

    @overload
    async def step(self, label: str, action: Callable[[], Awaitable[T]]) -> T: ...
    @overload
    async def step(self, label: str, action: Callable[[], T]) -> T: ...
    async def step(self, label: str, action: Callable[[], Any]) -> Any:
        """Run `action` as a labelled step, and give its result. If it raises, the step failed."""
        with self._stepping(label):
            result = action()
            return await result if inspect.isawaitable(result) else result

    async def mark(self, note: str, severity: a.Severity = "info") -> None:
        """Note this moment, which the reel keeps."""
        asked = _checked("rec_mark", a.RecMark, note, severity)
        self._say("mark", note=asked.note, severity=asked.severity)

    async def stop(self) -> Stopped:
        """Film the page as it ended, and stop. A joined recording goes on. Safe to repeat."""
        self._stopping = self._stopping or asyncio.ensure_future(self._stop())
        return await asyncio.shield(self._stopping)

    async def export(
        self, profile: a.Profile | None = None, max_seconds: int | None = None
    ) -> Export:
        """Stop if need be, and wait for the reel."""
        # What was filmed before a daemon died can still be exported.
        with suppress(GapreelError):
            await self.stop()
        return await asyncio.to_thread(_reel, self._client, self.recording_id, profile, max_seconds)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.stop()
        except GapreelError as error:
            warnings.warn(f"{self.recording_id} did not stop cleanly: {error}", stacklevel=2)

    async def _start(self) -> Self:
        given = {name: self._options.get(name) for name in ("label", "project", "profile")}
        try:
            await asyncio.to_thread(self._client.rec_status)
            async with asyncio.timeout(_START_TIMEOUT_S):
                await self._camera.start()
            opening = {
                **{name: value for name, value in given.items() if value is not None},
                "size": self._camera.screencast.size or _DEFAULT_SIZE,
                "pictured": self._uplink.has_frame,
            }
            started = await self._uplink.open(opening)
        except BaseException as error:
            await self._let_go()
            if isinstance(error, CdpError | TimeoutError):
                raise _unfilmable(str(error) or "it does not answer") from error
            raise
        self.recording_id, self.joined = started["recording_id"], started["joined"]
        return self

    @contextmanager
    def _stepping(self, label: str) -> Iterator[None]:
        key = next(self._steps)
        self._say(
            "begin", key=key, label=_checked("rec_action_begin", a.RecActionBegin, label).label
        )
        try:
            yield
        except BaseException as error:
            # Playwright's call log quotes what was to be typed, even if it never was.
            message = f"{type(error).__name__}: {error}".partition("\nCall log:")[0]
            status = "failed" if isinstance(error, Exception) else "unfinished"
            self._say("end", key=key, status=status, error=message[:100_000])
            raise
        self._say("end", key=key, status="ok")

    def _say(self, type: str, **fields: object) -> None:
        if not self._stopping:
            self._camera.screencast.hurry()
            self._camera.frame_queue.put({"type": type, "at": time.time(), **fields})

    async def _stop(self) -> Stopped:
        try:
            await self._camera.stop()
            return Stopped.model_validate(await self._uplink.finish())
        finally:
            await self._let_go()

    async def _let_go(self) -> None:
        await self._camera.release()
        await self._uplink.close()
        if self._owned:
            # Whatever stops this, the page has gone or is too busy to be waited for.
            with suppress(Exception):
                await asyncio.wait_for(self._owned.detach(), 1)


class BrowserRecorder:
    """`AsyncBrowserRecorder` for Playwright's sync API.

    It works only while the script is inside a Playwright call. If the page keeps changing during
    a `time.sleep`, `health` names the stretch; `page.wait_for_timeout` is filmed in full.
    """

    def __init__(
        self, recorder: AsyncBrowserRecorder, run: Callable[[Coroutine[Any, Any, Any]], Any]
    ) -> None:
        self.recording_id = recorder.recording_id
        self.joined = recorder.joined
        self._recorder = recorder
        self._run = run

    @classmethod
    def start_playwright(cls, page: Any, **options: Unpack[Options]) -> Self:
        """Attach to a live Playwright page."""
        from playwright.async_api import CDPSession

        try:
            session = page.context.new_cdp_session(page)
        except Exception as error:
            raise _unfilmable(error) from error
        # Both of Playwright's APIs wrap the same objects, and the sync one runs an event loop
        # during each call. Nothing public gives access to either.
        recorder = AsyncBrowserRecorder(CDPSession(session._impl_obj), True, options)
        return cls(page._sync(recorder._start()), page._sync)

    def step(self, label: str, action: Callable[[], T]) -> T:
        """Run `action` as a labelled step, and give its result. If it raises, the step failed."""
        with self._recorder._stepping(label):
            return action()

    def mark(self, note: str, severity: a.Severity = "info") -> None:
        """Note this moment, which the reel keeps."""
        self._run(self._recorder.mark(note, severity))

    def stop(self) -> Stopped:
        """Film the page as it ended, and stop. A joined recording goes on. Safe to repeat."""
        stopping = self._recorder._stopping
        if stopping and stopping.done():
            return stopping.result()
        stopped: Stopped = self._run(self._recorder.stop())
        return stopped

    def export(self, profile: a.Profile | None = None, max_seconds: int | None = None) -> Export:
        """Stop if need be, and wait for the reel. Once stopped, this needs no Playwright."""
        with suppress(GapreelError):
            self.stop()
        return _reel(self._recorder._client, self.recording_id, profile, max_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._recorder.__aexit__())


def _reel(
    client: Client, recording_id: str, profile: a.Profile | None, max_seconds: int | None
) -> Export:
    export = client.rec_export(recording_id, profile, max_seconds=max_seconds)
    while export.status == "rendering":
        export = client.export_get(export.export_id, wait_ms=30_000)
    if export.status != "ready":
        reason = export.error or f"The export was {export.status}."
        raise GapreelError("export_failed", reason, "Call export() again.")
    return export


def _checked(operation: str, model: Callable[..., T], *values: object) -> T:
    try:
        return model(*values)
    except ValidationError as error:
        raise a.refusal(operation, error) from None


def _unfilmable(cause: object) -> GapreelError:
    return GapreelError(
        "capture_unavailable",
        f"The page cannot be filmed: {str(cause).splitlines()[0].rstrip('.')}.",
        "Give the recorder an open page in Chromium, Chrome or Edge.",
    )
