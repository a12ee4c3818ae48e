"""A page, or a part of it, as an accessibility tree without its secrets."""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gapreel.browser.observing import hidden_controls
from gapreel.browser.observing.censor import Censor, Findings
from gapreel.browser.observing.observer import TabObserver
from gapreel.browser.observing.observers import TabObservers
from gapreel.browser.observing.tree import Node
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

MOST_CHARACTERS = 48_000
"""MCP clients refuse or cut off results that are much longer."""
_SECRETS = Path(__file__).with_name("secrets.js").read_text(encoding="utf-8")
_FRAME_S = 2
_UNWATCHED = "(left out: its secure fields cannot be checked yet)"


async def snapshot(
    observers: TabObservers, observer: TabObserver, page: Page, scope: Locator | None
) -> str:
    # Before and after, since the page can change a value while the tree is being made.
    before, styled = await asyncio.gather(
        _findings(observers, observer), hidden_controls.frames_with_any(page)
    )
    given = await (scope or page).aria_snapshot_json(mode="ai", boxes=bool(styled))
    if scope:
        # Playwright resolves only the refs of its latest tree, though an element keeps its own.
        await page.aria_snapshot_json(mode="ai")
    root = Node("generic", children=[Node.read(each) for each in given])
    await hidden_controls.add(root, page, scope, styled)
    after = await _findings(observers, observer)
    top = observer.tab.target_id
    if top not in before or top not in after:
        raise GapreelError(
            "browser_failed",
            f"{observer.tab.ref} changed its page meanwhile.",
            "Try again.",
            "safe",
        )
    found = [*before.values(), *after.values()]
    if len(before.keys() & after.keys()) < len(page.frames):
        found += await _drop_unwatched(observers, observer, page, root, scope)
    scrubber = observers.scrubber_of(observer.hold.caller)
    Censor(found, observers.secrets_for(observer), scrubber).apply(root)
    return root.written()


async def censored(observers: TabObservers, observer: TabObserver, text: str) -> str:
    """Words that quote the page, such as an error's."""
    found = list((await _findings(observers, observer)).values())
    scrubber = observers.scrubber_of(observer.hold.caller)
    return next(Censor(found, observers.secrets_for(observer), scrubber).texts([text]))


def part_of(text: str, offset: int) -> tuple[str, int | None]:
    """Whole lines if it can, and the offset of the rest."""
    end = offset + MOST_CHARACTERS
    if end >= len(text):
        return text[offset:], None
    line_end = text.rfind("\n", offset + MOST_CHARACTERS // 2, end)
    return (text[offset:line_end], line_end + 1) if line_end > 0 else (text[offset:end], end)


async def _findings(observers: TabObservers, observer: TabObserver) -> dict[str, Findings]:
    typed = json.dumps(list(observers.secrets_for(observer)))
    answers = await observer.inspect(f"(sampler) => ({_SECRETS})(sampler, {typed})")
    return {frame: Findings.model_validate(each) for frame, each in answers.items()}


async def _drop_unwatched(
    observers: TabObservers, observer: TabObserver, page: Page, root: Node, scope: Locator | None
) -> list[Findings]:
    """Some frame is new, or runs no sampler. Each that is in the tree has to show that it does."""
    from playwright.async_api import Error

    async def check(node: Node, top: Locator) -> None:
        with suppress(Error, TimeoutError):
            if not await asyncio.wait_for(observers.is_secure(observer.tab, top), _FRAME_S):
                return
        node.children = [Node("text", text=_UNWATCHED)]

    frames = [node for node in root.walk() if node.role == "iframe" and node.children]
    checks = [check(n, page.get_by_ref(n.ref).content_frame.locator(":root")) for n in frames]
    if scope:
        checks.append(check(root, scope.locator("xpath=ancestor-or-self::*[last()]")))
    await asyncio.gather(*checks)
    return list((await _findings(observers, observer)).values())
