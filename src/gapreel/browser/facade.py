"""A browser as a DevTools client sees it when it is shown only some of the pages."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gapreel.browser.browser import Browser
from gapreel.browser.connection import GONE, Answer, Session, failed
from gapreel_sdk.cdp.sessions import Json

CONTEXT = "0" * 32
"""Every page seems to be in one context, since a client ignores those that it did not make."""
_REQUEST = "Network.requestWillBeSent"


class Refused(Exception):
    """The message goes to the client."""


def pass_on(session: Session, method: str, params: Json, answer: Answer) -> None:
    """Send a client's command to a page.

    A new popup starts in its opener's process. If it has moved to another site's by the time that
    process gets to emulating its focus, Chromium 156 crashes the opener. So that command waits for
    the answer to a harmless one, after which the browser keeps it for the process that stays.
    """
    if method == "Emulation.setFocusEmulationEnabled":
        session.post("Page.getFrameTree", {}, lambda _: session.post(method, params, answer))
    else:
        session.post(method, params, answer)


class Facade:
    """Answers browser-wide commands itself, and passes on those for a page that it shows."""

    def __init__(self, browser: Browser, deliver: Callable[[Json], None]) -> None:
        self.browser = browser
        self.deliver = deliver
        self.overheard: Callable[[Json], None] = lambda _: None
        self.commanded: Callable[[str, Json], None] = lambda *_: None
        self.sessions: dict[str, Session] = {}
        """The pages' own, and those of their frames and workers."""
        self.pages: dict[str, Session] = {}
        self.infos: dict[str, Json] = {}
        self._awaits_tree: dict[Session, bool] = {}
        """For each page whose frames the client has asked for."""

    async def show(self, info: Json) -> None:
        """Call it once the client has asked for pages, or just before it is answered."""
        self.announce(await self.browser.attach(info["targetId"]), info)

    def announce(self, session: Session, info: Json) -> None:
        target_id = info["targetId"]
        self.pages[target_id] = session
        self.infos[target_id] = {**info, "attached": True, "browserContextId": CONTEXT}
        self.adopt(session, info)
        session.on("close", lambda _: self._detached(target_id, session))
        attached = {"sessionId": session.id, "targetInfo": self.infos[target_id]}
        params = {**attached, "waitingForDebugger": False}
        self.deliver({"method": "Target.attachedToTarget", "params": params})

    def hide(self, target_id: str) -> None:
        if session := self.pages.get(target_id):
            session.detach()

    def close(self) -> None:
        for session in list(self.sessions.values()):
            if session.parent is self.browser.root:
                session.detach()

    def receive(self, message: Json) -> None:
        address: Json = {key: message[key] for key in ("id", "sessionId") if key in message}
        method, params = message["method"], message.get("params") or {}
        session = self.sessions.get(message.get("sessionId", ""))
        if session and method == "Page.getFrameTree" and session.parent is self.browser.root:
            self._awaits_tree.setdefault(session, True)

        def answer(outcome: Json) -> None:
            if session in self._awaits_tree and method == "Page.getFrameTree":
                self._awaits_tree[session] = False
            self.deliver({**outcome, **address})

        try:
            if "sessionId" not in message:
                answer({"result": self.browser_command(method, params)})
            elif session:
                self.page_command(session, method, params, answer)
            else:
                answer(GONE)
        except Refused as refusal:
            answer(failed(str(refusal)))

    def browser_command(self, method: str, params: Json) -> Json:
        match method:
            case "Browser.getVersion":
                return self.browser.version
            case "Target.setAutoAttach" | "Browser.setDownloadBehavior":
                return {}
            case "Target.getTargetInfo" if not params:
                return {"targetInfo": {"targetId": CONTEXT, "type": "browser", "attached": True}}
        raise Refused(f"{method} is browser-wide, which Gapreel does not pass on.")

    def page_command(self, session: Session, method: str, params: Json, answer: Answer) -> None:
        self.commanded(method, params)
        pass_on(session, method, params, answer)

    def page_event(self, session: Session, message: Json) -> None:
        self.deliver(message)

    def adopt(self, session: Session, info: Json) -> None:
        self.sessions[str(session.id)] = session
        session.tap = partial(self._event, session)
        session.on("close", lambda _: self._forget(session))

    def _event(self, session: Session, message: Json) -> None:
        if message["method"] == "Target.attachedToTarget":
            attached = message["params"]
            self.adopt(session.children[attached["sessionId"]], attached["targetInfo"])
        self.overheard(message)
        # Until it has the tree, Playwright takes any frame that makes a request for the main one,
        # and then waits for ever for that to navigate.
        is_early = self._awaits_tree.get(session) and message["method"] == _REQUEST
        if not is_early or message["params"].get("frameId") in self.pages:
            self.page_event(session, message)

    def _forget(self, session: Session) -> None:
        del self.sessions[str(session.id)]
        self._awaits_tree.pop(session, None)

    def _detached(self, target_id: str, session: Session) -> None:
        del self.pages[target_id], self.infos[target_id]
        params = {"sessionId": session.id, "targetId": target_id}
        self.deliver({"method": "Target.detachedFromTarget", "params": params})
