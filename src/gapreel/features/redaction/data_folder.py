"""The rest of the data folder: cleaning what may quote a recording, and searching the others."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick, Implementation

from gapreel.recording.folder import RECORDING_ID, Folder
from gapreel.timeline.redaction import Redaction
from gapreel.timeline.secrets.unwanted import Unwanted
from gapreel_sdk.home import Home

# Only prose is changed. The other fields are read back: a share's folder is how it is revoked.
_PROSE = re.compile(
    rb'("(?:label|summary|details|tool|error_code|cause|message|note)": ?)("(?:[^"\\\n]|\\.)*+")'
)
_CHUNK = 1 << 22


def clean(home: Home, folder: Folder, redaction: Redaction) -> list[Path]:
    """Gives the files that held the value."""

    def prose(content: bytes) -> bytes:
        return _PROSE.sub(lambda field: field[1] + redaction.of_json(field[2]), content)

    records = [home.audit, home.otlp_audit, home.skill_outcomes]
    records += [*home.shares.glob("*.json"), *home.issues.glob("*.json")]
    logs = [*home.path.glob(f"{home.log.name}*"), home.path / "daemon.out"]
    ways: dict[Path, Callable[[bytes], bytes]] = {folder.imports: redaction.of_json}
    ways |= dict.fromkeys(records, prose) | dict.fromkeys(logs, redaction.starred)
    return [path for path, way in ways.items() if _overwrite(path, way)]


def _overwrite(path: Path, way: Callable[[bytes], bytes]) -> bool:
    """In place and at the same length, since lines may be appended meanwhile."""
    with suppress(FileNotFoundError), path.open("r+b") as file:
        content = file.read()
        if (cleaned := way(content)) != content:
            file.seek(0)
            file.write(cleaned)
            file.flush()
            os.fsync(file.fileno())
            return True
    return False


def other_recordings(home: Home, folder: Folder, unwanted: Unwanted) -> list[str]:
    """Those whose journals hold the whole value."""
    holds = _finder(unwanted)
    return [
        path.name
        for path in sorted(home.recordings.glob("rec_*"))
        if RECORDING_ID.fullmatch(path.name) and path != folder.path
        if holds(Folder(path).journal)
    ]


def other_files(home: Home, folder: Folder, unwanted: Unwanted) -> Iterator[Path]:
    """Those that still hold the whole value. The browser's profile counts as one."""
    # Closing a file that this process has a lock on would give that lock up.
    passed_over = (home.recordings.name, home.voices.name, home.catalog.name)
    holds = _finder(unwanted)
    for path in sorted([*home.path.iterdir(), *folder.path.iterdir()]):
        if path.name.startswith(passed_over) or path.suffix == ".lock":
            continue
        if path in (folder.video, folder.rows, folder.journal, folder.path / "stills"):
            continue
        holding = filter(holds, (path, *path.rglob("*")))
        yield from [path] * any(holding) if path == home.browser_profile else holding


def _finder(unwanted: Unwanted) -> Callable[[Path], bool]:
    """It searches bytes, since decoding a whole library takes several times as long."""
    forms = [form.encode(errors="replace") for form in unwanted.whole.forms]
    # The default takes minutes to build for a long value that repeats itself.
    search = BytesAhoCorasick(forms, implementation=Implementation.ContiguousNFA)
    find, longest = search.find_matches_as_indexes, max(map(len, forms))

    def holds(path: Path) -> bool:
        with suppress(OSError):
            if path.is_symlink() or not path.is_file():
                return False
            with path.open("rb") as file:
                data = b""
                while chunk := file.read(_CHUNK):
                    if find(data := data[-longest:] + chunk):
                        return True
        return False

    return holds
