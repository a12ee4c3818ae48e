"""The agent sessions that hooks have spoken for, and when each is over."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gapreel.consent.identity import OWNER, SCRIPT
from gapreel.ingest.hooks.payload import Payload
from gapreel.ingest.hooks.process import Process
from gapreel.recording.live import Recording

GRACE_S = 300
"""How long a recording that an agent left open waits for `rec_attach`."""
SILENCE_S = 3600
_MOST_SESSIONS = 1024


@dataclass(eq=False)
class Session:
    key: str
    client: str
    process: Process | None = None
    named: str = ""
    heard_at: float = 0
    ended_at: float | None = None
    log: Recording | None = None
    """Its `--always` recording. One that somebody else stopped stays here, and so stays off."""
    was_logged: bool = False
    asked: Payload | None = None
    """The prompt of the turn in hand."""
    server_keys: set[str] = field(default_factory=set)
    """What its MCP server calls it, if that is older than the session."""
    strangers: set[str] = field(default_factory=set)
    """The keys that were recording when `server_keys` was last looked up."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def may_feed(self, recording: Recording) -> bool:
        """Another agent may have its key, if only by being started from its shell."""
        creator = recording.header.creator
        return creator in (OWNER.name, self.client) or creator.startswith(SCRIPT)

    def owns(self, key: str, recording: Recording) -> bool:
        """GAPREEL_SESSION may be a script's, whose own recording outlasts its agents."""
        by_agent = key == self.named and recording.header.creator == self.client
        return by_agent or key == self.key


class Sessions:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._sessions: dict[str, Session] = {}
        """The longest silent first."""

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._sessions.values()))

    def __bool__(self) -> bool:
        return bool(self._sessions)

    def heard(self, payload: Payload) -> Session:
        session = self._sessions.pop(payload.key, None) or Session(payload.key, payload.client)
        # A session that is resumed has another process.
        if not session.process or session.ended_at is not None or payload.event == "SessionStart":
            session.process = Process.of_agent(payload)
            session.server_keys, session.strangers = set(), set()
        session.named, session.heard_at = payload.named_session, self._clock()
        session.ended_at = session.heard_at if payload.event == "SessionEnd" else None
        self._sessions[session.key] = session
        if len(self._sessions) > _MOST_SESSIONS:
            self.forget(next(each for each in self if not (each.log and each.log.is_open)))
        return session

    def forget(self, session: Session) -> None:
        self._sessions.pop(session.key, None)

    def has_lost_its_agents(self, recording: Recording) -> bool:
        """Whether every session that may write to it has been over for `GRACE_S`."""
        for key in recording.sessions:
            owners = [each for each in self if each.owns(key, recording)]
            if not owners or not all(map(self.is_long_over, owners)):
                return False
        return True

    def is_long_over(self, session: Session) -> bool:
        return session.ended_at is not None and self._clock() - session.ended_at >= GRACE_S
