"""Putting a package in the bucket, behind a page whose every address is signed. It blocks."""

from __future__ import annotations

import hashlib
import io
import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gapreel.features.evidence import Contents, index_html
from gapreel.features.sharing.records import Record
from gapreel.features.sharing.threads import for_each
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.hashes import HASHES, compare

if TYPE_CHECKING:
    from gapreel.features.sharing.bucket import Bucket

LARGEST_FILE = 5 * 10**9
"""What S3 takes in one request."""
_TRIAL_S = 300
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".jpg": "image/jpeg",
    ".json": "application/json",
    ".md": "text/markdown; charset=utf-8",
    ".mp4": "video/mp4",
    ".patch": "text/plain; charset=utf-8",
    ".png": "image/png",
    ".txt": "text/plain; charset=utf-8",
    ".vtt": "text/vtt; charset=utf-8",
}
PUBLIC = "The bucket lets anyone read it, so this share stays open until it is revoked."
TEMPORARY = "The keys are temporary, and the link ends when they do."


class _Watched(io.FileIO):
    def __init__(self, path: Path, reached: Callable[[int], None]) -> None:
        super().__init__(path)
        self._reached = reached

    def read(self, size: int | None = -1, /) -> bytes:
        self._reached(self.tell())
        return super().read(size)


def files_of(package: Path) -> dict[str, int]:
    """Sizes by name. Whatever was put into the folder since it was made must not be published."""
    if not compare(package).agrees:
        raise GapreelError(
            "verify_failed",
            f"{package} has been changed since it was made.",
            "Delete that folder and share again, which makes it afresh.",
            "after_fix",
        )
    names = [*json.loads((package / HASHES).read_bytes())["sha256"], HASHES]
    sizes = {name: (package / name).stat().st_size for name in names}
    if max(sizes.values()) > LARGEST_FILE:
        raise GapreelError("too_large", "A shared file can be at most 5 GB.", "Share a range.")
    return sizes


def put_package(
    bucket: Bucket, record: Record, package: Path, sizes: dict[str, int],
    progress: Callable[[float], None],
) -> None:  # fmt: skip
    """`progress` raises to abandon it."""
    sent = dict.fromkeys(sizes, 0)
    whole, done = sum(sizes.values()), 0

    def put(name: str) -> None:
        def reached(position: int) -> None:
            nonlocal done
            done += position - sent[name]
            sent[name] = position
            progress(done / whole)

        with _Watched(package / name, reached) as body:
            _put(bucket, record.package_root + name, body)

    for_each(sizes, put)


def put_page(bucket: Bucket, record: Record, package: Path) -> Record:
    """The record of the finished share. Its time runs from here, not from the upload's start."""
    trial = bucket.link(record.page_key, _TRIAL_S)
    address = urlsplit(trial)
    ends = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=record.expires_s)
    url = bucket.link(record.page_key, record.expires_s)
    page = index_html(
        Contents.read(package),
        lambda name: bucket.link(record.package_root + name, record.expires_s),
        f"{address.scheme}://{address.netloc}",
    )
    _put(bucket, record.page_key, io.BytesIO(page.encode()))
    if not bucket.opens(trial):
        raise GapreelError(
            "remote_refused",
            f"{bucket.place.endpoint} took the files, but refuses a link to them.",
            "The keys need s3:GetObject, and share.region has to be the bucket's.",
        )
    notices = [PUBLIC] if bucket.opens(address._replace(query="").geturl()) else []
    keys_end = bucket.keys_end
    if keys_end < ends if keys_end else bucket.keys_are_temporary:
        notices.append(TEMPORARY)
    finished = {"state": "ready", "url": url, "expires_at": min(ends, keys_end or ends)}
    return record.model_copy(update={**finished, "notices": record.notices + notices})


def _put(bucket: Bucket, key: str, body: io.FileIO | io.BytesIO) -> None:
    md5 = hashlib.file_digest(body, lambda: hashlib.md5(usedforsecurity=False)).digest()
    body.seek(0)
    bucket.put(key, body, md5, _MEDIA_TYPES.get(Path(key).suffix, "application/octet-stream"))
