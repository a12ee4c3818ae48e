"""Having a script spoken, and laying the lines on a reel."""

from __future__ import annotations

import tempfile
import weakref
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from gapreel.features.narration.engine import Engine, run_heeding
from gapreel.features.narration.script import Script, holds, notices, script_for, starts
from gapreel.media.sound import BYTES_PER_MS, Sound, add_sound
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Timeline

_WORDING_VERSION = 1


class Speech:
    """Spoken lines. They wait in a nameless file, so that memory does not follow their length."""

    def __init__(self, script: Script, plan: Plan) -> None:
        self._lines = script.lines
        self._plan = plan
        self._sizes: dict[str, int] = {}
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    @property
    def holds(self) -> dict[str, int]:
        return holds(self._lengths)

    def notices(self, plan: Plan) -> list[str]:
        """`plan` is the one that was made with `holds`."""
        return notices(self._plan, plan, self._lengths)

    @property
    def part_heard(self) -> float:
        return len(self._sizes) / len(self._lines)

    def hear(self, samples: bytes) -> None:
        """Take the next line's."""
        self._sizes[self._lines[len(self._sizes)].step_id] = self._spool.write(samples)

    def add_to(self, path: Path, plan: Plan, progress: Callable[[float], None]) -> None:
        """`plan` is the one that was made with `holds`."""
        if self._lines:
            add_sound(path, self._sounds(plan), plan.reel_length, progress)

    @property
    def _lengths(self) -> dict[str, int]:
        return {step_id: -(-size // BYTES_PER_MS) for step_id, size in self._sizes.items()}

    def _sounds(self, plan: Plan) -> Iterator[Sound]:
        offsets = dict(zip(self._sizes, accumulate(self._sizes.values(), initial=0), strict=False))
        for step_id, reel_at in starts(plan, self._lengths):
            self._spool.seek(offsets[step_id])
            yield Sound(reel_at, self._spool.read(self._sizes[step_id]))


class Speaker:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.identity = [_WORDING_VERSION, *engine.identity]

    def script(self, plan: Plan) -> Script:
        return script_for(plan, latin_only=self.engine.latin_only)

    def speak(self, timeline: Timeline, plan: Plan, progress: Callable[[float], None]) -> Speech:
        """Blocks."""
        script = self.script(plan)
        script.require_short()
        speech = Speech(script, plan)
        if texts := [line.text for line in script.lines]:
            recording_id = timeline.header.recording_id
            self.engine.require_ready(recording_id, texts)

            def heed() -> None:
                progress(speech.part_heard)

            def hear(samples: bytes) -> None:
                speech.hear(samples)
                heed()

            run_heeding(self.engine.speak(recording_id, texts, hear), heed)
        return speech
