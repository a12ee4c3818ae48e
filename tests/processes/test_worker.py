import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest

from gapreel.processes.worker import Worker, WorkerFailed
from tests.support.install import PATIENCE_S, eventually, has_ended

JOBS = """
import os, time

def chatter(word, send):
    print("noise", flush=True)
    send(os.environ.get("GAPREEL_SPEECH_KEY"))
    return word * 2

def fail(send):
    open("/no/such/file")

def linger(send):
    send(os.getpid())
    time.sleep(600)
"""
PARENT = """
from gapreel.processes.worker import Worker
print(Worker("jobs:linger").receive(60), flush=True)
"""


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def test_values_come_back_whatever_it_prints_and_it_gets_no_key(monkeypatch):
    monkeypatch.setenv("GAPREEL_SPEECH_KEY", "walnut-harbour")
    with closing(Worker("jobs:chatter", "ab")) as worker:
        assert [worker.receive(PATIENCE_S), worker.receive(PATIENCE_S)] == [None, "abab"]


def test_what_it_raises_reaches_the_parent():
    with closing(Worker("jobs:fail")) as worker, pytest.raises(WorkerFailed) as failure:
        worker.receive(PATIENCE_S)
    assert failure.value.error.code == "not_found"


def test_a_silent_worker_times_out_and_is_gone_once_closed():
    with closing(Worker("jobs:linger")) as worker:
        pid = worker.receive(PATIENCE_S)
        with pytest.raises(TimeoutError):
            worker.receive(0.01)
    assert has_ended(pid)


def test_it_ends_when_its_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        assert not has_ended(pid)
        os.kill(parent.pid, signal.SIGKILL)
    eventually(lambda: has_ended(pid))
