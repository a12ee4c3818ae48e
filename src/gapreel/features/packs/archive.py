"""The pack as a zip: its list of files, their names and sizes, and the zip around it."""

from __future__ import annotations

import errno
import hashlib
import io
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from gapreel.recording.cutoff import size_in_words
from gapreel_sdk.errors import GapreelError

SUFFIX = ".gapreel"
VERSION = 1
STILL = re.compile(r"stills/evt-[0-9]{1,9}\.png")
_LIST = "pack.json"
_MB = 1_000_000
_LARGEST = 2000 * _MB
_LARGEST_FILES = {"journal.jsonl": 250 * _MB, "terminal.rows": 250 * _MB, "video.flv": _LARGEST}
_LARGEST_STILL = 50 * _MB
_MOST_FILES = 5000
_LARGEST_LIST = 4 * _MB
_MOST_GROWTH = 200
_BLOCK = 1 << 20


class Refused(ValueError):
    """Its message ends the sentence "It cannot be imported: …", and quotes nothing of the pack."""


class _Version(BaseModel):
    format: Literal["gapreel-pack"]
    version: int


class _List(_Version):
    files: dict[str, str]
    """Each one's SHA-256, by its name."""


class _Sipping(io.FileIO):
    """zipfile reads its whole directory at once, and makes an object of each entry."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _LARGEST_LIST:
            raise Refused(f"it has over {_MOST_FILES:,} files")
        return super().read(size)


def write(folder: Path, destination: Path) -> None:
    """The same files always give the same bytes."""
    paths = {p.relative_to(folder).as_posix(): p for p in sorted(folder.rglob("*")) if p.is_file()}
    _require_within_limits({name: path.stat().st_size for name, path in paths.items()})
    files = {name: _digest(path) for name, path in paths.items()}
    listed = _List(format="gapreel-pack", version=VERSION, files=files)
    with zipfile.ZipFile(destination, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_LIST), listed.model_dump_json(indent=2))
        for name, path in paths.items():
            member = zipfile.ZipInfo(name)
            if name.endswith(".jsonl"):  # The others are compressed already.
                member.compress_type = zipfile.ZIP_DEFLATED
            with path.open("rb") as source, archive.open(member, "w") as sink:
                shutil.copyfileobj(source, sink, _BLOCK)


def pack_at(path: Path) -> Path | None:
    """The file to open if this is a zip, or a downloaded artifact's folder with one pack in it."""
    if path.is_dir() and len(inside := list(path.glob(f"*{SUFFIX}"))) == 1:
        path = inside[0]
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(2)
    return path if start == b"PK" or (path.suffix == SUFFIX and start[:1] != b"{") else None


def extract(path: Path, folder: Path, check: Callable[[], None]) -> str:
    """Put a pack's files in an empty folder. Gives a digest of their names and contents."""
    inner = folder / f"inner{SUFFIX}"
    with _faults_as_refusals(), ExitStack() as opened:
        archive = opened.enter_context(zipfile.ZipFile(opened.enter_context(_Sipping(path))))
        room = min(_LARGEST, 10 * _MB + _MOST_GROWTH * path.stat().st_size)
        if _LIST not in archive.namelist():
            _copy(archive, _wrapped(archive, room), inner, check)
            opened.callback(inner.unlink)
            archive = opened.enter_context(zipfile.ZipFile(opened.enter_context(_Sipping(inner))))
        files = _read_list(archive, path).files
        members = [each for each in archive.infolist() if not each.is_dir()]
        if sorted(each.filename for each in members) != sorted([_LIST, *files]):
            raise Refused("its files are not those that it lists")
        sizes = {name: archive.getinfo(name).file_size for name in files}
        _require_within_limits(sizes)
        _require_room(sum(sizes.values()), room)
        for name, digest in files.items():
            _copy(archive, archive.getinfo(name), folder / name, check)
            if _digest(folder / name) != digest:
                raise Refused(f"its {name} was changed")
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()


def _wrapped(archive: zipfile.ZipFile, room: int) -> zipfile.ZipInfo:
    """A CI system hands an artifact back in a zip of its own, which a Mac may add litter to."""
    packs = [e for e in archive.infolist() if e.filename.endswith(SUFFIX)]
    packs = [each for each in packs if not each.filename.startswith("__MACOSX/")]
    if len(packs) != 1:
        raise Refused(f"it is a zip with {len(packs):,} packed recordings in it, not one")
    _require_room(packs[0].file_size, room)
    return packs[0]


def _read_list(archive: zipfile.ZipFile, path: Path) -> _List:
    with archive.open(_plain(archive.getinfo(_LIST))) as file:
        stored = file.read(_LARGEST_LIST)
    if (version := _Version.model_validate_json(stored).version) > VERSION:
        raise GapreelError(
            "unreadable",
            f"{path} has format version {str(version)[:9]}; this release reads up to {VERSION}.",
            "Upgrade Gapreel.",
        )
    return _List.model_validate_json(stored)


def _require_within_limits(sizes: dict[str, int]) -> None:
    if len(sizes) > _MOST_FILES:
        raise Refused(f"it has over {_MOST_FILES:,} files")
    if "journal.jsonl" not in sizes:
        raise Refused("it has no journal")
    for name, size in sizes.items():
        if not (name in _LARGEST_FILES or STILL.fullmatch(name)):
            raise Refused("it holds a file that is no part of a recording")
        if size > (most := _LARGEST_FILES.get(name, _LARGEST_STILL)):
            raise Refused(f"its {name} is over {size_in_words(most)}")
    _require_room(sum(sizes.values()), _LARGEST)


def _require_room(size: int, room: int) -> None:
    if size > room:
        raise Refused(f"it would unpack to over {size_in_words(room)}")


def _plain(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    """Under any other compression, zipfile unpacks a whole block however large it proves."""
    is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not is_usual or stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        raise Refused("it holds a link, or a file that is compressed in an unusual way")
    return member


def _copy(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path, check: Callable[[], None]
) -> None:
    """zipfile gives no more bytes than the member says that it has."""
    path.parent.mkdir(exist_ok=True)
    with archive.open(_plain(member)) as source, path.open("xb") as sink:
        while block := source.read(_BLOCK):
            check()
            sink.write(block)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _faults_as_refusals() -> Iterator[None]:
    damaged = Refused("it is damaged or cut short, or is no packed recording")
    try:
        yield
    except Refused:
        raise
    except OSError as error:
        # That is a seek to before the file's start. Any other is this machine's own trouble.
        raise (damaged if error.errno == errno.EINVAL else error) from None
    except (
        zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError, OverflowError
    ):  # fmt: skip
        raise damaged from None
