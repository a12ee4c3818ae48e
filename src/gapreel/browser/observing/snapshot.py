"""A page, or a part of it, as an accessibility tree without its secrets."""

from __future__ import annotations

from gapreel.browser.observing.censor import Censor
from gapreel.browser.observing.observer import TabObserver
from gapreel.browser.observing.observers import TabObservers
from gapreel.browser.observing.tree import Route, Tree
from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError

MOST_CHARACTERS = 48_000
"""MCP clients refuse or cut off results that are much longer."""


async def snapshot(observers: TabObservers, observer: TabObserver, route: Route) -> Tree:
    page, reader = (await observer.ready()).page, await observer.reader()

    async def of_all_frames() -> list[Json]:
        """Frames are read at different moments, and one may repeat what another has just held."""
        is_alone = len(page.documents) == 1
        return [] if is_alone else await reader.secrets(observers.secrets_for(observer))

    before = await of_all_frames()
    if not (tree := await reader.tree(observers.secrets_for(observer), route)):
        raise GapreelError(
            "browser_failed",
            f"{observer.tab.ref} changed its page meanwhile.",
            "Try again.",
            "safe",
        )
    found = [*before, *tree.secrets, *await of_all_frames()]
    _censor(observers, observer, found).apply(tree.lines)
    return tree


async def censored(observers: TabObservers, observer: TabObserver, text: str) -> str:
    """Words that quote the page, such as an error's."""
    found = await (await observer.reader()).secrets(observers.secrets_for(observer))
    return next(_censor(observers, observer, found).texts([text]))


def part_of(text: str, offset: int) -> tuple[str, int | None]:
    """Whole lines if it can, and the offset of the rest."""
    end = offset + MOST_CHARACTERS
    if end >= len(text):
        return text[offset:], None
    line_end = text.rfind("\n", offset + MOST_CHARACTERS // 2, end)
    return (text[offset:line_end], line_end + 1) if line_end > 0 else (text[offset:end], end)


def _censor(observers: TabObservers, observer: TabObserver, found: list[Json]) -> Censor:
    scrubber = observers.scrubber_of(observer.hold.caller)
    return Censor(found, observers.secrets_for(observer), scrubber)
