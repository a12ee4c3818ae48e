"""Putting a daemon's services together, and ending their work."""

from __future__ import annotations

import os

from gapreel.browser.acts import Acts
from gapreel.browser.browsers import Browsers
from gapreel.browser.observing import TabObservers
from gapreel.browser.secrets import Secrets
from gapreel.browser.site_policy import SitePolicy
from gapreel.browser.tabs import Tabs
from gapreel.capture.clipboard import Clipboard
from gapreel.consent.approvals import Approvals
from gapreel.consent.audit import Audit
from gapreel.consent.gate import Gate
from gapreel.consent.identity import Tokens
from gapreel.consent.ledger import Ledger
from gapreel.consent.sign_ins import SignIns
from gapreel.features.agent_runs import StartedAgents
from gapreel.features.daemon_state import DaemonState
from gapreel.features.exports import Exports
from gapreel.features.handlers import load_handlers
from gapreel.features.issues import Reports
from gapreel.features.services import Services
from gapreel.features.sharing import Shares
from gapreel.ingest.hooks import Hooks
from gapreel.recording.announcements import Announcer
from gapreel.recording.cutoff import Cutoff
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.recording.retention import Retention
from gapreel.setup.user import User
from gapreel_sdk.home import Home


def assemble(home: Home, port: int, notices: list[str], owner_token: str) -> Services:
    """Only two kinds are named here: those that take plain values, and those that listen."""
    load_handlers()
    services = Services(home, DaemonState(port, notices), User(dict(os.environ), home.path))
    services.add(Ledger(home.grants), Audit(home.audit), SignIns(home.windows))
    services.add(Secrets(home.secrets), Reports(home.issues))
    services.add(Tokens(owner_token, services[Ledger], services[SignIns]))
    services.add(tabs := Tabs(SitePolicy(services[Gate], port)), Browsers(home, port, tabs))
    exports, shares = services[Exports], services[Shares]

    def is_going_out(folder: Folder) -> bool:
        return exports.has_in_hand(folder) or shares.is_sending(folder.id)

    services.add(Retention(home, services[Library], services[Announcer], is_going_out))
    # These hear of every recording or tab, so they cannot wait to be asked for.
    for listener in (Cutoff, Hooks, TabObservers, Acts):
        services[listener]
    return services


async def wind_down(services: Services, cause: str | None = None) -> None:
    """Close recordings and answer everyone who is waiting."""
    services[Approvals].withdraw(None)
    await services[StartedAgents].halt()
    await services[OpenRecordings].stop_all(cause or "the daemon was stopped")
    await services[Browsers].close()
    services[Clipboard].close()
    await services[Shares].close()
    await services[Exports].abandon()
    services[Announcer].close()
