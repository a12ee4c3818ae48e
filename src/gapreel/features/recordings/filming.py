"""What a kind of source is asked for, and what it gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from gapreel.capture.source import Source
from gapreel.recording.caller import Caller
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import Target

Opener = Callable[[Scrubber], Source | None]
"""Called in a thread as the recording starts, so it may block."""


class Filming(NamedTuple):
    caller: Caller
    target: Target
    title: str
    terminal_size: tuple[int, int] | None = None
