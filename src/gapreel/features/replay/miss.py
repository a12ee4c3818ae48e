"""A step that did not go as its spec says."""

from __future__ import annotations

from gapreel_sdk.errors import GapreelError


class Miss(GapreelError):
    def __init__(self, code: str, expected: str, found: str, index: int | None = None):
        super().__init__(code, f"Expected {expected}. {found}", "Watch the replay's reel.")
        self.expected = expected
        self.found = found
        self.index = index
        """Of the step at fault, if that may not be the one under way."""
