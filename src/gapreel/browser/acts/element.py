"""An element that is about to be acted on, and every way to find it again."""

from __future__ import annotations

import asyncio
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from gapreel.browser.elements.scripts import CAPTIONS, DESCRIBE, FACE, LABEL_SPOT, NEAR
from gapreel.timeline.events import FrameStep, Locators
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Frame, Locator, Position

_DEEPEST_FRAME = 8
BY_CSS = """(css) => css.split(" >> ").reduce((host, part) => {
    const found = (host?.shadowRoot ?? document).querySelectorAll(part);
    if (found.length !== 1) throw new Error("The element is not attached, or is not alone");
    return found[0];
}, null)"""
_PLACE = f"""(found, [element, byText]) => {{
    // By text, a wrapper matches with what it wraps, and so does what is hidden.
    const wraps = (each) => found.some((other) => other !== each && each.contains(other));
    const isApart = (each) => each === element || !(wraps(each) || element.contains(each));
    const all = byText ? found.filter(isApart) : found;
    const place = all.indexOf(element);
    const shown = all.filter({FACE});
    if (place < 0 || (byText ? shown : all).length < 2) return [place >= 0, null, null];
    return [true, place, ({NEAR})(all)[place][0]];
}}"""
_CAPTION = f"(element) => ({CAPTIONS})([element])[0][0]"
GENERATED_ID = re.compile(r"#[^ >]*(\d|\\:r\w+\\:|«r\w+»|_r_\w+_)")
"""In a selector, an id that another element may have on the next load."""


@dataclass
class Element:
    locator: Locator
    """Finds it anew each time, which suits a page that redraws."""
    handle: ElementHandle | Locator
    """This very one, for what the user has confirmed. The locator, where nothing will be."""
    frame: Frame
    locators: Locators
    is_field: bool
    control_css: str | None
    """The field that it stands for, if it is a label or lies in one."""
    pinned: bool = False
    """Its locator could come to find a look-alike."""

    @classmethod
    async def of(cls, found: Locator | ElementHandle) -> Element:
        handle = await handle_of(found)
        frame, facts = await asyncio.gather(handle.owner_frame(), handle.evaluate(DESCRIBE))
        if not frame:
            raise GapreelError("no_element", "The element has gone.", "Take a browser_snapshot.")
        locators = Locators.model_validate(facts)
        locators.frames, _ = await asyncio.gather(path_to(frame), _check(locators, frame, handle))
        is_unknown = facts["is_field"] and not (facts["name"] or locators.near)
        if is_unknown and locators.nth is None and GENERATED_ID.search(locators.css):
            locators.near = await handle.evaluate(_CAPTION)
        pinned = found is handle
        locator = frame.locator(locators.css) if pinned else cast("Locator", found)
        return cls(
            locator, handle, frame, locators, facts["is_field"], facts["control_css"], pinned
        )

    async def evaluate(self, expression: str, arg: Any = None) -> Any:
        """Playwright's would make a handle, and the first in each document is slow to make."""
        if self.handle is not self.locator:
            return await self.handle.evaluate(expression, arg)
        script = f"([css, arg]) => ({expression})(({BY_CSS})(css), arg)"
        return await self.frame.evaluate(script, [self.locators.css, arg])

    @property
    def target(self) -> Locator | ElementHandle:
        return self.handle if self.pinned else self.locator

    async def under_pointer(self) -> tuple[Locator | ElementHandle, Position | None]:
        """What to point at, and where: its label, if it is a control that is hidden or covered."""
        if self.locators.type in ("checkbox", "radio", "file") and (
            spot := await self.evaluate(LABEL_SPOT)
        ):
            found = await self.handle.evaluate_handle("(control, n) => control.labels[n]", spot[0])
            if label := found.as_element():
                return label, spot[1]
        return self.target, None

    async def click(self, asked: a.BrowserClick, timeout_ms: int) -> None:
        target, position = await self.under_pointer()
        if asked.checked is not None:
            return await target.set_checked(asked.checked, position=position, timeout=timeout_ms)
        # Playwright's own wait for a navigation would count against the element's few seconds.
        return await target.click(
            position=position,
            button=asked.button,
            click_count=1 + asked.double,
            timeout=timeout_ms,
            no_wait_after=True,
        )

    async def fill(self, value: str, timeout_ms: int) -> None:
        await self.handle.fill(value, timeout=timeout_ms)

    @property
    def name(self) -> str | None:
        return self.locators.name or self.locators.label or self.locators.text


async def handle_of(found: Locator | ElementHandle) -> ElementHandle:
    from playwright.async_api import Locator

    return await found.element_handle(timeout=2000) if isinstance(found, Locator) else found


def look_alikes(frame: Frame, role: str | None, name: str | None, tag: str | None) -> Locator:
    """All with this role and whole name or, with no role, this whole text or label."""
    if role:
        return frame.get_by_role(cast(Any, role), name=name, exact=True)
    assert name
    labelled = frame.get_by_label(name, exact=True).or_(frame.get_by_placeholder(name, exact=True))
    if not (tag and re.fullmatch(r"[\w-]+", tag)):
        return frame.get_by_text(name, exact=True).or_(labelled)
    whole = re.compile(r"\s*".join(["^", *map(re.escape, name.split()), "$"]))
    return frame.locator(tag, has_text=whole).or_(labelled.and_(frame.locator(tag)))


async def _check(locators: Locators, frame: Frame, handle: ElementHandle) -> None:
    """The name is a guess, and is kept only if Playwright finds the element by it."""
    if locators.role:
        named = look_alikes(frame, locators.role, locators.name, None)
        is_found, locators.nth, locators.near = await named.evaluate_all(_PLACE, [handle, False])
        if not is_found:
            locators.role = locators.name = None
    if not locators.role and (text := locators.label or locators.text):
        alike = look_alikes(frame, None, text, locators.tag)
        _, locators.nth, locators.near = await alike.evaluate_all(_PLACE, [handle, True])
    elif not locators.role and locators.tag == "input":
        inputs = frame.locator("input")
        _, locators.nth, locators.near = await inputs.evaluate_all(_PLACE, [handle, True])
        locators.nth = locators.nth if locators.near else None


async def path_to(frame: Frame) -> list[FrameStep]:
    steps: list[FrameStep] = []
    while frame.parent_frame and len(steps) < _DEEPEST_FRAME:
        facts = await (await frame.frame_element()).evaluate(DESCRIBE)
        steps.insert(0, FrameStep(css=facts["css"], name=facts["name"], url=frame.url))
        frame = frame.parent_frame
    return steps
