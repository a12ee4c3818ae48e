"""The commit and dirty state, taken with the real git."""

import subprocess

import pytest

from gapreel.recording import work_tree
from gapreel.recording.work_tree import WorkTree
from tests.support.components import require_program


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    for patience in ("HEAD_START_S", "GRACE_S"):
        monkeypatch.setattr(work_tree, patience, 10)

    def git(*words):
        who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        command = [require_program("git"), *who, "-C", git.tree, *words]
        return subprocess.check_output(command, env={"HOME": str(tmp_path)}, text=True).strip()

    git.tree = tmp_path / "shop"
    git.tree.mkdir()
    git("init", "-q")
    (git.tree / "a.txt").write_text("one")
    return git


def commit(git):
    git("add", ".")
    git("commit", "-qm", "Change")
    return git("rev-parse", "HEAD")


def seen(place, meanwhile=lambda: None):
    lines = []
    tree = WorkTree(str(place), lines.append)
    tree.settle()
    meanwhile()
    tree.look_again(5)
    tree.close()
    return [(line.moment, line.commit, line.dirty) for line in lines]


def test_the_start_and_the_stop_each_have_their_own_state(git, monkeypatch):
    assert seen(git.tree) == [("start", None, True), ("stop", None, True)]
    first = commit(git)
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    states = seen(git.tree, (git.tree / "new.txt").touch)
    assert states == [("start", first, False), ("stop", first, True)]
    states = seen(git.tree, lambda: commit(git))
    assert states == [("start", first, True), ("stop", git("rev-parse", "HEAD"), False)]


def test_a_folder_that_is_no_repository_has_no_state(tmp_path):
    (tmp_path / ".git").mkdir()
    assert seen(tmp_path) == seen(tmp_path / "gone") == []


@pytest.mark.parametrize("key", ["core.fsmonitor", "filter.x.clean", "filter.x.process"])
def test_no_program_that_the_repository_names_is_run(git, tmp_path, key):
    (git.tree / ".gitattributes").write_text("*.txt filter=x\n")
    head, ran = commit(git), tmp_path / "ran"
    git("config", key, f"touch {ran}; false")
    (git.tree / "a.txt").write_text("two")
    assert seen(git.tree) == [("start", head, True), ("stop", head, True)]
    assert not ran.exists()
    subprocess.run(["git", "-C", git.tree, "status"], capture_output=True)
    assert ran.exists(), "a plain status runs it"


def test_a_git_that_hangs_holds_up_neither_the_start_nor_the_stop(git, tmp_path, monkeypatch):
    head = commit(git)
    slow = tmp_path / "bin" / "git"
    slow.parent.mkdir()
    real, sleep = require_program("git"), require_program("sleep")
    slow.write_text(f'#!/bin/sh\ncase "$*" in *status*) exec {sleep} 600;; esac\nexec {real} "$@"')
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", str(slow.parent))
    monkeypatch.setattr(work_tree, "HEAD_START_S", 0.1)
    monkeypatch.setattr(work_tree, "GRACE_S", 0.7)
    monkeypatch.setattr(work_tree, "LONGEST_LOOK_S", 600)
    assert seen(git.tree) == [("start", head, None), ("stop", head, None)]
