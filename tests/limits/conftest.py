import asyncio

import pytest

import gapreel.features.handlers  # noqa: F401
from gapreel.capture.desktop import Desktop
from gapreel.features.core import HANDLERS, Core
from gapreel.recording.caller import Caller
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS


class Inside:
    """A daemon's core in this process, whose loop runs only while a test waits for something."""

    def __init__(self, folder):
        self.home = Home(folder)
        self.core = Core(self.home, 1, [], "token")
        self.runner = asyncio.Runner()
        self.wait = self.runner.run

    def caller(self, session="test"):
        return Caller("owner", session, None, Desktop(None, None, False), "owner")

    def call(self, operation, /, session="test", **arguments):
        asked = OPERATIONS[operation].adapter.validate_python(arguments)
        return self.wait(HANDLERS[operation](self.core, self.caller(session), asked))

    def set(self, name, value):
        self.call("setting_set", name=name, value=str(value))

    def notices(self):
        return " ".join(self.call("gapreel_status").notices)


@pytest.fixture
def inside(tmp_path):
    inside = Inside(tmp_path)
    yield inside
    inside.wait(inside.core.wind_down())
    inside.runner.close()
    inside.core.library.close()
