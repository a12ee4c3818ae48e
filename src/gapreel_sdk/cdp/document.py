"""The host's side of one document's sampler."""

from __future__ import annotations

import asyncio
import itertools
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any, Literal

from gapreel_sdk.cdp.sessions import CdpError, Json, Session
from gapreel_sdk.cdp.verdict import History, Sample

_CLOSED_ROOT = 'shadowrootmode="closed"'
_STATE = [each.name for each in fields(Sample)]
_SERIALS = itertools.count()
_WAIT_S, _WAITS = 0.1, 10


class Document:
    def __init__(self, session: Session, context: int, frame: str, name: str) -> None:
        self.history = History()
        self.serial = next(_SERIALS)
        self.activity: Literal["busy", "spinning", "still"] = "busy"
        self._gone = False
        self._heard = 0.0
        """Up to this time, all that the page's own thread did has been reported."""
        self._followed = 0.0
        """The same for what the compositor did."""
        self._awaited = 0.0
        self._news = asyncio.Event()
        self._parsings = 0
        self.frame = frame
        self.session = session
        self._context = context
        self._sampler = f"globalThis[{json.dumps(f'{name}_sampler')}]"
        self._document = ""
        self._told: Sequence[str] = ()

    def hear(self, report: Json) -> None:
        history = self.history
        match report["type"]:
            case "sample":
                state = {name: report[name] for name in _STATE if name in report}
                history.add(Sample(**state), report["fromBirth"])
                history.unswept |= report["unswept"]
            case "stall":
                history.add_stall(report["since"], report["at"])
            case "painted":
                history.painted = min(history.painted, report["at"])
            case "parsed":
                history.unswept = True
                self._parsings += 1
            case "beat" if not history.unswept:
                self._advance(report["at"], report["followed"])
            case "followed":
                self._advance(0, report["at"])
            case "left":
                history.left, history.left_blank = True, report["blank"]
            case "opened":
                history.opened = report["at"]
            case "activity":
                self.activity = report["activity"]

    async def confirm(self, secrets: Sequence[str]) -> None:
        """Hear everything up to now, and find what the sampler cannot find for itself."""
        history = self.history
        news = json.dumps(secrets) if secrets != self._told else ""
        asks = [self._evaluate(f"{self._sampler}.beat({news})", returnByValue=True)]
        # Both at once: a page that a quick script is about to leave has time for one round trip.
        if history.unswept and self._document:
            asks.append(self._markup())
        answer, *markup = await asyncio.gather(*asks)
        beat, parsings = answer["value"], self._parsings
        self._told = secrets
        self._distrust_if_revealed(beat)
        if beat["sweep"] is not None:
            html = (markup[0] if markup else await self._markup())["outerHTML"]
            # Counting them in the markup is far cheaper than describing every node.
            if html.count(_CLOSED_ROOT) > beat["sweep"]:
                await self._adopt_closed_roots()
        self._advance(beat["at"], beat["followed"])
        self._awaited = beat["at"] if beat["drawn"] else 0
        history.unswept = beat["unswept"] or parsings != self._parsings
        for name in history.samples[-1].portals:
            await self.frame_in(name)

    async def catch_up(self) -> None:
        """Give the sampler a moment to follow the compositor as far as the last `confirm`."""
        # In slices: a blocking script stops this loop, and that time is not the page's doing.
        for _ in range(_WAITS):
            if self._gone or self._followed >= self._awaited:
                return
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _WAIT_S)

    def abandon(self) -> None:
        """Ask it nothing more: another process may give out its context's id."""
        self._gone = True
        self._news.set()

    async def prepare(self) -> str:
        """The id of the document's object, which lasts as long as the document."""
        self._document = self._document or (await self._evaluate("document"))["objectId"]
        return self._document

    async def inspect(self, function: str) -> Any:
        """What this JavaScript makes of the secure elements, once their values have been heard."""
        return await self.run(f"{self._sampler}.inspect({function})")

    async def run(self, expression: str) -> Any:
        """Its value in the sampler's world, which the page's scripts cannot reach."""
        answer = await self._evaluate(expression, returnByValue=True, awaitPromise=True)
        return answer.get("value")

    async def frame_in(self, portal: str) -> str | None:
        """The id of the frame in the element that the sampler knows by this name."""
        frames = self.history.frames
        if not frames.get(portal):
            element = await self._evaluate(f"{self._sampler}.portal({int(portal)})")
            if "objectId" in element:
                node = await self._send("DOM.describeNode", objectId=element["objectId"])
                frames[portal] = node["node"].get("frameId")
                await self._send("Runtime.releaseObject", objectId=element["objectId"])
        return frames.get(portal)

    async def stop(self) -> None:
        await self._evaluate(f"{self._sampler}.stop()")

    def _advance(self, heard: float, followed: float) -> None:
        self._heard, self._followed = max(self._heard, heard), max(self._followed, followed)
        self.history.confirmed = min(self._heard, self._followed)
        self._news.set()

    async def _markup(self) -> Json:
        document = await self.prepare()
        return await self._send("DOM.getOuterHTML", objectId=document, includeShadowDOM=True)

    async def _adopt_closed_roots(self) -> None:
        """Hand the sampler those that it did not see being made."""
        document = await self.prepare()
        tree = await self._send("DOM.describeNode", objectId=document, depth=-1, pierce=True)
        for node in _closed_roots(tree["node"]):
            root = await self._send(
                "DOM.resolveNode",
                backendNodeId=node,
                executionContextId=self._context,
            )
            answer = await self._send(
                "Runtime.callFunctionOn",
                objectId=root["object"]["objectId"],
                functionDeclaration=f"function () {{ return {self._sampler}.adopt(this); }}",
                returnByValue=True,
            )
            self._distrust_if_revealed(_result(answer)["value"])

    def _distrust_if_revealed(self, answer: Json) -> None:
        if answer["revealed"]:
            self.history.trusted_from = answer["at"]

    async def _evaluate(self, expression: str, **options: Any) -> Json:
        return _result(
            await self._send(
                "Runtime.evaluate",
                expression=expression,
                contextId=self._context,
                silent=True,
                **options,
            )
        )

    async def _send(self, method: str, **params: Any) -> Json:
        answer = {} if self._gone else await self.session.send(method, **params)
        if self._gone:
            raise CdpError("the document has gone")
        return answer


def _result(answer: Json) -> Json:
    result: Json = answer["result"]
    if "exceptionDetails" in answer:
        raise CdpError(result.get("description", "the sampler failed"))
    return result


def _closed_roots(document: Json) -> Iterator[int]:
    """Those of this document; a frame's document is swept by itself."""
    nodes = [document]
    while nodes:
        node = nodes.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        nodes += node.get("children", []) + node.get("shadowRoots", [])
