"""Reading a command's output, whichever agent, if any, turns out to be writing it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from gapreel.harnesses.base.events import HarnessEvent, Printed
from gapreel.harnesses.base.harness import Harness, load_parts
from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.stream import Stream
from gapreel.ingest.output_splitter import Candidate, OutputSplitter

_TOO_LONG = b"[A line of over 1 MiB is not shown. --raw shows it.]\r\n"


def streams(cwd: str) -> list[Stream]:
    """A new one of each harness, in the order in which they are offered a line."""
    keys = StepKeys()
    made = (kind(harness, cwd, keys) for harness, kind in load_parts("stream", Stream))
    return sorted(made, key=lambda stream: not stream.imitates)


class StreamReader:
    def __init__(
        self,
        cwd: str,
        environment: Mapping[str, str] | None = None,
        *,
        program: str = "",
        keeps_other_json: bool = False,
    ) -> None:
        """A recording leaves out JSON that no agent claims, since a denied call may be in it."""
        self._keeps_other_json = keeps_other_json
        self.harness: Harness | None = None
        """The first that a line has shown."""
        self._streams = streams(cwd)
        for stream in self._streams:
            stream.environment, stream.program = environment or {}, program
        self.clues = [clue for each in self._streams for clue in each.clues]
        self._splitter = OutputSplitter(self.clues)

    @property
    def kind(self) -> str:
        return self.harness.program if self.harness else "plain"

    def expect(self, name: str | None) -> None:
        """The lines by which this agent was recognised are gone."""
        for stream in self._streams:
            if stream.harness.name == name:
                self._recognise(stream)

    def feed(self, data: bytes) -> list[HarnessEvent]:
        """Take the next bytes of output, divided anywhere."""
        return self._read(self._splitter.feed(data))

    def skip(self) -> None:
        """Bytes were dropped here: go on at the next line."""
        self._splitter.skip()

    def flush(self) -> list[HarnessEvent]:
        """Output has paused. Agents write whole lines, so a plain command's half line is text."""
        return [] if self._splitter.agent_seen else self._read([self._splitter.release()])

    def finish(self) -> list[HarnessEvent]:
        """Output has ended: read a last line without a newline, and end the open steps."""
        events = self._read(self._splitter.finish())
        for stream in self._streams:
            events += stream.finish()
        return events

    def _recognise(self, stream: Stream) -> None:
        self.harness = self.harness or stream.harness
        stream.seen = self._splitter.agent_seen = True

    def _read(self, pieces: Iterable[bytes | Candidate]) -> list[HarnessEvent]:
        events: list[HarnessEvent] = []
        text: list[bytes] = []
        for piece in pieces:
            for item in [piece] if isinstance(piece, bytes) else self._interpret(piece):
                if isinstance(item, bytes):
                    text.append(item)
                else:
                    events += [*_printed(text), item]
                    text = []
        return events + _printed(text)

    def _interpret(self, line: Candidate) -> Iterator[bytes | HarnessEvent]:
        if stream := next((each for each in self._streams if each.claims(line.json)), None):
            self._recognise(stream)
            yield from stream.read(line.json)
        elif self._keeps_other_json:
            yield line.raw or _TOO_LONG
        elif not (self._splitter.agent_seen and line.starts_line):
            yield line.raw


def _printed(text: list[bytes]) -> list[HarnessEvent]:
    data = b"".join(text)
    return [Printed(data)] if data else []
