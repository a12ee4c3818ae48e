"""Finished exports on disk. An export is ready exactly when its record is there."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from gapreel.features.reels import Export, Placement
from gapreel.recording.folder import Folder
from gapreel.storage import Versioned
from gapreel_sdk.files import names_in

_EXPORT_ID = re.compile(r"exp_([0-9a-f]{16})_[0-9a-f]{10}")
_RECORD = "export.json"
_VERSION = 1
_PATHS = ("package_path", "poster_path", "contact_sheet_path")


class _Record(Versioned):
    """Paths are relative to the record, so a data folder can be moved."""

    indent = None

    format: str = "gapreel-export"
    version: int = _VERSION
    export: Export

    @classmethod
    def parse(cls, stored: bytes) -> Self | None:
        """Pydantic's own parser would first make a tree of it, of several times the size."""

        def placed(fields: dict[str, Any]) -> object:
            return Placement(**fields) if "included" in fields else fields

        with suppress(ValueError, TypeError, RecursionError):
            found = cls.model_validate(json.loads(stored, object_hook=placed))
            if "version" in found.model_fields_set and found.version == _VERSION:
                return found
        return None


def export_id_for(folder: Folder, *content: object) -> str:
    """The same for the same content, and it names its recording, so that it needs no index."""
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:10]
    return f"exp_{folder.id.removeprefix('rec_')}_{digest}"


def recording_of(export_id: str) -> str | None:
    match = _EXPORT_ID.fullmatch(export_id)
    return f"rec_{match[1]}" if match else None


def keep(place: Path, export: Export) -> None:
    _Record(export=_moved(export, Path())).write(place / _RECORD)


def find(folder: Folder, export_id: str) -> Export | None:
    """The export, unless its record or a file is gone or damaged: it can be made again."""
    place = folder.exports / export_id
    try:
        if not (record := _Record.parse((place / _RECORD).read_bytes())):
            return None
        export = _moved(record.export, place)
        artifact = export.artifact
        whole = (
            (artifact or export.package_path)
            and (not artifact or Path(artifact.path).stat().st_size == artifact.size_bytes)
            and all(Path(path).exists() for name in _PATHS if (path := getattr(export, name)))
        )
    except (OSError, ValueError):
        return None
    return export if whole else None


def unfinished(folder: Folder) -> Iterator[Path]:
    """The folders of exports that were begun and have no record. An unreadable one may have."""
    for name in filter(_EXPORT_ID.fullmatch, names_in(folder.exports)):
        try:
            (folder.exports / name / _RECORD).lstat()
        except FileNotFoundError:
            yield folder.exports / name
        except OSError:
            continue


def _moved(export: Export, place: Path) -> Export:
    paths = {
        name: str(place / Path(path).name) for name in _PATHS if (path := getattr(export, name))
    }
    export = export.model_copy(update=paths)
    if export.artifact:
        path = str(place / Path(export.artifact.path).name)
        export.artifact = export.artifact.model_copy(update={"path": path})
    return export


def all_finished(folder: Folder, *, brief: bool = False) -> list[Export]:
    """Oldest first. `brief` ones have no placements."""
    records = sorted(folder.exports.glob(f"*/{_RECORD}"), key=lambda path: path.stat().st_mtime_ns)
    exports = filter(None, (find(folder, path.parent.name) for path in records))
    return [each.model_copy(update={"placements": []}) if brief else each for each in exports]
