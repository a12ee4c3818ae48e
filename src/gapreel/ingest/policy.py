"""How much of what a tool returns is kept, whoever reports it."""

from __future__ import annotations

from dataclasses import dataclass

from gapreel_sdk.home import Home
from gapreel_sdk.settings import MAX_RESPONSE_CHARS, STRIP_SCREENSHOTS


@dataclass(frozen=True)
class Policy:
    response_chars: int = MAX_RESPONSE_CHARS.default
    keeps_images: bool = False

    @classmethod
    def read(cls, home: Home) -> Policy:
        """Blocks. If it raises, nobody knows what may be kept, so nothing may be recorded."""
        return cls(MAX_RESPONSE_CHARS.read(home), not STRIP_SCREENSHOTS.read(home))
