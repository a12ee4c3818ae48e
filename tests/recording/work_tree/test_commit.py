"""The commit and the dirty state, and what is never done to a repository."""

import os
import subprocess

import pytest

from gapreel.recording import work_tree
from gapreel.recording.work_tree.content_ids import ContentIds
from gapreel.timeline import events as e
from tests.support.components import require_program


def states(shop, script=":", cwd="."):
    shop.start(cwd)
    shop.sh(script)
    shop.stop()
    return [(line.moment, line.commit, line.dirty) for line in shop.of(e.GitSeen)]


def test_the_start_and_the_stop_each_have_their_own_state(shop, monkeypatch):
    shop.write({"a.txt": "one"})
    assert states(shop) == [("start", None, True), ("stop", None, True)]
    first = shop.commit()
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert states(shop, "touch new.txt") == [("start", first, False), ("stop", first, True)]
    found = states(shop, "git add .; git commit -qm More")
    assert found == [("start", first, True), ("stop", shop.sh("git rev-parse HEAD"), False)]


@pytest.mark.parametrize("cwd", ["..", "../gone", ".git"])
def test_a_folder_that_is_no_work_tree_has_no_lines(shop, cwd):
    (shop.folder / ".git").mkdir()
    assert states(shop, cwd=cwd) == shop.lines == []


@pytest.mark.parametrize(
    "key",
    ["core.fsmonitor", "filter.x.clean", "filter.x.process", "diff.x.textconv", "diff.external"],
)
def test_no_program_that_the_repository_names_is_run(shop, key):
    head = shop.commit({"a.txt": "one", "b.txt": "one", ".gitattributes": "*.txt filter=x diff=x"})
    ran = shop.folder / "ran"
    shop.sh(f"git config {key} 'touch {ran}; false'; printf two > a.txt")
    assert states(shop, "printf six > b.txt") == [("start", head, True), ("stop", head, True)]
    assert [line.path for line in shop.of(e.FileDiffered)] == ["b.txt"]
    assert not ran.exists()
    subprocess.run(["git", "-C", shop.root, "diff"], capture_output=True)
    assert ran.exists(), "a plain diff runs it"


@pytest.mark.parametrize(
    "setup", ["git config core.untrackedCache true", "git sparse-checkout set --sparse-index lib"]
)
def test_nothing_is_written_to_the_repository_or_to_the_data_folder(shop, setup):
    def stamps():
        found = ((path, path.lstat()) for path in shop.folder.rglob("*"))
        return {path: (facts.st_mtime_ns, facts.st_ctime_ns) for path, facts in found}

    shop.commit({"a.py": "1\n", "b.py": "2\n", "c.py": "3\n", "far/d.py": "4\n"})
    shop.sh(f"{setup}; echo 4 >> b.py; echo 5 > new.py")
    os.utime(shop.root / "c.py", (1, 1))  # A plain status would refresh the index.
    ContentIds.of(shop.home)
    before = stamps()
    shop.start()
    assert stamps() == before
    shop.sh("echo 6 >> a.py; echo 2 > b.py; echo 7 >> new.py")
    before = stamps()
    assert len(shop.differences()) == 3
    shop.stop()
    assert stamps() == before


def test_a_git_that_hangs_holds_up_neither_the_start_nor_the_stop(shop, monkeypatch):
    head = shop.commit({"a.txt": "one"})
    slow = shop.folder / "bin" / "git"
    slow.parent.mkdir()
    real, sleep = require_program("git"), require_program("sleep")
    slow.write_text(f'#!/bin/sh\ncase "$*" in *status*) exec {sleep} 600;; esac\nexec {real} "$@"')
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", str(slow.parent))
    for patience in ("LONGEST_START_S", "GRACE_S", "LONGEST_STOP_S"):
        monkeypatch.setattr(work_tree, patience, 1)
    assert states(shop) == [("start", head, None), ("stop", head, None)]
    assert [(line.has_diff, line.failure) for line in shop.of(e.TreeSeen)] == [
        (False, "the look at the work tree took too long")
    ]
