"""A file's content at one moment. It is held in memory alone, because it is not scrubbed."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gapreel.recording.work_tree.stamps import STAMP, stamp_of

LARGEST_HELD = 2 << 20
MOST_HELD = 64 << 20
"""Bytes of the files that were dirty at the start, and as many of those that have changed."""
LARGEST_READ = 32 << 20
"""A larger file is taken to have changed whenever it is written."""
_SNIFFED = 8000
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:ext-.*\n)*oid sha256:(\w{64})\n")
_ENCRYPTS = re.compile(r"crypt|sops|secret|vault|\bage(?:nix)?\b", re.IGNORECASE)
_READING = os.O_RDONLY | sum(getattr(os, n, 0) for n in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))

PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000


@dataclass(frozen=True, slots=True)
class Content:
    mode: int
    digest: bytes
    is_binary: bool = field(default=False, compare=False)
    data: bytes | None = field(default=None, compare=False, repr=False)
    """None for a binary, and where there was no room."""
    is_read: bool = field(default=True, compare=False)
    """If not, its digest is only a stamp."""


@dataclass
class Room:
    """How much more may be held."""

    left: int = MOST_HELD

    def keep(self, mode: int, data: bytes) -> Content:
        is_binary = b"\0" in data[:_SNIFFED]
        fits = not is_binary and len(data) <= min(LARGEST_HELD, self.left)
        self.left -= len(data) * fits
        return Content(mode, hashlib.sha256(data).digest(), is_binary, data if fits else None)

    def free(self, content: Content | None) -> None:
        self.left += held_by(content)


def held_by(content: Content | None) -> int:
    return len(content.data or b"") if content else 0


def bare(content: Content | None) -> Content | None:
    """Its equal, without the data."""
    return content and replace(content, data=None)


@dataclass(frozen=True, slots=True)
class Storage:
    """How git turns a file of the work tree into the one that it stores and compares."""

    attributes: dict[str, str]
    converts_line_ends: bool

    @property
    def is_encrypted(self) -> bool:
        return bool(_ENCRYPTS.search(self.attributes.get("filter", "")))

    @property
    def is_lfs(self) -> bool:
        return self.attributes.get("filter") == "lfs"

    def stored(self, data: bytes, *, is_blob: bool = False) -> bytes:
        if self.is_lfs:
            return data
        if (encoding := self.attributes.get("working-tree-encoding")) and not is_blob:
            with suppress(LookupError, ValueError):
                data = data.decode(encoding.removesuffix("-BOM")).removeprefix("\ufeff").encode()
        text = self.attributes.get("text")
        converts = text != "unset" and (text or "eol" in self.attributes or self.converts_line_ends)
        if converts and b"\0" not in data[:_SNIFFED]:
            data = data.replace(b"\r\n", b"\n")
        if self.attributes.get("ident") == "set":
            data = re.sub(rb"\$Id:[^$\n]*\$", b"$Id$", data)
        return data

    def content(self, mode: int, data: bytes, room: Room, *, is_blob: bool = False) -> Content:
        if not self.is_lfs or mode == LINK:
            return room.keep(mode, self.stored(data, is_blob=is_blob))
        pointer = _LFS_POINTER.match(data)
        digest = bytes.fromhex(pointer[1].decode()) if pointer else hashlib.sha256(data).digest()
        return Content(mode, digest, is_binary=True)


def mode_of(stamp: bytes) -> int:
    """Git's."""
    mode: int = STAMP.unpack(stamp)[-1]
    return LINK if stat.S_ISLNK(mode) else EXECUTABLE if mode & stat.S_IXUSR else PLAIN


def size_of(stamp: bytes) -> int:
    size: int = STAMP.unpack(stamp)[2]
    return size


def unread(stamp: bytes) -> Content:
    return Content(mode_of(stamp), stamp, is_read=False)


def read(path: bytes, stamp: bytes, storage: Storage, room: Room) -> Content:
    """A link is not followed, and a pipe that has taken a file's place is not waited for."""
    mode = mode_of(stamp)
    try:
        if mode == LINK:
            return room.keep(mode, os.readlink(path))  # noqa: PTH115
        with os.fdopen(os.open(path, _READING), "rb", buffering=0) as file:
            if size_of(stamp) > LARGEST_READ:
                is_binary = storage.is_lfs or b"\0" in file.read(_SNIFFED)
                return Content(mode, stamp, is_binary, is_read=False)
            return storage.content(mode, file.read(size_of(stamp)) or b"", room)
    except OSError:
        return unread(stamp_of(path))
