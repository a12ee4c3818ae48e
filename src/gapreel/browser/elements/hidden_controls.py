"""Refs for checkboxes, radios and file inputs that are hidden, and styled through their labels.

Playwright gives them none, and leaves some out of its tree.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import BaseModel

from gapreel.browser.elements.scripts import DESCRIBE, FACE

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Frame, JSHandle, Locator, Page

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in its frame's viewport."""

_MOST = 500
# It stops once it has enough, since a control's `labels` take a search of the whole document.
_FIND = f"""(top, most) => {{
    const [faceOf, found] = [({FACE}), []];
    const lacksRef = (each) => {{
        const {{ width, height }} = each.getBoundingClientRect();
        const {{ visibility, pointerEvents }} = getComputedStyle(each);
        return !(width && height) || visibility !== "visible" || pointerEvents === "none";
    }};
    const isStyled = (each) => each.localName === "input"
        && /^(checkbox|radio|file)$/.test(each.type) && lacksRef(each) && each.labels.length;
    const search = (tree) => {{
        for (const each of tree.querySelectorAll("*")) {{
            if (found.length === most) return;
            if (isStyled(each) && faceOf(each)) found.push(each);
            if (each.shadowRoot) search(each.shadowRoot);
        }}
    }};
    search(top ?? document);
    return found;
}}"""
_LIST = f"""(numbers, [top, next]) => ({_FIND})(top, {_MOST}).map((control, place) => {{
    const sides = (each) => ["left", "top", "right", "bottom"].map(
        (side) => each.getBoundingClientRect()[side]);
    if (!numbers.has(control)) numbers.set(control, next + place);
    const {{ role, name }} = ({DESCRIBE})(control);
    const states = ["checked", "disabled"].filter((state) => control.matches(":" + state));
    const [box, face] = [control, ({FACE})(control)].map(sides);
    return {{ ref: "c" + numbers.get(control), role, name: name ?? "", states, box, face }};
}})"""
_CSS_OF = f"""(numbers, number) => {{
    const [control] = [...numbers].find(([, each]) => each === number) ?? [];
    return control?.isConnected ? ({DESCRIBE})(control).css : null;
}}"""


class HiddenControl(BaseModel):
    ref: str
    role: str
    name: str
    states: list[str]
    box: Box
    face: Box
    """Its label's."""


@dataclass
class _Refs:
    next: int = 1
    numbers: dict[Frame, JSHandle] = field(default_factory=dict)
    """For each frame, a map in its page from control to number. No number is used twice."""


_REFS: dict[Page, _Refs] = {}


def _forget(page: Page) -> None:
    _REFS.pop(page, None)


async def has_any(frame: Frame) -> bool:
    return bool(await frame.evaluate(f"({_FIND})(null, 1).length"))


async def listed(frame: Frame, top: ElementHandle | None) -> list[HiddenControl]:
    from playwright.async_api import Error

    if frame.page not in _REFS:
        _REFS[frame.page] = _Refs()
        frame.page.once("close", _forget)
    refs, found = _REFS[frame.page], None
    if numbers := refs.numbers.get(frame):
        with suppress(Error):  # It ends with its document.
            found = await numbers.evaluate(_LIST, [top, refs.next])
    if found is None:
        numbers = refs.numbers[frame] = await frame.evaluate_handle("new Map()")
        found = await numbers.evaluate(_LIST, [top, refs.next])
    controls = [HiddenControl.model_validate(each) for each in found]
    refs.next = max([refs.next, *(int(each.ref[1:]) + 1 for each in controls)])
    return controls


async def by_ref(page: Page, ref: str) -> Locator | None:
    from playwright.async_api import Error

    for frame, numbers in list(_REFS.get(page, _Refs()).numbers.items()):
        with suppress(Error):
            if css := await numbers.evaluate(_CSS_OF, int(ref[1:])):
                return frame.locator(css)
    return None
