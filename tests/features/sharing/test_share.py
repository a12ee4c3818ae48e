"""Sharing, from the daemon to a real SeaweedFS and on to a real Chromium."""

import hashlib
import json
import os
import signal
import socket
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from gapreel.features.sharing import bucket
from gapreel.features.sharing.place import Place
from gapreel.features.sharing.upload import PUBLIC
from gapreel.recording.account import UNMASKED
from gapreel_sdk import GapreelError
from gapreel_sdk.hashes import compare
from gapreel_sdk.home import Home
from gapreel_sdk.settings import find_setting
from tests.support.chromium import chromium
from tests.support.consent import agent
from tests.support.install import PATIENCE_S, Install, eventually
from tests.support.refusals import refused
from tests.support.seaweed import seaweed
from tests.support.staged import Staged
from tests.support.store_front import front_of, refusal

BUCKET = "reels"
RECORDING = "rec_0123456789abcdef"
LABEL = '</script><img src=x onerror="document.title=1"> & pay'


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("store"), BUCKET) as running:
        yield running


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, store):
    with Install(tmp_path_factory.mktemp("sharer")) as install:
        install.env |= store.env
        staged = Staged(install.home / "recordings", label=LABEL, project="../My shop?")
        staged.show(0)
        step = staged.begin(100, "Pay")
        staged.move(120, 1500, 100)
        staged.end(1500, step)
        staged.stop(1600)
        yield install.start()
        assert store.secret.encode() not in install.stored_bytes()
        assert "X-Amz" not in (install.home / "daemon.log").read_text()


@pytest.fixture
def user(daemon, store, request):
    """Each test has a folder of its own in the bucket."""
    daemon.prefix = request.node.name.partition("[")[0]
    (daemon.home / "settings.toml").unlink(missing_ok=True)
    configure(daemon, endpoint=store.endpoint, bucket=BUCKET, prefix=daemon.prefix)
    daemon.objects = lambda name=BUCKET: store.keys(name, daemon.prefix + "/")
    return daemon


@pytest.fixture
def front(user, store):
    with front_of(store) as door:
        configure(user, endpoint=door.endpoint)
        yield door


def configure(install, **values):
    for name, value in values.items():
        find_setting(f"share.{name}").write(Home(install.home), str(value))


def status_at(url):
    return httpx.get(url, trust_env=False).status_code


def statuses(client):
    return {each.share_id: each.status for each in client.share_list().items}


def refusing(method, ending=""):
    def rule(asked, path):
        if asked == method and path.partition("?")[0].endswith(ending):
            return refusal(403, "AccessDenied")
        return None

    return rule


@contextmanager
def holding_the_video(front, then=None):
    """Gives an event that is set once the video waits at the door."""
    arrived, released = threading.Event(), threading.Event()

    def rule(method, path):
        if method == "PUT" and path.endswith(".mp4"):
            arrived.set()
            released.wait(PATIENCE_S)
            return then
        return None

    front.rule = rule
    try:
        yield arrived
    finally:
        released.set()


@pytest.mark.long
def test_a_finished_package_is_shared_as_it_is(user):
    client = user.client()
    made = client.rec_export(RECORDING, package=True, details=True)
    share = client.share_create(export_id=made.export_id)
    assert (share.status, share.package_digest) == ("ready", made.package_digest)
    client.share_revoke(share.share_id)
    with pytest.raises(GapreelError, match="has no package"):
        client.share_create(export_id=client.rec_export(RECORDING).export_id)
    with pytest.raises(GapreelError, match="shared as it is"):
        client.share_create(export_id=made.export_id, narrate=True)


def test_a_link_plays_in_chromium_until_it_is_revoked_or_expires(user, store):
    done = user.cli("share", RECORDING, "--expires", "1h")
    link, client = done.out.strip(), user.client()
    assert (done.returncode, UNMASKED in done.err, PUBLIC in done.err) == (0, True, False), done.err
    share = client.share_list(RECORDING).items[0]
    assert share.url == link
    brief = client.share_create(RECORDING, expires_s=1)
    # On a slow machine it has expired before the answer, which then has no link.
    brief.url = json.loads((user.home / "shares" / f"{brief.share_id}.json").read_text())["url"]
    with chromium() as browser:
        page, asked = browser.new_page(), set()
        page.on("request", lambda request: asked.add(request.url))
        page.goto(link)
        page.wait_for_selector("video:visible")
        page.evaluate("document.querySelector('video').play()")
        eventually(lambda: page.evaluate("document.querySelector('video').currentTime > 0.3"))
        assert page.evaluate("document.querySelector('video').videoWidth") == 320
        page.get_by_role("option").filter(has_text="Pay").first.click()
        before = page.get_by_alt_text("The picture before this step")
        eventually(lambda: before.evaluate("image => image.naturalWidth"))
        assert page.title() == LABEL
        fetched = {url for url in asked if not url.startswith("data:")}
        assert len(fetched) >= 3
        assert all(url.startswith(f"{store.endpoint}/{BUCKET}/") for url in fetched), fetched
        assert {status_at(url) for url in fetched} == {200}
        assert {status_at(url.partition("?")[0]) for url in fetched} == {403}

        mine = [key for key in user.objects() if share.share_id in key]
        assert user.data("share", "revoke", share.share_id)["removed"] == len(mine)
        assert page.goto(link).status == 404
        assert {status_at(url) for url in fetched} == {404}
        assert not set(mine) & set(user.objects())

        left = datetime.fromisoformat(brief.expires_at) - datetime.now(UTC)
        time.sleep(max(0, left.total_seconds() + 1.1))
        expired = page.goto(brief.url)
        assert (expired.status, "expired" in expired.text()) == (403, True)
    listed = client.share_list().items[0]
    assert (listed.status, listed.url, share.share_id in statuses(client)) == (
        "expired",
        None,
        False,
    )
    (key,) = [key for key in user.objects() if key.endswith("play.html")]
    text = store.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read().decode()
    carried = json.loads(text.partition('id="carried">')[2].partition("</script>")[0])
    assert status_at(carried["reels"]["clips_only"]["url"]) == 403
    assert store.secret not in text + link


def test_a_fleet_finds_packages_by_project_and_day_and_they_verify(user, store, tmp_path):
    configure(user, prefix=f"/{user.prefix}//ci runs é/")
    first, second = (user.client().share_create(RECORDING) for _ in range(2))
    assert first.share_id != second.share_id
    root = f"{user.prefix}/ci runs é/My-shop/2026-01-02/{RECORDING}/{first.share_id}/package/"
    assert first.package_uri == f"s3://{BUCKET}/{root}"
    for key in store.keys(BUCKET, root):
        path = tmp_path / key.removeprefix(root)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(store.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read())
    assert compare(tmp_path).agrees
    digest = hashlib.sha256((tmp_path / "hashes.json").read_bytes()).hexdigest()
    assert digest == first.package_digest
    user.client().share_revoke(first.share_id)
    assert user.client().share_revoke(first.share_id).removed == 0
    assert status_at(second.url) == 200


def test_revoking_takes_every_version_and_needs_no_settings(user, store):
    store.s3.create_bucket(Bucket="kept")
    store.s3.put_bucket_versioning(Bucket="kept", VersioningConfiguration={"Status": "Enabled"})
    configure(user, bucket="kept")
    share = user.client().share_create(RECORDING)
    store.s3.put_object(Bucket="kept", Key=user.objects("kept")[0], Body=b"another version")
    (user.home / "settings.toml").unlink()
    count = len(user.objects("kept"))
    assert user.client().share_revoke(share.share_id).removed == count > 5
    assert user.objects("kept") == []


def test_a_redaction_names_a_share_which_can_then_still_be_revoked(user):
    client = user.client()
    client.rec_start({"kind": "terminal"}, label="Uses walnut orchard", project="walnut")
    client.rec_mark("Done")
    recording_id = client.rec_stop().recording_id
    share = client.share_create(recording_id, wait_ms=60_000)
    (place, *_) = client.rec_redact(recording_id, "walnut").remaining
    assert (place.kind, place.name) == ("share", share.share_id)
    assert f"gapreel share revoke {share.share_id}" in place.next
    assert "walnut" not in client.share_list(recording_id).items[0].label
    assert client.share_revoke(share.share_id).removed and user.objects() == []


def test_revoking_works_at_a_store_that_has_no_versions(user, front):
    share = user.client().share_create(RECORDING)
    front.rule = lambda _, path: refusal(501, "NotImplemented") if "?versions" in path else None
    assert user.client().share_revoke(share.share_id).removed > 5
    assert user.objects() == []


def test_a_bucket_that_anyone_can_read_is_named_as_such(user, front):
    front.rule = lambda method, path: (200, b"") if method == "GET" and "?" not in path else None
    assert user.client().share_create(RECORDING).notices == [UNMASKED, PUBLIC]


@pytest.mark.parametrize("step", [("PUT", ".mp4"), ("PUT", "play.html"), ("GET", "play.html")])
def test_a_failed_upload_leaves_nothing_behind(user, front, step):
    before = statuses(user.client())
    front.rule = refusing(*step)
    assert "s3:GetObject" in refused("remote_refused", user.client().share_create, RECORDING).next
    assert (user.objects(), statuses(user.client())) == ([], before)


def test_what_could_not_be_taken_back_is_named_and_can_be_revoked(user, front):
    front.rule = lambda *asked: refusing("PUT", "play.html")(*asked) or refusing("DELETE")(*asked)
    error = refused("remote_refused", user.client().share_create, RECORDING)
    share_id = error.details["share_id"]
    assert f"gapreel share revoke {share_id}" in error.next
    refused("remote_refused", user.client().share_revoke, share_id)
    assert statuses(user.client())[share_id] == "failed"
    front.rule = lambda *_: None
    assert user.client().share_revoke(share_id).removed > 5
    assert user.objects() == []


def test_a_repeated_call_follows_the_same_upload(user, front):
    client = user.client()
    with holding_the_video(front) as arrived:
        begun = client.share_create(RECORDING, wait_ms=0)
        assert (begun.status, begun.url, begun.notices) == ("uploading", None, [UNMASKED])
        assert arrived.wait(PATIENCE_S)
        assert client.share_create(RECORDING, wait_ms=0).share_id == begun.share_id
    eventually(lambda: statuses(client)[begun.share_id] == "ready")
    assert client.share_create(RECORDING).share_id == begun.share_id


def test_an_agent_that_loses_the_scope_has_its_upload_taken_back(user, front):
    sharer = agent(user, None, "share:create")
    with holding_the_video(front) as arrived:
        share = sharer.share_create(RECORDING, wait_ms=0)
        assert arrived.wait(PATIENCE_S)
        user.client().grant_revoke(sharer.name)
    eventually(lambda: share.share_id not in statuses(user.client()))
    assert user.objects() == []


def test_ctrl_c_takes_the_upload_back(user, front):
    before = statuses(user.client())
    with holding_the_video(front) as arrived:
        process = user.popen("share", "create", RECORDING)
        assert arrived.wait(PATIENCE_S)
        process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, out) == (130, b"")
    assert (user.objects(), statuses(user.client())) == ([], before)


def test_an_agent_has_only_its_own_shares_and_the_users_longest_time(user):
    configure(user, expires_s=60)
    sharer, owners = agent(user, None, "share:create"), user.client().share_create(RECORDING, 600)
    assert "60 s" in refused("invalid_request", sharer.share_create, RECORDING, 61).message
    own = sharer.share_create(RECORDING)
    assert "X-Amz-Expires=60&" in own.url
    assert list(statuses(sharer)) == [own.share_id]
    refused("forbidden", sharer.share_revoke, owners.share_id)
    refused("not_found", sharer.share_revoke, "../settings")
    assert sharer.share_revoke(own.share_id).removed > 5


def test_a_package_that_was_changed_on_disk_is_not_published(user):
    package = user.client().rec_export(RECORDING, package=True).package_path
    added = Path(package, "notes.txt")
    added.write_text("private")
    try:
        refused("verify_failed", user.client().share_create, RECORDING)
    finally:
        added.unlink()
    assert user.objects() == []


@pytest.mark.parametrize(
    ("settings", "code", "said"),
    [
        ({"endpoint": ""}, "not_configured", "without share.endpoint."),
        ({"endpoint": "", "bucket": ""}, "not_configured", "share.endpoint and share.bucket"),
        ({"bucket": "absent"}, "remote_refused", "has no bucket 'absent'"),
        ({"bucket": "s3://reels/x"}, "invalid_request", "share.bucket"),
        ({"prefix": "a/../b"}, "invalid_request", "share.prefix"),
        ({"region": "eu west"}, "invalid_request", "region"),
        ({"profile": "absent"}, "not_configured", "no AWS profile 'absent'"),
        ({"profile": "wrong"}, "remote_refused", "does not accept the keys"),
        ({"profile": "unknown"}, "remote_refused", "does not accept the keys"),
    ],
)
def test_a_wrong_set_up_is_named(user, store, settings, code, said):
    keys = Path(user.env["HOME"], ".aws", "credentials")
    keys.parent.mkdir(exist_ok=True)
    keys.write_text(
        f"[wrong]\naws_access_key_id={store.key_id}\naws_secret_access_key={store.secret}x\n"
        f"[unknown]\naws_access_key_id=nobody\naws_secret_access_key={store.secret}\n"
    )
    configure(user, **settings)
    error = refused(code, user.client().share_create, RECORDING)
    assert said in error.message
    assert store.secret not in str(error.envelope())


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (301, "PermanentRedirect"),
        (307, "TemporaryRedirect"),
        (400, "IllegalLocationConstraintException"),
    ],
)
def test_a_bucket_at_another_regions_address_is_named(user, front, status, code):
    front.rule = lambda *_: refusal(status, code)
    error = refused("remote_refused", user.client().share_create, RECORDING)
    assert ("another region" in error.message, "share.endpoint" in error.next) == (True, True)


@pytest.mark.parametrize("answer", ["echo", "page"])
def test_a_stores_own_words_are_not_passed_on(user, store, front, answer):
    answers = {"echo": refusal(400, store.secret, store.secret), "page": (200, b"<html>Hi</html>")}
    front.rule = lambda *_: answers[answer]
    error = refused("remote_refused", user.client().share_create, RECORDING)
    assert store.secret not in str(error.envelope())
    assert {"echo": "HTTP 400", "page": "does not answer as S3"}[answer] in error.message


@pytest.mark.parametrize(
    ("listens", "code"), [(False, "remote_unreachable"), (True, "remote_timeout")]
)
def test_a_store_that_is_down_or_silent_is_named(store, monkeypatch, tmp_path, listens, code):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), **store.env})
    monkeypatch.setattr(bucket, "ATTEMPTS", 1)
    monkeypatch.setattr(bucket, "TIMEOUT_S", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        endpoint = f"http://127.0.0.1:{port.getsockname()[1]}"
        place = Place(bucket=BUCKET, endpoint=endpoint, region="", prefix="", profile="")
        with bucket.Bucket(place) as dead:
            assert endpoint in refused(code, dead.require_listing, "").message


@pytest.mark.long
def test_what_a_killed_daemon_left_can_be_revoked_after_the_recording_is_gone(user, front):
    """The file's last test, since it deletes the recording."""
    with holding_the_video(front, then=refusal(500, "InternalError")) as arrived:
        share = user.client().share_create(RECORDING, wait_ms=0)
        assert arrived.wait(PATIENCE_S)
        eventually(lambda: any(key.endswith("hashes.json") for key in user.objects()))
        user.kill()
    client = user.start().client()
    client.rec_delete(RECORDING)
    assert statuses(client)[share.share_id] == "failed"
    assert client.share_revoke(share.share_id).removed > 0
    assert user.objects() == []
