"""A journal written anew, line by line, with only what a recording shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from gapreel.timeline import events as e
from gapreel.timeline.journal import Damage, read_lines, seal


def copy_journal(
    source: Path,
    size: int,
    header: e.Header,
    destination: Path,
    change: Callable[[e.Line | Damage], e.Line | Damage] = lambda line: line,
) -> None:
    """The first `size` bytes, in this release's version.

    Damage stays to be found, or a pack could have a better verdict than its recording. Its bytes
    do not: a secret that was learnt late is not taken out of a line that cannot be read.
    """
    unclaimed = {"version": e.JOURNAL_VERSION, "given_session": None, "always_on": None}
    with destination.open("wb") as file:
        file.write(seal(_stored(header.model_copy(update=unclaimed)), 0))
        for line in map(change, _shown(source, size)):
            if isinstance(line, Damage):
                file.write(b"damaged\n")
            else:
                file.write(seal(_stored(line), file.tell()))


def _shown(source: Path, size: int) -> Iterator[e.Line | Damage]:
    with source.open("rb") as file:
        for offset, line in read_lines(file):
            if offset >= size:
                return
            if isinstance(line, e.SessionJoined | e.Proposed | e.Unknown):
                line = e.Alive(at_ms=line.at_ms)  # It may be what the recording's length rests on.
            yield line


def _stored(line: e.Header | e.Line) -> bytes:
    return line.model_dump_json(exclude_none=True).encode()
