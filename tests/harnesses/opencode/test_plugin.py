"""The plugin by itself, under Node."""

import json
import shlex
import subprocess

import pytest

from gapreel.harnesses.opencode import plugin
from tests.support.components import require_program

DRIVER = """
import { Gapreel } from "./gapreel.mjs";
const hooks = await Gapreel({ client: {}, directory: "/project" });
await hooks["chat.message"]({ sessionID: "ses_1" }, { parts: [{ text: "Go" }] });
await hooks["chat.message"]({}, undefined);
await hooks["tool.execute.before"]();
for (const event of JSON.parse(process.argv[2])) await hooks.event({ event });
await hooks.dispose();
console.log("went on");
"""
IDLE = {"type": "session.idle", "properties": {"sessionID": "ses_1"}}


def error(name):
    return {"type": "session.error", "properties": {"sessionID": "ses_1", "error": {"name": name}}}


def drive(folder, command, *events):
    (folder / "gapreel.mjs").write_text(plugin.text(command))
    (folder / "driver.mjs").write_text(DRIVER)
    argv = [require_program("node"), "driver.mjs", json.dumps(events)]
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "went on\n", "")


@pytest.mark.parametrize("command", ["/gone/gapreel hook", "false"])
def test_the_agent_goes_on_when_gapreel_is_gone_or_an_event_is_strange(tmp_path, command):
    drive(tmp_path, command, {"type": "message.part.updated", "properties": {}}, {}, IDLE)


@pytest.mark.parametrize(
    ("events", "ending"),
    [
        ([IDLE, IDLE], "Stop"),
        ([error("MessageAbortedError"), IDLE, IDLE], "Interrupt"),
        ([error("APIError"), IDLE], "StopFailure"),
    ],
)
def test_a_turn_ends_once_and_says_how(tmp_path, events, ending):
    drive(tmp_path, shlex.join(["sh", "-c", "{ cat; echo; } >>heard"]), *events)
    heard = map(json.loads, (tmp_path / "heard").read_text().splitlines())
    names = [each["hook_event_name"] for each in heard if each.get("session_id")]
    assert names == ["SessionStart", "UserPromptSubmit", ending, "SessionEnd"]
