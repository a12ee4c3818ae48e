"""Asking every frame of a page."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from playwright.async_api import Frame, Page

T = TypeVar("T")

_FRAME_S = 2


async def in_frames(page: Page, ask: Callable[[Frame], Awaitable[T]]) -> list[T]:
    """Each frame's answer. An embedded one that has not loaded, hangs or has gone gives none."""
    from playwright.async_api import Error

    async def answer(frame: Frame) -> list[T]:
        if frame is page.main_frame:
            return [await ask(frame)]
        with suppress(Error, TimeoutError):
            return [await asyncio.wait_for(ask(frame), _FRAME_S)]
        return []

    frames = [frame for frame in page.frames if frame.url or frame is page.main_frame]
    return [each for answers in await asyncio.gather(*map(answer, frames)) for each in answers]
