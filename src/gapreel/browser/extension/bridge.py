"""A paired extension, made to look like a browser's own DevTools connection.

`extension/tabs.js` is the other end. It is told `create`, `close`, `activate`, `reload`, `attach`,
`detach` and `cdp`, and reports `tab`, `closed`, `detached`, `cdp` and the `answer` to each request.
"""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from gapreel.browser.browser import Browser
from gapreel.browser.connection import Answer, Connection, failed, settle
from gapreel.browser.extension.sharing import DONE, Root, Shared, unsupported
from gapreel.browser.tab import Tab
from gapreel.browser.tabs import Tabs
from gapreel.consent.sites import site_of
from gapreel_sdk.cdp.sessions import CdpError, Json, Tasks

_PARTING_S = 1.0
"""For the camera to leave a released page as it found it."""
_TAB_ORDERS = {
    "Target.closeTarget": "close",
    "Target.activateTarget": "activate",
    "Gapreel.reloadTarget": "reload",
}


@dataclass(eq=False)
class _Channel:
    """One attachment of `chrome.debugger`, which lasts as long as the tab is held."""

    number: int
    tab_id: int
    tab: Tab
    connection: Connection
    shared: Shared
    ready: asyncio.Future[str | None]
    """With the reason, if it could not be attached."""
    paused: set[str] = field(default_factory=set)


class Bridge(Root):
    def __init__(self, name: str, version: Json, tabs: Tabs, write: Callable[[Json], None]) -> None:
        """`write` must neither block nor raise."""
        super().__init__(version)
        self._connection = Connection(self._from_daemon)
        self.browser = Browser(name, self._connection)
        self._tabs = tabs
        self._write = write
        self._loop = asyncio.get_running_loop()
        self._tasks = Tasks()
        self._numbers = itertools.count(1)
        self._asked: dict[int, asyncio.Future[Json]] = {}
        self._infos: dict[int, Json] = {}
        """By the browser's own number for the tab."""
        self._tab_ids: dict[str, int] = {}
        self._channels: dict[int, _Channel] = {}
        self._held: dict[str, _Channel] = {}
        self._fetch: Json = {}
        self._discovering = False
        tabs.watchers.append(self._watch)

    def close(self) -> None:
        if self._watch in self._tabs.watchers:
            self._tabs.watchers.remove(self._watch)
            self._tasks.cancel()
            self._connection.close()

    def emit(self, message: Json) -> None:
        # As from a real browser, nothing arrives in the middle of the call that caused it.
        self._loop.call_soon(self._connection.receive, message)

    def hear(self, message: Json) -> None:
        """From the extension."""
        match message["type"]:
            case "answer":
                if asked := self._asked.pop(message["id"], None):
                    settle(asked, message)
            case "cdp":
                if channel := self._channels.get(message["channel"]):
                    channel.connection.receive(message["message"])
            case "tab":
                self._seen(message)
            case "closed":
                self._forget(message["tab"])
            case "detached":
                if channel := self._channels.get(message["channel"]):
                    # After the news of its closing, if that is why.
                    self._loop.call_soon(self._taken_back, channel)

    def _command(self, method: str, params: Json, answer: Answer) -> None:
        tab_id = self._tab_ids.get(params.get("targetId", ""))
        match method:
            case "Browser.getVersion":
                answer({"result": self.version})
            case "Target.setDiscoverTargets":
                self._discovering = True
                for info in self._infos.values():
                    self.tell("Target.targetCreated", {"targetInfo": info})
                answer(DONE)
            case "Target.attachToTarget":
                self._tasks.spawn(self._attach(params["targetId"], answer))
            case "Target.detachFromTarget":
                answer(self.detach(params))
            case "Target.createTarget":
                self._tasks.spawn(self._create(answer))
            case _ if method in _TAB_ORDERS and tab_id is not None:
                self._write({"type": _TAB_ORDERS[method], "tab": tab_id})
                answer(DONE)
            case "Fetch.enable":
                self._fetch = params
                answer(DONE)
            case "Fetch.continueRequest" | "Fetch.failRequest":
                number, _, request_id = params["requestId"].partition(":")
                if channel := self._channels.get(int(number)):
                    channel.paused.discard(request_id)
                    channel.shared.session.post(method, {**params, "requestId": request_id})
                answer(DONE)
            case _:
                answer(unsupported(method))

    def _from_daemon(self, message: Json) -> None:
        def answer(outcome: Json) -> None:
            self.emit({"id": message["id"], **outcome})

        if "sessionId" not in message:
            self._command(message["method"], message["params"], answer)
        elif view := self.views.get(message["sessionId"]):
            view.receive(message)

    async def _ask(self, verb: str, **details: object) -> Json:
        number = next(self._numbers)
        self._asked[number] = self._loop.create_future()
        self._write({"type": verb, "id": number, **details})
        return await self._asked[number]

    async def _create(self, answer: Answer) -> None:
        made = await self._ask("create")
        if info := self._infos.get(made.get("tab", -1)):
            answer({"result": {"targetId": info["targetId"]}})
        else:
            answer(failed(made.get("error", "The new tab closed at once.")))

    async def _attach(self, target_id: str, answer: Answer) -> None:
        if not (channel := self._held.get(target_id)):
            return answer(failed("The tab is not held."))
        if (problem := await asyncio.shield(channel.ready)) or channel.shared.session.ended:
            return answer(failed(problem or "The tab was let go."))
        return answer({"result": {"sessionId": self.adopt(channel.shared, flat=True).id}})

    def _seen(self, report: Json) -> None:
        tab_id, target_id, url = report["tab"], report["target"], report["url"]
        opener = self._infos.get(report.get("opener", -1), {}).get("targetId")
        is_page = bool(site_of(url)) or url == "about:blank" or opener in self._held
        if not (is_page or target_id in self._held):
            return self._forget(tab_id)
        # A page that was loaded ahead, or discarded, comes back as another target.
        if self._tab_ids.get(target_id) != tab_id:
            self._forget(tab_id)
        is_new = tab_id not in self._infos
        info = {"targetId": target_id, "type": "page", "url": url, "title": report["title"]}
        info = {**self._infos.get(tab_id, {"openerId": opener} if opener else {}), **info}
        self._infos[tab_id], self._tab_ids[target_id] = info, tab_id
        if self._discovering:
            self.tell(
                f"Target.target{'Created' if is_new else 'InfoChanged'}", {"targetInfo": info}
            )
        if channel := self._held.get(target_id):
            channel.shared.info = info
        return None

    def _forget(self, tab_id: int) -> None:
        if info := self._infos.pop(tab_id, None):
            self._tab_ids.pop(info["targetId"], None)
            self.tell("Target.targetDestroyed", {"targetId": info["targetId"]})

    def _watch(self, event: str, tab: Tab) -> None:
        if tab.browser is not self.browser:
            return
        channel = self._held.get(tab.target_id)
        if event == "held" and tab.hold and tab.target_id in self._tab_ids:
            channel = channel or self._open(tab)
            self._tasks.spawn(self._prepare(channel, tab.hold.caller.name))
        elif event == "released" and channel:
            # With no hold, nothing would stop a request that the user has not agreed to.
            while channel.paused:
                aborted = {"requestId": channel.paused.pop(), "errorReason": "Aborted"}
                channel.shared.session.post("Fetch.failRequest", aborted)
            self._loop.call_later(_PARTING_S, self._shut_if_free, channel)

    def _taken_back(self, channel: _Channel) -> None:
        if channel.number in self._channels:
            self._tabs.release(channel.tab)
            self._shut_if_free(channel)

    def _shut_if_free(self, channel: _Channel) -> None:
        if not channel.tab.hold and channel.number in self._channels:
            del self._channels[channel.number], self._held[channel.tab.target_id]
            settle(channel.ready, "The tab was let go.")
            channel.connection.close()
            self._write({"type": "detach", "channel": channel.number})

    def _open(self, tab: Tab) -> _Channel:
        number, tab_id = next(self._numbers), self._tab_ids[tab.target_id]
        connection = Connection(
            lambda message: self._write({"type": "cdp", "channel": number, "message": message})
        )
        shared = Shared(connection.root, self._infos[tab_id])
        channel = _Channel(number, tab_id, tab, connection, shared, self._loop.create_future())
        self._channels[number] = self._held[tab.target_id] = channel

        def paused(event: Json) -> None:
            channel.paused.add(event["requestId"])
            request_id = f"{number}:{event['requestId']}"
            self.tell("Fetch.requestPaused", {**event, "requestId": request_id})

        crashed = {"targetId": tab.target_id}
        shared.session.on("Fetch.requestPaused", paused)
        shared.session.on(
            "Inspector.targetCrashed", lambda _: self.tell("Target.targetCrashed", crashed)
        )
        return channel

    async def _prepare(self, channel: _Channel, holder: str) -> None:
        """For a tab that only changes hands, the extension just notes the new name."""
        asked = {"tab": channel.tab_id, "channel": channel.number, "holder": holder}
        problem = (await self._ask("attach", **asked)).get("error")
        try:
            if not problem:
                await channel.shared.session.send("Fetch.enable", self._fetch)
        except CdpError as error:
            problem = str(error)
        settle(channel.ready, problem)
        if problem:
            # Once whoever waits for it has heard why.
            self._loop.call_later(_PARTING_S, self._taken_back, channel)
