"""The reader against Claude Code and Codex themselves, run offline."""

import shlex
import sys

import pytest

from gapreel.harnesses.base.events import AgentError, SessionNamed
from tests.harnesses.reading import only, printed, read, steps
from tests.harnesses.scripts import SCRIPTS, STEPS
from tests.support.agents import OfflineAgent, shell_call

# The fixtures are these runs' output, and tests/e2e/test_agents.py runs both clients.
pytestmark = pytest.mark.long

ON_A_PTY = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]


@pytest.mark.parametrize(("client", "prompt"), STEPS)
def test_a_real_client_gives_the_scripted_steps(client, prompt, tmp_path):
    agent = OfflineAgent(client, SCRIPTS[client], tmp_path)
    agent.add_probe_server()
    result = agent.run(agent.command(prompt))
    events = read(result.stdout, cwd=str(agent.project))

    refused = prompt == "REFUSED"
    assert result.returncode == refused, result.stderr
    assert steps(events) == STEPS[client, prompt]
    assert len(only(SessionNamed, events)) == 1
    fatal = [each.text for each in only(AgentError, events) if each.fatal]
    assert ["scripted failure" in text for text in fatal] == ([True] if refused else [])
    assert printed(events) == b""


@pytest.mark.parametrize("client", SCRIPTS)
def test_two_real_runs_on_a_pty_give_their_steps_and_print_no_json(client, tmp_path):
    turns = [{"calls": [shell_call(client, "exit 3")]}, {"text": "Done."}]
    agent = OfflineAgent(client, [{"match": "SHORT", "turns": turns}], tmp_path)
    twice = f"{agent.command('SHORT')}; echo between; {agent.command('SHORT')}"
    result = agent.run(shlex.join([*ON_A_PTY, "sh", "-c", twice]), env={"TERM": "xterm-256color"})
    events = read(result.stdout)

    assert steps(events) == [("Shell: exit 3", "failed")] * 2
    assert b"between\r\n" in printed(events)
    assert b'"type"' not in printed(events)


def test_an_offline_command_has_only_loopback_and_none_of_our_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", "leaked")
    agent = OfflineAgent("claude", [], tmp_path)
    command = "echo $OUTSIDE $GIVEN $HOME; tail -n +3 /proc/net/dev | cut -d: -f1; exit 7"
    result = agent.run(command, env={"GIVEN": "given"})
    given, home, *interfaces = result.stdout.decode().split()

    assert (result.returncode, given, home) == (7, "given", str(agent.home))
    # Some kernels put unconfigured tunnel devices in every namespace.
    assert "lo" in interfaces
    assert not [name for name in interfaces if name.startswith(("eth", "en", "wl"))]
