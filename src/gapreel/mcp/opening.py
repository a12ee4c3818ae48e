"""The answers that every session begins with, given without the `mcp` package.

That package takes longer to load than all else, and a client waits for the list of tools before
its model can begin. Only a request that is plainly in order is answered here. The package gets
every other, and words the errors. Tests hold these answers against its own.
"""

from __future__ import annotations

from typing import Any

from gapreel.mcp.manifest import Offer
from gapreel_sdk.version import __version__

Data = dict[str, Any]

NAME = "gapreel"
TASKS = "io.modelcontextprotocol/tasks"
BY_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
BY_DISCOVERY = "2026-07-28"

_OWN = "io.modelcontextprotocol/"
_SERVER = {"name": NAME, "version": __version__}
_CAPABILITIES = {
    "prompts": {"listChanged": False},
    "resources": {"listChanged": False, "subscribe": False},
    "tools": {"listChanged": False},
}
_AFTER_DISCOVERY = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {f"{_OWN}serverInfo": _SERVER},
}


def greeting(offer: Offer, method: str, params: Data) -> Data | None:
    """The result of a session's first request."""
    told: Data = {"instructions": offer.instructions, "capabilities": _CAPABILITIES}
    version = params.get("protocolVersion")
    is_named = _is_client(params.get("clientInfo")) and isinstance(params.get("capabilities"), dict)
    if method == "initialize" and version in BY_HANDSHAKE and is_named:
        return told | {"protocolVersion": version, "serverInfo": _SERVER}
    if method == "server/discover" and _has_discovered(params):
        told["capabilities"] = {**_CAPABILITIES, "extensions": {TASKS: {}}}
        return told | {"supportedVersions": [BY_DISCOVERY]} | _AFTER_DISCOVERY
    return None


def listing(offer: Offer, greeted_by: str, params: Data) -> Data | None:
    """The result of `tools/list`, in a session whose first request had the method `greeted_by`."""
    if params.keys() - {"_meta"} or not isinstance(meta := params.get("_meta", {}), dict):
        return None
    if greeted_by == "initialize" and f"{_OWN}protocolVersion" not in meta:
        return {"tools": offer.tools}
    if greeted_by == "server/discover" and _has_discovered(params):
        return {"tools": offer.tools} | _AFTER_DISCOVERY
    return None


def _has_discovered(params: Data) -> bool:
    meta = params.get("_meta")
    return (
        isinstance(meta, dict)
        and meta.get(f"{_OWN}protocolVersion") == BY_DISCOVERY
        and isinstance(meta.get(f"{_OWN}clientCapabilities"), dict)
        and (f"{_OWN}clientInfo" not in meta or _is_client(meta[f"{_OWN}clientInfo"]))
    )


def _is_client(info: object) -> bool:
    return isinstance(info, dict) and all(isinstance(info.get(k), str) for k in ("name", "version"))
