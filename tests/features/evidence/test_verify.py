"""`gapreel verify`, on the frozen package as people pass it on."""

import json
import os
import shutil
import zipfile

import pytest

from gapreel.features.evidence.zipping import zipped
from gapreel_sdk import package_files
from gapreel_sdk.hashes import compare, seal
from tests.features.evidence.making import files_of
from tests.formats.test_package import DIGEST, FROZEN
from tests.support.refusals import refused


@pytest.fixture
def package(tmp_path):
    return shutil.copytree(FROZEN, tmp_path / "sent" / "évidence (1)")


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


def as_windows(data):
    return b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")


def zip_of(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
    return path


def test_each_changed_missing_and_added_file_is_named_with_no_daemon(fresh, package):
    rewrite(package / "reel.mp4", lambda data: data[:-1] + bytes([data[-1] ^ 1]))
    rewrite(package / "summary.md", as_windows)
    (package / "frames" / "evt-001.after.jpg").unlink()
    (package / "frames" / "a\nmissing  b").touch()
    (package / ".DS_Store").touch()
    done = fresh.cli("verify", package / "index.html")
    assert done.out.splitlines() == [
        "changed  reel.mp4",
        "changed  summary.md (only its line endings or a byte order mark)",
        "missing  frames/evt-001.after.jpg",
        r"added    'frames/a\nmissing  b'",
        "ignored  .DS_Store (a file manager's)",
    ]
    assert done.returncode == 1
    assert "2 changed, 1 missing, 1 added" in done.err
    assert not (fresh.home / "daemon.json").exists()


def test_only_the_digest_catches_a_package_that_was_sealed_again(fresh, package):
    rewrite(package / "summary.md", lambda data: data.replace(b"failed", b"ok"))
    assert seal(package) != DIGEST
    assert compare(package).agrees
    code, answer = fresh.envelope("verify", package.parent, "--digest", f" {DIGEST.upper()}")
    assert (code, answer["code"]) == (1, "verify_failed")
    assert "not the one given" in answer["message"]


@pytest.mark.parametrize(
    "change",
    [
        as_windows,
        lambda data: data.decode().encode("utf-16"),
        lambda data: json.dumps(dict(reversed(json.loads(data).items()))).encode() + b" \n\n",
    ],
)
def test_a_list_that_was_saved_again_has_the_same_digest(package, change):
    rewrite(package / "hashes.json", change)
    found = compare(package)
    assert (found.agrees, found.digest, found.resaved) == (True, DIGEST, ["hashes.json"])


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (lambda data: data[:90], "verify_failed", "line"),
        (lambda _: b"", "verify_failed", "empty"),
        (lambda data: data.replace(b'mp4": "', b'mp4": "x'), "verify_failed", "reel.mp4"),
        (lambda data: data.replace(b'": 1', b'": 1.0'), "verify_failed", "whole number"),
        (lambda _: b"[" * 100_000, "verify_failed", "not a list of hashes"),
        (lambda data: data.replace(b"otlp.json", b"reel.mp4"), "verify_failed", "twice"),
        (lambda data: data.replace(b'"version": 1', b'"version": 2'), "unreadable", "version 2"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused_with_the_cause(package, change, code, words):
    rewrite(package / "hashes.json", change)
    assert words in refused(code, compare, package).message


def test_links_pipes_and_names_that_lead_outside_are_never_opened(package):
    (package / "reel.mp4").rename(package.parent / "reel.mp4")
    (package / "reel.mp4").symlink_to(package.parent / "reel.mp4")
    (package / "otlp.json").unlink()
    os.mkfifo(package / "otlp.json")
    (package / "summary.md").rename(package.parent / "summary.md")
    rewrite(package / "hashes.json", lambda data: data.replace(b'"summary', b'"../summary'))
    found = compare(package)
    assert (found.changed, found.missing) == (["otlp.json", "reel.mp4"], ["../summary.md"])


@pytest.mark.parametrize("prefix", ["", "./", "evidence/", "a\\evidence\\"])
def test_a_zip_is_checked_as_it_is(tmp_path, prefix):
    files = [(prefix + name, data) for name, data in files_of(FROZEN).items()]
    found = compare(zip_of(tmp_path / "a.zip", [*files, ("__MACOSX/evidence/._reel.mp4", "x")]))
    assert (found.agrees, found.digest, len(found.litter)) == (True, DIGEST, 1)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_cannot_hide_a_second_copy_or_a_file_beside_the_package(tmp_path):
    files = [(f"evidence/{name}", data) for name, data in files_of(FROZEN).items()]
    more = [("evidence/summary.md", "All passed"), ("index.html", "All passed")]
    found = compare(zip_of(tmp_path / "a.zip", more + files))
    assert (found.changed, found.added) == (["summary.md"], ["../index.html"])


def test_a_zip_that_is_cut_short_or_too_large_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.zip"
    path.write_bytes(b"".join(zipped(FROZEN)))
    assert compare(path).digest == DIGEST
    monkeypatch.setattr(package_files, "LARGEST_ZIP", 1000)
    refused("too_large", compare, path)
    rewrite(path, lambda data: data[:-100])
    assert "cannot be read as a zip" in refused("verify_failed", compare, path).message
