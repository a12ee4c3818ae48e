"""A tool's result as text."""

from __future__ import annotations

import re

from gapreel.timeline.json_node import Node

_IMAGE_URL = re.compile(r"data:image/[\w.+-]{1,40};base64,[\w+/=]*+(?:\n\[\.\.\.\]\n[\w+/=]++)?")


def content_text(content: Node) -> str:
    """A string, or a list of Anthropic or MCP content blocks. Images are only named."""
    text = content.text or "\n".join(filter(None, map(_block_text, content.items)))
    return _IMAGE_URL.sub("[image]", text)


def _block_text(block: Node) -> str:
    kind = block["type"].text
    text = block.text or block["text"].text or block["resource"]["text"].text
    return text or (f"[{kind}]" if kind not in ("", "text") else "")
