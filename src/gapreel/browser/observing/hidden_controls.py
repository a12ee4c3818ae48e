"""Putting into a snapshot the controls that are hidden, and styled through their labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from gapreel.browser.elements.frames import in_frames
from gapreel.browser.elements.hidden_controls import Box, HiddenControl, has_any, listed
from gapreel.browser.observing.tree import Node

if TYPE_CHECKING:
    from playwright.async_api import Frame, Locator, Page

_ROUNDING = 1.5
_HANDLE_MS = 2000


async def frames_with_any(page: Page) -> list[Frame]:
    from playwright.async_api import Error

    async def ask(frame: Frame) -> Frame | None:
        with suppress(Error):
            return frame if await has_any(frame) else None
        return None

    return [frame for frame in await in_frames(page, ask) if frame]


async def add(root: Node, page: Page, scope: Locator | None, frames: list[Frame]) -> None:
    """Those of these frames, to a tree that has boxes."""
    from playwright.async_api import Error

    if not frames:
        return
    with suppress(Error):
        top = await scope.element_handle(timeout=_HANDLE_MS) if scope else None
        frame = await top.owner_frame() if top else page.main_frame
        if frame and frame in frames:
            _place(root, await listed(frame, top))
    if frames == [page.main_frame]:
        return
    for node in [each for each in root.walk() if each.role == "iframe" and each.ref]:
        with suppress(Error):
            holder = await page.get_by_ref(node.ref).element_handle(timeout=_HANDLE_MS)
            if (frame := await holder.content_frame()) and frame in frames:
                _place(node, await listed(frame, None))


def _place(top: Node, controls: list[HiddenControl]) -> None:
    """Each gives its ref to its own node, or else goes into the smallest that holds its label."""
    boxed = [(node, node.box) for node in _below(top) if node.box]
    holders = [(node, box) for node, box in reversed(boxed) if node.role != "iframe"]
    unreferenced = [(node, box) for node, box in boxed if not node.ref]
    for control in controls:
        own = (
            node
            for node, box in unreferenced
            if not node.ref and node.role == control.role and _is_same(box, control.box)
        )
        if node := next(own, None):
            node.ref = control.ref
            continue
        around = [(node, box) for node, box in holders if _holds(box, control.face)]
        parent = min(around, key=lambda each: _area(each[1]))[0] if around else top
        node = Node(control.role, control.name, ref=control.ref, states=control.states)
        node.box = control.face
        later = (n for n, each in enumerate(parent.children) if _follows(each.box, control.face))
        parent.children.insert(next(later, len(parent.children)), node)


def _below(top: Node) -> Iterator[Node]:
    """Within one frame."""
    waiting = top.children[::-1]
    while waiting:
        yield (node := waiting.pop())
        if node.role != "iframe":
            waiting += reversed(node.children)


def _holds(outer: Box, inner: Box) -> bool:
    gaps = inner[0] - outer[0], inner[1] - outer[1], outer[2] - inner[2], outer[3] - inner[3]
    return min(gaps) >= -_ROUNDING


def _is_same(one: Box, other: Box) -> bool:
    return _holds(one, other) and _holds(other, one)


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _follows(box: Box | None, other: Box) -> bool:
    return bool(box and (box[1] >= other[3] or (box[3] > other[1] and box[0] > other[0])))
