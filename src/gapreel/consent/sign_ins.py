"""Signing a window in: a one-time code becomes a bearer that acts as the owner."""

from __future__ import annotations

import logging
import secrets
import time
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from gapreel.consent.credentials import digest, matches
from gapreel.storage import Versioned, in_turn
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import identity_proof

log = logging.getLogger(__name__)

WINDOW_TOKEN_PREFIX = "gpw_"
CODE_S = 300
BEARER_S = 30 * 86_400
_MOST_KEPT = 50
_ID_DIGITS = 16


class _Bearer(BaseModel):
    sha256: str
    expires_at: float


class _File(Versioned):
    format: str = "gapreel-windows"
    version: int = 1
    bearers: dict[str, _Bearer]


class SignIns:
    """A bearer is the prefix, its id and its secret. It outlasts the daemon; a code does not."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._codes: dict[str, float] = {}

    def code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._codes = dict(
            [*self._codes.items(), (digest(code), time.time() + CODE_S)][-_MOST_KEPT:]
        )
        return code

    async def sign_in(self, code: str) -> str:
        if self._codes.pop(digest(code), 0) < time.time():
            raise GapreelError(
                "unauthorized",
                "This link has been used already, or is more than five minutes old.",
                "Run `gapreel open` for a new one.",
            )
        window_id = secrets.token_hex(_ID_DIGITS // 2)
        token = WINDOW_TOKEN_PREFIX + window_id + secrets.token_hex(32)
        bearer = _Bearer(sha256=digest(token), expires_at=time.time() + BEARER_S)
        self._bearers = dict([*self._bearers.items(), (window_id, bearer)][-_MOST_KEPT:])
        try:
            await in_turn(_File(bearers=self._bearers).write, self._path)
        except OSError as error:
            # The window is where a full disk gets emptied.
            log.warning("A window is signed in only until the daemon stops: %s", error)
        return token

    async def sign_out(self) -> None:
        self._codes.clear()
        self._bearers.clear()
        await in_turn(self._path.unlink, missing_ok=True)

    def knows(self, token: str) -> bool:
        stored = self._digest_of(token.removeprefix(WINDOW_TOKEN_PREFIX)[:_ID_DIGITS])
        return matches(token, stored)

    def proof(self, window_id: str, nonce: str, port: int) -> str:
        """Shows a window that this is its daemon, before it sends its bearer."""
        if not (stored := self._digest_of(window_id)):
            raise GapreelError("unauthorized", "This window is signed out.", "Run `gapreel open`.")
        return identity_proof(stored, nonce, port)

    def _digest_of(self, window_id: str) -> str:
        bearer = self._bearers.get(window_id)
        return bearer.sha256 if bearer and bearer.expires_at > time.time() else ""

    @cached_property
    def _bearers(self) -> dict[str, _Bearer]:
        stored = _File.read_if_sound(self._path)
        return stored.bearers if stored else {}
