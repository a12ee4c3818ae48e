"""A stored secret is replaced only when the owner says so."""

import json
import os
import pty
import termios
import uuid

import pytest

from tests.support.install import eventually
from tests.support.refusals import refused


@pytest.fixture
def name(shared):
    name = uuid.uuid4().hex
    shared.client().secret_set(name, "shop.test", "first-value")
    yield name
    shared.client().secret_delete(name)


def stored(install, name):
    return json.loads((install.home / "secrets.json").read_text())["secrets"][name]["value"]


def test_the_operation_and_a_pipe_need_to_be_told(shared, name):
    owner = shared.client()
    owner.secret_set(name, "https://shop.test/", "first-value")
    refused("already_exists", owner.secret_set, name, "shop.test", "second-value")
    refused("already_exists", owner.secret_set, name, "other.test", "first-value")
    words = ("secrets", "set", name, "--site", "shop.test")
    done = shared.cli(*words, input=b"second-value")
    assert (done.returncode, "--replace" in done.err) == (1, True)
    assert stored(shared, name) == "first-value"
    shared.data(*words, "--replace", input=b"second-value")
    assert stored(shared, name) == "second-value"


@pytest.mark.parametrize(("answer", "kept"), [(b"\n", "first-value"), (b"y\n", "typed-value")])
def test_a_terminal_asks_first(shared, name, answer, kept):
    keyboard, terminal = pty.openpty()
    words = ("secrets", "set", name, "--site", "shop.test")
    with shared.popen(*words, stdin=terminal, start_new_session=True) as setting:
        try:
            assert b"stored already, for shop.test" in os.read(setting.stderr.fileno(), 4096)
            os.write(keyboard, answer)
            if kept == "typed-value":
                eventually(lambda: not termios.tcgetattr(terminal)[3] & termios.ECHO)
                os.write(keyboard, b"typed-value\n")
            assert setting.wait(60) == (kept == "first-value")
        finally:
            setting.kill()
            os.close(keyboard)
            os.close(terminal)
    assert stored(shared, name) == kept
