"""Acts with the pointer."""

from __future__ import annotations

from gapreel.browser.acts import labels
from gapreel.browser.acts.act import Act
from gapreel.browser.acts.landing import lands_with, once_ready
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

# An application often keeps its document still and scrolls a pane instead.
_SCROLL = """([element, left, top]) => {
    const page = document.scrollingElement;
    const moves = (box) => {
        const before = [box.scrollLeft, box.scrollTop].join();
        box.scrollBy({left, top, behavior: "instant"});
        return before !== [box.scrollLeft, box.scrollTop].join();
    };
    if (!element && page && moves(page)) return true;
    let at = element ?? document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    for (; at; at = at.parentElement ?? at.getRootNode().host) if (moves(at)) return true;
    return false;
}"""


async def click(act: Act, asked: a.BrowserClick) -> None:
    element = await act.find()
    verb = "Double-click" if asked.double else "Right-click" if asked.button == "right" else "Click"
    if asked.checked is not None:
        verb = "Check" if asked.checked else "Uncheck"
    lands_with(act, "mousePressed")
    await act.do(f"{verb} {labels.quoted(element)}", element.click(asked, act.actionable_ms))


async def hover(act: Act, _: a.BrowserHover) -> None:
    element = await act.find()
    label = f"Hover over {labels.quoted(element)}"
    target, position = await element.under_pointer()
    lands_with(act, "mouseMoved")
    await act.do(label, target.hover(position=position, timeout=act.actionable_ms))


async def scroll(act: Act, asked: a.BrowserScroll) -> None:
    element = await act.find_if_named()
    if asked.dx or asked.dy:
        ways = ("up", "down") if asked.dy else ("left", "right")
        label = f"Scroll {ways[(asked.dy or asked.dx) > 0]}"
        frame = element.frame if element else (await act.page()).main_frame
        distance = [element and element.handle, asked.dx, asked.dy]
        if not await act.do(label, frame.evaluate(_SCROLL, distance)):
            act.notices.append("Nothing moved: it is at its end already.")
    elif element:
        label = f"Scroll to {labels.quoted(element)}"
        target, position = await element.under_pointer()
        scrolling = target.scroll_into_view_if_needed
        if position:
            return await act.do(label, scrolling(timeout=act.actionable_ms))
        await act.do(label, once_ready(act, element, scrolling, to_change=False))
    else:
        raise GapreelError(
            "invalid_request", "There is nowhere to scroll to.", "Give `dy`, `dx` or an element."
        )
    return None
