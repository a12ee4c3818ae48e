"""What a held tab and its popups are doing: loading, asking in a dialog, or waiting for consent."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, TypeVar

from gapreel.browser.acts.logs import Logs
from gapreel.browser.connection import Session
from gapreel.browser.patience import answer_of
from gapreel.browser.tab import Barrier, Hold, Tab
from gapreel_sdk import results as r
from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError

T = TypeVar("T")

_STARTING_S = 1
"""A navigation that a page asks for can be dropped without a word, as a mailto: link is."""


class Interrupted(GapreelError):
    """The page will not answer for now, or ever."""


@dataclass(eq=False)
class Probe:
    """One tab, through a session that answers even while Playwright is stalled by a dialog."""

    tab: Tab
    changed: Callable[[], None]
    session: Session | None = None
    dialog: r.Dialog | None = None
    _loading_from: float = 0
    _asked_at: float = 0
    _had_secret: bool = False
    _was_scripted: bool = False

    def loads_since(self, moment: float) -> bool:
        """A page that never finishes loading must not hold up every act."""
        return self._loading_from >= moment or self._asked_at >= max(
            moment, time.monotonic() - _STARTING_S
        )

    def listen(self, session: Session) -> None:
        self.session = session
        for event in ("RequestedNavigation", "StartedLoading", "StoppedLoading"):
            session.on(f"Page.frame{event}", partial(self._progress, event))
        session.on("Page.frameNavigated", self._navigated)
        session.on("Page.javascriptDialogOpening", self._asks)
        session.on("Page.javascriptDialogClosed", lambda _: self._asks(None))
        session.post("Page.enable", {})

    def _progress(self, event: str, params: Json) -> None:
        if params["frameId"] != self.tab.target_id:
            return
        if event != "RequestedNavigation":
            self._loading_from = time.monotonic() if event == "StartedLoading" else 0
            self._asked_at = 0
        elif params["disposition"] == "currentTab":
            self._asked_at = time.monotonic()
        self.changed()

    def _navigated(self, params: Json) -> None:
        if "parentId" in params["frame"]:
            return
        tab, restored = self.tab, params.get("type") == "BackForwardCacheRestore"
        self._had_secret |= tab.holds_secret
        self._was_scripted |= tab.scripted
        tab.holds_secret = restored and self._had_secret
        tab.scripted = restored and self._was_scripted

    def _asks(self, params: Json | None) -> None:
        self.dialog = r.Dialog(type=params["type"], message=params["message"]) if params else None
        self.changed()


class Watch:
    """One for each hold, since a tab and its popup can share a thread and block each other."""

    def __init__(self, hold: Hold) -> None:
        self.hold = hold
        self.probes: dict[Tab, Probe] = {}
        self.logs = Logs(self.changed)
        self.turn = asyncio.Lock()
        """Two acts at once would fight over the pointer and the focus."""
        self.barrier: Barrier | None = None
        """The latest."""
        self.long_polls: set[str] = set()
        """The addresses, without their query, that a brisk act has waited for in vain."""
        self.had_secret = False
        self.has_download = False
        """One was refused, and no act has said so yet. Word of it can come after its own act."""
        self.unreached: object = None
        """The browser_tab_new that opened it, if that has to be repeated."""
        self._news = asyncio.Event()

    @property
    def holds_secret(self) -> bool:
        return any(tab.holds_secret for tab in self.probes)

    @property
    def asking(self) -> Probe | None:
        return next((probe for probe in self.probes.values() if probe.dialog), None)

    def dialog(self) -> r.Dialog | None:
        if not (probe := self.asking) or not probe.dialog:
            return None
        message = self.hold.scrubber.excerpt(probe.dialog.message, 500)
        return r.Dialog(type=probe.dialog.type, message=message)

    def note_download(self, _: Json) -> None:
        self.has_download = True

    def changed(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    async def change(self, within_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                await self._news.wait()

    def require_no_dialog(self) -> None:
        if dialog := self.dialog():
            raise Interrupted(
                "dialog_open",
                f"The page waits on its {dialog.type} dialog: “{dialog.message}”.",
                "Answer it with browser_dialog.",
            )

    async def unless_blocked(self, tab: Tab, work: Coroutine[Any, Any, T], within_s: float) -> T:
        """Give the work up as soon as it is plain that the page will not get on with it."""
        known = self.barrier

        async def obstacle(news: asyncio.Event) -> NoReturn:
            while True:
                await news.wait()
                news = self._news
                self._require_free(tab, known)

        try:
            return await answer_of(tab, work, within_s, obstacle(self._news))
        except Exception:
            self._require_free(tab, known)  # That says more than what it made go wrong.
            raise

    def _require_free(self, tab: Tab, known: Barrier | None) -> None:
        if tab not in self.probes:
            raise Interrupted.from_envelope(tab.lost().envelope())
        if self.barrier and self.barrier is not known:
            raise Interrupted.from_envelope(self.barrier.refusal.envelope())
        self.require_no_dialog()
