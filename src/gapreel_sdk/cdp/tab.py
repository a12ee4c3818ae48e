"""One tab: a sampler in each of its documents, and what they have said."""

from __future__ import annotations

import asyncio
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Protocol

from gapreel_sdk.cdp.diagnostics import report_diagnostics
from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.sessions import CdpError, Json, Session, Tasks
from gapreel_sdk.cdp.verdict import History

UNFILMED = "the picture was held: a popup closed before its page could be filmed"
_HISTORY_MS = 10_000
_GLIMPSE_MS = 250
"""A popup's last page often does nothing but close it."""


@cache
def _sampler() -> str:
    parts = sorted(Path(__file__).with_name("sampler").glob("*.js"))
    body = "".join(part.read_text(encoding="utf-8") for part in parts)
    return f"(config) => {{\n{body}}}"


class Crew(Protocol):
    """What a tab needs from whoever films it."""

    name: str
    """The binding's and the isolated world's, unique to one recorder."""
    selectors: Sequence[str]
    tasks: Tasks

    @property
    def secrets(self) -> Sequence[str]: ...

    def heard(self, tab: Tab, document: Document, report: Json) -> None:
        """A sampler's report of a secret, the pointer, a screenshot or the page's activity."""

    def navigated(self, tab: Tab) -> None: ...

    def diagnosed(self, at: float, message: Json) -> None: ...


class Tab:
    def __init__(self, crew: Crew, session: Session, target: str) -> None:
        self.session = session
        self.target = target
        """Also the id of its top frame."""
        self.histories: defaultdict[str, list[History]] = defaultdict(list)
        self.zooms: dict[float, float] = {}
        self.is_popup = False
        self.shown_at = -1.0
        """When the latest of its pictures that were let out was drawn."""
        self._crew = crew
        self._documents: dict[tuple[Session, int], Document] = {}
        self._confirming: dict[Document, asyncio.Task[None]] = {}
        self._scripts: list[str] = []

    @property
    def documents(self) -> list[Document]:
        return list(self._documents.values())

    @property
    def is_urgent(self) -> bool:
        """Whether it is a popup, which may close at any moment, whose page is in no picture yet."""
        return self.is_popup and self.shown_at < self._opened()

    @property
    def is_only_spinning(self) -> bool:
        """Whether, for a while, nothing has moved in any of its documents but a spinner."""
        return {each.activity for each in self._documents.values()} - {"still"} == {"spinning"}

    async def prepare(self) -> None:
        self._scripts = await self._instrument(self.session)

    def confirm(self) -> list[asyncio.Task[None]]:
        """Ask every document to confirm what it has said. The tasks end as each has."""

        async def wholly(document: Document, confirming: asyncio.Task[None]) -> None:
            await asyncio.wait([confirming])
            await document.catch_up()

        spawn = self._crew.tasks.spawn
        return [spawn(wholly(each, self._confirm(each))) for each in self._documents.values()]

    def forget_before(self, at: float) -> None:
        at -= _HISTORY_MS
        live = {self.target, *(document.frame for document in self._documents.values())}
        for frame, histories in list(self.histories.items()):
            while len(histories) > 1 and histories[1].painted < at:
                del histories[0]
            for history in histories:
                history.forget_before(at)
            heard = (each.samples[-1].at for each in histories if each.samples)
            if frame not in live and max([*heard, histories[-1].confirmed]) < at:
                del self.histories[frame]

    def unfilmed_from(self, since: float, until: float) -> float | None:
        """For a popup that had this time on air: from when, if its last page is in no picture."""
        if self.shown_at < 0:
            return since
        opened = self._opened()
        return max(since, opened) if self.shown_at < opened < until - _GLIMPSE_MS else None

    def abandon(self) -> None:
        """The page has gone, and will answer nothing more."""
        for session in {session for session, _ in self._documents}:
            self._gone(session)

    async def release(self) -> None:
        """Leave the page as it was found."""
        send = self.session.send
        await asyncio.gather(
            *(
                send("Page.removeScriptToEvaluateOnNewDocument", identifier=s)
                for s in self._scripts
            ),
            *(document.stop() for document in self._documents.values()),
            send("Runtime.removeBinding", name=self._crew.name),
            return_exceptions=True,
        )
        with suppress(CdpError):
            await send("Target.setAutoAttach", autoAttach=False, waitForDebuggerOnStart=False)

    def _opened(self) -> float:
        return max((each.opened for each in self.histories.get(self.target, ())), default=0)

    async def _instrument(self, session: Session) -> list[str]:
        crew, send = self._crew, session.send
        session.on("Runtime.executionContextCreated", lambda e: self._born(session, e["context"]))
        session.on("Runtime.executionContextDestroyed", lambda e: self._gone(session, e))
        session.on("Runtime.executionContextsCleared", lambda _: self._gone(session))
        session.on("Runtime.bindingCalled", lambda event: self._hear(session, event))
        session.on("Target.attachedToTarget", lambda event: self._attached(session, event))
        session.on("Page.frameNavigated", lambda event: self._navigated(session, event))
        report_diagnostics(session, crew.diagnosed)

        def script(world: str) -> Json:
            return {"source": self._source(world), "runImmediately": True}

        # Sent together, and carried out in this order. No frame is ever made to wait for them.
        add = "Page.addScriptToEvaluateOnNewDocument"
        answers = await asyncio.gather(
            send("Page.enable"),
            send("Runtime.enable"),
            send("Runtime.addBinding", name=crew.name, executionContextName=crew.name),
            send(add, **script("main")),
            send(add, **script("isolated"), worldName=crew.name),
            send("Log.enable"),
            send(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=False,
                flatten=False,
                filter=[{"type": "iframe"}],
            ),
        )
        return [answer["identifier"] for answer in answers if "identifier" in answer]

    def _source(self, world: str) -> str:
        own = {"selectors": self._crew.selectors} if world == "isolated" else {}
        return f"({_sampler()})({json.dumps({'world': world, 'name': self._crew.name, **own})})"

    def _navigated(self, session: Session, event: Json) -> None:
        """A popup or a frame keeps its window when its first, empty document gives way to one of
        the same origin. No script is run anew, and the sampler would watch the empty one.
        """
        for (owner, context), document in list(self._documents.items()):
            same_frame = owner is session and document.frame == event["frame"]["id"]
            if same_frame and event["type"] == "Navigation":
                self._gone(session, {"executionContextId": context})
                self._crew.tasks.spawn(self._renew(session, context, document.frame))

    async def _renew(self, session: Session, context: int, frame: str) -> None:
        name = self._crew.name
        run = partial(session.send, "Runtime.evaluate", contextId=context, silent=True)
        sampler = f"globalThis[{json.dumps(f'{name}_sampler')}]"
        if "exceptionDetails" in await run(expression=f"{sampler}.stop(); delete {sampler}"):
            return
        # Sent first, so that the new sampler is there for whatever its document is asked.
        starting = asyncio.ensure_future(run(expression=self._source("isolated")))
        self._born(session, {"id": context, "name": name, "auxData": {"frameId": frame}})
        try:
            await starting
        except CdpError:
            self._gone(session, {"executionContextId": context})

    def _attached(self, parent: Session, event: Json) -> None:
        if event["targetInfo"]["type"] == "iframe":
            child: Session = parent.child(event["sessionId"], lambda: self._gone(child))
            self._crew.tasks.spawn(self._instrument(child))

    def _born(self, session: Session, context: Json) -> None:
        if context["name"] == self._crew.name:
            frame = context["auxData"]["frameId"]
            document = Document(session, context["id"], frame, self._crew.name)
            self._documents[session, context["id"]] = document
            self.histories[frame].append(document.history)
            self._crew.tasks.spawn(document.prepare())
            if frame == self.target and len(self.histories[frame]) > 1:
                self._crew.navigated(self)

    def _gone(self, session: Session, event: Json | None = None) -> None:
        for key in list(self._documents):
            if key[0] is session and (not event or key[1] == event["executionContextId"]):
                document = self._documents.pop(key)
                document.abandon()
                if confirming := self._confirming.pop(document, None):
                    confirming.cancel()

    def _hear(self, session: Session, event: Json) -> None:
        document = self._documents.get((session, event["executionContextId"]))
        if document and event["name"] == self._crew.name:
            for report in json.loads(event["payload"]):
                document.hear(report)
                if report["type"] in ("secret", "pointer", "screenshot", "activity"):
                    self._crew.heard(self, document, report)
                elif report["type"] == "parsed":
                    # Now, and not when a frame needs it: a quick script is about to move on.
                    self._confirm(document)

    def _confirm(self, document: Document) -> asyncio.Task[None]:
        earlier = self._confirming.get(document)

        async def confirm() -> None:
            if earlier:
                await asyncio.wait([earlier])
            await document.confirm(self._crew.secrets)
            ratio = document.history.samples[-1].ratio
            if document.frame == self.target and ratio not in self.zooms:
                metrics = await self.session.send("Page.getLayoutMetrics")
                self.zooms[ratio] = metrics["cssVisualViewport"].get("zoom", 1)

        task = self._confirming[document] = self._crew.tasks.spawn(confirm())
        return task
