"""A user's checkout, on a branch whose one commit was made and checked under `gapreel run`."""

import subprocess

from tests.support.github import remote

TEST = """import unittest
import cart

class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(cart.total([1, 2]), 3)
"""
FIX = "echo 'def total(prices): return sum(prices)' > cart.py"
CHECK = "python3 -B -m unittest"


def git(folder, *words):
    environment = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
    done = subprocess.run(["git", *words], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done
    return done.stdout.decode().strip()


def begin_branch(folder, branch="fix-total"):
    """With a test that fails until `FIX` is run. Gives the base's id."""
    (folder / "cart.py").write_text("def total(prices): return 0\n")
    (folder / "test_cart.py").write_text(TEST)
    git(folder, "init", "-q")
    git(folder, "checkout", "-qB", "main")
    git(folder, "config", "user.name", "test")
    git(folder, "config", "user.email", "test@localhost")
    git(folder, "remote", "add", "origin", remote())
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Add a cart")
    git(folder, "checkout", "-qb", branch)
    return git(folder, "rev-parse", "HEAD")


def push(folder, pull):
    pull.base_id = git(folder, "rev-parse", "main")
    pull.commits = git(folder, "rev-list", "--reverse", "main..HEAD").split()
    pull.head = pull.commits[-1]
    return pull
