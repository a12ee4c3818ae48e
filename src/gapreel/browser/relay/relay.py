"""The facade that a client gets: one held tab, its popups, and only what concerns them."""

from __future__ import annotations

import logging
import os
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gapreel.browser.connection import GONE, Answer, Session, failed
from gapreel.browser.facade import Facade, Refused, pass_on
from gapreel.browser.relay.client_queue import ClientQueue, Command
from gapreel.browser.relay.commands import CHILD_TYPES, confined
from gapreel.browser.relay.reach import Reach
from gapreel.browser.relay.steps import Steps
from gapreel.browser.relay.traffic import Traffic
from gapreel.browser.relay.worlds import Worlds
from gapreel.browser.tab import Tab
from gapreel_sdk.cdp.sessions import CdpError, Json, Tasks
from gapreel_sdk.errors import GapreelError

log = logging.getLogger(__name__)

MOST_SESSIONS = 100
"""Of those that a client asks for. Its pages' frames and workers come besides."""
_MALFORMED = (KeyError, TypeError, AttributeError, ValueError)


@dataclass
class _Attachment:
    """One session of the client's."""

    tab: Tab
    info: Json
    worlds: Worlds
    history: set[int] = field(default_factory=set)
    """The entries that it may go back or forward to."""


class Relay(Facade):
    def __init__(self, reach: Reach, queue: ClientQueue, steps: Steps) -> None:
        super().__init__(reach.tab.browser, self._deliver)
        self.resized: set[Tab] = set()
        self._reach = reach
        self._queue = queue
        self._steps = steps
        self._traffic = Traffic(reach.allows)
        self._attachments: dict[Session, _Attachment] = {}
        self._browser_sessions: set[str] = set()
        self._asked_for: set[str] = set()
        self._attaching = 0
        self._showing = False
        self._tasks = Tasks()
        reach.added, reach.dropped = self._added, self._dropped

    def hear(self, command: Command) -> None:
        address: Json = {"id": command.id}
        if command.session_id:
            address["sessionId"] = command.session_id

        def answer(outcome: Json) -> None:
            self.deliver({**outcome, **address})

        method, params, sender = command.method, command.params or {}, command.session_id or None
        try:
            if sender is None or sender in self._browser_sessions:
                self._tasks.spawn(_answered(self._for_browser(sender, method, params), answer))
            elif session := self.sessions.get(sender):
                self.page_command(session, method, params, answer)
            else:
                answer(GONE)
        except (Refused, GapreelError, *_MALFORMED) as error:
            answer(_refusal(error))

    def page_command(self, session: Session, method: str, params: Json, answer: Answer) -> None:
        attachment = self._attachments[session]
        if method == "Target.detachFromTarget":
            return answer({"result": self._detach(session.id, session.children, params)})
        if method == "Target.getTargetInfo" and not params:
            return answer({"result": {"targetInfo": self._info(attachment.tab, attachment.info)}})
        params = attachment.worlds.command(method, confined(method, params))
        params = self._traffic.command(session, method, params)
        if method == "Page.navigate":
            self._reach.admit(params["url"])
        elif (
            method == "Page.navigateToHistoryEntry" and params["entryId"] not in attachment.history
        ):
            raise Refused("That entry is not one that Page.getNavigationHistory has allowed.")
        elif method.endswith("DeviceMetricsOverride"):
            self.resized.add(attachment.tab)
        done = self._steps.command(attachment.tab, method, params)

        def answered(message: Json) -> None:
            if method == "Page.getNavigationHistory" and "result" in message:
                self._censor_history(attachment, message["result"]["entries"])
            done(message)
            answer(message)

        return pass_on(session, method, params, partial(self._guarded, answered))

    def page_event(self, session: Session, message: Json) -> None:
        self._guarded(partial(self._pass_event, session), message)

    def adopt(self, session: Session, info: Json) -> None:
        super().adopt(session, info)
        above = session.parent and self._attachments.get(session.parent)
        tab = above.tab if above else self._tab_of(info["targetId"])
        self._attachments[session] = _Attachment(
            tab, info, Worlds(is_worker=info["type"] == "worker")
        )

    def _forget(self, session: Session) -> None:
        super()._forget(session)
        del self._attachments[session]

    def _pass_event(self, session: Session, message: Json) -> None:
        method, params = message["method"], message.get("params", {})
        if method == "Target.attachedToTarget" and params["targetInfo"]["type"] not in CHILD_TYPES:
            return session.children[params["sessionId"]].detach()
        if method.startswith("Runtime."):
            params = self._attachments[session].worlds.event(method, params)
        elif method.startswith(("Network.", "Fetch.")):
            params = self._traffic.event(method, params)
        elif method == "Page.frameNavigated":
            self._reach.committed(self._attachments[session].tab, params["frame"])
        return None if params is None else self.deliver({**message, "params": params})

    async def _for_browser(self, sender: str | None, method: str, params: Json) -> Json:
        reach = self._reach
        match method:
            case "Target.setAutoAttach" if params["autoAttach"] and not self._showing:
                self._showing = True
                for tab in list(reach.tabs):
                    await self._show(tab)
            case "Target.getTargets":
                return {"targetInfos": [self._info(tab, tab.info) for tab in reach.tabs]}
            case "Target.getTargetInfo" if params:
                tab = self._tab_of(params["targetId"])
                return {"targetInfo": self._info(tab, tab.info)}
            case "Target.attachToBrowserTarget":
                self._require_room()
                self._browser_sessions.add(session_id := os.urandom(16).hex().upper())
                return {"sessionId": session_id}
            case "Target.attachToTarget" if params.get("flatten") is True:
                return {"sessionId": await self._attach(sender, params["targetId"])}
            case "Target.detachFromTarget":
                return self._detach(sender, self.sessions, params)
            case "Target.closeTarget":
                tab = self._tab_of(params["targetId"])
                done = self._steps.command(tab, "Page.close", {})
                done({})
                # Not awaited: the answer must be on its way before the connection ends.
                self.browser.root.post(method, {"targetId": tab.target_id})
                return {"success": True}
            case "Storage.getCookies":
                return await reach.jar().get()
            case "Storage.setCookies":
                return await reach.jar().set(params["cookies"])
            case "Storage.clearCookies":
                return await reach.jar().clear()
            case "Target.createTarget" | "Target.createBrowserContext":
                raise Refused(
                    "Gapreel's relay serves one tab: use browser.contexts()[0].pages()[0], and "
                    "open others with browser_tab_new."
                )
        return self.browser_command(method, params)

    def _added(self, tab: Tab) -> None:
        if self._showing:
            self._tasks.spawn(self._show(tab))

    def _dropped(self, tab: Tab) -> None:
        self.resized.discard(tab)
        for session, attachment in list(self._attachments.items()):
            if attachment.tab is tab:
                session.detach()

    async def _show(self, tab: Tab) -> None:
        with suppress(CdpError):
            session = await self._session_with(tab, tab.target_id)
            self.announce(session, self._info(tab, tab.info))

    async def _session_with(self, tab: Tab, target_id: str) -> Session:
        """The browser attaches even if nobody is waiting any longer, so this is never cancelled."""
        session = await self.browser.attach(target_id)
        if self._reach.ends() or tab not in self._reach.tabs:
            session.detach()
            raise CdpError("The page has gone.")
        return session

    async def _attach(self, sender: str | None, target_id: str) -> str:
        tab, attachment = self._tab_of(target_id), self._attachment_to(target_id)
        info = attachment.info if attachment else tab.info
        self._require_room()
        self._attaching += 1
        try:
            session = await self._session_with(tab, target_id)
        finally:
            self._attaching -= 1
        try:
            self.adopt(session, info)
        except Refused:
            session.detach()
            raise
        self._asked_for.add(session_id := str(session.id))

        def ended(_: Json) -> None:
            self._asked_for.discard(session_id)
            self._tell_detached(sender, session_id)

        session.on("close", ended)
        return session_id

    def _detach(self, sender: str | None, among: dict[str, Session], params: Json) -> Json:
        session_id = params["sessionId"]
        if session_id in self._browser_sessions:
            self._browser_sessions.remove(session_id)
            self._tell_detached(sender, session_id)
        elif session := among.get(session_id):
            session.detach()
        else:
            raise Refused("No session with given id")
        return {}

    def _tell_detached(self, sender: str | None, session_id: str) -> None:
        event = {"method": "Target.detachedFromTarget", "params": {"sessionId": session_id}}
        self.deliver({**event, "sessionId": sender} if sender else event)

    def _require_room(self) -> None:
        if len(self._browser_sessions) + len(self._asked_for) + self._attaching >= MOST_SESSIONS:
            raise Refused(f"A client may ask for {MOST_SESSIONS} sessions. Detach one.")

    def _tab_of(self, target_id: str) -> Tab:
        """The same answer for a target that is another's and for one that does not exist."""
        for tab in self._reach.tabs:
            if tab.target_id == target_id:
                return tab
        if frame := self._attachment_to(target_id):
            return frame.tab
        raise Refused("No target with given id found")

    def _attachment_to(self, target_id: str) -> _Attachment | None:
        attachments = self._attachments.values()
        return next((each for each in attachments if each.info["targetId"] == target_id), None)

    def _info(self, tab: Tab, info: Json) -> Json:
        told = {key: value for key, value in info.items() if key != "browserContextId"}
        if tab.opener not in self._reach.tabs:
            told = {key: value for key, value in told.items() if not key.startswith("opener")}
        return told

    def _censor_history(self, attachment: _Attachment, entries: list[Json]) -> None:
        """A claimed tab has been where the client may not go."""
        attachment.history = {entry["id"] for entry in entries if self._reach.allows(entry["url"])}
        for entry in entries:
            if entry["id"] not in attachment.history:
                entry.update(url="", userTypedURL="", title="")

    def _deliver(self, message: Json) -> None:
        if not self._reach.ends():
            self._queue.put(message)

    def _guarded(self, handle: Answer, message: Json) -> None:
        """It runs in the loop that reads the browser, which every other tab depends on."""
        try:
            handle(message)
        except Exception as error:
            log.exception("The relay failed on %s", message.get("method", "an answer"))
            self._queue.end(GapreelError.from_exception(error))


async def _answered(work: Coroutine[Any, Any, Json], answer: Answer) -> None:
    try:
        answer({"result": await work})
    except (Refused, GapreelError, CdpError, *_MALFORMED) as error:
        answer(_refusal(error))


def _refusal(error: Exception) -> Json:
    return failed("Invalid parameters" if isinstance(error, _MALFORMED) else str(error))
