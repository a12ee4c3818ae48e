"""What is kept of each share: enough to revoke it with no recording and no settings."""

from __future__ import annotations

import re
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, Field

from gapreel.features.sharing.place import Place
from gapreel.recording.account import masking_notices, rfc3339
from gapreel.storage import Versioned
from gapreel.timeline.model import Timeline
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Share

_SHARE_ID = re.compile(r"shr_[0-9a-f]{16}")


class Record(Versioned):
    format: str = "gapreel-share"
    version: int = 1
    share_id: str
    recording_id: str
    label: str
    creator: str
    created_at: AwareDatetime
    place: Place
    folder: str
    """Its own folder under the prefix."""
    expires_s: int
    state: Literal["incomplete", "ready", "revoked"] = "incomplete"
    package_digest: str | None = None
    url: str | None = None
    expires_at: AwareDatetime | None = None
    notices: list[str] = Field(default_factory=list)

    @property
    def root(self) -> str:
        return f"{self.place.prefix}{self.folder}/"

    @property
    def package_root(self) -> str:
        return f"{self.root}package/"

    @property
    def page_key(self) -> str:
        """Beside the package, in which it would count as an added file."""
        return f"{self.root}play.html"

    @property
    def seconds_left(self) -> float:
        return (self.expires_at - datetime.now(UTC)).total_seconds() if self.expires_at else 0

    def view(self, progress: float | None = None) -> Share:
        """`progress` is that of its upload, if one is under way."""
        if progress is not None:
            status = "uploading"
        elif self.state == "ready":
            status, progress = "ready" if self.seconds_left > 0 else "expired", 1.0
        else:
            status, progress = "failed", 0.0
        return Share(
            share_id=self.share_id,
            recording_id=self.recording_id,
            status=status,
            progress=progress,
            url=self.url if status == "ready" else None,
            expires_at=rfc3339(self.expires_at) if self.expires_at else None,
            package_uri=f"s3://{self.place.bucket}/{self.package_root}",
            package_digest=self.package_digest,
            label=self.label,
            creator=self.creator,
            created_at=rfc3339(self.created_at),
            notices=list(self.notices),
        )


def draft_for(timeline: Timeline, creator: str, place: Place, expires_s: int) -> Record:
    """Its folder sorts by project and day, and no other machine's share can have the same."""
    header, share_id = timeline.header, f"shr_{secrets.token_hex(8)}"
    project = "-".join(re.findall(r"\w+", header.project or ""))[:64] or "no-project"
    day = header.started_at.astimezone(UTC).date()
    return Record(
        share_id=share_id,
        recording_id=header.recording_id,
        label=header.label,
        creator=creator,
        created_at=datetime.now(UTC),
        place=place,
        folder=f"{project}/{day}/{header.recording_id}/{share_id}",
        expires_s=expires_s,
        notices=masking_notices(timeline.masking),
    )


class Records:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, record: Record) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        record.write(self._folder / f"{record.share_id}.json")

    def holds(self, share_id: str) -> bool:
        return (self._folder / f"{share_id}.json").exists()

    def drop(self, share_id: str) -> None:
        (self._folder / f"{share_id}.json").unlink()

    def read(self, share_id: str) -> Record:
        if _SHARE_ID.fullmatch(share_id) and (record := self._read(f"{share_id}.json")):
            return record
        raise GapreelError(
            "not_found",
            f"There is no share {share_id!r} in this data folder.",
            "`gapreel share list` names them.",
        )

    def standing(self) -> tuple[list[Record], list[str]]:
        """Those not revoked, and a word on each that cannot be read."""
        found, faults = [], []
        for path in self._folder.glob("shr_*.json"):
            try:
                record = self._read(path.name)
            except GapreelError as error:
                faults.append(f"{error.message} {error.next}")
                continue
            if record and record.state != "revoked":
                found.append(record)
        return found, faults

    def _read(self, name: str) -> Record | None:
        return Record.read(self._folder / name, "remove its folder from the bucket by hand")
