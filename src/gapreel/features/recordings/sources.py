"""The kinds of source that a recording can film.

Each is a function of a `Filming` and of the services that it uses, as a handler is.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Concatenate, NamedTuple

from gapreel.browser.launch import find_browser
from gapreel.capture.desktop import open_source
from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.features import services as s
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import Target
from gapreel_sdk.operations import REC_START

Opener = Callable[[Scrubber], Source | TerminalSource | None]
"""Called in a thread as the recording starts, so it may block."""


class Filming(NamedTuple):
    caller: s.Caller
    target: Target
    title: str
    terminal_size: tuple[int, int] | None = None


async def _nothing(_: Filming) -> Opener:
    return lambda _: None


async def _desktop(wanted: Filming, home: s.Home) -> Opener:
    target = wanted.target
    return lambda _: open_source(target["kind"], target.get("ref"), wanted.caller.desktop, home)


async def _terminal(wanted: Filming) -> Opener:
    return lambda scrubber: TerminalSource(scrubber, wanted.title, *(wanted.terminal_size or ()))


async def _tab(
    wanted: Filming,
    home: s.Home,
    consent: s.Gate,
    tabs: s.Tabs,
    browsers: s.Browsers,
    observers: s.TabObservers,
) -> Opener:
    """A session that has no tab yet starts blank."""
    consent.require(wanted.caller, REC_START, "browser:observe")
    if ref := wanted.target.get("ref"):
        tabs.make_current(tabs.find(wanted.caller, ref))
    own = tabs.of_session(wanted.caller)
    if not browsers.connected:
        find_browser(home)
    source = await observers.source(own[-1] if own else None)
    return lambda _: source


SOURCES: dict[str, Callable[Concatenate[Filming, ...], Awaitable[Opener]]] = {
    "none": _nothing,
    "screen": _desktop,
    "window": _desktop,
    "app": _desktop,
    "terminal": _terminal,
    "browser_tab": _tab,
}


async def prepare(services: s.Services, wanted: Filming) -> Opener:
    return await services.call(SOURCES[wanted.target["kind"]], wanted)
