"""The few S3 calls that sharing makes, in the forms that other stores than Amazon's accept."""

from __future__ import annotations

import base64
from typing import IO, Any

from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.exceptions import ClientError, InvalidRegionError
from botocore.httpsession import URLLib3Session
from botocore.utils import get_environ_proxies

from gapreel.features.sharing import refusals
from gapreel.features.sharing.keys import keys_of, session_for
from gapreel.features.sharing.place import Place
from gapreel.features.sharing.threads import for_each
from gapreel_sdk.errors import GapreelError

TIMEOUT_S = 20.0
ATTEMPTS = 3


class Bucket:
    def __init__(self, place: Place) -> None:
        self.place = place
        with refusals.finding_keys(place):
            self._session = session_for(place.profile, place.region)
            keys = keys_of(self._session, named=bool(place.profile))
            self.keys_are_temporary, self.keys_end = bool(keys.token), keys.end
            try:
                self._s3 = self._session.create_client(
                    "s3",
                    endpoint_url=place.endpoint,
                    aws_access_key_id=keys.key_id,
                    aws_secret_access_key=keys.secret,
                    aws_session_token=keys.token,
                    config=self._config(),
                )
            except InvalidRegionError:
                raise
            except ValueError:
                lack = f"{place.endpoint} is not a store's address."
                raise GapreelError("invalid_request", lack, "Correct share.endpoint.") from None

    def __enter__(self) -> Bucket:
        return self

    def __exit__(self, *_: object) -> None:
        self._s3.close()

    def require_listing(self, root: str) -> None:
        """What cannot be listed could not be revoked."""
        with refusals.asking(self.place):
            listing = self._s3.list_objects_v2(Bucket=self.place.bucket, Prefix=root, MaxKeys=1)
        if not listing.keys() & {"Name", "KeyCount", "IsTruncated"}:
            raise refusals.not_a_store(self.place)

    def put(self, key: str, body: IO[bytes], md5: bytes, media_type: str) -> None:
        """One request, not parts: a broken one then leaves nothing unlisted in the bucket."""
        with refusals.asking(self.place):
            self._s3.put_object(
                Bucket=self.place.bucket,
                Key=key,
                Body=body,
                ContentMD5=base64.b64encode(md5).decode(),
                ContentType=media_type,
                CacheControl="private, no-cache",
            )

    def link(self, key: str, expires_s: int) -> str:
        with refusals.asking(self.place):
            wanted = {"Bucket": self.place.bucket, "Key": key}
            return str(self._s3.generate_presigned_url("get_object", wanted, expires_s))

    def opens(self, url: str) -> bool:
        """Whether someone with no keys can fetch it."""
        verify = self._session.get_config_variable("ca_bundle") or True
        http = URLLib3Session(verify, get_environ_proxies(url), TIMEOUT_S)
        try:
            with refusals.asking(self.place):
                request = AWSRequest("GET", url, {"Range": "bytes=0-0"})
                return http.send(request.prepare()).status_code in (200, 206)
        finally:
            http.close()

    def remove(self, root: str, page_key: str) -> int:
        """Every version of everything under `root`. Gives how many there were."""
        with refusals.asking(self.place):
            try:
                return self._remove(root, page_key)
            except ClientError as error:
                if refusals.code_of(error) != "NoSuchBucket":
                    raise
        return 0

    def _remove(self, root: str, page_key: str) -> int:
        try:
            found = self._listed("list_object_versions", root, "Versions", "DeleteMarkers")
        except ClientError as error:
            # Not every store has versions, and not all keys may list them.
            if refusals.status_of(error) not in (400, 403, 405, 501):
                raise
        else:
            for_each(found, self._delete)
            return len(found)
        found = self._listed("list_objects_v2", root, "Contents")
        for_each(found, self._delete)
        # Only a bucket that keeps versions answers this with a marker.
        if self._delete({"Key": page_key}).get("DeleteMarker"):
            raise GapreelError(
                "remote_refused",
                "The link is dead, but the bucket keeps versions that these keys may not list.",
                refusals.GIVE_RIGHTS,
            )
        return len(found)

    def _listed(self, call: str, root: str, *kinds: str) -> list[dict[str, str]]:
        pages = self._s3.get_paginator(call).paginate(Bucket=self.place.bucket, Prefix=root)
        entries = [entry for page in pages for kind in kinds for entry in page.get(kind, ())]
        return [
            {name: entry[name] for name in ("Key", "VersionId") if entry.get(name)}
            for entry in entries
        ]

    def _delete(self, which: dict[str, str]) -> Any:
        """One at a time: DeleteObjects must carry a checksum, and stores disagree on which."""
        return self._s3.delete_object(Bucket=self.place.bucket, **which)

    def _config(self) -> Any:
        in_profile = (self._session.get_config_variable("s3") or {}).get("addressing_style")
        return Config(
            # Links are otherwise signed with version 2, which most stores have dropped.
            signature_version="s3v4",
            s3={"addressing_style": in_profile or "path"},
            # The default CRC trailers are refused by some stores, and kept as content by others.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            connect_timeout=TIMEOUT_S,
            read_timeout=TIMEOUT_S,
            retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
        )
