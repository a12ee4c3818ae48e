"""Which client a request comes from, and which of its sessions."""

from __future__ import annotations

import os
from typing import Any

from mcp.server import ServerRequestContext

Request = ServerRequestContext[Any]

_UNNAMED = "mcp-client"


def client_name(request: Request) -> str:
    """A label and not proof. Since 2026-07-28 a client need not give one."""
    params = request.session.client_params
    return (params.client_info.name.strip()[:200] if params else "") or _UNNAMED


def meta_of(request: Request) -> dict[str, Any]:
    return (request.params or {}).get("_meta") or {}


def session_key(request: Request, chosen: str | None) -> str:
    """After `/clear`, an agent's id here may be its first. Hooks find that one by their process."""
    from gapreel.harnesses.base.harness import every_harness

    per_call = meta_of(request).get("sessionId")
    keys = [chosen, os.environ.get("GAPREEL_SESSION")]
    for harness in every_harness().values():
        if harness.names_session_in_calls and isinstance(per_call, str):
            keys.append(per_call)
        keys.append(os.environ.get(harness.session_variable))
    return next(filter(None, keys), f"mcp-{os.getppid()}")
