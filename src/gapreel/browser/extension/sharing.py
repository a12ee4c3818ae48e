"""Several DevTools sessions made out of the one that `chrome.debugger` gives for a tab."""

from __future__ import annotations

import json
import secrets

from gapreel.browser.connection import Answer, Session, failed
from gapreel_sdk.cdp.sessions import Json

DONE: Json = {"result": {}}

_CHILDREN = {
    "autoAttach": True,
    "waitForDebuggerOnStart": True,
    "flatten": True,
    "filter": [{"type": "iframe"}, {"type": "worker"}],
}
_NEED_NO_ENABLING = ("Inspector", "Input")


def unsupported(method: str) -> Json:
    return failed(f"{method} cannot be done through the extension.")


class Shared:
    """The real session with a page, a frame or a worker, and what a latecomer must be told."""

    def __init__(self, session: Session, info: Json) -> None:
        self.session = session
        self.info = info
        self.views: list[View] = []
        self.contexts: dict[int, Json] = {}
        self.children: dict[str, Shared] = {}
        self.finds_children = False
        self.awaited: set[View] = set()
        """It is paused at its start until each of these has said that it may run."""
        session.tap = self._event
        session.on("close", lambda _: self._closed())

    def resume_for(self, view: View) -> None:
        if view in self.awaited:
            self.awaited.remove(view)
            if not self.awaited:
                self.session.post("Runtime.runIfWaitingForDebugger", {})

    def _event(self, message: Json) -> None:
        method, params = message["method"], message.get("params", {})
        match method:
            case "Target.attachedToTarget":
                return self._attached(params)
            case "Runtime.executionContextCreated":
                self.contexts[params["context"]["id"]] = params
            case "Runtime.executionContextDestroyed":
                self.contexts.pop(params["executionContextId"], None)
            case "Runtime.executionContextsCleared":
                self.contexts.clear()
        for view in self.views:
            view.hear(method, params)
        return None

    def _attached(self, event: Json) -> None:
        session_id = event["sessionId"]
        child = Shared(self.session.children[session_id], event["targetInfo"])
        self.children[session_id] = child
        child.session.on("close", lambda _: self.children.pop(session_id))
        for view in self.views:
            view.offer(child, paused=event["waitingForDebugger"])
        if not child.awaited:
            child.session.post("Runtime.runIfWaitingForDebugger", {})

    def _closed(self) -> None:
        for view in self.views.copy():
            view.close()


class Host:
    """What sessions are attached through: the browser, or another session."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.children: dict[str, View] = {}

    def emit(self, message: Json) -> None:
        raise NotImplementedError

    def tell(self, method: str, params: Json) -> None:
        self.emit({"method": method, "params": params})

    def adopt(self, shared: Shared, *, flat: bool, paused: bool = False) -> View:
        view = View(self, shared, flat)
        if paused:
            shared.awaited.add(view)
        attached = {"sessionId": view.id, "targetInfo": shared.info, "waitingForDebugger": paused}
        self.tell("Target.attachedToTarget", attached)
        return view

    def detach(self, params: Json) -> Json:
        if view := self.children.get(params.get("sessionId", "")):
            view.close()
            return DONE
        return failed("No session with given id")


class Root(Host):
    def __init__(self, version: Json) -> None:
        super().__init__(self)
        self.version = version
        self.views: dict[str, View] = {}


class View(Host):
    """One consumer's session. It hears what it has enabled, and undoes only what it did."""

    def __init__(self, parent: Host, shared: Shared, flat: bool) -> None:
        super().__init__(parent.root)
        self.id = secrets.token_hex(16).upper()
        self.shared = shared
        self._parent = parent
        self._flat = flat
        self._enabled: set[str] = set()
        self._knows_contexts = False
        self._casting = False
        self._lifecycle = False
        self._bindings: set[str] = set()
        self._scripts: set[str] = set()
        self._auto_attach: Json | None = None
        parent.children[self.id] = self.root.views[self.id] = self
        shared.views.append(self)

    def emit(self, message: Json) -> None:
        if self.id not in self.root.views:
            return
        if self._flat:
            self.root.emit({**message, "sessionId": self.id})
        else:
            wrapped = {"sessionId": self.id, "message": json.dumps(message)}
            self._parent.tell("Target.receivedMessageFromTarget", wrapped)

    def receive(self, message: Json) -> None:
        method, params = message["method"], message.get("params") or {}
        domain, _, verb = method.partition(".")

        def answer(outcome: Json) -> None:
            part = "error" if "error" in outcome else "result"
            if method == "Runtime.enable":
                self._replay_contexts()
            elif method == "Page.addScriptToEvaluateOnNewDocument" and part == "result":
                self._scripts.add(outcome[part]["identifier"])
                if self.id not in self.root.views:
                    self._remove_scripts()
            self.emit({"id": message["id"], part: outcome[part]})

        if domain in ("Target", "Browser"):
            self._about_targets(method, params, answer)
        elif domain == "Fetch" and verb != "disable":
            answer(failed("In the user's own browser, only Gapreel intercepts requests."))
        elif verb == "disable":
            self._disable(domain)
            answer(DONE)
        elif self._passes(domain, verb, params):
            self.shared.session.post(method, params, answer)
        else:
            answer(DONE)

    def hear(self, method: str, params: Json) -> None:
        domain = method.partition(".")[0]
        if method == "Runtime.bindingCalled":
            if wanted := params["name"] in self._bindings:
                self._replay_contexts()
        elif method == "Page.screencastFrame":
            wanted = self._casting
        elif method == "Page.lifecycleEvent":
            wanted = self._lifecycle
        elif domain == "Runtime":
            wanted = self._knows_contexts
        else:
            wanted = domain in self._enabled or domain in _NEED_NO_ENABLING
        if wanted:
            self.tell(method, params)

    def offer(self, child: Shared, *, paused: bool = False) -> None:
        if not (asked := self._auto_attach):
            return
        kind = child.info["type"]
        rules = (rule for rule in asked.get("filter", [{}]) if rule.get("type", kind) == kind)
        if not next(rules, {"exclude": True}).get("exclude"):
            flat = self._flat and bool(asked.get("flatten"))
            self.adopt(child, flat=flat, paused=paused and asked["waitForDebuggerOnStart"])

    def close(self) -> None:
        for child in list(self.children.values()):
            child.close()
        for name in self._bindings:
            self.shared.session.post("Runtime.removeBinding", {"name": name})
        self._remove_scripts()
        self._stop_casting()
        for domain in list(self._enabled):
            self._disable(domain)
        self.shared.resume_for(self)
        self.shared.views.remove(self)
        del self._parent.children[self.id], self.root.views[self.id]
        detached = {"sessionId": self.id, "targetId": self.shared.info["targetId"]}
        self._parent.tell("Target.detachedFromTarget", detached)

    def _passes(self, domain: str, verb: str, params: Json) -> bool:
        """Note what the command changes, and say whether the browser is to get it."""
        match domain, verb:
            case _, "enable":
                self._enabled.add(domain)
            case "Runtime", "runIfWaitingForDebugger":
                self.shared.resume_for(self)
                return False
            case "Runtime", "addBinding":
                self._bindings.add(params["name"])
            case "Runtime", "removeBinding":
                self._bindings.discard(params["name"])
            case "Page", "removeScriptToEvaluateOnNewDocument":
                self._scripts.discard(params["identifier"])
            case "Page", "setLifecycleEventsEnabled":
                self._lifecycle = bool(params["enabled"])
                return self._lifecycle
            case "Page", "startScreencast":
                if self._casters():
                    # Only a new start brings a picture of a still page.
                    self.shared.session.post("Page.stopScreencast", {})
                self._casting = True
            case "Page", "stopScreencast":
                self._stop_casting()
                return False
            case "Page", "screencastFrameAck":
                return self._casters()[:1] == [self]
        return True

    def _about_targets(self, method: str, params: Json, answer: Answer) -> None:
        match method:
            case "Browser.getVersion":
                answer({"result": self.root.version})
            case "Target.getTargetInfo":
                answer({"result": {"targetInfo": self.shared.info}})
            case "Target.setAutoAttach":
                self._set_auto_attach(params, answer)
            case "Target.sendMessageToTarget" if params["sessionId"] in self.children:
                answer(DONE)
                self.children[params["sessionId"]].receive(json.loads(params["message"]))
            case "Target.detachFromTarget":
                answer(self.detach(params))
            case _:
                answer(unsupported(method))

    def _set_auto_attach(self, params: Json, answer: Answer) -> None:
        shared = self.shared
        self._auto_attach = params if params["autoAttach"] else None
        own = {view.shared: view for view in self.children.values()}
        for child in shared.children.values():
            if child not in own:
                self.offer(child)
            elif not self._auto_attach:
                own[child].close()
        if self._auto_attach and not shared.finds_children:
            shared.finds_children = True
            shared.session.post("Target.setAutoAttach", _CHILDREN, answer)
        else:
            answer(DONE)

    def _replay_contexts(self) -> None:
        """No sooner than the browser would: a client may first need an earlier answer."""
        if "Runtime" in self._enabled and not self._knows_contexts:
            self._knows_contexts = True
            for created in self.shared.contexts.values():
                self.tell("Runtime.executionContextCreated", created)

    def _disable(self, domain: str) -> None:
        if domain not in self._enabled:
            return
        self._enabled.remove(domain)
        # Left on, it keeps the contexts known for whoever comes next.
        if domain == "Runtime":
            self._knows_contexts = False
        elif not any(domain in view._enabled for view in self.shared.views):
            self.shared.session.post(f"{domain}.disable", {})

    def _casters(self) -> list[View]:
        return [view for view in self.shared.views if view._casting]

    def _stop_casting(self) -> None:
        if self._casters() == [self]:
            self.shared.session.post("Page.stopScreencast", {})
        self._casting = False

    def _remove_scripts(self) -> None:
        while self._scripts:
            script = {"identifier": self._scripts.pop()}
            self.shared.session.post("Page.removeScriptToEvaluateOnNewDocument", script)
