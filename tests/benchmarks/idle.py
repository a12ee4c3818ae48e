"""What a daemon with nothing to do costs, when it is new and after it has worked."""

import time
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.measure import REST_S, Figure, resident_mb
from tests.support.install import Install
from tests.support.xserver import x_server

_BUILD = "for n in 1 2 3 4 5; do seq 300000; sleep 0.2; done"
_CALL = {"tool_name": "Bash", "tool_input": {"command": "npm test"}, "tool_use_id": "t1"}


def _wake_ups(pid):
    """By thread: how often each has gone to sleep, and so how often it woke."""
    return {
        task.name: int(
            (task / "status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0]
        )
        for task in Path(f"/proc/{pid}/task").iterdir()
    }


def _at_rest(when, pid, seconds):
    time.sleep(REST_S)
    before = _wake_ups(pid)
    time.sleep(seconds)
    woken = sum(count - before.get(task, 0) for task, count in _wake_ups(pid).items())
    # A timer that goes off once, as to forget an export, is not polling.
    yield Figure(
        f"Idle daemon, {when}", f"{woken} wake-ups in {seconds} s", "at most 1", woken <= 1
    )
    megabytes = resident_mb(pid)
    shared = psutil.Process(pid).memory_info().shared / 1e6
    value = f"{megabytes:.0f} MB, {shared:.0f} of them libraries' files"
    yield Figure("  resident memory", value, "under 120", megabytes < 120)


def _work(user):
    """Four 1080p screens at once with their reels and stills, a command, and an agent's hooks."""
    clients = [user.client(f"session-{n}") for n in range(4)]
    with x_server(1920, 1080) as x:
        for n, client in enumerate(clients):
            user.data(
                "rec",
                "start",
                "--target=screen",
                "--session",
                f"session-{n}",
                env={"DISPLAY": x.display},
            )
            client.rec_screenshot()
        with user.http() as http:
            for event in ("SessionStart", "PreToolUse", "PostToolUse"):
                payload = {"session_id": "session-0", "hook_event_name": event, "cwd": "/"}
                http.post("/hooks/claude-code", json=payload | _CALL).raise_for_status()
        for client in clients:
            assert client.rec_stop(export=True).artifact
    clients[0].rec_context()
    assert user.cli("run", "--target", "terminal", "--", "sh", "-c", _BUILD).returncode == 0
    assert clients[0].rec_list().total == 5


def _never_idle(user, pid):
    """A hundred short runs beside a recording that stays open, as an agent's does all day."""
    user.client("all-day").rec_start(target={"kind": "none"})
    megabytes = []
    for _ in range(100):
        assert user.cli("run", "--target", "terminal", "--", "echo", "done").returncode == 0
        megabytes.append(resident_mb(pid))
    early, late = median(megabytes[:50]), median(megabytes[50:])
    value = f"{early:.0f} MB in the first 50 runs, then {late:.0f}"
    return Figure("Daemon that is never idle", value, "within 10%", late < 1.1 * early)


def run(scratch, seconds=15):
    with Install(scratch) as user:
        daemon = user.start().address["pid"]
        yield from _at_rest("new", daemon, seconds)
        _work(user)
        yield from _at_rest("after work", daemon, seconds)
        yield _never_idle(user, daemon)
