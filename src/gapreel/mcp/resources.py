"""Each recording's timeline and account, as resources."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress

from mcp import MCPError, types

from gapreel.mcp.answers import terse
from gapreel.mcp.link import Link
from gapreel_sdk import operations as o
from gapreel_sdk.errors import GapreelError

_URI = "gapreel://recordings/{recording_id}/{view}"
_PARTS = re.compile(r"gapreel://recordings/(\w{1,200})/(context|timeline)")
_MIME_TYPES = {"context": "text/markdown", "timeline": "application/json"}
_DESCRIPTIONS = {
    "context": "A short account of a recording: its verdict, steps, failures and key frames.",
    "timeline": "A recording's first 200 actions, marks and gaps; rec_get gives the rest.",
}
_MOST_LISTED = 5
_LISTING_PATIENCE_S = 2


async def templates() -> types.ListResourceTemplatesResult:
    found = [
        types.ResourceTemplate(
            name=view,
            uri_template=_URI.replace("{view}", view),
            description=_DESCRIPTIONS[view],
            mime_type=mime_type,
        )
        for view, mime_type in _MIME_TYPES.items()
    ]
    return types.ListResourceTemplatesResult(resource_templates=found)


async def latest(link: Link) -> types.ListResourcesResult:
    """Clients list as they start, so this starts no daemon, asks nobody and never fails."""
    items = []
    with suppress(GapreelError, TimeoutError):
        async with asyncio.timeout(_LISTING_PATIENCE_S):
            if await link.holds("rec:read"):
                items = (await link.call(o.REC_LIST, {"limit": _MOST_LISTED}))["items"]
    found = [
        types.Resource(
            uri=_URI.format(recording_id=item["recording_id"], view=view),
            name=f"{item['label'][:80]} ({view})",
            mime_type=mime_type,
        )
        for item in items
        for view, mime_type in _MIME_TYPES.items()
    ]
    return types.ListResourcesResult(resources=found)


async def read(link: Link, uri: str) -> types.ReadResourceResult:
    """A read has no `isError`, so a refusal is a protocol error whose data is the error object."""
    try:
        return types.ReadResourceResult(contents=[await _read(link, uri)])
    except GapreelError as error:
        mistaken = error.code in ("not_found", "invalid_request")
        code = types.INVALID_PARAMS if mistaken else types.INTERNAL_ERROR
        raise MCPError(code, str(error), error.envelope()) from None


async def _read(link: Link, uri: str) -> types.TextResourceContents:
    parts = _PARTS.fullmatch(uri)
    if not parts:
        raise GapreelError(
            "not_found",
            f"There is no resource {uri[:120]!r}.",
            "Use gapreel://recordings/<id>/context or /timeline, with an id from rec_list.",
        )
    asked, view = {"recording_id": parts[1]}, parts[2]
    if view == "context":
        text = (await link.call(o.REC_CONTEXT, asked, start=True))["text"]
    else:
        text = terse(await link.call(o.REC_GET, asked | {"details": False}, start=True))
    return types.TextResourceContents(uri=uri, mime_type=_MIME_TYPES[view], text=text)
