"""Putting a daemon's services together, and ending their work."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence

from gapreel.browser.site_policy import SitePolicy
from gapreel.features import services as s
from gapreel.features.agent_runs import StartedAgents
from gapreel.features.exports import Exports
from gapreel.features.handlers import load_handlers
from gapreel.features.sharing import Shares
from gapreel.recording.folder import Folder


def assemble(
    home: s.Home, port: int, notices: list[str], owner_token: str, handlers: Sequence[str] = ()
) -> s.Services:
    """Only two kinds are named here: those that take plain values, and those that listen."""
    load_handlers(*handlers)
    services = s.Services(home, s.DaemonState(port, notices), s.User(dict(os.environ), home.path))
    services.add(s.Ledger(home.grants), s.Audit(home.audit), s.SignIns(home.windows))
    services.add(s.Secrets(home.secrets))
    services.add(s.Tokens(owner_token, services[s.Ledger], services[s.SignIns]))
    services.add(tabs := s.Tabs(SitePolicy(services[s.Gate], port)), s.Browsers(home, port, tabs))
    exports, shares = services[Exports], services[Shares]

    def is_going_out(folder: Folder) -> bool:
        return exports.has_in_hand(folder) or shares.is_sending(folder.id)

    services.add(s.Retention(home, services[s.Library], services[s.Announcer], is_going_out))
    # These hear of every recording or tab, so they cannot wait to be asked for.
    for listener in (s.Cutoff, s.Hooks, s.TabObservers, s.Acts):
        services[listener]
    return services


async def wind_down(services: s.Services, cause: str | None = None) -> None:
    """Close recordings and answer everyone who is waiting."""
    services[s.Approvals].withdraw(None)
    await services[StartedAgents].halt()
    await services[s.OpenRecordings].stop_all(cause or "the daemon was stopped")
    await asyncio.to_thread(services[s.OpenRecordings].plugins.close)
    await services[s.Browsers].close()
    services[s.Clipboard].close()
    await services[Shares].close()
    await services[Exports].abandon()
    services[s.Announcer].close()
