"""The usual click, fill and check for a text, sent straight to the page.

Playwright takes about ten round trips for each, through its own process, and first loads a large
script into every document. Whatever `direct.js` is not sure of is still left to it.
"""

from __future__ import annotations

import asyncio
import json
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gapreel.browser.acts.element import BY_CSS, Element
from gapreel.browser.elements.scripts import DESCRIBE, FACE
from gapreel.features.replay.spec import model as m
from gapreel.features.replay.verdict import Seen, Sought, needs_no_comparing
from gapreel_sdk import arguments as a
from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.sessions import CdpError
from gapreel_sdk.errors import GapreelError

_SOURCE = Path(__file__).with_name("direct.js").read_text(encoding="utf-8")
_LOADED = "globalThis[Symbol.for('direct')]"
_LOAD = f"({_LOADED} ??= ({_SOURCE})({DESCRIBE}, {BY_CSS}, {FACE}))"
_TYPED = ("text", "email", "password", "search", "tel", "url")
_ANSWER_S = 1
"""A page that is leaving answers nothing, and one that may run no scripts has no frames."""


def is_plain(step: m.Step, seen: Seen) -> bool:
    """Whether the step needs no more than one click, or than typing over a field's text."""
    if isinstance(step, m.Click):
        may_check = step.checked is None or seen.type == "checkbox"
        return step.button == "left" and not step.double and may_check
    is_typed = seen.tag == "textarea" or seen.type in _TYPED
    return isinstance(step, m.Fill) and bool(step.value) and is_typed


class Direct:
    """A tab's top document, in the isolated world of its sampler."""

    def __init__(self, document: Document, inputs: Counter[str]) -> None:
        self.document = document
        self._inputs = inputs
        self._script = _LOAD

    async def glance(self, sought: Sought) -> Seen | None:
        """The selector's element, if nothing about it has changed. It is then the held one."""
        if not sought.selector or sought.frames or sought.near or sought.nth is not None:
            return None
        is_loose = sought.may_be_a_position and bool(sought.role or sought.text)
        asked = {"role": sought.role, "text": sought.text, "isLoose": is_loose}
        facts = await self._call("glance", sought.selector, asked)
        seen = facts and Seen.model_validate(facts)
        return seen if seen and needs_no_comparing(sought, seen) else None

    async def stands(self, css: str) -> bool:
        """Hold this element, and wait the two frames that show whether it can be clicked."""
        return bool(await self._call_briefly("stands", css))

    async def surely_shows(self, text: str) -> bool:
        return bool(await self._call("shows", " ".join(text.lower().split())))

    async def evaluate(self, expression: str, arg: Any) -> Any:
        try:
            return await self.document.run(f"({expression})({_LOADED}.held, {json.dumps(arg)})")
        except CdpError:
            raise _changed() from None

    async def click(self, css: str, checked: bool | None) -> None:
        try:
            if (point := await self._call("aim", css, checked)) is None:
                raise _changed()
            if point:  # There is none for a checkbox that is as it should be.
                mouse = partial(self._input, "dispatchMouseEvent", **point)
                await asyncio.gather(
                    mouse(type="mouseMoved"),
                    mouse(type="mousePressed", button="left", buttons=1, clickCount=1, force=0.5),
                    mouse(type="mouseReleased", button="left", buttons=0, clickCount=1),
                )
        finally:
            # Even if a dialog has cut this short, or the guard would swallow a later click.
            lowering = asyncio.ensure_future(self._call_briefly("lower"))
        outcome = await lowering or {}
        if outcome.get("missed"):
            self._inputs["mousePressed"] -= 1
            raise _changed()
        if checked is not None and outcome.get("checked") is (not checked):
            message = "Clicking the checkbox did not change its state."
            raise GapreelError("browser_failed", message, "Look at the page.")

    async def fill(self, value: str) -> None:
        if not await self._call("focus"):
            raise _changed()
        await self._input("insertText", text=value)

    async def _input(self, command: str, **params: Any) -> None:
        self._inputs[params.get("type", f"Input.{command}")] += 1
        await self.document.session.send(f"Input.{command}", **params)

    async def _call(self, function: str, *arguments: object) -> Any:
        """None if the document has gone, or the selector is not plain CSS for one element."""
        script, self._script = self._script, _LOADED
        with suppress(CdpError):
            return await self.document.run(f"{script}.{function}(...{json.dumps(arguments)})")
        return None

    async def _call_briefly(self, function: str, *arguments: object) -> Any:
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._call(function, *arguments), _ANSWER_S)
        return None


@dataclass(kw_only=True)
class Held(Element):
    """The element that `direct` holds."""

    direct: Direct

    async def evaluate(self, expression: str, arg: Any = None) -> Any:
        return await self.direct.evaluate(expression, arg)

    async def click(self, asked: a.BrowserClick, timeout_ms: int) -> None:
        await self.direct.click(self.locators.css, asked.checked)

    async def fill(self, value: str, timeout_ms: int) -> None:
        await self.direct.fill(value)


def _changed() -> GapreelError:
    return GapreelError("no_element", "The page changed under the element.", "Try again.")
