"""From a token to who holds it."""

from __future__ import annotations

import hmac
import re
from typing import Literal, NamedTuple

from gapreel.consent.ledger import SCRIPT_TOKEN_PREFIX, Ledger
from gapreel.consent.sign_ins import WINDOW_TOKEN_PREFIX, SignIns
from gapreel.harnesses.base.harness import every_harness
from gapreel_sdk.errors import GapreelError

SCRIPT = "script:"
_AGENT_TOKEN_PREFIX = "gpa_"


class Identity(NamedTuple):
    name: str
    kind: Literal["owner", "agent", "script"]


OWNER = Identity("owner", "owner")


def _slug(text: str) -> str:
    """A name is shown in questions, so it cannot hold anything that passes for something else."""
    return "-".join(re.findall(r"[a-z0-9_]+", text.lower()))[:64].strip("-")


def agent_name(client: str) -> str:
    slug = _slug(client) or "unnamed"
    for harness in every_harness().values():
        if slug in (harness.program, harness.mcp_name):
            return harness.name
    return "owner-client" if slug == OWNER.name else slug


def script_name(text: str) -> str:
    if not (slug := _slug(text.removeprefix(SCRIPT))):
        raise GapreelError(
            "invalid_request",
            f"{text!r} cannot name a script token.",
            "Use letters from a to z, digits and hyphens.",
        )
    return SCRIPT + slug


def holder_name(text: str) -> str:
    return script_name(text) if text.startswith(SCRIPT) else agent_name(text)


class Tokens:
    def __init__(self, owner_token: str, ledger: Ledger, sign_ins: SignIns) -> None:
        self._owner = owner_token.encode()
        self._ledger = ledger
        self._sign_ins = sign_ins

    def for_agent(self, name: str) -> str:
        """Derived, not stored: it outlasts a restart, and ends with the owner's token."""
        proof = hmac.new(self._owner, f"agent:{name}".encode(), "sha256").hexdigest()
        return f"{_AGENT_TOKEN_PREFIX}{proof}.{name}"

    def identify(self, token: str) -> Identity | None:
        if hmac.compare_digest(token.encode(), self._owner):
            return OWNER
        if token.startswith(WINDOW_TOKEN_PREFIX):
            return OWNER if self._sign_ins.knows(token) else None
        if token.startswith(SCRIPT_TOKEN_PREFIX):
            script = self._ledger.script_with(token)
            return Identity(script, "script") if script else None
        name = token.partition(".")[2]
        ours = hmac.compare_digest(token.encode(), self.for_agent(name).encode())
        return Identity(name, "agent") if ours else None
