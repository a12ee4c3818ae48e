"""Playwright, shown just the tabs that some session holds. It is loaded only when needed."""

from __future__ import annotations

import asyncio
import hmac
import json
import secrets
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from importlib import import_module
from typing import TYPE_CHECKING

from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosedError
from websockets.http11 import Request, Response

from gapreel.browser.browser import Browser
from gapreel.browser.connection import settle
from gapreel.browser.facade import Facade
from gapreel_sdk.cdp.sessions import CdpError, Json
from gapreel_sdk.wire import HOST

if TYPE_CHECKING:
    from playwright.async_api import Browser as Remote
    from playwright.async_api import BrowserContext, Page, Playwright

_PAGE_S = 30


class Driver:
    """Each tab has a connection of its own, so that one that hangs or crashes stalls no other."""

    def __init__(self) -> None:
        self._starting: asyncio.Future[Playwright] | None = None

    def warm_up(self) -> asyncio.Future[Playwright]:
        if not self._starting or (self._starting.done() and self._starting.exception()):
            self._starting = asyncio.ensure_future(_start())
        return self._starting

    async def drive(
        self, browser: Browser, info: Json, lost: Callable[[], None]
    ) -> tuple[Page, Facade]:
        """The page lasts until the facade or the tab is closed, or Playwright's process dies.

        Then `lost` is called, and driving the tab again starts another process.
        """
        path = f"/{secrets.token_hex(32)}"
        connected: asyncio.Future[Facade] = asyncio.get_running_loop().create_future()

        def admit(socket: ServerConnection, request: Request) -> Response | None:
            ours = hmac.compare_digest(request.path.encode(errors="replace"), path.encode())
            return None if ours else socket.respond(HTTPStatus.FORBIDDEN, "")

        async def converse(socket: ServerConnection) -> None:
            # Playwright can only be given an address, but needs it for no longer than this.
            listener.close(close_connections=False)
            facade = Facade(browser, lambda message: broadcast([socket], json.dumps(message)))
            connected.set_result(facade)
            try:
                async for text in socket:
                    facade.receive(json.loads(text))
            except ConnectionClosedError:
                lost()
            facade.close()

        options = {"compression": None, "ping_interval": None, "max_size": None}
        listener = await serve(converse, HOST, 0, process_request=admit, **options)  # type: ignore[arg-type]
        try:
            address = f"ws://{HOST}:{listener.sockets[0].getsockname()[1]}{path}"
            remote = await self._connect(address)
        finally:
            listener.close(close_connections=False)
        facade = await connected
        try:
            page = await _page(remote.contexts[0], facade, info)
        except BaseException:
            await remote.close()
            raise

        async def hang_up(_: object) -> None:
            await remote.close()

        page.once("close", hang_up)
        return page, facade

    async def close(self) -> None:
        starting, self._starting = self._starting, None
        if starting:
            with suppress(Exception):
                await asyncio.wait_for((await starting).stop(), 5)

    async def _connect(self, address: str) -> Remote:
        starting = self.warm_up()
        playwright = await asyncio.shield(starting)
        from playwright.async_api import Error

        try:
            return await playwright.chromium.connect_over_cdp(address, is_local=True)
        except Error:
            if await _is_alive(playwright):
                raise
        if self._starting is starting:
            await self.close()
        playwright = await asyncio.shield(self.warm_up())
        return await playwright.chromium.connect_over_cdp(address, is_local=True)


async def _start() -> Playwright:
    await asyncio.to_thread(import_module, "playwright.async_api")
    from playwright.async_api import async_playwright

    return await async_playwright().start()


async def _is_alive(playwright: Playwright) -> bool:
    """Playwright tells of its process's end only by failing a call, so this makes a cheap one."""
    from playwright.async_api import Error

    try:
        await (await playwright.request.new_context()).dispose()
    except Error:
        return False
    return True


async def _page(context: BrowserContext, facade: Facade, info: Json) -> Page:
    appeared: asyncio.Future[Page | None] = asyncio.get_running_loop().create_future()
    context.once("page", lambda page: settle(appeared, page))
    # Without a listener, Playwright would dismiss a dialog that opens as the page loads.
    context.on("dialog", lambda _: None)
    await facade.show({key: value for key, value in info.items() if key != "openerId"})
    facade.pages[info["targetId"]].on("close", lambda _: settle(appeared, None))
    with suppress(TimeoutError):
        if page := await asyncio.wait_for(appeared, _PAGE_S):
            return page
    raise CdpError("The page closed, or did not answer.")
