"""One call, through each interface that offers it. The first of them finds nothing cached."""

import json
from urllib.parse import urlsplit

from gapreel.cli.commands import INDEX
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS
from gapreel_sdk.wire import Wire
from tests.support.consent import agent
from tests.support.mcp import McpClient

_VERBS = json.loads(INDEX.read_text())["verbs"]
_ASKS_A_PERSON = ("rec_delete", "pr_comment", "browser_evaluate")
_SESSION = {"GAPREEL_SESSION": "survey"}


def _words(name, arguments):
    """Its verb if that takes these arguments, or else `call`."""
    given = {key: value for key, value in arguments.items() if key != "wait_ms"}
    for words, verb in _VERBS.items():
        known = {each["name"]: each for each in verb.get("parameters", ())}
        plain = all(key in known and isinstance(given[key], str | int) for key in given)
        if verb.get("operation") == name and plain and name != "window_link":
            spelt = words.split()
            for key in filter(given.__contains__, known):
                value = given[key]
                spelt += known[key].get("denials" if value is False else "flags", [])[:1]
                spelt += [] if isinstance(value, bool) else [value]
            return spelt
    return ["call", name, json.dumps(arguments)]


class Doors:
    def __init__(self, world, stack):
        self._world, user = world, world.user
        scopes = {each.scope for each in OPERATIONS.values() if each.is_tool and each.scope}
        scopes.add("files:write")
        self._agent = agent(user, "claude-code", *scopes, session="survey-mcp")
        world.owner.grant_add(self._agent.name, sites=[urlsplit(world.page).netloc])
        self._mcp = stack.enter_context(McpClient(user, env={"GAPREEL_SESSION": "survey-mcp"}))
        headers = Wire(Home(user.home), "survey").headers()
        self._http = stack.enter_context(user.http(**headers))
        self.pids = [user.address["pid"], self._mcp.process.pid]

    def of(self, name):
        """Each interface's name and its way to call. Meanwhile `world.me` is the same caller."""
        yield "CLI", self._cli
        if OPERATIONS[name].is_tool and name not in _ASKS_A_PERSON:
            self._world.me = self._agent
            try:
                yield "MCP", self._tool
            finally:
                self._world.me = self._world.owner
        yield "HTTP", self._post
        yield "SDK", lambda name, arguments: getattr(self._world.owner, name)(**arguments)

    def _cli(self, name, arguments):
        done = self._world.user.cli(*_words(name, arguments), env=_SESSION)
        assert done.returncode == 0, done.err

    def _tool(self, name, arguments):
        result = self._mcp.send("tools/call", {"name": name, "arguments": arguments}).result(600)
        assert not result.get("isError"), result["structuredContent"]

    def _post(self, name, arguments):
        answer = self._http.post(f"/tools/{name}", json=arguments, timeout=None)
        assert answer.is_success, answer.text
