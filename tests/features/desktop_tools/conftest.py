import pytest

from tests.support.xserver import x_server


@pytest.fixture(scope="module")
def server():
    with x_server(800, 600, auth=True) as server:
        yield server


@pytest.fixture
def desk(server, monkeypatch):
    """The display of the clients in this process. The daemon's environment does not name it."""
    for name in ("DISPLAY", "XAUTHORITY"):
        monkeypatch.setenv(name, server.env[name])
    return server


@pytest.fixture
def on_display(server):
    """Options that put a verb on the display."""
    return {"env": {name: server.env[name] for name in ("DISPLAY", "XAUTHORITY")}}
