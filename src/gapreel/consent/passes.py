"""Short-lived URLs for one file, since a video element cannot send a header."""

from __future__ import annotations

import hmac
import secrets
import time
from urllib.parse import quote

PASS_ROUTE = "/media/{until}/{signature}/{recording_id}/{path:path}"
PASS_S = 300


class Passes:
    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def issue(self, recording_id: str, path: str) -> str:
        until = str(int(time.time()) + PASS_S)
        signature = self._signature(until, recording_id, path)
        return f"/media/{until}/{signature}/{recording_id}/{quote(path)}"

    def admits(self, until: str, signature: str, recording_id: str, path: str) -> bool:
        ours = self._signature(until, recording_id, path)
        return hmac.compare_digest(signature.encode(), ours.encode()) and int(until) > time.time()

    def revoke_all(self) -> None:
        self._key = secrets.token_bytes(32)

    def _signature(self, *parts: str) -> str:
        return hmac.new(self._key, "/".join(parts).encode(), "sha256").hexdigest()
