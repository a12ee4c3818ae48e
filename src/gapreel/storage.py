"""What the daemon keeps in its data folder: versioned JSON files, and logs of a line each."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, ParamSpec, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import write_private

P = ParamSpec("P")
T = TypeVar("T")

_WRITER = ThreadPoolExecutor(1, "storage")


class Versioned(BaseModel):
    """A subclass gives `version` a default, which is the version that this release writes."""

    model_config = ConfigDict(defer_build=True)
    indent: ClassVar[int | None] = 2
    version: int

    @classmethod
    def parse(cls, stored: bytes) -> Self | None:
        """None if it is damaged or from a later release."""
        with suppress(ValueError):
            found = cls.model_validate_json(stored.removeprefix(b"\xef\xbb\xbf"))
            latest = cls.model_fields["version"].default
            if "version" in found.model_fields_set and found.version <= latest:
                return found
        return None

    @classmethod
    def read(cls, path: Path, if_deleted: str) -> Self | None:
        """None if there is no such file. `if_deleted` says what starting afresh would cost."""
        try:
            if found := cls.parse(path.read_bytes()):
                return found
        except FileNotFoundError:
            return None
        raise GapreelError(
            "unreadable",
            f"{path.name} in the data folder is damaged or from a later release.",
            f"The user has to upgrade Gapreel, or delete that file and {if_deleted}.",
        )

    @classmethod
    def read_if_sound(cls, path: Path) -> Self | None:
        """For a file that can be done without."""
        with suppress(OSError):
            return cls.parse(path.read_bytes())
        return None

    def write(self, path: Path) -> None:
        write_private(path, self.model_dump_json(indent=self.indent) + "\n")


def append_line(path: Path, line: str, *, durable: bool = False) -> None:
    """On a line of its own, even if the last one was torn. A `durable` one waits for the disk."""
    with path.open("a+b") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        torn = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * torn + line.encode() + b"\n")
        if durable:
            file.flush()
            os.fsync(file.fileno())


async def in_turn(change: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Make a change to a small file off the event loop, which must never wait for the disk.

    Changes are made one at a time and in order, so each may read a file and then replace it.
    One that has been asked for is made even if its caller is cancelled.
    """
    return await asyncio.shield(asyncio.wrap_future(_WRITER.submit(change, *args, **kwargs)))
