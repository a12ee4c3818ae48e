"""The questions that wait for the owner, and for a while what became of them."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from gapreel.consent.audit import Audit
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.results import Approval
from gapreel_sdk.settings import COOLDOWN_S, REQUEST_S

MOST_PENDING_EACH = 5
MOST_PENDING = 25


@dataclass
class Request:
    subject: str
    """What makes two calls of one caller the same question."""
    asked: Approval
    ends_at: float = 0
    """By the wall clock: when it expires or, once it is answered, when it is forgotten."""
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    timer: asyncio.TimerHandle | None = None

    def view(self) -> Approval:
        left, state = max(0, round(self.ends_at - time.time())), self.asked.state
        times = {"expires_in_s": left if state == "pending" else 0}
        if state == "denied":
            times["cooldown_s"] = left
        return self.asked.model_copy(update=times)


class Approvals:
    def __init__(self, home: Home, announcer: Announcer, audit: Audit) -> None:
        self.summon: Callable[[], bool] = lambda: False
        """Tries to get the owner's attention when nobody listens."""
        self.heard = 0
        """How many listeners there have been."""
        self.deciding = asyncio.Lock()
        """Held while an answer's grant is stored, so that a question gets only one answer."""
        self._home = home
        self._announcer = announcer
        self._audit = audit
        self._listeners = 0
        self._current: dict[tuple[str, str], Request] = {}
        """By caller and subject, while its state bears on the next such call."""
        self._by_id: dict[str, Request] = {}

    @contextmanager
    def listening(self) -> Iterator[None]:
        self._listeners += 1
        self.heard += 1
        try:
            yield
        finally:
            self._listeners -= 1

    def pending(self) -> list[Request]:
        return [each for each in self._by_id.values() if each.asked.state == "pending"]

    def denied(self) -> list[Request]:
        """Those whose cooldown runs."""
        return [each for each in self._current.values() if each.asked.state == "denied"]

    def find(self, approval_id: str, caller: Caller) -> Request:
        request = self._by_id.get(approval_id)
        if not request or not (caller.is_owner or request.asked.agent == caller.name):
            raise GapreelError(
                "not_found",
                f"There is no request {approval_id!r}; requests do not outlast the daemon.",
                "The agent can repeat its call to ask again.",
            )
        return request

    def current(self, caller: Caller, subject: str) -> Request | None:
        return self._current.get((caller.name, subject))

    def use(self, request: Request) -> None:
        """Its answer has been acted on, so the same call is a new question."""
        key = (request.asked.agent, request.subject)
        if self._current.get(key) is request:
            del self._current[key]

    def ask(self, caller: Caller, subject: str, **question: Any) -> Request | None:
        """None if there is nobody to ask."""
        waiting = [each.asked.agent for each in self.pending()]
        if len(waiting) >= MOST_PENDING or waiting.count(caller.name) >= MOST_PENDING_EACH:
            raise GapreelError(
                "rate_limited",
                "Too many requests are waiting for the user.",
                "Ask your user to answer them, then repeat the call.",
            )
        lifetime_s = REQUEST_S.read(self._home)
        if not (self._listeners or self.summon()):
            return None
        asked = Approval(
            approval_id=f"apr_{os.urandom(8).hex()}",
            state="pending",
            agent=caller.name,
            project=caller.project,
            expires_in_s=lifetime_s,
            **question,
        )
        request = Request(subject, asked)
        self._current[caller.name, subject] = self._by_id[asked.approval_id] = request
        self._after(request, lifetime_s, lambda: self.settle(request, "expired"))
        self._tell(request, "requested", [terms.scope for terms in asked.scopes])
        return request

    def reword(self, request: Request, **question: Any) -> None:
        request.asked = request.asked.model_copy(update=question)
        self._tell(request, "reworded", None)

    def settle(self, request: Request, state: str, scopes: list[str] | None = None) -> None:
        request.asked.state = state
        request.answered.set()
        setting = COOLDOWN_S if state == "denied" else REQUEST_S
        kept_s = setting.default
        with suppress(GapreelError, OSError):
            kept_s = setting.read(self._home)
        self._after(request, kept_s, lambda: self._forget(request))
        self._tell(request, state, scopes)

    def withdraw(self, names: set[str] | None) -> None:
        """End these callers' questions, or everyone's, and the confirmations not yet used."""
        for request in list(self._current.values()):
            if (names is None or request.asked.agent in names) and request.asked.state != "denied":
                if request.asked.state == "pending":
                    self.settle(request, "withdrawn")
                self.use(request)

    def pardon(self, name: str, kind: str | None = None) -> None:
        """The owner has thought better of this caller, so its cooldowns of that kind are over."""
        for request in self.denied():
            if request.asked.agent == name and kind in (None, request.asked.kind):
                self.lift(request)

    def lift(self, request: Request) -> None:
        """End a denial's cooldown, so that its caller may ask again."""
        self.use(request)
        request.asked.state = "lifted"
        self._tell(request, "lifted", None)

    def withdraw_unheard(self) -> None:
        if not self._listeners:
            self.withdraw({request.asked.agent for request in self.pending()})

    def _forget(self, request: Request) -> None:
        if request.asked.state == "denied":
            self._announcer.tell_owner("approval.lifted", approval_id=request.asked.approval_id)
        self.use(request)
        del self._by_id[request.asked.approval_id]

    def _after(self, request: Request, seconds: float, then: Callable[[], None]) -> None:
        if request.timer:
            request.timer.cancel()
        request.ends_at = time.time() + seconds
        request.timer = asyncio.get_running_loop().call_later(seconds, then)

    def _tell(self, request: Request, event: str, scopes: list[str] | None) -> None:
        asked = request.asked
        self._audit.note(event, asked.agent, scopes or None, asked.cause)
        self._announcer.tell_owner(f"approval.{event}", approval_id=asked.approval_id)
