"""A tool's result as text, and its images."""

from __future__ import annotations

import re

from gapreel.timeline.json_node import Node

_IMAGE_URL = re.compile(r"data:image/[\w.+-]{1,40};base64,[\w+/=]*+(?:\n\[\.\.\.\]\n[\w+/=]++)?")
_HOLDERS = ("content", "result", "Ok")


def images_in(content: Node, depth: int = 4) -> tuple[str, ...]:
    """In base64, from Anthropic, MCP or OpenAI content blocks, or from what holds such blocks."""
    if not (depth and isinstance(content.raw, dict | list)):
        return ()
    if content["type"].text == "image":
        data = content["data"] or content["source"]["data"] or content["file"]["base64"]
        return (data.text,) if data.text else ()
    if (url := content["image_url"].text).startswith("data:image/"):
        return (url.partition(",")[2],)
    inner = content.items or [content[name] for name in _HOLDERS]
    return tuple(image for each in inner for image in images_in(each, depth - 1))


def content_text(content: Node) -> str:
    """A string, or a list of Anthropic or MCP content blocks. Images are only named."""
    text = content.text or "\n".join(filter(None, map(_block_text, content.items)))
    return _IMAGE_URL.sub("[image]", text)


def _block_text(block: Node) -> str:
    kind = block["type"].text
    text = block.text or block["text"].text or block["resource"]["text"].text
    return text or (f"[{kind}]" if kind not in ("", "text") else "")
