"""What has been worked out from a timeline, kept with it so that the work is done once."""

from __future__ import annotations

from typing import ClassVar, TypeVar, cast

from gapreel.storage import Versioned


class Note(Versioned):
    version: int = 1
    file: ClassVar[str]
    basis: str = ""
    """The code that made it, and the state of the journal that it read."""


N = TypeVar("N", bound=Note)


class Notes:
    """These last as long as their timeline. The library gives a large one notes that are stored."""

    are_stored = False

    def __init__(self) -> None:
        self._kept: dict[type[Note], Note] = {}

    def __reduce__(self) -> tuple[type[Notes], tuple[()]]:
        """A worker's copy of a timeline has none. Stored ones hold locks, which cannot be sent."""
        return Notes, ()

    def get(self, kind: type[N]) -> N | None:
        return cast("N | None", self._kept.get(kind))

    def keep(self, note: Note) -> None:
        self._kept[type(note)] = note
