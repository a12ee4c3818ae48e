"""`gapreel tui` on a pty: a large library, a long recording, a large output and a large diff.

Each time runs until the words arrive on the pty. CPU is the UI's and the daemon's together.
"""

import fcntl
import os
import pty
import select
import struct
import termios
import time
from contextlib import contextmanager
from statistics import median

from gapreel.timeline import events as e
from tests.benchmarks.measure import Figure, cpu_s, peak_mb
from tests.benchmarks.window import stock
from tests.support.install import Install
from tests.support.staged import header, write_journal

_LONG, _LARGE = "rec_ffffffff00000001", "rec_ffffffff00000002"
_COLUMNS, _ROWS = 200, 50
_PAGE = _ROWS - 4
_IDS = {"source": "sdk", "trace_id": "1" * 32, "span_id": "2" * 16}


class _Terminal:
    def __init__(self, user, descriptor):
        self._descriptor, self.pids = descriptor, [user.address["pid"]]

    def until(self, words, keys=""):
        """The wall time and the CPU time that it took, in milliseconds."""
        began, used, seen = time.perf_counter(), cpu_s(*self.pids), b""
        os.write(self._descriptor, keys.encode())
        while words.encode() not in seen:
            assert select.select([self._descriptor], [], [], 120)[0], (words, seen[-2000:])
            seen = seen[-200:] + os.read(self._descriptor, 1 << 16)
        return 1000 * (time.perf_counter() - began), 1000 * (cpu_s(*self.pids) - used)

    def settle(self):
        while select.select([self._descriptor], [], [], 0.5)[0]:
            os.read(self._descriptor, 1 << 16)


@contextmanager
def opened(user, words, *arguments):
    """Also gives the times from the spawn until those words."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", _ROWS, _COLUMNS, 0, 0))
    terminal, streams = _Terminal(user, ours), dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    began, used = time.perf_counter(), cpu_s(*terminal.pids)
    with user.popen("tui", *arguments, env={"TERM": "xterm-256color"}, **streams) as process:
        try:
            terminal.pids.append(process.pid)
            terminal.until(words)
            wall_ms = 1000 * (time.perf_counter() - began)
            yield terminal, (wall_ms, 1000 * (cpu_s(*terminal.pids) - used))
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def _figure(name, times, most_ms=None):
    wall_ms, cpu_ms = map(median, zip(*times, strict=True))
    value = f"{wall_ms:,.0f} ms, {cpu_ms:,.0f} CPU-ms"
    if not most_ms:
        return Figure(name, value)
    return Figure(name, value, f"under {most_ms:,} ms", wall_ms < most_ms)


def _write(user, recording_id, lines):
    (folder := user.home / "recordings" / recording_id).mkdir()
    write_journal(folder / "journal.jsonl", header(recording_id, target="none"), *lines)


def _many_steps(steps):
    for n in range(1, steps + 1):
        yield e.ActionBegan(at_ms=n * 900, id=e.step_id(n), label=f"Edit module_{n}.py", **_IDS)
        status = "failed" if n == steps - 1 else "ok"
        yield e.ActionEnded(at_ms=n * 900 + 300, id=e.step_id(n), status=status, output=f"out {n}.")
    yield e.Closed(at_ms=steps * 900 + 400)


def _large_texts(files=2000):
    """A journal's line holds at most 1 MiB."""
    yield e.ActionBegan(at_ms=0, id="evt-001", label="Shell: build", **_IDS)
    output = "".join(f"compiled unit {n:06} in a moment\n" for n in range(30_400)) + "all built"
    yield e.ActionEnded(at_ms=5, id="evt-001", status="ok", output=output)
    for n in range(files):
        lines = 40_000 if n == 0 else 50
        added = "".join(f"+row {row} of {n}.\n" for row in range(lines))
        patch = e.Difference(status="added", added=lines, patch=f"@@ -0,0 +1,{lines} @@\n{added}")
        yield e.FileDiffered(at_ms=9, path=f"src/file_{n:04}.py", since_start=patch)
    yield e.TreeSeen(at_ms=9, root="/project", has_diff=True)
    yield e.Closed(at_ms=10)


def _library(user, recordings):
    newest, opens = f"Run {recordings - 1} done", []
    for _ in range(7):
        with opened(user, newest) as (_, times):
            opens.append(times)
    yield _figure(f"{recordings:,} recordings: spawn to first rows", opens, 1000)
    with opened(user, newest) as (terminal, _):
        terminal.settle()
        bottoms = range(recordings - 2 * _PAGE, -1, -_PAGE)
        pages = [terminal.until(f"Run {n} done", " ") for n in bottoms]
        yield _figure("  a page down, through all of them", pages, 100)
        yield _figure("  the slowest of those pages", [max(pages)])
        terminal.until(newest, "g")
        terminal.settle()
        yield _figure("  to the last row", [terminal.until("Run 0 done", "G")], 300)
        search = f'/"Run {recordings // 2} done"'
        yield _figure("  a search, with its typing", [terminal.until("1 of 1 ", search)], 500)
        terminal.until("verdict", "\r")
        terminal.settle()
        used = cpu_s(terminal.pids[1])
        time.sleep(5)
        yield Figure("  idle", f"{(cpu_s(terminal.pids[1]) - used) * 200:.1f} CPU-ms a second")
        yield Figure("  memory at its peak", f"{peak_mb(terminal.pids[1]):.0f} MB")


def _long(user, steps):
    with opened(user, "Nothing was seen", _LONG) as (terminal, times):
        yield _figure(f"{steps:,} steps: spawn to the review", [times])
        yield _figure("  first steps", [terminal.until("module_9.py", "3")], 1000)
        keys = [terminal.until(f"evt-{n:03}  Edit", "j") for n in range(2, 22)]
        yield _figure("  a key, while the others load", keys, 100)
        failure = terminal.until(f"out {steps - 1}.", "n")
        yield _figure("  the failure at its end, with loading", [failure])
        terminal.settle()
        keys = [terminal.until(f"out {steps - n}.", "k") for n in range(2, 12)]
        yield _figure("  a step's output", keys, 300)
        yield Figure("  memory at its peak", f"{peak_mb(terminal.pids[1]):.0f} MB")


def _large(user):
    with opened(user, "file_0001.py", _LARGE) as (terminal, times):
        yield _figure("2,000 changed files: spawn to the review", [times])
        yield _figure("  a patch of 40,000 lines", [terminal.until("row 9 of 0.", "2")], 500)
        yield _figure("  to its end", [terminal.until("row 39999 of 0.", "\tG")], 300)
        yield _figure("  an output of 1 MB", [terminal.until("unit 000009", "3")], 500)
        yield _figure("  to its end", [terminal.until("all built", "\tG")], 300)


def run(scratch, recordings=10_000, steps=100_000):
    with Install(scratch / "user") as user:
        owner = user.start().client()
        stock(user.home / "recordings", recordings)
        owner.catalog_reindex()
        yield from _library(user, recordings)
        _write(user, _LONG, _many_steps(steps))
        _write(user, _LARGE, _large_texts())
        owner.catalog_reindex()
        yield from _long(user, steps)
        yield from _large(user)
