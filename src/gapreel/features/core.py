"""What handlers work on, and the table that binds a handler to each operation."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from gapreel.agents.hooks import Hooks
from gapreel.browser.acts import Acts
from gapreel.browser.browsers import Browsers
from gapreel.browser.extension import Extensions
from gapreel.browser.observing import TabObservers
from gapreel.browser.secrets import Secrets
from gapreel.browser.site_policy import SitePolicy
from gapreel.browser.tabs import Tabs
from gapreel.capture.clipboard import Clipboard
from gapreel.capture.desktop import Desktop
from gapreel.consent.approvals import Approvals
from gapreel.consent.audit import Audit
from gapreel.consent.gate import Gate
from gapreel.consent.identity import Tokens
from gapreel.consent.ledger import Ledger
from gapreel.consent.passes import Passes
from gapreel.consent.pending_calls import PendingCalls
from gapreel.consent.sign_ins import SignIns
from gapreel.features.agent_runs.started_agents import StartedAgents
from gapreel.features.exports.jobs import Exports
from gapreel.features.issues.reports import Reports
from gapreel.features.sharing.shares import Shares
from gapreel.features.skills.ledger import SkillLedger
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.cutoff import Cutoff
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.recording.retention import Retention
from gapreel_sdk.home import Home
from gapreel_sdk.operations import A, Operation, R
from gapreel_sdk.wire import own_context


class Core:
    """All that one daemon owns."""

    def __init__(self, home: Home, port: int, notices: list[str], owner_token: str) -> None:
        self.home = home
        self.port = port
        self.notices = notices
        self.announcer = Announcer()
        self.library = Library(home)
        self.open_recordings = OpenRecordings(self.library, self.announcer)
        self.exports = Exports(self.announcer)
        self.shares = Shares(home)
        self.cutoff = Cutoff(home, self.open_recordings)
        self.retention = Retention(home, self.library, self.announcer, self._is_going_out)
        self.reports = Reports(home.issues)
        self.skills = SkillLedger(home)
        self.hooks = Hooks(home, self.open_recordings)
        self.started_agents = StartedAgents(home, self.open_recordings)
        self.clipboard = Clipboard(home)
        self.ledger = Ledger(home.grants)
        self.audit = Audit(home.audit)
        self.sign_ins = SignIns(home.windows)
        self.passes = Passes()
        self.tokens = Tokens(owner_token, self.ledger, self.sign_ins)
        self.approvals = Approvals(home, self.announcer, self.audit)
        self.consent = Gate(self.ledger, self.approvals)
        self.tabs = Tabs(SitePolicy(self.consent, port))
        self.browsers = Browsers(home, port, self.tabs)
        self.observers = TabObservers(self.tabs, self.open_recordings)
        self.extensions = Extensions(home, self.browsers)
        self.secrets = Secrets(home.secrets)
        self.acts = Acts(self.tabs, self.open_recordings, self.observers, self.secrets, home)
        self.pending_calls = PendingCalls()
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
        self.announcer.tell_owner("grants.changed")

    async def wind_down(self, cause: str | None = None) -> None:
        """Close recordings and answer everyone who is waiting."""
        self.approvals.withdraw(None)
        await self.started_agents.halt()
        await self.open_recordings.stop_all(cause or "the daemon was stopped")
        await self.browsers.close()
        self.clipboard.close()
        await self.shares.close()
        await self.exports.abandon()
        self.announcer.close()

    def _is_going_out(self, folder: Folder) -> bool:
        return self.exports.has_in_hand(folder) or self.shares.is_sending(folder.id)


Handler = Callable[[Core, Caller, A], Coroutine[Any, Any, R]]
HANDLERS: dict[str, Handler[Any, Any]] = {}


def handles(operation: Operation[..., A, R]) -> Callable[[Handler[A, R]], Handler[A, R]]:
    def bind(handler: Handler[A, R]) -> Handler[A, R]:
        HANDLERS[operation.name] = handler
        return handler

    return bind
