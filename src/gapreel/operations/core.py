"""What handlers work on, and the table that binds a handler to each operation."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from gapreel.agents.errands import Errands
from gapreel.agents.hooks import Hooks
from gapreel.browser.acts import Acts
from gapreel.browser.browsers import Browsers
from gapreel.browser.extension import Extensions
from gapreel.browser.lens import Lenses
from gapreel.browser.secrets import Secrets
from gapreel.browser.tabs import Tabs
from gapreel.browser.warden import Warden
from gapreel.capture.clipboard import Clipboard
from gapreel.capture.desktop import Desktop
from gapreel.consent.approvals import Approvals
from gapreel.consent.audit import Audit
from gapreel.consent.flights import Flights
from gapreel.consent.gate import Gate
from gapreel.consent.identity import Tokens
from gapreel.consent.ledger import Ledger
from gapreel.consent.passes import Passes
from gapreel.consent.windows import Windows
from gapreel.export.jobs import Exports
from gapreel.export.share.shares import Shares
from gapreel.recording.bulletin import Bulletin
from gapreel.recording.caller import Caller
from gapreel.recording.cutoff import Cutoff
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.retention import Retention
from gapreel.recording.studio import Studio
from gapreel.reports import Reports
from gapreel.reuse.skills.ledger import SkillLedger
from gapreel_sdk.home import Home
from gapreel_sdk.operations import A, Operation, R
from gapreel_sdk.wire import own_context


class Core:
    """All that one daemon owns."""

    def __init__(self, home: Home, port: int, notices: list[str], owner_token: str) -> None:
        self.home = home
        self.port = port
        self.notices = notices
        self.bulletin = Bulletin()
        self.library = Library(home)
        self.studio = Studio(self.library, self.bulletin)
        self.exports = Exports(self.bulletin)
        self.shares = Shares(home)
        self.cutoff = Cutoff(home, self.studio)
        self.retention = Retention(home, self.library, self.bulletin, self._is_going_out)
        self.reports = Reports(home.issues)
        self.skills = SkillLedger(home)
        self.hooks = Hooks(home, self.studio)
        self.errands = Errands(home, self.studio)
        self.clipboard = Clipboard(home)
        self.ledger = Ledger(home.grants)
        self.audit = Audit(home.audit)
        self.windows = Windows(home.windows)
        self.passes = Passes()
        self.tokens = Tokens(owner_token, self.ledger, self.windows)
        self.approvals = Approvals(home, self.bulletin, self.audit)
        self.consent = Gate(self.ledger, self.approvals)
        self.tabs = Tabs(Warden(self.consent, port))
        self.browsers = Browsers(home, port, self.tabs)
        self.lenses = Lenses(self.tabs, self.studio)
        self.extensions = Extensions(home, self.browsers)
        self.secrets = Secrets(home.secrets)
        self.acts = Acts(self.tabs, self.studio, self.lenses, self.secrets, home)
        self.flights = Flights()
        self.grants_news = asyncio.Event()
        self.stopping = asyncio.Event()
        own = own_context()
        self._own_desktop = Desktop(own["display"], own["xauthority"], own["wayland"])
        self.desktop = self._own_desktop
        """That of the owner's latest call, else the daemon's. An older one may be long gone."""

    def meet(self, caller: Caller) -> Caller:
        """A client may tell its MCP server nothing of the display, so it gets the owner's."""
        has_desktop = caller.desktop.display or caller.desktop.wayland
        if caller.is_owner:
            self.desktop = caller.desktop if has_desktop else self._own_desktop
            self.follow_settings()
        elif caller.kind == "agent" and not has_desktop:
            return replace(caller, desktop=self.desktop)
        return caller

    def follow_settings(self) -> None:
        """Those that the daemon acts on unasked."""
        self.clipboard.follow(self.desktop)
        self.retention.follow()

    def grants_changed(self) -> None:
        self.grants_news.set()
        self.bulletin.tell_owner("grants.changed")

    async def wind_down(self, cause: str | None = None) -> None:
        """Close recordings and answer everyone who is waiting."""
        self.approvals.withdraw(None)
        await self.errands.halt()
        await self.studio.stop_all(cause or "the daemon was stopped")
        await self.browsers.close()
        self.clipboard.close()
        await self.shares.close()
        await self.exports.abandon()
        self.bulletin.close()

    def _is_going_out(self, folder: Folder) -> bool:
        return self.exports.has_in_hand(folder) or self.shares.is_sending(folder.id)


Handler = Callable[[Core, Caller, A], Coroutine[Any, Any, R]]
HANDLERS: dict[str, Handler[Any, Any]] = {}


def handles(operation: Operation[..., A, R]) -> Callable[[Handler[A, R]], Handler[A, R]]:
    def bind(handler: Handler[A, R]) -> Handler[A, R]:
        HANDLERS[operation.name] = handler
        return handler

    return bind
