"""Gapreel as one user has it: a scratch HOME, a data folder, a free port, and no display."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from gapreel_sdk import Client

BIN = Path(sys.executable).parent
PATIENCE_S = 60
CACHE = Path(os.environ.get("GAPREEL_TEST_CACHE") or Path.home() / ".cache" / "gapreel-tests")
RULE_CACHE = str(CACHE / "token-shapes")
"""Shared, or every scratch HOME would spend seconds on compiling the catalogue."""


def eventually(condition, patience_s=PATIENCE_S):
    """The condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def has_ended(pid):
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def stored_bytes(folder):
    """With the text of each compressed row, since a secret could not be seen in those."""
    from tests.support.texts import stored_text

    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    rows = [stored_text(path).encode() for path in files if path.name == "terminal.rows"]
    return b"\n".join([*rows, *(path.read_bytes() for path in files)])


class Install:
    def __init__(self, root, program=BIN / "gapreel"):
        self.root = Path(root)
        self.home = self.root / "data"
        self.cwd = self.root / "work"
        self.program = str(program)
        for folder in (self.cwd, self.root / "home"):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "HOME": str(self.root / "home"),
            "PATH": os.pathsep.join([str(Path(program).parent), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "GAPREEL_HOME": str(self.home),
            "GAPREEL_PORT": "0",
            "KF_RULE_CACHE_DIR": RULE_CACHE,
        }
        if sys.platform == "win32":
            self.env |= {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT")}
            self.env |= dict.fromkeys(("USERPROFILE", "LOCALAPPDATA", "TEMP"), self.env["HOME"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError, psutil.NoSuchProcess):
            daemon = psutil.Process(self.address["pid"])
            if daemon.environ().get("GAPREEL_HOME") == str(self.home):
                self.kill()

    @property
    def address(self):
        return json.loads((self.home / "daemon.json").read_text())

    @property
    def token(self):
        return (self.home / "token").read_text()

    def popen(self, *words, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [self.program, *map(str, words)],
            env=self.env | (env or {}),
            **{"cwd": self.cwd} | pipes | options,
        )

    def cli(self, *words, input=None, **options):
        with self.popen(*words, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(input, timeout=3 * PATIENCE_S)
            finally:
                process.kill()
        done = subprocess.CompletedProcess(words, process.returncode, out, err)
        done.out, done.err = out.decode(errors="replace"), err.decode(errors="replace")
        return done

    def envelope(self, *words, **options):
        """A verb's exit code and the one line that it gives with --json."""
        done = self.cli(*words, "--json", **options)
        assert done.out.count("\n") == 1, done
        return done.returncode, json.loads(done.out)

    def data(self, *words, **options):
        code, envelope = self.envelope(*words, **options)
        assert (code, envelope["ok"]) == (0, True), envelope
        return envelope["data"]

    def start(self, **options):
        self.data("daemon", "start", **options)
        return self

    def kill(self):
        pid = self.address["pid"]
        psutil.Process(pid).kill()
        eventually(lambda: has_ended(pid))

    def client(self, session="test"):
        return Client(home=self.home, session=session, autostart=False)

    def http(self, **headers):
        return httpx.Client(
            base_url=f"http://127.0.0.1:{self.address['port']}",
            headers={"Authorization": f"Bearer {self.token}", **headers},
            trust_env=False,
            timeout=PATIENCE_S,
        )

    def stored_bytes(self):
        return stored_bytes(self.home)
