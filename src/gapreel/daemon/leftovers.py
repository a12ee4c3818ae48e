"""Removing what a killed daemon left half written. It runs before the new one takes calls."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from gapreel.features.exports import unfinished
from gapreel.recording.folder import RECORDING_ID, Folder
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import clear_abandoned, names_in, remove
from gapreel_sdk.home import Home
from gapreel_sdk.settings import VOICE_DIR

_OF_THE_FIRST_RELEASE = re.compile(
    r"\.[0-9a-f]{8}\.(?:jpg|png)|\w+\.[0-9a-f]{8}\.partial|\.download-\w{8}"
)
"""Its pictures, lines of speech and voices, whose names do not tell who was writing them."""


def clear_leftovers(home: Home) -> None:
    """Half-done imports and deletions are the library's to clear."""
    for path in (home.path, home.issues, home.shares, home.browser_profile / "Default"):
        clear_abandoned(path)
    with suppress(GapreelError, OSError):
        if chosen := VOICE_DIR.read(home):
            clear_abandoned(home.path / Path(chosen).expanduser())
    for path in (home.voices, home.path / "shots"):
        _clear(path)
    for name in filter(RECORDING_ID.fullmatch, names_in(home.recordings)):
        _clear_recording(Folder(home.recordings / name))


def _clear_recording(folder: Folder) -> None:
    names = _clear(folder.path)
    for name in {"frames", "stills"} & names:
        _clear(folder.path / name)
    if folder.exports.name in names:
        _clear(folder.exports / "speech")
        for place in unfinished(folder):
            remove(place)


def _clear(folder: Path) -> set[str]:
    """Gives the names that were there."""
    names = names_in(folder)
    for name in filter(_OF_THE_FIRST_RELEASE.fullmatch, names):
        remove(folder / name)
    if any(name.endswith(".partial") for name in names):
        clear_abandoned(folder)
    return set(names)
