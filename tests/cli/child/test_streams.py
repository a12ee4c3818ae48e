import os
import random
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.child.rig import DEADLINE_S, DRIVER, python, seen, shell
from tests.support.install import eventually

LINES = "for n in $(seq 300); do echo out $n; echo err $n >&2; done"
OPEN = "for n in 0 1 2 3 4 5 6 7 8 9; do [ -e /dev/fd/$n ] && echo $n >>open; done; true"
AS_WITHOUT_US = {
    "exit code": "@ sh -c 'exit 42'",
    "death by signal": "exec 2>/dev/null; @ sh -c 'kill -9 $$'; echo $?",
    "streams apart": f"@ sh -c '{LINES}'",
    "merged in order": f"@ sh -c '{LINES}' 2>&1",
    "appended to a file": f"echo first >log; @ sh -c '{LINES}' >>log 2>&1; cat log",
    "unread input": "seq 3 | { @ sh -c 'read line; echo took $line'; cat; }",
    "seekable input": f"seq 9 >in; @ {sys.executable} -c 'import os; os.lseek(0, 8, 0)' <in",
    "no descriptor of ours": f": >open; @ sh -c '{OPEN}' 7</dev/null; cat open",
    "closed stdin": f": >open; @ sh -c '{OPEN}' <&-; cat open",
    "closed stdout": f": >open; @ sh -c '{OPEN}; echo fine >&2' >&-; cat open",
    "all closed": f": >open; @ sh -c '{OPEN}' <&- >&- 2>&-; cat open",
    "process substitution": "@ cat <(echo one) <(echo two)",
    "reader leaves": "@ yes | head -1; echo ${PIPESTATUS[0]}",
    "odd arguments": "@ printf '[%s]' '' 'a b' $'\\xff' '*'",
    "script without #!": "echo 'echo ran $1' >script; chmod +x script; @ ./script x",
    "unusable match on PATH": "touch bin/seq; @ seq 2",
}


@pytest.mark.parametrize("script", AS_WITHOUT_US.values(), ids=AS_WITHOUT_US)
def test_a_command_behaves_as_without_us(script):
    assert shell(script.replace("@", "run")) == shell(script.replace("@", ""))


@pytest.mark.parametrize("runner", ["gapreel.cli.child", "gapreel.cli.child.win32"])
def test_bytes_reach_the_reader_and_the_watcher_unchanged(runner):
    data = random.Random(1).randbytes(3_000_000)
    Path("data").write_bytes(data)
    result = shell(f"RUNNER={runner} run sh -c 'cat; printf \"a\\r\\n\" >&2; exit 3' <data")
    assert result == (data, b"a\r\n", 3)
    assert (seen("stdout"), seen("stderr")) == (data, b"a\r\n")


def test_merged_output_is_shown_to_the_watcher_as_stdout():
    shell("run sh -c 'echo a; echo b >&2; echo c' 2>&1")
    assert (seen("stdout"), seen("stderr"), seen("sizes")) == (b"a\nb\nc\n", b"", b"")


@pytest.mark.parametrize(
    ("name", "code", "reason"),
    [
        ("no-such-command", 127, "command not found"),
        ("", 127, "command not found"),
        ("./missing", 127, "No such file or directory"),
        ("./orphan", 127, "its interpreter was not found"),
        ("./plain", 126, "Permission denied"),
    ],
)
def test_a_command_that_cannot_start_gets_a_shells_code_and_a_reason(name, code, reason):
    prepare = "touch plain; echo '#!/no/such' >orphan; chmod +x orphan"
    line = f"gapreel: {name}: {reason}\n".encode()
    assert shell(f"{prepare}; run '{name}'") == (b"", line, code)
    assert seen("stderr") == line


def test_the_windows_runner_reports_a_missing_command():
    result = shell("RUNNER=gapreel.cli.child.win32 run nothing")
    assert result == (b"", b"gapreel: nothing: command not found\n", 127)


def test_a_prompt_without_a_newline_arrives_before_its_answer():
    argv = [*DRIVER, "sh", "-c", "printf 'name? '; read name; echo $name"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(6) == b"name? "
        assert process.communicate(b"Ada\n", DEADLINE_S)[0] == b"Ada\n"


def test_a_full_non_blocking_stdout_loses_nothing():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    process = subprocess.Popen([*DRIVER, "head", "-c", "1000000", "/dev/zero"], stdout=writer)
    eventually(lambda: not select.select([], [writer], [], 0)[1])
    os.close(writer)
    with os.fdopen(reader, "rb") as output:
        assert output.read() == bytes(1_000_000)
    assert process.wait(DEADLINE_S) == 0


def test_a_quiet_command_learns_that_its_reader_has_gone():
    waits = "import select; print(flush=True); select.select([1], [], [])"
    with subprocess.Popen([*DRIVER, *python(waits)], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(DEADLINE_S) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("script", "reason", "code"),
    [
        ("run yes >/dev/full", "No space left on device", 1),
        ("run echo short >/dev/full", "No space left on device", 1),
        ("run sh -c 'echo short; exit 6' >/dev/full", "No space left on device", 6),
        ("RUNNER=gapreel.cli.child.win32 run seq 9 >/dev/full", "No space left on device", 1),
        ("ulimit -f 1; SEEN= run seq 2000 >log", "File too large", 1),
        ("touch log; run echo short 1<log", "Bad file descriptor", 1),
    ],
)
def test_a_write_that_fails_is_reported_and_fails_the_run(script, reason, code):
    assert shell(script) == (b"", f"gapreel: cannot write stdout: {reason}\n".encode(), code)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_failed_write_to_stderr_fails_the_run_too():
    assert shell("run sh -c 'echo report >&2' 2>/dev/full") == (b"", b"", 1)


def test_a_background_process_neither_holds_us_up_nor_loses_its_output():
    server = "until [ -e go ]; do sleep 0.02; done; echo late; echo later >&2"
    result = shell(f"run sh -c '({server}) & echo started'; echo returned; touch go")
    assert result == (b"started\nreturned\nlate\n", b"later\n", 0)


def test_a_background_process_that_never_stops_writing_does_not_hold_us_up():
    assert shell("SEEN= run sh -c 'yes & sleep 0.1; exit 5' &>/dev/null") == (b"", b"", 5)


def test_a_watcher_that_raises_costs_no_output():
    assert shell("SEEN=/no/such/folder run seq 3") == (b"1\n2\n3\n", b"", 0)
