"""Putting the card where each kind of source looks."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from gapreel.daemon.trial.card import TITLE, colours_at, hex_at
from gapreel.features import services as s
from gapreel.features.handlers import HANDLERS
from gapreel.processes.starting import PYTHON_MODULE
from gapreel.recording.live import Recording
from gapreel_sdk import arguments as a
from gapreel_sdk.errors import GapreelError

SHOW_ONLY_THE_CARD = ("terminal", "browser_tab", "window", "app")
_WINDOW_S = 20
_PAGE = """
document.body.style = "margin: 0; height: 100vh; display: grid; grid-template-columns: 1fr 1fr";
document.body.innerHTML = %s.map(colour => `<div style="background: ${colour}"></div>`).join("");
Date.now() / 1000
"""


@dataclass
class Session:
    """A daemon's services, in this process."""

    services: s.Services
    caller: s.Caller

    async def call(self, operation: str, arguments: object) -> Any:
        return await self.services.call(HANDLERS[operation], arguments, caller=self.caller)

    @property
    def recording(self) -> Recording:
        return self.services[s.OpenRecordings].find_open(self.caller, None)


class Stage(NamedTuple):
    ref: str | None
    draw: Callable[[int], Awaitable[float]]
    """Draws a turn, and gives the `time.time()` at which it did."""


def stage_for(session: Session, kind: str) -> AbstractAsyncContextManager[Stage]:
    """Every other kind films the desktop, or a part of it."""
    own = {"terminal": _terminal, "browser_tab": _tab}.get(kind)
    return own(session) if own else _desktop(session, kind)


@asynccontextmanager
async def _terminal(session: Session) -> AsyncIterator[Stage]:
    async def draw(turn: int) -> float:
        cells = [f"\x1b[48;2;{r};{g};{b}m{' ' * 30}\x1b[m" for r, g, b in colours_at(turn)]
        lines = ["".join(cells[:2])] * 8 + ["".join(cells[2:])] * 8
        terminal = session.recording.terminal
        assert terminal
        terminal.write(("\x1b[H" + "".join(f"{line}\r\n" for line in lines)).encode())
        return time.time()

    yield Stage(None, draw)


@asynccontextmanager
async def _tab(session: Session) -> AsyncIterator[Stage]:
    async def draw(turn: int) -> float:
        # The call returns only after the page has settled, which would hide a late picture.
        done = await session.call("browser_evaluate", a.BrowserEvaluate(_PAGE % hex_at(turn)))
        return float(done.value)

    try:
        tab = await session.call("browser_tab_new", a.BrowserTabNew())
        yield Stage(tab.ref, draw)
    finally:
        await session.services[s.Browsers].close()  # Its window would cover the next card.


@asynccontextmanager
async def _desktop(session: Session, kind: str) -> AsyncIterator[Stage]:
    # On a Mac, a window that stays on top is not listed among the ordinary ones.
    on_top = [] if kind in SHOW_ONLY_THE_CARD else ["--on-top"]
    pipe = asyncio.subprocess.PIPE
    window = await asyncio.create_subprocess_exec(
        *PYTHON_MODULE, f"{__package__}.card_window", *on_top, stdin=pipe, stdout=pipe, stderr=pipe
    )

    async def draw(turn: int) -> float:
        assert window.stdin and window.stdout and window.stderr
        window.stdin.write(b"%d\n" % turn)
        said = "it does not answer"
        with suppress(TimeoutError):
            async with asyncio.timeout(_WINDOW_S):
                if await window.stdout.readline():
                    return time.time()
                errors = (await window.stderr.read()).decode(errors="replace")
                said = errors.strip().rpartition("\n")[2] or "it was closed"
        raise GapreelError(
            "capture_unavailable",
            f"The card's window cannot be shown ({said}).",
            "It needs a desktop, and Python's Tk: `apt install python3-tk` or "
            "`brew install python-tk`.",
        )

    try:
        await draw(0)
        yield Stage(await (_ref_of_screen if on_top else _ref_of_card)(session, kind), draw)
    finally:
        with suppress(ProcessLookupError):
            window.kill()
        await window.communicate()


async def _ref_of_screen(session: Session, kind: str) -> str | None:
    """The card is near the desktop's origin, which only X11 may put off the primary monitor."""
    found = await session.call("capture_targets", a.Nothing())
    return "all" if sys.platform == "linux" and len(found.screens) > 1 else None


async def _ref_of_card(session: Session, kind: str) -> str | None:
    """None where the desktop lists nothing, and has the user choose or says why it cannot."""
    for _ in range(20):
        found = await session.call("capture_targets", a.Nothing())
        for window in found.windows:
            if window.title == TITLE:
                return str(window.ref if kind == "window" else window.app)
        if found.notices:
            return None
        await asyncio.sleep(0.1)
    raise GapreelError(
        "capture_unavailable",
        "The card's window is not among those that can be filmed.",
        "Leave it in view until the check has ended.",
    )
