"""A credential is stored only as its digest."""

import hashlib


def digest(credential: str) -> str:
    return hashlib.sha256(credential.encode(errors="replace")).hexdigest()
