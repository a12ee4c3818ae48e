"""`pairings.json`, and the one-time code that adds to it. Only hashes are stored."""

from __future__ import annotations

import itertools
import re
import secrets
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from gapreel.browser.browser import MANAGED
from gapreel.consent.credentials import digest, matches
from gapreel.recording.account import rfc3339
from gapreel.storage import Versioned
from gapreel_sdk.errors import GapreelError

CODE_S = 300
TRIES = 5
_UNMISTAKABLE = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


class Paired(BaseModel):
    product: str
    paired_at: str
    sha256: str


class _File(Versioned):
    format: str = "gapreel-pairings"
    version: int = 1
    pairings: dict[str, Paired]


class Pairings:
    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self._path = path
        self._clock = clock
        self._code = ""
        self._good_until = 0.0
        self._tries_left = 0

    def begin(self) -> str:
        """It replaces any earlier code."""
        self.all()
        self._code = "".join(secrets.choice(_UNMISTAKABLE) for _ in range(8))
        self._good_until, self._tries_left = self._clock() + CODE_S, TRIES
        return f"{self._code[:4]}-{self._code[4:]}"

    def redeem(self, typed: str, brand: str, product: str) -> tuple[str, str]:
        """The browser's name from now on, and its credential."""
        is_open = self._tries_left > 0 and self._clock() < self._good_until
        self._tries_left -= 1
        code = re.sub(r"[\s-]", "", typed).upper()
        if not (is_open and matches(code, digest(self._code))):
            raise GapreelError(
                "unauthorized",
                "That code is wrong, used or expired.",
                "Check it, or get another from Gapreel's settings or `gapreel browser pair`.",
            )
        self._tries_left = 0
        known, credential = self.all(), secrets.token_urlsafe(32)
        stem = re.sub(r"[^a-z]", "", brand.lower().rpartition(" ")[2])[:20] or "browser"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in known and name != MANAGED)
        now = rfc3339(datetime.now(UTC))
        known[name] = Paired(product=product, paired_at=now, sha256=digest(credential))
        _File(pairings=known).write(self._path)
        return name, credential

    def identify(self, credential: str) -> str:
        for name, paired in self.all().items():
            if matches(credential, paired.sha256):
                return name
        raise GapreelError(
            "unauthorized", "This browser is no longer paired.", "Pair it again with a new code."
        )

    def revoke(self, name: str) -> None:
        known = self.all()
        if not known.pop(name, None):
            raise GapreelError(
                "not_found",
                f"No browser is paired as {name!r}.",
                f"Use one of {', '.join(known)}." if known else "None is paired.",
            )
        _File(pairings=known).write(self._path)

    def all(self) -> dict[str, Paired]:
        stored = _File.read(self._path, "pair again")
        return stored.pairings if stored else {}
