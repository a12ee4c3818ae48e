"""An operation's result or error, as a tool result."""

from __future__ import annotations

import base64
import json
from pathlib import Path
from typing import Any

from mcp import types

from gapreel.mcp.readers import PROGRAM, Reader
from gapreel.mcp.review import shortened_review
from gapreel.mcp.tools import Tool
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

MOST_PLACEMENTS = 20


def success(tool: Tool, data: dict[str, Any], reader: Reader = PROGRAM) -> types.CallToolResult:
    if tool.result is r.Export and (extra := len(data["placements"]) - MOST_PLACEMENTS) > 0:
        # Those of a range come before any that are not in the reel.
        order = sorted(enumerate(data["placements"]), key=lambda pair: pair[1]["included"])
        kept = [placement for _, placement in sorted(order[extra:])]
        data = data | {"placements": kept, "placements_omitted": extra}
    if tool.result is r.Review:
        data = shortened_review(data)
    if tool.result is r.TabShot:
        return _picture(data, data["path"], "image/png")
    if tool.result is r.Evidence and data["contact_sheet_path"]:
        return _picture(data, data["contact_sheet_path"], "image/jpeg")
    text = types.TextContent(text=_text(tool, data))
    result = types.CallToolResult(content=[text], structured_content=data, is_error=False)
    if tool.result is r.Context and data.get("contact_sheet_path"):
        result.content += _images(data["contact_sheet_path"], "image/jpeg")
    if tool.result is r.Replays:
        frames = ((each.get("failure") or {}).get("frame_path") for each in data["items"])
        if first := next(filter(None, frames), None):
            result.content += _images(first, "image/jpeg")
    says_more = tool.result in (r.Snapshot, r.Context) or len(result.content) > 1
    if says_more and reader.is_shown_data:
        result.structured_content = None
    return result


def failure(error: GapreelError) -> types.CallToolResult:
    text = types.TextContent(text=terse(error.envelope()))
    return types.CallToolResult(content=[text], structured_content=error.envelope(), is_error=True)


def terse(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _text(tool: Tool, data: dict[str, Any]) -> str:
    if tool.result is r.Snapshot:
        heading = f"{data['ref']} {data['url']} {data['title']}"
        return "\n".join([heading, data["snapshot"], *data.get("notices", ())])
    return str(data["text"]) if tool.result is r.Context else terse(data)


def _picture(data: dict[str, Any], path: str, mime: str) -> types.CallToolResult:
    """With no structured content, which a client may give its model in place of all the rest."""
    content = [types.TextContent(text=terse(data)), *_images(path, mime)]
    return types.CallToolResult(content=content, is_error=False)


def _images(path: str, mime: str) -> list[types.ContentBlock]:
    """None if the file has gone: the words are worth having without it."""
    try:
        picture = base64.b64encode(Path(path).read_bytes()).decode()
    except OSError:
        return []
    return [types.ImageContent(data=picture, mime_type=mime)]
