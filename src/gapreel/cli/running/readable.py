"""Showing an agent's JSON stream on a terminal as a transcript, and all else as it comes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gapreel.cli.door import Data

if TYPE_CHECKING:
    from gapreel.ingest.live_transcript import LiveTranscript

_FULL_SCREEN = b"\x1b[?1049h"
_MOST_KEPT = 1 << 20


def readable_stream(started: Data, environment: Mapping[str, str]) -> ReadableStream | None:
    if not ((clues := started.get("stream_clues")) and os.isatty(1)):
        return None
    return ReadableStream(clues, environment, is_expected=started["hears_input"])


class ReadableStream:
    """A `Display`. It loads the parsers only when the output may hold a stream."""

    def __init__(
        self, clues: Sequence[str], environment: Mapping[str, str], *, is_expected: bool = False
    ) -> None:
        """For an expected stream they are loaded while the agent starts, and delay no step."""
        self._is_expected = is_expected
        self._clues = [clue.encode() for clue in clues]
        self._environment = environment
        self._transcript: LiveTranscript | None = None
        self._is_off = False
        self._unended = b""
        """The start of the last line, which the transcript may be holding back."""

    def shown(self, data: bytes) -> bytes:
        if self._is_off:
            return data
        if data.startswith(_FULL_SCREEN) or (not self._transcript and _FULL_SCREEN in data):
            return self.rest() + data  # A pager or an editor may be showing a saved stream.
        has_clue = b'{"' in data and any(each in data for each in self._clues)
        if not (self._transcript or self._is_expected or has_clue):
            return data
        try:
            if not self._transcript:
                from gapreel.ingest.live_transcript import LiveTranscript

                self._transcript = LiveTranscript(self._environment)
            shown = self._transcript.feed(data) if data else self._transcript.paused()
        except Exception:  # A fault here must not cost the user any output.
            self._is_off = True
            return self._unended + data
        self._unended = (self._unended + data).rpartition(b"\n")[2][:_MOST_KEPT]
        return shown

    def rest(self) -> bytes:
        was_off, self._is_off = self._is_off, True
        try:
            return self._transcript.finish() if self._transcript and not was_off else b""
        except Exception:
            return self._unended
