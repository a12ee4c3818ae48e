"""An operation that is only declared and handled can be called through every door."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.install import Install
from tests.support.mcp import McpClient


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """An install in which every process loads the toy as it starts."""
    root = tmp_path_factory.mktemp("toy")
    shutil.copy(Path(__file__).parent / "support" / "toy_operation.py", root / "sitecustomize.py")
    with Install(root) as install:
        install.env["PYTHONPATH"] = str(root)
        yield install.start()


def test_it_has_a_route_that_openapi_describes(toy):
    with toy.http() as http:
        answer = http.post("/tools/greet", json={"name": "Ada"}).json()
        assert answer == {"ok": True, "data": {"text": "Hello, Ada"}}
        assert "/tools/greet" in http.get("/openapi.json").json()["paths"]


def test_it_is_a_method_of_the_sdk(toy):
    script = "import gapreel_sdk; print(repr(gapreel_sdk.Client().greet('Ada', times=2)))"
    out = subprocess.check_output([sys.executable, "-c", script], env=toy.env, text=True)
    assert out == "Greeting(text='Hello, Hello, Ada')\n"


def test_it_is_a_tool_that_needs_its_scope(toy):
    with McpClient(toy) as agent:
        agent.request("tools/list")  # The first is the manifest's, which was not written anew.
        assert "greet" in [tool["name"] for tool in agent.request("tools/list")["tools"]]
        toy.data("grants", "add", "claude-code", "--scope", "clip:read")
        assert agent.error("greet", name="Ada")["code"] == "scope_denied"
        toy.data("grants", "add", "claude-code", "--scope", "rec:read")
        assert agent.data("greet", name="Ada") == {"text": "Hello, Ada"}


def test_it_has_a_verb_with_typed_options_and_help(toy):
    assert toy.cli("greet", "Ada\x1b[2J", "--times", "2").out == "text: Hello, Hello, Ada [2J\n"
    assert toy.data("greet", "Ada") == {"text": "Hello, Ada"}
    assert "How often to say hello." in toy.cli("greet", "--help").out
    code, refusal = toy.envelope("greet", "Ada", "--times", "often")
    assert (code, "--times" in refusal["message"]) == (2, True)
