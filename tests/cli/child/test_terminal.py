import shlex
import signal
import sys
import termios
from pathlib import Path

import psutil
import pytest

from tests.cli.child.rig import COUNTER, DRIVER, Screen, python, seen
from tests.support.install import eventually, has_ended

CTRL_C, CTRL_D, CTRL_Z, CTRL_BACKSLASH = "\x03", "\x04", "\x1a", "\x1c"
UNTIL_GO = "until [ -e go ]; do sleep 0.02; done"
ARRANGEMENTS = {
    "alone": "{}",
    "stdin piped": "true | {}",
    "stdout piped": "{} | cat",
    "stderr to a file": "{} 2>log",
    "stderr piped": "{} 2> >(cat >log)",
}
arrangements = pytest.mark.parametrize("line", ARRANGEMENTS.values(), ids=ARRANGEMENTS)


def script(source):
    """A command line for a Python program, whose text is then not echoed at the prompt."""
    Path("program.py").write_text(source)
    return shlex.join([sys.executable, "program.py"])


@arrangements
def test_the_command_sees_and_shows_what_it_would_without_us(line):
    program = script("""
import os, termios
for fd in range(3):
    print(os.isatty(fd) and (os.get_terminal_size(fd), termios.tcgetattr(fd)))
print(os.tcgetpgrp(os.open("/dev/tty", os.O_RDWR)) == os.getpgrp())
print("a\\tb\\r\\n\\n" * 20000, flush=True)
""")
    results = []
    for prefix in ("", "run "):
        screen = Screen()
        modes = screen.modes()
        modes[6][termios.VERASE] = b"\x08"
        termios.tcsetattr(screen.slave, termios.TCSANOW, modes)
        screen.start(["bash", "-c", line.format(prefix + program)])
        results.append((screen.wait(), screen.shown.split(b"\n"), screen.modes()))
        screen.close()
    assert results[0] == results[1]


@pytest.mark.parametrize("line", ["{}", "true | {}", "{} >log"])
def test_a_resize_reaches_the_command_and_the_watcher(screen, line):
    program = script("""
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
os.write(2, b"ready")
while signal.sigwait([signal.SIGWINCH]) and os.get_terminal_size(2) != (61, 17):
    pass
""")
    screen.start(["bash", "-c", line.format(f"run {program}")])
    screen.expect("ready")
    screen.resize(61, 17)
    assert screen.wait() == 0
    assert seen("sizes") == b"100x30\n61x17\n"


@pytest.mark.parametrize(
    ("line", "modes_on", "keys_from"),
    [
        ("{}", "0", "0"),
        ("{}", "1", "2"),
        ("{}", "tty", "tty"),
        ("true | {}", "tty", "tty"),
        ("true | {}", "2", "2"),  # as less and vim do
        ("{} | cat", "0", "0"),
        ("{} | cat", "2", "0"),  # as curses does
    ],
)
def test_a_raw_program_gets_each_key_and_the_modes_come_back(screen, line, modes_on, keys_from):
    program = script(f"""
import os
from tty import setraw
tty = os.open("/dev/tty", os.O_RDWR)
setraw({modes_on})
os.write(2, b"ready")
keys = b"".join(os.read({keys_from}, 1) for _ in range(5))
os.write(2, keys.hex().encode())
""")
    modes = screen.modes()
    screen.start(["bash", "-c", line.format(f"run {program}")])
    screen.expect("ready")
    screen.type(f"{CTRL_C}\r{CTRL_Z}\x13{CTRL_D}")
    assert screen.wait() == 0
    assert screen.shown == b"ready030d1a1304"
    if line == "{}" or modes_on == "2":  # Otherwise the command itself left the real one raw.
        assert screen.modes() == modes


@arrangements
def test_a_line_can_be_read_from_dev_tty(bash, line):
    bash.type(line.format("run sh -c 'echo re\"\"ady; read x </dev/tty; echo got $x'") + "\n")
    bash.expect("ready")
    bash.type("yex\x7fs\n")
    bash.expect("got yes\r\n")


@pytest.mark.parametrize(
    "line", ["run sh -c '{wait}' | sh -c '{ask}'", "sh -c '{ask}' | run sh -c '{wait}; cat'"]
)
def test_a_neighbour_in_the_pipeline_keeps_the_keyboard(screen, line):
    wait = f"echo ready >&2; {UNTIL_GO}"
    ask = "until [ -e typed ]; do sleep 0.02; done; read x </dev/tty; echo got $x; touch go"
    screen.start(["bash", "-c", line.format(wait=wait, ask=ask)])
    screen.expect("ready")
    screen.type("mine\n")
    screen.expect("mine")
    Path("typed").touch()
    screen.expect("got mine")


def test_input_typed_ahead_arrives_with_its_end_and_is_echoed_once(screen):
    screen.type(f"one\ntwo\n{CTRL_D}thr")
    screen.expect("thr")
    screen.start([*DRIVER, "sh", "-c", "wc -l; head -1 | tr a-z A-Z"])
    screen.expect("2\r\n")
    screen.type("ee\n")
    assert screen.wait() == 0
    assert screen.shown.replace(b" ", b"") == b"one\r\ntwo\r\nthr2\r\nee\r\nTHREE\r\n"


def test_input_that_the_command_never_read_goes_to_the_shell(bash):
    probe = Screen()
    probe.start(python("import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b'x')"))
    forbidden = probe.wait()
    probe.close()
    if forbidden:
        pytest.skip("this kernel forbids TIOCSTI")
    bash.type(f"run sh -c 'echo re\"\"ady; {UNTIL_GO}'\n")
    bash.expect("ready")
    bash.type("echo $((6 * 7))\necho $((7 *")
    bash.expect(r"\(7 \*")
    Path("go").touch()
    bash.expect("42\r\n")
    bash.type(" 8))\n")
    bash.expect("56\r\n")


def test_a_paste_larger_than_the_ptys_buffer_arrives_whole(screen):
    screen.start([*DRIVER, "sh", "-c", "stty raw -echo; echo ready; head -c 300000 >pasted"])
    screen.expect("ready")
    screen.type("0123456789" * 30000)
    assert screen.wait() == 0
    assert seen("pasted") == b"0123456789" * 30000


def test_ctrl_d_ends_the_input(bash):
    bash.type("run sh -c 'echo re\"\"ady; cat; exit 9'; echo code $?\n")
    bash.expect("ready")
    bash.type(f"line\n{CTRL_D}")
    bash.expect("line\r\nline\r\ncode 9")


@pytest.mark.parametrize("line", ["{}", "true | {}", "{} >log 2>&1"])
def test_ctrl_c_and_ctrl_backslash_each_arrive_once(bash, line):
    bash.type(line.format(f"run {script(COUNTER)}") + "; echo code $?\n")
    eventually(lambda: b"ready" in seen("stdout"))
    for key, name in [(CTRL_C, b"SIGINT"), (CTRL_BACKSLASH, b"SIGQUIT")]:
        bash.type(key)
        eventually(lambda name=name: name in seen("stdout"))
    # Signals are passed on in order, so any duplicate comes before this one.
    psutil.Process(bash.process.pid).children()[-1].send_signal(signal.SIGUSR1)
    eventually(lambda: b"SIGUSR1" in seen("stdout"))
    Path("done").touch()
    bash.expect("code 7")
    assert seen("stdout").count(b"got") == 3


def test_ctrl_c_also_reaches_the_script_that_called_us(screen):
    waits = script("import time; print('ready', flush=True); time.sleep(600)")
    screen.start(["sh", "-c", f"trap 'echo trapped' INT; run {waits}; echo code $?"])
    screen.expect("ready")
    screen.type(CTRL_C)
    screen.expect("trapped\r\ncode 130")


def test_a_flag_that_the_kernel_clears_by_itself_does_not_leave_the_terminal_raw(screen):
    """macOS sets PENDIN as a shell returns to line mode. Linux keeps the bit and ignores it."""

    def flip_pendin():
        modes = screen.modes()
        modes[3] ^= termios.PENDIN
        termios.tcsetattr(screen.slave, termios.TCSANOW, modes)

    modes = screen.modes()
    flip_pendin()
    screen.start([*DRIVER, "sh", "-c", "echo ready; read x; echo one; read x; echo two"])
    screen.expect("ready")
    flip_pendin()
    for word in ("one", "two"):
        screen.type("\r")
        screen.expect(f"{word}\r\n")
    assert screen.wait() == 0
    now = screen.modes()
    now[3] &= ~termios.PENDIN
    assert now == modes


@pytest.mark.parametrize("line", [*ARRANGEMENTS.values(), "sh -c '{}; exit'"])
def test_ctrl_z_stops_the_job_and_fg_resumes_it(bash, line):
    program = script("""
import os
print("pid", os.getpid(), flush=True)
for line in open("/dev/tty"):
    print(line.upper(), flush=True)
""")
    bash.type(line.format(f"run {program}") + "\n")
    command = psutil.Process(int(bash.expect(r"pid (\d+)\r")[1]))
    for word in ("first", "second"):
        bash.type(CTRL_Z)
        bash.expect("(?s)Stopped.*prompt> ")
        eventually(lambda: command.status() == psutil.STATUS_STOPPED)
        bash.type("fg\n")
        eventually(lambda: command.status() != psutil.STATUS_STOPPED)
        bash.type(f"{word}\n")
        bash.expect(word.upper())
    bash.type(CTRL_D)
    bash.expect("prompt> ")


@pytest.mark.parametrize("line", ["{}", "true | {}"])
def test_what_a_command_writes_on_ctrl_z_shows_before_the_prompt(bash, line):
    program = script("""
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
print("ready", flush=True)
signal.sigwait([signal.SIGTSTP])
print("tidying\\n" * 3000 + "tidied", flush=True)
os.kill(os.getpid(), signal.SIGSTOP)
""")
    bash.type(line.format(f"run {program}") + "\n")
    bash.expect("ready")
    bash.type(CTRL_Z)
    bash.expect("(?s)tidied.*Stopped")


def test_ctrl_z_is_ignored_where_no_shell_could_resume_us(screen):
    screen.start([*DRIVER, "sh", "-c", "echo ready; read x; echo got $x"])
    screen.expect("ready")
    screen.type(CTRL_Z)
    screen.expect(r"\^Z")
    screen.type("on\n")
    screen.expect("got on")


def test_a_background_job_leaves_the_terminal_to_the_shell_until_fg(bash):
    bash.type("run sh -c 'echo re\"\"ady; read x; echo got $x' &\n")
    bash.expect("ready\r\n")
    bash.type("echo $((6 * 7))\n")
    bash.expect("42\r\n")
    bash.type("fg\n")
    eventually(lambda: not bash.modes()[3] & termios.ISIG)
    bash.type("yex\x7fs\r")
    bash.expect("got yes\r\n")


def test_a_shell_run_as_the_command_has_job_control(bash):
    bash.type("PS1='inner''> ' run bash --norc -i\n")
    bash.expect("inner> ")
    bash.type("sh -c 'echo re\"\"ady; exec sleep 600'\n")
    bash.expect("ready")
    bash.type(CTRL_Z)
    bash.expect("(?s)Stopped.*inner> ")


def test_a_background_process_outlives_us_and_still_reaches_the_terminal(bash):
    bash.type(f"run sh -c '({UNTIL_GO}; echo la\"\"te) &'; echo code $?\n")
    bash.expect("code 0")
    Path("go").touch()
    bash.expect("late\r\n")


def test_a_background_process_that_is_reading_the_terminal_does_not_hold_us_up(screen):
    screen.start([*DRIVER, "sh", "-c", f"sed 's/^/got /' </dev/tty & {UNTIL_GO}"])
    screen.type("one\n")
    screen.expect("got one")
    Path("go").touch()
    assert screen.wait() == 0


@pytest.mark.parametrize("command", ["exec sleep 600", 'trap "" HUP; cat'])
def test_closing_the_terminal_ends_the_command_and_us(screen, command):
    process = screen.start([*DRIVER, "sh", "-c", f"echo pid $$; {command}"])
    pid = int(screen.expect(r"pid (\d+)\r")[1])
    screen.close()
    eventually(lambda: has_ended(pid) and process.poll() is not None)
    assert process.returncode in (0, 1, -signal.SIGHUP)


def test_a_missing_command_is_reported_on_the_terminal(screen):
    modes = screen.modes()
    screen.start([*DRIVER, "nothing"])
    assert screen.wait() == 127
    assert screen.shown == seen("stdout") == b"gapreel: nothing: command not found\r\n"
    assert screen.modes() == modes
