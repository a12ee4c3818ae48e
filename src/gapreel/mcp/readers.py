"""Who reads a tool's result: a program, which gets all of it, or a model behind a client."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gapreel.mcp.identity import Request, client_name, meta_of

# Left for a snapshot's heading and notice, and for what a client wraps around a result.
_SPARE_BYTES, _SPARE_LINES = 3500, 10


@dataclass(frozen=True)
class Reader:
    is_shown_data: bool = False
    """`structuredContent` would displace the text and the pictures, or double the length."""
    most_bytes: int | None = None
    most_lines: int | None = None

    def fitted(self, snapshot: dict[str, Any], offset: int) -> dict[str, Any]:
        """A shorter page, where the client would cut this one and lose the way to the rest."""
        whole = text = snapshot["snapshot"]
        if self.most_lines:
            text = "\n".join(text.split("\n")[: self.most_lines - _SPARE_LINES])
        if self.most_bytes and len(text.encode()) > (room := self.most_bytes - _SPARE_BYTES):
            text = text.encode()[:room].decode(errors="ignore")
            text = text.rpartition("\n")[0] or text
        if text == whole:
            return snapshot
        rest = offset + len(text) + (whole[len(text)] == "\n")
        notice = f"There is more: repeat with offset {rest}, or name an element."
        return snapshot | {"snapshot": text, "next_offset": rest, "notices": [notice]}


PROGRAM = Reader()


def reader_of(request: Request) -> Reader:
    from gapreel.harnesses.base.harness import every_harness

    name, meta = client_name(request), meta_of(request)
    for harness in every_harness().values():
        if name == (harness.mcp_name or harness.name):
            if harness.mcp_call_key and harness.mcp_call_key not in meta:
                break  # A program may take a client's name, to share its grants.
            limits = harness.most_result_bytes, harness.most_result_lines
            return Reader(harness.shows_mcp_data, *limits)
    return PROGRAM
