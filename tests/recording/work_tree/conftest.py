"""A real repository, and a work tree whose lines are kept in a list."""

import subprocess

import pytest

from gapreel.recording import work_tree
from gapreel.recording.clock import Clock
from gapreel.recording.work_tree import WorkTree
from gapreel.timeline import events as e
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.home import Home
from tests.support.components import require_program


class Shop:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "shop"
        self.home = Home(folder / "data")
        self.home.create()
        self.root.mkdir()
        self.lines, self.tree = [], None
        (folder / ".gitconfig").write_text(
            "[user]\nname = Ada\nemail = ada@example.com\n"
            '[protocol "file"]\nallow = always\n[init]\ndefaultBranch = main\n'
        )
        self._path = f"{require_program('git').rpartition('/')[0]}:/usr/bin:/bin"
        self.sh("git init -q")

    def sh(self, script):
        environment = {"HOME": str(self.folder), "PATH": self._path}
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.root, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        for name, content in files.items():
            (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None):
        self.write(files or {})
        return self.sh("git add -A; git commit -qm Change; git rev-parse HEAD")

    def start(self, cwd=".", **options):
        self.lines, self.clock, self.scrubber = [], Clock(), Scrubber()
        place = str((self.root / cwd).resolve())
        self.tree = WorkTree(place, self.home, self.clock, self.scrubber, self._note, **options)
        self.tree.settle()

    def stop(self):
        tree, self.tree = self.tree, None
        tree.look_last()
        tree.close()

    def _note(self, line):
        self.lines.append(line.model_copy(deep=True))

    def of(self, kind):
        return [line for line in self.lines if isinstance(line, kind)]

    def look(self, **options):
        """What was touched since the last."""
        known = len(self.lines)
        self.tree.look(**options).result()
        assert not self.lines[-1].failure
        return {line.path: line for line in self.lines[known:] if isinstance(line, e.FileTouched)}

    def differences(self):
        self.look()
        latest = {line.path: line.since_start for line in self.of(e.FileDiffered)}
        return {path: found for path, found in latest.items() if found}

    def counts(self):
        return {p: (d.status, d.added, d.removed) for p, d in self.differences().items()}

    @property
    def text(self):
        return "\n".join(line.model_dump_json() for line in self.lines)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    for patience in ("LONGEST_START_S", "GRACE_S"):
        monkeypatch.setattr(work_tree, patience, 30)
    shop = Shop(tmp_path)
    yield shop
    if shop.tree:
        shop.stop()
