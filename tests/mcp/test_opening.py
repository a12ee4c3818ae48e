"""What is answered before the `mcp` package has loaded must be what that package would say."""

import json
import threading

import pytest

from gapreel.mcp import server
from gapreel.mcp.manifest import MANIFEST, manifest_text, stored_offer
from gapreel.mcp.opening import BY_DISCOVERY, BY_HANDSHAKE, greeting, listing
from gapreel.mcp.tools import Toolset
from gapreel_sdk.home import Home
from tests.support.install import PATIENCE_S
from tests.support.mcp import McpClient

CLIENT = {"name": "some-client", "version": "1"}
OWN = "io.modelcontextprotocol/"


def offer(version, **changes):
    return {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT} | changes


def envelope(**changes):
    fields = {"protocolVersion": BY_DISCOVERY, "clientCapabilities": {}, "clientInfo": CLIENT}
    return {"_meta": {OWN + name: value for name, value in (fields | changes).items()}}


class Conversation:
    """Stands in for stdio: each request is read once the one before it has been answered."""

    def __init__(self, *requests):
        self.requests, self.answers = enumerate(requests), []
        self.turn = threading.Semaphore()

    def readline(self):
        assert self.turn.acquire(timeout=PATIENCE_S)
        for id, (method, params) in self.requests:
            return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        return ""

    def write(self, line):
        self.answers.append(json.loads(line).get("result"))
        self.turn.release()

    def flush(self):
        pass


@pytest.mark.parametrize("profile", ["reuse", None])
@pytest.mark.parametrize("version", [*BY_HANDSHAKE, BY_DISCOVERY])
def test_the_greeting_and_the_list_are_the_packages_own(tmp_path, profile, version):
    stored = stored_offer(profile)
    method, params, later = "initialize", offer(version), {}
    if version == BY_DISCOVERY:
        method, params, later = "server/discover", envelope(), envelope()
    package = Conversation((method, params), ("tools/list", later))
    server.serve(Home(tmp_path), None, profile, package)
    assert all(package.answers)
    assert package.answers == [greeting(stored, method, params), listing(stored, method, later)]


def test_the_manifest_is_that_of_the_table():
    assert MANIFEST.read_text("utf-8") == manifest_text(), "python -m tests.reference"


def test_anything_unusual_is_left_to_the_package():
    stored = stored_offer("reuse")
    for method, params in [
        ("initialize", offer("2030-01-01")),
        ("initialize", offer(BY_DISCOVERY)),
        ("initialize", offer([])),
        ("initialize", offer(BY_HANDSHAKE[0], clientInfo={"name": 1})),
        ("initialize", offer(BY_HANDSHAKE[0], capabilities=None)),
        ("server/discover", {}),
        ("server/discover", envelope(protocolVersion="2030-01-01")),
        ("server/discover", envelope(clientCapabilities=[])),
        ("ping", envelope()),
    ]:
        assert greeting(stored, method, params) is None, params
    assert listing(stored, "initialize", envelope()) is None
    assert listing(stored, "initialize", {"cursor": "2"}) is None
    assert listing(stored, "server/discover", {}) is None


@pytest.mark.parametrize("version", [BY_HANDSHAKE[-1], BY_DISCOVERY])
def test_tools_are_listed_while_the_package_is_still_loading(fresh, version):
    (fresh.cwd / "mcp.py").write_text("import time; time.sleep(600)")
    with McpClient(fresh, version=version, env={"PYTHONPATH": str(fresh.cwd)}) as client:
        assert client.request("tools/list")["tools"] == Toolset(None).described
