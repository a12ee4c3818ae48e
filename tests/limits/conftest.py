import asyncio

import pytest

from gapreel.capture.desktop import Desktop
from gapreel.daemon.assembly import assemble, wind_down
from gapreel.features.handlers import HANDLERS
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS


class Inside:
    """A daemon's services in this process. Their loop runs only while a test waits for them."""

    def __init__(self, folder):
        self.home = Home(folder)
        self.services = assemble(self.home, 1, [], "token")
        self.runner = asyncio.Runner()
        self.wait = self.runner.run

    def caller(self, session="test"):
        return Caller("owner", session, None, Desktop(None, None, False), "owner")

    def call(self, operation, /, session="test", **arguments):
        asked = OPERATIONS[operation].adapter.validate_python(arguments)
        return self.wait(
            self.services.call(HANDLERS[operation], asked, caller=self.caller(session))
        )

    def set(self, name, value):
        self.call("setting_set", name=name, value=str(value))

    def notices(self):
        return " ".join(self.call("gapreel_status").notices)


@pytest.fixture
def inside(tmp_path):
    inside = Inside(tmp_path)
    yield inside
    inside.wait(wind_down(inside.services))
    inside.runner.close()
    inside.services[Library].close()
