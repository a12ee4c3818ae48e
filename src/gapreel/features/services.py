"""Giving a function the services that its parameters name by their types.

A service is an object of which a daemon has one, such as the library. It is built when it is
first needed, and its constructor is given services in the same way.

The services that no feature owns are imported here, so that a handler can say `s.Library`.
"""

# mypy: implicit-reexport
# ruff: noqa: F401
from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar, cast

from gapreel.browser.acts import Acts
from gapreel.browser.browsers import Browsers
from gapreel.browser.extension import Extensions
from gapreel.browser.observing import TabObservers
from gapreel.browser.secrets import Secrets
from gapreel.browser.tabs import Tabs
from gapreel.capture.clipboard import Clipboard
from gapreel.consent.approvals import Approvals
from gapreel.consent.audit import Audit
from gapreel.consent.gate import Gate
from gapreel.consent.identity import Tokens
from gapreel.consent.ledger import Ledger
from gapreel.consent.passes import Passes
from gapreel.consent.pending_calls import PendingCalls
from gapreel.consent.sign_ins import SignIns
from gapreel.ingest.hooks import Hooks
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.cutoff import Cutoff
from gapreel.recording.library import Library
from gapreel.recording.open_recordings import OpenRecordings
from gapreel.recording.retention import Retention
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.wire import HOST

T = TypeVar("T")


class Services:
    def __init__(self, *ready_made: object) -> None:
        self._built: dict[type, object] = {}
        self.add(self, *ready_made)

    def add(self, *ready_made: object) -> None:
        """For those whose constructors take something other than services."""
        self._built |= {type(service): service for service in ready_made}

    def __getitem__(self, kind: type[T]) -> T:
        if kind not in self._built:
            if not kind.__module__.startswith("gapreel.") or kind is Caller:
                raise TypeError(f"{kind.__name__} is no service; see gapreel/daemon/assembly.py.")
            self._built[kind] = self.call(kind)
        return cast(T, self._built[kind])

    def call(self, function: Callable[..., T], *first: object, caller: Caller | None = None) -> T:
        """Parameters after the `first` get the caller or a service, unless they have a default."""
        kinds = _types_of(function)[len(first) :]
        return function(*first, *(caller if caller and k is Caller else self[k] for k in kinds))


@cache
def _types_of(function: Callable[..., Any]) -> list[type]:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    return [each.annotation for each in parameters if each.default is each.empty]


@dataclass
class DaemonState:
    """What features may know of the daemon that they run in."""

    port: int
    notices: list[str]
    """For `status`."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    def url(self, path: str) -> str:
        return f"http://{HOST}:{self.port}{path}"

    def require_running(self, work: str) -> None:
        if self.stopping.is_set():
            raise stopped_during(work)


def stopped_during(work: str) -> GapreelError:
    message = f"The daemon was stopped during the {work}."
    return GapreelError("daemon_unreachable", message, "Try again.")
