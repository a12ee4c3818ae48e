"""A credential is stored only as its digest."""

import hashlib
import hmac


def digest(credential: str) -> str:
    return hashlib.sha256(credential.encode(errors="replace")).hexdigest()


def matches(credential: str, stored_digest: str | None) -> bool:
    return hmac.compare_digest(digest(credential).encode(), (stored_digest or "").encode())
