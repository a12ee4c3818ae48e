"""Putting into a snapshot the controls that are hidden, and styled through their labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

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
    nodes = [node for node in _below(top) if node.box]
    boxes = np.array([node.box for node in nodes]).reshape(-1, 4)
    for control in controls:
        alike = (nodes[n] for n in np.flatnonzero((abs(boxes - control.box) <= _ROUNDING).all(1)))
        if own := next(
            (each for each in alike if not each.ref and each.role == control.role), None
        ):
            own.ref = control.ref
            continue
        margins = (control.face - boxes) * (1, 1, -1, -1)
        around = (nodes[n] for n in np.flatnonzero((margins >= -_ROUNDING).all(1))[::-1])
        parent = min((each for each in around if each.role != "iframe"), key=_area, default=top)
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


def _area(node: Node) -> float:
    assert node.box
    left, top, right, bottom = node.box
    return (right - left) * (bottom - top)


def _follows(box: Box | None, other: Box) -> bool:
    return bool(box and (box[1] >= other[3] or (box[3] > other[1] and box[0] > other[0])))
