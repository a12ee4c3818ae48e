"""The clients that can be set up: the harnesses that have an `install.py`."""

from __future__ import annotations

from gapreel.harnesses.base.harness import load_parts
from gapreel.setup.client import Client
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

CLIENTS = {harness.name: kind for harness, kind in load_parts("install", Client)}


def find(user: User, name: str) -> Client:
    if name not in CLIENTS:
        raise GapreelError(
            "invalid_request",
            f"There is no installer for {name[:80]!r}.",
            f"Use {' or '.join(CLIENTS)}.",
        )
    return CLIENTS[name](user)
