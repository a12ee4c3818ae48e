"""What a feature has worked out from a journal, kept beside it so that it is read only once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import ClassVar, TypeVar

from gapreel.recording.folder import Folder, stamp
from gapreel.recording.library import Library
from gapreel.storage import Versioned
from gapreel_sdk.version import __version__


class Note(Versioned):
    version: int = 1
    file: ClassVar[str]
    basis: str = ""
    """The release that made it, and the state of the journal that it read."""


N = TypeVar("N", bound=Note)


def noted(
    library: Library,
    kind: type[N],
    folders: Sequence[Folder],
    make: Callable[[Sequence[Folder]], Iterable[N | None]],
) -> list[N | None]:
    """Each one's note. `make` is given those that lack one, and gives None where it cannot."""
    bases = [_basis(folder) for folder in folders]
    notes = [kind.read_if_sound(folder.notes / kind.file) for folder in folders]
    lacking = [at for at, note in enumerate(notes) if not note or note.basis != bases[at]]
    for at, note in zip(lacking, make([folders[at] for at in lacking]), strict=True):
        notes[at] = note
        if note:
            note.basis = bases[at]
            _keep(library, folders[at], note)
    return notes


def _basis(folder: Folder) -> str:
    return f"{__version__} {stamp(folder.journal)}"


def _keep(library: Library, folder: Folder, note: Note) -> None:
    """Not if a secret has been taken out of the journal meanwhile, or may yet be."""
    with suppress(OSError), library.holding(folder):
        if note.basis == _basis(folder) and not library.is_live(folder):
            folder.notes.mkdir(exist_ok=True)
            # One that is torn is made again, so thousands need not each wait for the disk.
            (folder.notes / note.file).write_bytes(note.model_dump_json().encode())
