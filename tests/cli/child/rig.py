"""Real processes and real ptys for the tests of run_child."""

import fcntl
import os
import re
import select
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

DEADLINE_S = 30
DRIVER = [sys.executable, str(Path(__file__).with_name("driver.py"))]

# Prints each signal that it gets, until a file named "done" appears. The wakeup descriptor
# counts deliveries, where a Python handler would merge two that come close together.
COUNTER = """
import os, select, signal, sys
heard, wakeup = os.pipe()
os.set_blocking(wakeup, False)
signal.set_wakeup_fd(wakeup)
for name in "INT TERM HUP QUIT USR1 USR2 TSTP".split():
    signal.signal(signal.Signals["SIG" + name], lambda *_: None)
print("ready", flush=True)
while not os.path.exists("done"):
    if select.select([heard], [], [], 0.02)[0]:
        print("got", signal.Signals(os.read(heard, 1)[0]).name, flush=True)
sys.exit(7)
"""


def python(source):
    return [sys.executable, "-c", source]


def shell(script):
    """Run a bash script, and return its stdout, stderr and exit code."""
    done = subprocess.run(
        ["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, timeout=DEADLINE_S
    )
    return done.stdout, done.stderr, done.returncode


def seen(stream):
    return Path(stream).read_bytes() if Path(stream).exists() else b""


class Screen:
    """The user's side of a terminal."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        self.resize(100, 30)
        self.shown = b""
        self._matched = 0

    def start(self, argv):
        self.process = subprocess.Popen(
            argv,
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        return self.process

    def resize(self, columns, rows):
        termios.tcsetwinsize(self.slave, (rows, columns))

    def modes(self):
        return termios.tcgetattr(self.slave)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        """Wait for output that matches, after the previous match."""
        deadline = time.monotonic() + DEADLINE_S
        while not (match := re.compile(pattern.encode()).search(self.shown, self._matched)):
            assert time.monotonic() < deadline, f"no {pattern!r} in {self.shown!r}"
            self._read(0.05)
        self._matched = match.end()
        return match

    def wait(self):
        """Wait for the process, read all that it showed, and return its exit code."""
        deadline = time.monotonic() + DEADLINE_S
        while self.process.poll() is None:
            assert time.monotonic() < deadline, f"still running after {self.shown[-500:]!r}"
            self._read(0.01)
        while self._read(0):
            pass
        return self.process.returncode

    def close(self):
        for fd in (self.master, self.slave):
            with suppress(OSError):
                os.close(fd)
        self.master = self.slave = -1

    def _read(self, seconds):
        ready = select.select([self.master], [], [], seconds)[0]
        if ready:
            self.shown += os.read(self.master, 1 << 16)
        return ready
