"""Files are stored whole, and the daemon's event loop never waits for the disk."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gapreel.consent.ledger import Ledger
from gapreel.recording.project import write_new
from gapreel.storage import Versioned
from gapreel_sdk.files import replacing, write_private
from tests.support.consent import agent, listening
from tests.support.install import Install, eventually
from tests.support.refusals import refused

KILLED_WRITER = """
import os, sys
from pathlib import Path
from gapreel.recording.project import write_new
from gapreel.setup import files

os.fsync = lambda _: os._exit(0)
{"setup": files.write, "new": write_new}[sys.argv[1]](Path(sys.argv[2]), "half")
"""
SLOW_DISK = """
import os, threading, time
from pathlib import Path

here, real = Path(__file__).parent, os.fsync

def fsync(descriptor):
    if threading.current_thread() is threading.main_thread():
        (here / "on-the-loop").touch()
    while (here / "slow").exists():
        (here / "waiting").touch()
        time.sleep(0.01)
    real(descriptor)

os.fsync = fsync
"""


@pytest.mark.parametrize("writer", ["setup", "new"])
def test_the_next_write_removes_what_a_killed_one_left(tmp_path, writer):
    path = tmp_path / "settings.json"
    subprocess.run([sys.executable, "-c", KILLED_WRITER, writer, path], check=True)
    (left,) = tmp_path.iterdir()
    assert left != path
    write_new(path, "whole")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "whole")]


def test_a_write_leaves_alone_another_that_is_under_way(tmp_path):
    with replacing(tmp_path / "slow") as partial:
        partial.write_text("slow")
        write_private(tmp_path / "quick", "quick")
    assert sorted(each.read_text() for each in tmp_path.iterdir()) == ["quick", "slow"]


@pytest.mark.parametrize("has_links", [True, False])
def test_a_new_file_never_replaces_another(tmp_path, monkeypatch, has_links):
    def unsupported(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(type(tmp_path), "hardlink_to", unsupported)
    write_new(tmp_path / "spec", "first")
    refused("invalid_request", write_new, tmp_path / "spec", "second")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["first"]


class Shelf(Versioned):
    version: int = 2


@pytest.mark.parametrize("stored", [b'{"version": 3}', b"{}", b'{"vers', b"\xff", b""])
def test_a_later_or_damaged_file_is_refused(tmp_path, stored):
    path = tmp_path / "shelf.json"
    assert Shelf.read(path, "begin again") is None
    path.write_bytes(b'\xef\xbb\xbf{"version": 1}')
    assert Shelf.read(path, "begin again").version == 1
    path.write_bytes(stored)
    assert "begin again" in refused("unreadable", Shelf.read, path, "begin again").next
    assert Shelf.read_if_sound(path) is None


@pytest.fixture
def user(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SLOW_DISK)
    with Install(tmp_path) as install:
        install.start(env={"PYTHONPATH": os.fspath(tmp_path)})
        (tmp_path / "on-the-loop").unlink()  # Its token and address, before it takes calls.
        yield install


def test_the_event_loop_never_waits_for_the_disk(user):
    owner = user.client()
    with listening(user):
        newcomer = agent(user)
        asked = refused("approval_required", newcomer.rec_list).details["approval"]
        owner.approval_decide(asked["approval_id"], allow=True)
    owner.grant_add("codex", ["rec:read"])
    owner.token_mint("nightly", ["rec:read"])
    owner.control_stop()
    owner.control_resume()
    owner.grant_revoke("codex")
    owner.secret_set("shop", "shop.test", "walnut-harbour")
    owner.secret_delete("shop")
    owner.setting_set("retention.max_days", "90")
    owner.issue_resolve(owner.report_issue("ux", "It is slow").issue_id)
    owner.rec_start({"kind": "terminal"})
    owner.rec_stop(export=True)
    assert not (user.root / "on-the-loop").exists()


def test_on_a_slow_disk_stop_counts_at_once_overtakes_a_grant_and_is_answered_when_stored(user):
    owner, worker = user.client(), agent(user, None, "rec:read")
    (user.root / "slow").touch()
    with ThreadPoolExecutor() as pool:
        try:
            granting = pool.submit(user.client().grant_add, worker.name, ["rec:write"])
            eventually((user.root / "waiting").exists)
            assert [held.scope for held in owner.grant_list().items[0].scopes] == ["rec:read"]
            stopping = pool.submit(user.client().control_stop)
            eventually(lambda: owner.grant_list().items[0].suspended)
            refused("control_stopped", worker.rec_list)
            assert not granting.done() and not stopping.done()
        finally:
            (user.root / "slow").unlink()
        refused("control_stopped", granting.result)
        stopping.result()
    refused("control_stopped", worker.rec_list)
    stored = Ledger(user.home / "grants.json")
    assert (stored.scopes(worker.name), stored.suspended(worker.name)) == (set(), {"rec:read"})
