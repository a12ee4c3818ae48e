"""A user at work whose daemon is killed at a seeded moment, and what must hold afterwards."""

import hashlib
import json
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import psutil
import pytest

from gapreel.recording.folder import Folder
from gapreel.recording.recovery import NEVER_CLOSED
from gapreel_sdk import GapreelError
from gapreel_sdk.feed import OUTPUT_HEAD
from gapreel_sdk.home import Home
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.support import ffmpeg
from tests.support.install import PATIENCE_S, eventually, has_ended
from tests.support.staged import BITS, number_in
from tests.support.texts import shown

WAIT_MS = 100_000
EXPORTS = {
    "reel": {},
    "package": {"package": True},
    "gif": {"format": "gif"},
    "demo": {"purpose": "demo"},
    "voice": {"narrate": True},
}
WITH_CHILDREN = ("demo", "voice", "launching")
KINDS = ("starting", "recording", "stopping", *EXPORTS, "launching", "tab", "terminal")


def processes_of(user):
    """What a daemon starts stands in its data folder, or descends from something that does."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(user.home):
                found |= {process, *process.children(recursive=True)}
    return found


@dataclass
class Round:
    """What the user was told before the kill, and what was measured after it."""

    kind: str
    recording_id: str | None = None
    steps: dict[str, str | None] = field(default_factory=dict)
    """By id, the status of an action whose end was answered."""
    stop_asked_ms: int | None = None
    stopped: bool = False
    under_way: bool = True
    children: int = 0
    orphaned_s: float = 0
    lost_ms: int | None = None
    exports_ready: int = 0


class Trial:
    """Each round leaves a daemon running for the next."""

    def __init__(self, user, x, url):
        self._user, self._url = user, url
        self._display = x.display
        self._lengths_s = dict.fromkeys(KINDS, 1.0) | {"stopping": 0.02, "launching": 4.0}
        self._lengths_s |= {"starting": 0.1, "reel": 0.02, "terminal": 4.0}
        """About how long each kind of work takes on this machine, so that kills land within it."""
        user.start()

    def play(self, kind, seed):
        self._chance, self._round = random.Random(seed), Round(kind)
        self._client = self._user.client(f"round {seed}")
        self._begun, self._killed = Event(), Event()
        part = self._chance.random()
        daemon = psutil.Process(self._user.address["pid"])
        with ThreadPoolExecutor(1) as pool:
            work = pool.submit(self._work)
            eventually(lambda: work.done() or self._begun.wait(1))
            if kind in WITH_CHILDREN:
                eventually(lambda: work.done() or daemon.children(recursive=True))
            time.sleep(part * self._lengths_s[kind])
            killed_ms = _now_ms()
            self._killed.set()
            daemon.kill()
            self._check_processes(daemon)
            work.result()
        self._user.start()
        self._check_recording(killed_ms)
        return self._round

    def _work(self):
        kind = self._round.kind
        try:
            with self._timed("starting", "launching"):
                self._start()
            if kind == "terminal":
                return self._print_the_time()
            if kind in ("recording", "tab"):
                self._step()
                self._begun.set()
            while kind not in ("stopping", *EXPORTS) or len(self._round.steps) < 6:
                self._step()
            with self._timed("stopping"):
                self._stop()
            with self._timed(*EXPORTS):
                assert kind == "stopping" or self._export().status == "ready"
        except GapreelError as error:
            assert self._killed.is_set(), error
            assert error.code == "daemon_unreachable"

    def _print_the_time(self):
        """As `run` would, but with nobody to resume it. A clock is sampled the least often."""
        spinner = self._chance.choice([b"\r", b"\n"])
        self._feed.send(OUTPUT_HEAD.pack(1, time.time()) + b"%d" % _now_ms())
        eventually(lambda: len(self._client.rec_output(self._round.recording_id).lines) > 1)
        self._begun.set()
        with suppress(OSError), self._feed:
            while True:
                self._feed.send(OUTPUT_HEAD.pack(1, time.time()) + b"%b%d" % (spinner, _now_ms()))
                time.sleep(0.05)

    def _start(self):
        if self._round.kind == "terminal":
            wire = Wire(Home(self._user.home), self._client.session)
            self._feed = open_socket(wire, "/feed")
            self._feed.send(json.dumps({"type": "run", "command": ["clock"], "environment": {}}))
            self._round.recording_id = json.loads(self._feed.recv())["data"]["recording_id"]
            return
        if self._round.kind in ("launching", "tab"):
            self._round.recording_id = self._client.rec_start({"kind": "browser_tab"}).recording_id
            self._client.browser_navigate(self._url)
            self._client.browser_screenshot()
            return
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DISPLAY", self._display)
            self._round.recording_id = self._client.rec_start({"kind": "screen"}).recording_id

    @contextmanager
    def _timed(self, *kinds):
        """The work that a round of these kinds is killed in."""
        began, kind = time.monotonic(), self._round.kind
        if kind in kinds:
            self._begun.set()
        yield
        if kind in kinds:
            self._lengths_s[kind], self._round.under_way = time.monotonic() - began, False

    def _step(self):
        client, steps = self._client, self._round.steps
        action_id = client.rec_action_begin("Build").id
        steps[action_id] = None
        time.sleep(self._chance.uniform(0, 0.2))
        note = client.rec_screenshot if self._chance.random() < 0.2 else client.rec_mark
        steps[note("Half way").id] = None
        client.rec_action_end(id=action_id)
        steps[action_id] = "ok"

    def _stop(self):
        self._round.stop_asked_ms = _now_ms()
        self._client.rec_stop()
        self._round.stopped = True

    def _export(self):
        options = EXPORTS.get(self._round.kind, {})
        return self._client.rec_export(self._round.recording_id, wait_ms=WAIT_MS, **options)

    def _check_processes(self, daemon):
        began, left = time.monotonic(), set()
        while True:
            left |= processes_of(self._user)
            if not (running := [each for each in left | {daemon} if not has_ended(each.pid)]):
                break
            if time.monotonic() - began > PATIENCE_S:
                for each in running:
                    each.kill()
                pytest.fail(f"Left behind: {running}")
            time.sleep(0.05)
        self._round.children = len(left - {daemon})
        self._round.orphaned_s = time.monotonic() - began if self._round.children else 0

    def _check_recording(self, killed_ms):
        client, done = self._client, self._round
        listed = {item.recording_id: item.state for item in client.rec_list(limit=200).items}
        assert "recording" not in listed.values()
        if not done.recording_id:
            return  # Its start was never answered.
        recording = client.rec_get(done.recording_id, limit=10_000)
        found = {event.id: event.status for event in recording.events}
        assert [key for key in done.steps if key not in found] == []
        assert all(found[key] == status for key, status in done.steps.items() if status)
        assert listed[done.recording_id] == recording.state
        if done.stopped or not done.stop_asked_ms:
            assert recording.state == ("stopped" if done.stopped else "interrupted")
        assert recording.state == "stopped" or not recording.health.complete

        kept = {path.name for path in Path(recording.path).glob("exports/exp_*")}
        assert kept == {link.export_id for link in recording.exports}
        assert not list(Path(recording.path).rglob("*.partial"))
        for link in recording.exports:
            assert link.status == "ready"
            self._check_export(client.export_get(link.export_id))
            done.exports_ready += 1
        began = time.monotonic()
        export = self._export()
        if done.kind in EXPORTS and not done.exports_ready:
            self._lengths_s[done.kind] = time.monotonic() - began
        self._check_export(export)
        if done.kind in ("recording", "stopping", "tab"):
            last = number_in(ffmpeg.seek(export.artifact.path, export.artifact.duration_ms - 100))
            wanted_ms, half = done.stop_asked_ms or killed_ms, 1 << BITS - 1
            done.lost_ms = max(0, (wanted_ms - last + half) % (2 * half) - half)
            assert done.lost_ms <= 1000
        if done.kind == "terminal":
            assert [hole.reason for hole in recording.health.missing] == [NEVER_CLOSED]
            last = re.findall(r"\d{13}", shown(Folder(Path(recording.path))))[-1]
            done.lost_ms = max(0, killed_ms - int(last))
            assert done.lost_ms <= 1000

    def _check_export(self, export):
        assert export.status == "ready", export.error
        reel = Path(export.artifact.path)
        assert hashlib.sha256(reel.read_bytes()).hexdigest() == export.artifact.sha256
        assert ffmpeg.decodes_cleanly(reel)
        if export.package_path:
            self._user.data("verify", export.package_path)


def _now_ms():
    return time.time_ns() // 1_000_000
