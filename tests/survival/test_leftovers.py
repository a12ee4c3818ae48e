"""What a kill leaves half written is gone after a restart, and nothing else is."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gapreel.daemon.leftovers import clear_leftovers
from gapreel_sdk.files import clear_abandoned
from gapreel_sdk.home import Home
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.staged import Staged
from tests.support.xserver import running

RECORDING = "recordings/rec_0123456789abcdef"
DIES_IN_ITS_SECOND_EXPORT = """
import signal
from gapreel.daemon.life import serve
from gapreel.features.exports import finished
from gapreel_sdk.home import Home

turns = [lambda *_: signal.raise_signal(signal.SIGKILL), finished.keep]
finished.keep = lambda *arguments: turns.pop()(*arguments)
serve(Home(), detached=True)
"""
KILLED_WRITERS = """
import asyncio, os, sys
from pathlib import Path
from PIL import Image
from gapreel.features.narration import download
from gapreel.media.stills import save_still
from gapreel_sdk.files import write_atomically, write_private

def die(*_):
    os._exit(0)

Path.replace = download._fetch = die
writers = {
    ".jpg": lambda path: save_still(Image.new("RGB", (8, 8)), path),
    ".json": lambda path: write_private(path, "{}"),
    ".s16-24k": lambda path: write_atomically(path, b"speech"),
    ".onnx": lambda path: asyncio.run(download.download(path)),
}
for path in map(Path, sys.argv[1:]):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.fork():
        writers[path.suffix](path)
    os.wait()
"""


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def staged_in(home):
    staged = Staged(home / "recordings")
    for second in range(0, 4000, 2000):
        step = staged.begin(second)
        staged.move(second + 1, second + 1000, every_ms=100)
        staged.end(second + 1000, step)
    staged.stop(4000)
    return staged.folder


@pytest.mark.long
@pytest.mark.parametrize(
    "options", [{"purpose": "demo", "package": True}, {"format": "gif"}], ids=["demo", "gif"]
)
def test_a_killed_export_is_gone_and_a_finished_one_stays(fresh, options):
    folder, client = staged_in(fresh.home), fresh.client()
    with running([sys.executable, "-c", DIES_IN_ITS_SECOND_EXPORT], fresh.env):
        eventually((fresh.home / "daemon.json").exists)
        ready = client.rec_export(folder.id, package=True, wait_ms=50_000)
        before = files_in(folder.path)
        refused("daemon_unreachable", client.rec_export, folder.id, wait_ms=50_000, **options)
    assert files_in(folder.path) > before
    fresh.start()
    assert files_in(folder.path) == before
    assert [path.name for path in folder.exports.iterdir()] == [ready.export_id]


def test_the_files_of_every_killed_writer_go_and_those_of_others_stay(tmp_path):
    home = Home(tmp_path / "data")
    home.create()
    home.settings.write_text('[narrate]\nvoice_dir = "../my voices"\n')
    theirs = [
        "data/.settings.toml.original",
        f"data/{RECORDING}/frames/evt-001.after.jpg",
        f"data/{RECORDING}/exports/notes/reel.mp4",
        f"data/{RECORDING}/exports/speech/0a1b.s16-24k",
        f"data/{RECORDING}/exports/exp_0123456789abcdef_0123456789/export.json",
        f"data/.gapreel-{os.getppid() or 1}-01234567.partial",
        "my voices/.download-of_other",
    ]
    of_the_first_release = [
        f"data/{RECORDING}/stills/.0a1b2c3d.png",
        f"data/{RECORDING}/exports/speech/0a1b.0a1b2c3d.partial",
        "data/voices/.download-x7_kq2ab/voice.onnx",
    ]
    for path in (tmp_path / name for name in theirs + of_the_first_release):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    written = [
        *("grants.json", "issues/a.json", "shares/a.json", "shots/a.jpg"),
        *(f"{RECORDING}/{name}" for name in ("a.json", "frames/a.jpg", "stills/a.jpg")),
        f"{RECORDING}/exports/speech/a.s16-24k",
        *(f"{folder}/en_US-amy-low.onnx" for folder in ("voices", "../my voices")),
    ]
    before = files_in(tmp_path)
    subprocess.run([sys.executable, "-c", KILLED_WRITERS, *written], cwd=home.path, check=True)
    assert len(files_in(tmp_path) - before) == len(written)
    clear_leftovers(home)
    assert files_in(tmp_path) == {*theirs, "data/settings.toml"}


def test_a_partial_file_is_abandoned_once_its_writer_is_dead_though_not_yet_reaped(tmp_path):
    with subprocess.Popen(["sleep", "60"]) as writer:
        (tmp_path / f".gapreel-{writer.pid}-01234567.partial").touch()
        clear_abandoned(tmp_path)
        kept = files_in(tmp_path)
        os.kill(writer.pid, signal.SIGKILL)
        eventually(lambda: psutil.Process(writer.pid).status() == psutil.STATUS_ZOMBIE)
        clear_abandoned(tmp_path)
    assert (len(kept), files_in(tmp_path)) == (1, set())


def test_an_export_clears_what_a_killed_copy_left_where_it_goes(fresh):
    folder = staged_in(fresh.home)
    with subprocess.Popen(["true"]) as dead:
        left = Path(f".gapreel-{dead.pid}-01234567.partial")
    (fresh.cwd / left).touch()
    (fresh.cwd / "proof" / left).mkdir(parents=True)
    fresh.start().data("rec", "export", folder.id, "-o", "reel.mp4")
    fresh.data("rec", "export", folder.id, "--package", "-o", "proof")
    assert not list(fresh.cwd.rglob("*.partial"))
    fresh.data("verify", "proof")
