"""A client reaches only its own folder's daemon, which notices a lost folder or a new install."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

import gapreel
import gapreel_sdk
from gapreel.daemon.assembly import assemble
from gapreel.daemon.fitness import Fitness
from gapreel.features.services import DaemonState
from gapreel.recording.library import Library
from gapreel.setup.host_program import describe
from gapreel_sdk.home import Home
from tests.ingest.hooks.rig import call
from tests.support.install import Install, eventually, has_ended
from tests.support.mcp import McpClient
from tests.support.refusals import refused

NONE = {"kind": "none"}
OUTDATED = "still runs the old code"


@pytest.fixture
def other(tmp_path):
    with Install(tmp_path / "other") as install:
        yield install


def copy_to(other, install):
    subprocess.run(["cp", "-a", install.home, other.home], check=True)


def test_deleting_in_a_copy_leaves_the_original_whole(fresh, other):
    client = fresh.start().client()
    recording_id = client.rec_start(NONE).recording_id
    client.rec_stop()
    copy_to(other, fresh)
    for words in (["status"], ["rec", "list"]):
        _, envelope = other.envelope(*words, env={"GAPREEL_AUTOSTART": "0"})
        assert envelope["code"] == "daemon_unreachable"
    refused("daemon_unreachable", other.client().rec_delete, recording_id)
    assert other.data("daemon", "stop") == {"stopped": False}
    assert other.data("daemon", "start")["pid"] != fresh.address["pid"]
    other.data("rec", "delete", recording_id)
    assert (other.client().rec_list().total, client.rec_list().total) == (0, 1)


def test_the_hook_the_native_host_and_mcp_leave_the_originals_daemon_alone(fresh, other):
    client = fresh.start().client("s")
    client.rec_start(NONE)
    copy_to(other, fresh)
    for install, tool in ((other, "Copy"), (fresh, "Original")):
        payload = call("PostToolUse") | {"tool_name": tool, "tool_use_id": tool}
        install.cli("hook", "claude-code", input=json.dumps(payload).encode())
    assert [event.tool for event in client.rec_get().events if event.tool] == ["Original"]
    assert describe(other.home / "daemon.json", "n") == {"daemon": None}
    assert describe(fresh.home / "daemon.json", "n")["port"] == fresh.address["port"]
    with McpClient(other) as mcp:
        assert mcp.data("gapreel_status")["home"] == str(other.home)


def test_any_path_to_the_same_folder_reaches_its_daemon(fresh, other):
    other.home.symlink_to(fresh.start().home)
    assert other.data("status")["pid"] == fresh.address["pid"]


def test_a_daemon_of_the_first_release_is_used_from_its_own_folder_only(fresh, other):
    address = fresh.start().address
    del address["folder"]
    (fresh.home / "daemon.json").write_text(json.dumps(address))
    copy_to(other, fresh)
    done = fresh.cli("status", "--json")
    assert (done.returncode, "from an earlier install" in done.err) == (0, True)
    assert other.envelope("status")[1]["code"] == "daemon_unreachable"


@pytest.mark.long
@pytest.mark.parametrize("moved", ["the folder", "its parent"])
def test_a_daemon_whose_folder_is_moved_closes_its_recordings_there_and_ends(fresh, other, moved):
    pid = fresh.start().address["pid"]
    recording_id = fresh.client().rec_start({"kind": "terminal"}).recording_id
    try:
        if moved == "the folder":
            fresh.home.rename(other.home)
        else:
            shutil.rmtree(other.root)
            fresh.root.rename(other.root)
        eventually(lambda: has_ended(pid))
    finally:
        assert has_ended(pid) or psutil.Process(pid).kill()
    assert not fresh.home.exists()
    (hole,) = other.start().client().rec_get(recording_id).health.missing
    assert hole.reason == "the data folder was moved or deleted"


@pytest.mark.long
@pytest.mark.parametrize("deleted", [".", "daemon.lock", "daemon.json"])
def test_a_daemon_ends_when_its_folder_or_its_hold_on_it_is_deleted(fresh, deleted):
    pid = fresh.start().address["pid"]
    fresh.client().rec_start({"kind": "terminal"})
    try:
        subprocess.run(["rm", "-r", fresh.home / deleted], check=True)
        eventually(lambda: has_ended(pid))
    finally:
        assert has_ended(pid) or psutil.Process(pid).kill()
    assert fresh.home.exists() == (deleted != ".")
    assert fresh.data("daemon", "start")["pid"] != pid


def test_a_change_that_the_kernel_did_not_tell_of_is_met_at_the_next_greeting(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        for file in ("daemon.lock", "daemon.json"):
            (tmp_path / name / file).touch()
    (link := tmp_path / "link").symlink_to("first")
    services = assemble(Home(link), 0, [], "")
    fitness = Fitness(services, replaceable=True)
    fitness.require_serving()
    link.unlink()
    link.symlink_to("second")
    refused("daemon_unreachable", fitness.require_serving)
    assert services[DaemonState].stopping.is_set()
    services[Library].close()


@pytest.fixture
def installed(fresh):
    """The folder of an install of its own, which `fresh` runs from."""
    site = fresh.root / "site"
    for package in (gapreel, gapreel_sdk):
        source = Path(package.__path__[0])
        shutil.copytree(source, site / source.name, ignore=shutil.ignore_patterns("node_modules"))
    fresh.env["PYTHONPATH"] = str(site)
    return site


def upgrade(path):
    """As an installer does it, with a new file, and with the version's number as it was."""
    text = path.read_text()
    path.unlink()
    path.write_text(f"{text}# Upgraded.\n")


@pytest.mark.long
def test_an_upgraded_daemon_says_so_while_it_records_and_then_makes_way(fresh, installed):
    pid = fresh.start().address["pid"]
    shutil.rmtree(installed / "gapreel/features/reels/__pycache__", ignore_errors=True)
    fresh.data("rec", "start", "--target", "none")
    assert fresh.cli("rec", "list").err == ""
    upgrade(installed / "gapreel/features/reels/sheet.py")
    done = fresh.cli("rec", "start", "--target", "none", "--session", "second")
    assert (done.returncode, done.err.count(OUTDATED)) == (0, 1)
    assert OUTDATED in fresh.cli("doctor").out
    fresh.data("rec", "stop", "--session", "second")
    assert fresh.data("rec", "stop")["health"]["complete"]
    fresh.data("rec", "start", "--target", "none", env={"GAPREEL_AUTOSTART": "0"})
    fresh.data("rec", "stop")
    assert fresh.address["pid"] == pid

    done = fresh.cli("rec", "start", "--target", "none")
    assert (done.returncode, OUTDATED in done.err) == (0, False)
    assert (fresh.address["pid"] != pid, fresh.data("status")["notices"]) == (True, [])


def test_a_daemon_in_the_foreground_says_that_a_file_was_edited_and_stays(fresh, installed):
    with fresh.popen("daemon", "serve") as daemon:
        try:
            eventually((fresh.home / "daemon.json").exists)
            os.truncate(installed / "gapreel/window/static/app.js", 10)
            assert OUTDATED in fresh.data("status")["notices"][0]
            assert OUTDATED in fresh.cli("rec", "start", "--target", "none").err
            assert fresh.address["pid"] == daemon.pid
        finally:
            daemon.kill()
