"""Which bucket a share goes to."""

from __future__ import annotations

import re

from pydantic import BaseModel, Field

from gapreel_sdk import settings
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home


class Place(BaseModel, frozen=True):
    bucket: str
    endpoint: str = Field(min_length=1)
    region: str
    prefix: str
    profile: str


def place_in_settings(home: Home) -> Place:
    """The store is always one that the user has named: there is no default."""
    needed = (settings.SHARE_ENDPOINT, settings.SHARE_BUCKET)
    if unset := [setting.name for setting in needed if not setting.read(home)]:
        raise GapreelError(
            "not_configured",
            f"There is nowhere to upload to without {' and '.join(unset)}.",
            "The user has to run `gapreel config set share.endpoint URL` (for Amazon S3, "
            "https://s3.REGION.amazonaws.com) and `gapreel config set share.bucket NAME`.",
        )
    bucket = settings.SHARE_BUCKET.read(home)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{1,254}", bucket):
        raise GapreelError(
            "invalid_request",
            f"share.bucket cannot be {bucket[:200]!r}.",
            "Set it to the bucket's name alone; a folder goes in share.prefix.",
        )
    folders = [name for name in settings.SHARE_PREFIX.read(home).split("/") if name]
    if {".", ".."} & set(folders):
        # A browser would resolve them, and so ask for another key than the one that was signed.
        raise GapreelError(
            "invalid_request", "share.prefix cannot hold . or .. as a folder.", "Leave them out."
        )
    return Place(
        bucket=bucket,
        endpoint=_endpoint(home),
        region=settings.SHARE_REGION.read(home),
        prefix="".join(f"{name}/" for name in folders),
        profile=settings.SHARE_PROFILE.read(home),
    )


def with_present_keys(place: Place, home: Home) -> Place:
    """For revoking: keys may have moved to another profile, but never go to another store."""
    if _endpoint(home) != place.endpoint:
        return place
    return place.model_copy(update={"profile": settings.SHARE_PROFILE.read(home)})


def _endpoint(home: Home) -> str:
    return settings.SHARE_ENDPOINT.read(home).rstrip("/")
