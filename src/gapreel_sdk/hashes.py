"""A package's hashes.json: writing it, and comparing a folder or a zip with it. Internal."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.package_files import HASHES, Files, Opener, files_in, is_litter

__all__ = ["HASHES", "SHA256", "Comparison", "compare", "seal"]

PACKAGE_FORMAT = "gapreel-package"
PACKAGE_VERSION = 1
SHA256 = re.compile(r"[0-9a-f]{64}")
_LARGEST_TEXT = 16 << 20
_TEXTS = (".html", ".json", ".md", ".patch", ".txt", ".vtt")


class Comparison(NamedTuple):
    digest: str
    """The SHA-256 of hashes.json as it was written, which so stands for every file."""
    files: int
    changed: list[str]
    missing: list[str]
    added: list[str]
    resaved: list[str]
    """Those that differ only in line endings or a BOM; for hashes.json, only in layout."""
    litter: list[str]
    """What a file manager leaves wherever it has been."""

    @property
    def agrees(self) -> bool:
        return not (self.changed or self.missing or self.added)


def seal(package: Path, progress: Callable[[float], None] = lambda _: None) -> str:
    """List every file in hashes.json, and give the digest of the whole."""
    paths = [path for path in package.rglob("*") if path.is_file() and path != package / HASHES]
    files = {}
    for done, path in enumerate(paths):
        progress(done / len(paths))
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        files[path.relative_to(package).as_posix()] = digest
    data = _written({"format": PACKAGE_FORMAT, "version": PACKAGE_VERSION, "sha256": files})
    (package / HASHES).write_bytes(data)
    return hashlib.sha256(data).hexdigest()


def compare(package: Path) -> Comparison:
    """Only what is found in the package is opened, so a listed name can lead nowhere."""
    with files_in(package) as found:
        stored, listing = _read(package, found)
        listed: dict[str, str] = listing["sha256"]
        changed = [
            name for name in sorted(listed.keys() & found) if _sha256(found[name]) != listed[name]
        ]
        resaved = [name for name in changed if _is_resaved(name, found[name], listed[name])]
    written = _written(listing)
    extra = found.keys() - listed.keys() - {HASHES}
    litter = set(filter(is_litter, extra))
    return Comparison(
        hashlib.sha256(written).hexdigest(),
        len(listed),
        changed,
        sorted(listed.keys() - found.keys()),
        sorted(extra - litter),
        resaved + [HASHES] * (stored != written),
        sorted(litter),
    )


def _written(listing: dict[str, Any]) -> bytes:
    """Part of version 1: digests that people have posted depend on every byte of this layout."""
    return json.dumps(listing, indent=1, sort_keys=True).encode() + b"\n"


def _sha256(opener: Opener | None) -> str | None:
    if not opener:
        return None
    digest = hashlib.sha256()
    with opener() as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _text(opener: Opener | None) -> bytes:
    """Nothing, for what is no plain file or too large."""
    if not opener:
        return b""
    with opener() as file:
        data = file.read(_LARGEST_TEXT + 1)
    return data if len(data) <= _LARGEST_TEXT else b""


def _is_resaved(name: str, opener: Opener | None, digest: str) -> bool:
    if PurePosixPath(name).suffix not in _TEXTS:
        return False
    original = _text(opener).removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(original).hexdigest() == digest


def _read(package: Path, found: Files) -> tuple[bytes, dict[str, Any]]:
    data = _text(found.get(HASHES))
    try:
        listing = json.loads(data, object_pairs_hook=_without_repeats)
        if not isinstance(listing, dict) or listing.get("format") != PACKAGE_FORMAT:
            raise ValueError(f"its format is not {PACKAGE_FORMAT}")
        if type(listing.get("version")) is not int:
            raise ValueError("its version is not a whole number")
        if listing["version"] > PACKAGE_VERSION:
            raise GapreelError(
                "unreadable",
                f"{package} has format version {listing['version']}; this release reads up to "
                f"{PACKAGE_VERSION}.",
                "Upgrade Gapreel.",
            )
        if not (isinstance(files := listing.get("sha256"), dict) and files):
            raise ValueError("it lists no files")
        for name, digest in files.items():
            if not (isinstance(digest, str) and SHA256.fullmatch(digest)):
                raise ValueError(f"that of {name[:200]!a} is not 64 lower-case hexadecimal digits")
    except (ValueError, RecursionError) as error:
        cause = error if data else "it is empty, too large or no plain file"
        fault = f"is not a list of hashes ({cause})" if HASHES in found else "is missing"
        raise GapreelError(
            "verify_failed",
            f"The {HASHES} of {package} {fault}, so no file can be checked.",
            "Check that this is the package's own folder, or get it again from whoever made it.",
            details={"changed" if HASHES in found else "missing": [HASHES]},
        ) from None
    return data, listing


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A person would read the first of two hashes for one name, and a parser the last."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("it has a name twice")
    return fields
