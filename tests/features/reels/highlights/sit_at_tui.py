"""Runs a command on a terminal, and types /exit once the recorded agent has given its answer."""

import os
import pty
import select
import sys
import termios
import time
from pathlib import Path


def has_answered():
    journals = Path(os.environ["GAPREEL_HOME"]).glob("recordings/*/journal.jsonl")
    return any(b'"event":"Stop"' in journal.read_bytes() for journal in journals)


def main():
    child, terminal = pty.fork()
    if not child:
        termios.tcsetwinsize(0, (32, 110))
        os.execvp(sys.argv[1], sys.argv[1:])
    has_typed = False
    try:
        while True:
            if select.select([terminal], [], [], 0.5)[0]:
                if not os.write(1, os.read(terminal, 65536)):
                    break
            elif has_typed:
                os.write(terminal, b"\r")
            elif has_answered():
                has_typed = bool(os.write(terminal, b"/exit"))
                time.sleep(0.5)
    except OSError:
        pass  # Linux says so when the terminal closes.
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    sys.exit(main())
