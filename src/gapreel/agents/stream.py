"""Reading a command's output, whichever agent, if any, turns out to be writing it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gapreel.agents.claude import Claude
from gapreel.agents.codex import Codex
from gapreel.agents.command_code import CommandCode
from gapreel.agents.happenings import Happening, Printed
from gapreel.agents.harness import Harness, StepKeys
from gapreel.agents.lines import Candidate, Lines
from gapreel.agents.muse import Muse

HARNESSES: tuple[type[Harness], ...] = (Claude, Codex, Muse, CommandCode)


class StreamReader:
    """`kind` is "plain" until a line shows a harness, and from then on names that first one."""

    def __init__(self, cwd: str) -> None:
        self.kind = "plain"
        keys = StepKeys()
        self._harnesses = [harness(cwd, keys) for harness in HARNESSES]
        self._lines = Lines([clue for harness in HARNESSES for clue in harness.clues])

    def expect(self, kind: str) -> None:
        """The lines by which this agent was recognised are gone."""
        for harness in self._harnesses:
            if harness.kind == kind:
                self.kind = kind
                harness.seen = self._lines.agent_seen = True

    def feed(self, data: bytes) -> list[Happening]:
        """Take the next bytes of output, divided anywhere."""
        return self._read(self._lines.feed(data))

    def skip(self) -> None:
        """Bytes were dropped here: go on at the next line."""
        self._lines.skip()

    def flush(self) -> list[Happening]:
        """Output has paused. Agents write whole lines, so a plain command's half line is text."""
        return [] if self._lines.agent_seen else self._read([self._lines.release()])

    def finish(self) -> list[Happening]:
        """Output has ended: read a last line without a newline, and end the open steps."""
        happenings = self._read(self._lines.finish())
        for harness in self._harnesses:
            happenings += harness.finish()
        return happenings

    def _read(self, pieces: Iterable[bytes | Candidate]) -> list[Happening]:
        happenings: list[Happening] = []
        text: list[bytes] = []
        for piece in pieces:
            for item in [piece] if isinstance(piece, bytes) else self._interpret(piece):
                if isinstance(item, bytes):
                    text.append(item)
                else:
                    happenings += [*_printed(text), item]
                    text = []
        return happenings + _printed(text)

    def _interpret(self, line: Candidate) -> Iterator[bytes | Happening]:
        harness = next((each for each in self._harnesses if each.claims(line.json)), None)
        if harness:
            if not self._lines.agent_seen:
                self.kind = harness.kind
            harness.seen = self._lines.agent_seen = True
            yield from harness.read(line.json)
        elif not (self._lines.agent_seen and line.starts_line):
            yield line.raw


def _printed(text: list[bytes]) -> list[Happening]:
    data = b"".join(text)
    return [Printed(data)] if data else []
