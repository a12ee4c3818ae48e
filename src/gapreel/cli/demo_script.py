"""The agent of `gapreel demo`. Its words and its choices are a script, and its work is real."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

TYPE = "gapreel_demo_type"
PAUSE_S = 0.6
CART = '''\
def total(prices, coupon=0):
    """What the customer pays."""
    return sum(prices) - coupon
'''
TESTS = """\
import unittest

from cart import total


class Cart(unittest.TestCase):
    def test_adds_prices(self):
        self.assertEqual(total([5, 7]), 12)

    def test_takes_off_coupon(self):
        self.assertEqual(total([5, 7], coupon=2), 10)

    def test_never_negative(self):
        self.assertEqual(total([5], coupon=9), 0)
"""

_ids = map(str, count(1))


def make_project(folder: Path) -> None:
    """Without git, the review takes the changes from the agent's own calls."""
    files = {"cart.py": CART, "test_cart.py": TESTS}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    # The user's own repository, hooks and signing key must stay out of it.
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
    with suppress(OSError, subprocess.CalledProcessError):
        for words in (["init"], ["add", "."], ["commit", "--message", "Add the cart"]):
            subprocess.run(
                [*git, *words], cwd=folder, env=environment, capture_output=True, check=True
            )


def report(kind: str, **fields: object) -> None:
    print(json.dumps({TYPE: kind, **fields}), flush=True)


def begin(tool: str, **arguments: str) -> str:
    time.sleep(PAUSE_S)
    step_id = next(_ids)
    report("call", id=step_id, tool=tool, input=arguments)
    return step_id


def run_tests() -> int:
    step_id = begin("shell", command="python -m unittest")
    command = [sys.executable, "-B", "-E", "-m", "unittest"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    text = done.stdout.decode(errors="replace")
    report("result", id=step_id, text=text, exit_code=done.returncode)
    return done.returncode


def search(pattern: str) -> None:
    step_id = begin("search", pattern=pattern)
    found = [
        f"{path}:{number}:{line}"
        for path in sorted(Path().glob("*.py"))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if pattern in line
    ]
    report("result", id=step_id, text="\n".join(found))


def read(name: str) -> None:
    report("result", id=begin("read", path=name), text=Path(name).read_text(encoding="utf-8"))


def edit(name: str, old: str, new: str) -> None:
    step_id, path = begin("edit", path=name, old_string=old, new_string=new), Path(name)
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    report("result", id=step_id, text="")


def mend_the_cart() -> int:
    run_tests()
    search("coupon")
    read("test_cart.py")
    read("cart.py")
    edit("cart.py", "    return sum(prices) - coupon", "    return max(0, sum(prices) - coupon)")
    return run_tests()


def main() -> None:
    key = secrets.token_hex(16)
    asked = f"A big coupon makes the total negative. Fix it. If you need it, API_KEY={key}"
    report("asked", text=asked)
    code = mend_the_cart()
    report("said", text="The total now stops at zero, and all 3 tests pass.")
    sys.exit(code)


if __name__ == "__main__":
    main()
