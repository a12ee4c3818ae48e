import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.cli.child.rig import COUNTER, DEADLINE_S, DRIVER, python, seen
from tests.support.install import eventually, has_ended

NAMES = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"]


def start(argv, **options):
    return subprocess.Popen([*DRIVER, *argv], stdout=subprocess.PIPE, process_group=0, **options)


def as_timeout_does(pid, number):
    os.kill(pid, number)
    os.killpg(pid, number)


@pytest.mark.parametrize("send", [os.kill, os.killpg, as_timeout_does])
@pytest.mark.parametrize("on_terminal", [False, True])
def test_each_signal_reaches_the_command_once(send, on_terminal, screen):
    process = screen.start([*DRIVER, *python(COUNTER)]) if on_terminal else start(python(COUNTER))
    eventually(lambda: b"ready" in seen("stdout"))
    for name in NAMES:
        send(process.pid, signal.Signals[name])
        eventually(lambda name=name: name.encode() in seen("stdout"))
    # Signals are passed on in order, so any duplicate comes before this one.
    os.kill(process.pid, signal.SIGTSTP)
    eventually(lambda: b"SIGTSTP" in seen("stdout"))
    Path("done").touch()
    assert process.wait(DEADLINE_S) == 7
    assert seen("stdout").decode().split()[2::2] == [*NAMES, "SIGTSTP"]


def test_a_signal_for_our_pid_is_passed_on_after_the_same_one_for_the_group():
    process = start(python(COUNTER))
    process.stdout.readline()
    for send, name in [(os.killpg, "SIGTERM"), (os.kill, "SIGUSR1"), (os.kill, "SIGTERM")]:
        send(process.pid, signal.Signals[name])
        assert process.stdout.readline() == f"got {name}\n".encode()


def test_a_group_signal_reaches_a_command_that_left_the_group():
    process = start(python("import os; os.setsid()" + COUNTER))
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGTERM)
    assert process.stdout.readline() == b"got SIGTERM\n"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("on_terminal", [False, True])
def test_sigkill_leaves_no_process_and_no_raw_terminal_behind(send, on_terminal, screen):
    argv = ["sh", "-c", "trap '' HUP; echo ready; exec sleep 600"]
    modes = screen.modes()
    process = screen.start([*DRIVER, *argv]) if on_terminal else start(argv)
    eventually(lambda: b"ready" in seen("stdout"))
    family = psutil.Process(process.pid).children(recursive=True)
    send(process.pid, signal.SIGKILL)
    eventually(lambda: all(has_ended(member.pid) for member in family))
    assert screen.modes() == modes


def test_a_stalled_reader_does_not_keep_us_alive_after_a_signal():
    process = start(["yes"])
    eventually(lambda: len(seen("stdout")) > 65536)
    process.terminate()
    assert process.wait(DEADLINE_S) == -signal.SIGTERM


def test_output_that_a_signal_keeps_from_a_stalled_reader_is_no_success():
    process = start(["sh", "-c", "echo $$ >pid; exec head -c 100000 /dev/zero"])
    eventually(lambda: seen("pid") and not psutil.pid_exists(int(seen("pid"))))
    eventually(lambda: process.terminate() or process.poll() is not None)
    assert process.returncode == -signal.SIGTERM


@pytest.mark.parametrize("on_terminal", [False, True])
@pytest.mark.parametrize(
    ("end", "code"),
    [("kill -INT $$", -2), ("kill -KILL $$", -9), ("kill -PIPE $$", -13), ("exit 130", 130)],
)
def test_a_death_by_signal_is_told_from_an_exit_code(end, code, on_terminal, screen):
    argv = ["sh", "-c", end]
    process = screen.start([*DRIVER, *argv]) if on_terminal else start(argv)
    assert process.wait(DEADLINE_S) == code


@pytest.mark.parametrize("on_terminal", [False, True])
def test_a_crash_leaves_no_core_of_ours(on_terminal, screen):
    line = "ulimit -c hard; exec run sh -c 'ulimit -c 0; kill -SEGV $$'"
    process = screen.start(["bash", "-c", line if on_terminal else f"{line} >log 2>&1"])
    how = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert (how.si_code, screen.wait(), list(Path().glob("core*"))) == (os.CLD_KILLED, -11, [])


def test_a_command_that_is_paused_from_outside_does_not_stop_us():
    process = start(["sh", "-c", "echo $$; kill -STOP $$; echo resumed"])
    command = psutil.Process(int(process.stdout.readline()))
    eventually(lambda: command.status() == psutil.STATUS_STOPPED)
    command.resume()
    assert process.communicate(timeout=DEADLINE_S)[0] == b"resumed\n"


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs /proc")
def test_ignored_and_blocked_signals_are_inherited():
    def prepare():
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGCHLD, signal.SIGALRM):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGCHLD])

    argv = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    direct = subprocess.check_output(argv, preexec_fn=prepare)
    assert start(argv, preexec_fn=prepare).communicate(timeout=DEADLINE_S)[0] == direct


def test_handlers_descriptors_and_children_are_as_before_on_return():
    check = """
import os, signal, psutil
from gapreel.cli.child import run_child
def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    children = psutil.Process().children()
    return handlers, mask, signal.set_wakeup_fd(-1), os.listdir("/dev/fd"), children
signal.signal(signal.SIGTERM, print)
before = state()
assert run_child(["true"], os.environ, None).code == 0
assert state() == before
"""
    subprocess.run(python(check), check=True, timeout=DEADLINE_S)
