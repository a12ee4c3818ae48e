"""Recording an agent's TUI on a terminal: CPU and bytes beside asciinema's.

The peer is installed into the tests' cache folder on first use. The TUI's own CPU is left out on
both sides. Ours is that of `run` and of a daemon which is running and has recorded before.
"""

import os
import shlex
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path
from statistics import median

from gapreel.recording.folder import bytes_in
from tests.benchmarks.measure import Figure, cpu_s
from tests.support.agents import agents_folder
from tests.support.install import Install

PEER = "asciinema==2.4.0"


def _peer_program():
    folder = agents_folder().with_name("asciinema")
    if not folder.is_dir():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-qq", PEER], check=True)
    return folder / "bin" / "asciinema"


def _cpu_on_terminal(command, user):
    """Of a command and all that it waits for."""
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (30, 100))
    child = subprocess.Popen(
        command,
        env=user.env | {"TERM": "xterm-256color", "LANG": "C.UTF-8"},
        cwd=user.cwd,
        preexec_fn=lambda: os.login_tty(slave),
    )
    os.close(slave)
    with suppress(OSError):
        while os.read(master, 65536):
            pass
    os.close(master)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def run(scratch, seconds=60, rounds=3):
    peer, own_cpu, cast = _peer_program(), scratch / "cpu", scratch / "tui.cast"
    script = Path(__file__).with_name("tui_script.py")

    def tui(seconds):
        return [sys.executable, "-I", "-S", str(script), str(seconds), str(own_cpu)]

    def cpu_around(*command):
        return _cpu_on_terminal(command, user) - float(own_cpu.read_text())

    with Install(scratch / "user") as user:
        daemon, measured = user.start().address["pid"], []
        cpu_around(user.program, "run", "--", *tui(1))
        for _ in range(rounds):
            before = cpu_s(daemon)
            run_s = cpu_around(user.program, "run", "--", *tui(seconds))
            daemon_s = cpu_s(daemon) - before
            peer_s = cpu_around(peer, "rec", "--overwrite", "-c", shlex.join(tui(seconds)), cast)
            measured.append((run_s, daemon_s, peer_s))
        ours = bytes_in(max((user.home / "recordings").iterdir()))
    run_s, daemon_s, peer_s = map(median, zip(*measured, strict=True))
    times = (run_s + daemon_s) / peer_s
    value = f"{run_s:.2f} + {daemon_s:.2f} against {peer_s:.2f} CPU-s: {times:.1f} times"
    yield Figure(f"{seconds} s of a TUI, run and daemon", value, "at most 2 times", times <= 2)
    theirs = cast.stat().st_size
    value = f"{ours / 1000:.0f} against {theirs / 1000:.0f} kB"
    yield Figure("  stored", value, "at most half", 2 * ours <= theirs)
