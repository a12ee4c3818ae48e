"""A folder as a zip, made as it is sent, so that it takes no room on disk or in memory."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_BLOCK = 1 << 20


class _Outbox(io.RawIOBase):
    """It cannot seek, which tells zipfile never to go back."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, data: Any) -> int:
        self._waiting += data
        return len(data)

    def take(self) -> bytes:
        data, self._waiting = bytes(self._waiting), bytearray()
        return data


def zipped(folder: Path) -> Iterator[bytes]:
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_symlink() or not path.is_file():
                continue
            member = zipfile.ZipInfo.from_file(
                path, path.relative_to(folder), strict_timestamps=False
            )
            # Readers that go front to back refuse a stored member whose size comes after it.
            member.compress_type = zipfile.ZIP_DEFLATED
            with path.open("rb") as source, archive.open(member, "w") as sink:
                while block := source.read(_BLOCK):
                    sink.write(block)
                    yield outbox.take()
    yield outbox.take()
