"""Where sharing finds keys, and what it keeps. No test here may open a connection."""

import asyncio
import json
import os
import socket
import sys
from datetime import UTC, datetime, timedelta

import pytest

from gapreel.features.sharing.bucket import Bucket
from gapreel.features.sharing.place import Place, with_present_keys
from gapreel.features.sharing.records import Record, Records
from gapreel.features.sharing.shares import Shares
from gapreel.features.sharing.verbs import parse_lifetime
from gapreel_sdk.home import Home
from gapreel_sdk.settings import SHARE_ENDPOINT, SHARE_PROFILE
from tests.support.refusals import refused

PLACE = Place(bucket="reels", endpoint="http://127.0.0.1:9", region="", prefix="", profile="")
NAMED = PLACE.model_copy(update={"profile": "ci"})
SECRET = "hush-0123456789"
FIRST_VERSION = {
    "format": "gapreel-share",
    "version": 1,
    "share_id": "shr_0123456789abcdef",
    "recording_id": "rec_0123456789abcdef",
    "label": "Pay",
    "creator": "owner",
    "created_at": "2026-01-02T03:04:05Z",
    "place": {"bucket": "b1", "endpoint": "http://h", "region": "", "prefix": "p/", "profile": ""},
    "folder": "shop/x",
    "expires_s": 60,
    "state": "ready",
    "url": "http://h/b1/p/shop/x/play.html",
    "expires_at": "2026-01-02T03:05:05Z",
}


@pytest.fixture(autouse=True)
def aws(monkeypatch, tmp_path):
    def barred(*address):
        pytest.fail(f"A connection was attempted: {address}")

    scratch = {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}
    monkeypatch.setattr(os, "environ", scratch)
    monkeypatch.setattr(socket, "getaddrinfo", barred)
    monkeypatch.setattr(socket.socket, "connect", barred)
    (tmp_path / ".aws").mkdir()
    return tmp_path / ".aws"


def process_printing(aws, text):
    (aws / "printed").write_text(text)
    (aws / "config").write_text(f"[profile ci]\ncredential_process = /bin/cat {aws}/printed\n")


def test_with_no_keys_no_service_is_asked_for_some():
    os.environ["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = PLACE.endpoint
    assert "no keys" in refused("not_configured", Bucket, PLACE).message


@pytest.mark.parametrize("line", ["role_arn = arn:aws:iam::1:role/r", "sso_session = work"])
def test_a_profile_that_signs_in_elsewhere_is_refused_with_the_way_to_use_it(aws, line):
    (aws / "config").write_text(f"[profile ci]\n{line}\n")
    assert "credential_process" in refused("not_configured", Bucket, NAMED).next


def test_pasted_keys_lose_their_blanks_and_only_the_named_store_is_used():
    os.environ |= {"AWS_ACCESS_KEY_ID": " id\r\n", "AWS_SECRET_ACCESS_KEY": SECRET}
    os.environ["AWS_ENDPOINT_URL"] = "http://127.0.0.1:10"
    link = Bucket(PLACE).link("k", 60)
    assert link.startswith(f"{PLACE.endpoint}/reels/k?")
    assert "X-Amz-Credential=id%2F" in link


def test_a_named_profile_comes_before_the_environment(aws):
    os.environ |= {"AWS_ACCESS_KEY_ID": "other", "AWS_SECRET_ACCESS_KEY": SECRET}
    keys = f"[ci]\r\naws_access_key_id = id \r\naws_secret_access_key = {SECRET}\r\n"
    (aws / "credentials").write_text(keys)
    assert "X-Amz-Credential=id%2F" in Bucket(NAMED).link("k", 60)
    (aws / "credentials").write_text(keys, encoding="utf-8-sig")
    error = refused("not_configured", Bucket, NAMED)
    assert ("byte order mark" in error.next, SECRET in str(error)) == (True, False)


def test_temporary_keys_are_known_by_when_they_end(aws):
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    keys = {"Version": 1, "AccessKeyId": "id", "SecretAccessKey": SECRET, "SessionToken": "t"}
    process_printing(aws, json.dumps({**keys, "Expiration": end.isoformat()}))
    bucket = Bucket(NAMED)
    assert (bucket.keys_are_temporary, bucket.keys_end) == (True, end)


@pytest.mark.parametrize("printed", [SECRET, f'["{SECRET}"]', f'{{"Version": "{SECRET}"}}'])
def test_what_a_broken_credential_process_prints_is_not_repeated(aws, caplog, printed):
    process_printing(aws, printed)
    assert SECRET not in str(refused("not_configured", Bucket, NAMED)) + caplog.text


def test_keys_of_a_new_profile_go_only_to_the_store_that_they_are_set_for(tmp_path):
    home = Home(tmp_path / "data")
    SHARE_PROFILE.write(home, "ci")
    SHARE_ENDPOINT.write(home, "http://127.0.0.1:10")
    assert with_present_keys(PLACE, home) == PLACE
    SHARE_ENDPOINT.write(home, PLACE.endpoint + "/")
    assert with_present_keys(PLACE, home) == NAMED


def test_without_boto_the_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "botocore", None)
    creating = Shares(Home(tmp_path)).create("asked", Record(**FIRST_VERSION), None, 60_000)
    assert "pip install '.[s3]'" in refused("not_installed", asyncio.run, creating).next


def test_a_first_version_record_opens_beside_one_from_a_later_release(tmp_path):
    (tmp_path / "shr_0123456789abcdef.json").write_text(json.dumps(FIRST_VERSION))
    (tmp_path / "shr_ffffffffffffffff.json").write_text(json.dumps(FIRST_VERSION | {"version": 2}))
    (record,), (fault,) = Records(tmp_path).standing()
    assert (record.root, record.view().status) == ("p/shop/x/", "expired")
    assert "shr_ffffffffffffffff.json" in fault


def test_a_lifetime_is_read_as_people_type_it():
    assert [*map(parse_lifetime, ["90", "30m", " 2 H ", "7d"])] == [90, 1800, 7200, 604_800]
    for text in ("0", "8d", "-1h", "soon", "", "9" * 5000):
        refused("invalid_request", parse_lifetime, text)
