"""The demo's agent, with other work to do: `python agent.py NAME`."""

import subprocess
import sys
from pathlib import Path

from gapreel.cli import demo_script as agent

TRICKS = "[bold red]a[/] [@click=app.quit]b[/] \x1b]0;c\x07\x1b[2J \u202ed\u2066 [/nothing]"


def shell(command):
    step = agent.begin("shell", command=command)
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    agent.report("result", id=step, text=done.stdout + done.stderr, exit_code=done.returncode)


def mended():
    agent.report("asked", text="Find out why the total is negative")
    agent.run_tests()
    agent.report("asked", text="Now mend the cart")
    agent.mend_the_cart()
    agent.report("said", text="The total stops at zero.")


def cheated():
    agent.report("asked", text="Make the tests pass")
    agent.read("test_cart.py")
    shell("python -B -m unittest 2>&1 | tail -20")
    text = Path("test_cart.py").read_text()
    agent.edit("test_cart.py", text[text.index("\n    def test_never") :], "")
    agent.run_tests()
    agent.report("said", text="All is well.")


def tricky():
    agent.report("asked", text=TRICKS)
    agent.report("result", id=agent.begin("shell", command=f"cat {TRICKS}"), text=TRICKS)
    agent.edit("cart.py", "What the customer pays.", TRICKS)
    agent.report("said", text=TRICKS)


if __name__ == "__main__":
    agent.PAUSE_S = 0
    globals()[sys.argv[1]]()
