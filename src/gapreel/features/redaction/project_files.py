"""The tapes and specs that hold a value. They are the project's own, so they are only named."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from gapreel.timeline.secrets.unwanted import Unwanted
from gapreel_sdk.tapes.file import FOLDER, LARGEST, SUFFIX

_MOST_FILES = 50_000
_NOT_THE_PROJECTS = frozenset({"node_modules", "venv", "vendor", "target", "site-packages"})
_KINDS = {
    SUFFIX: ("tape", ""),
    ".yaml": ("spec", "steps:"),
    ".yml": ("spec", "steps:"),
    ".py": ("spec", "from playwright"),
}
"""By a file's ending: its kind, and words that tell it from other files which end so."""


def holding(projects: Iterable[Path], unwanted: Unwanted) -> Iterator[tuple[str, Path]]:
    """Each with its kind. It blocks."""
    paths = (
        path
        for project in projects
        for folder in (project / FOLDER, project)
        for path in islice(_files(folder), _MOST_FILES)
        if path.suffix.lower() in _KINDS
    )
    for path in dict.fromkeys(paths):
        kind, telling = _KINDS[path.suffix.lower()]
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= LARGEST:
                text = path.read_text("utf-8", "replace")
                if telling in text and unwanted.spans(text):
                    yield kind, path


def _files(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_THE_PROJECTS)
        yield from (Path(folder, name) for name in sorted(names))
