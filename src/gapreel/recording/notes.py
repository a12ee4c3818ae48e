"""Notes that are stored beside a journal, and so outlast the daemon's memory of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from gapreel.installed import INSTALLED
from gapreel.recording.folder import Folder, stamp
from gapreel.timeline.notes import N, Note, Notes


class Keeper(Protocol):
    def holding(self, folder: Folder) -> AbstractContextManager[object]: ...
    def is_live(self, folder: Folder) -> bool: ...


class StoredNotes(Notes):
    are_stored = True

    def __init__(self, library: Keeper, folder: Folder) -> None:
        """Make it before the journal is read."""
        super().__init__()
        self._library, self._folder, self._basis = library, folder, _basis(folder)

    @property
    def are_current(self) -> bool:
        return self._basis == _basis(self._folder)

    def get(self, kind: type[N]) -> N | None:
        if not super().get(kind):
            stored = kind.read_if_sound(self._folder.notes / kind.file)
            if stored and stored.basis == self._basis:
                super().keep(stored)
        return super().get(kind)

    def keep(self, note: Note) -> None:
        """It is not stored if a secret has left the journal meanwhile, or may yet."""
        super().keep(note)
        folder, note.basis = self._folder, self._basis
        with suppress(OSError), self._library.holding(folder):
            if self.are_current and not self._library.is_live(folder):
                folder.notes.mkdir(exist_ok=True)
                # One that is torn is made again, so thousands need not each wait for the disk.
                (folder.notes / note.file).write_bytes(note.model_dump_json().encode())


def noted(
    library: Keeper,
    kind: type[N],
    folders: Sequence[Folder],
    make: Callable[[Sequence[Folder]], Iterable[N | None]],
) -> list[N | None]:
    """Each one's note. `make` is given those that lack one, and gives None where it cannot."""
    places = [StoredNotes(library, folder) for folder in folders]
    lacking = [at for at, place in enumerate(places) if not place.get(kind)]
    for at, note in zip(lacking, make([folders[at] for at in lacking]), strict=True):
        if note:
            places[at].keep(note)
    return [place.get(kind) for place in places]


def _basis(folder: Folder) -> str:
    return f"{INSTALLED.edition} {stamp(folder.journal)}"
