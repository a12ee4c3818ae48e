"""Ids that say whether two files hold the same, and from which nobody can guess what.

A plain hash would confirm a guess at a secret. So an id is made with a key that stays in the data
folder, and is in no journal.
"""

from __future__ import annotations

import hmac
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass

from gapreel.recording.work_tree.contents import EXECUTABLE, PLAIN, Content
from gapreel.storage import Versioned
from gapreel.timeline.events import NO_CONTENT, UNKNOWN_CONTENT
from gapreel_sdk.home import Home

_making = threading.Lock()


class _Key(Versioned):
    format: str = "gapreel-content-key"
    version: int = 1
    key: str


@dataclass(frozen=True, repr=False)
class ContentIds:
    key: bytes

    @classmethod
    def of(cls, home: Home) -> ContentIds:
        path = home.content_key
        with _making:
            if not (stored := _Key.read_if_sound(path)):
                stored = _Key(key=secrets.token_hex(32))
                # A key that is lost costs only the comparing, which is no reason not to record.
                with suppress(OSError):
                    stored.write(path)
        return cls(stored.key.encode())

    @property
    def name(self) -> str:
        """Ids can be compared only if their keys have the same name."""
        return self._id(b"")[:8]

    def __call__(self, content: Content | None, *, heeds_modes: bool) -> str:
        if not content:
            return NO_CONTENT
        if not content.is_read:
            return UNKNOWN_CONTENT
        mode = PLAIN if content.mode == EXECUTABLE and not heeds_modes else content.mode
        return self._id(b"%o %b" % (mode, content.digest))

    def _id(self, message: bytes) -> str:
        return hmac.digest(self.key, message, "sha256").hex()[:24]
