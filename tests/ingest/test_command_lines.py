"""What a command line tells of an agent's prompts, and plain output of its answer."""

import json
import shlex

import pytest

from gapreel.ingest.agent_command import AgentCommand

LOG = """OpenAI Codex v0.177.3
--------
workdir: /shop
--------
user
Fix it
codex
Starting.
exec
/bin/bash -lc 'echo hi' in /shop
hi
codex
Done.

Really.
hook: Stop
tokens used
1,030
"""


@pytest.mark.parametrize(
    "line",
    [
        "claude 'Fix it'",
        "/opt/bin/claude -p 'Fix it' --output-format stream-json --verbose",
        "claude --model a-very-long-name --append-system-prompt 'Be very terse' -p 'Fix it'",
        "claude --append-system-prompt '- be very terse' -cp 'Fix it'",
        "claude --allowedTools Bash 'Bash(git log:*)' -p 'Fix it'",
        "claude -p --add-dir ../library ../documents -- 'Fix it'",
        "claude --resume 5b1c0a52-0000 -p 'Fix it'",
        "claude --resume -p 'Fix it'",
        "claude --tools=Bash,Edit 'Fix it' --option-of-a-later-release 3",
        "npx -y @anthropic-ai/claude-code@latest -p 'Fix it'",
        "env -u CI DEBUG=1 timeout -k 5 600 claude -p 'Fix it'",
        """sh -c 'cd shop && claude -p "Fix it" | tee log'""",
        """bash -lc 'claude -p <<EOF\nFix it\nEOF'""",
        "codex 'Fix it'",
        "codex -c model_reasoning_effort=high exec --json -mgpt-5.5 -s workspace-write 'Fix it'",
        "codex e -o last-message.txt -C ../another/folder 'Fix it' -i before.png after.png",
        "codex exec resume --last 'Fix it'",
        "codex exec --json resume 01a2d771-a872-71e0 'Fix it'",
        "codex resume 01a2d771-a872-71e0 'Fix it'",
        "npx @openai/codex exec 'Fix it'",
        "muse exec --model muse-spark-large 'Fix it'",
        "command-code -p 'Fix it' --output-format json",
    ],
)
def test_the_prompt_is_found_among_the_arguments(line):
    assert [text.strip() for text in AgentCommand(shlex.split(line)).prompts] == ["Fix it"]


@pytest.mark.parametrize(
    "line",
    [
        "claude",
        "claude --version",
        "claude mcp add shop -- node server.js",
        "claude --resume 5b1c0a52-0000",
        "claude -p --allowedTools Bash 'Taken for a tool'",
        """sh -c 'claude -p "Fix $(cat task.md)"'""",
        "codex login",
        "codex exec resume 01a2d771-a872-71e0",
        "codex review --base main",
        "echo claude -p hello",
        "pytest tests/claude",
        "cmd /c dir",
    ],
)
def test_other_words_are_no_prompt(line):
    assert not any(AgentCommand(shlex.split(line)).prompts)


@pytest.mark.parametrize("prompt", ['It\'s "$HOME" `x` \\n; 修复 🙂\n\tnow', "Fix it. " * 12_000])
def test_a_prompt_is_taken_as_it_stands(prompt):
    assert AgentCommand(["timeout", "9", "claude", "-p", prompt]).prompts == [prompt]


@pytest.mark.parametrize(
    ("line", "prompts"),
    [
        ("claude -p", ["1 failed\n"]),
        ("claude -p Fix", ["Fix\n1 failed\n"]),
        ("codex exec --json -", ["1 failed\n"]),
        ("codex exec", ["1 failed\n"]),
        ("codex exec Fix", ["Fix\n\n<stdin>\n1 failed\n</stdin>"]),
        ("codex exec resume --last Fix", ["Fix"]),
        ("codex Fix", ["Fix"]),
        ("sh -c 'claude -p Fix </dev/null'", ["Fix"]),
        ("sh -c 'head -1 | claude -p Fix'", ["Fix"]),
        ("sh -c 'claude -p One; claude -p Two'", ["One\n1 failed\n", "Two"]),
        ("psql shop", []),
    ],
)
def test_standard_input_counts_where_the_agent_takes_it(line, prompts):
    command = AgentCommand(shlex.split(line))
    command.stdin = "1 failed\n"
    assert command.prompts == prompts


def test_a_stream_on_standard_input_holds_a_prompt_in_each_message():
    command = AgentCommand(["claude", "-p", "--input-format", "stream-json"])
    contents = ["One", [{"type": "text", "text": "Two"}]]
    lines = [{"type": "user", "message": {"content": content}} for content in contents]
    command.stdin = "\n".join(map(json.dumps, [{"type": "control_request"}, *lines]))
    assert command.prompts == ["One", "Two"]


@pytest.mark.parametrize(
    ("line", "printed", "answer"),
    [
        ("claude -p Fix", "Done.\n", "Done."),
        ("claude -p Fix", "Warning: no stdin data received in 3s.\nDone.\n", "Done."),
        ("claude -p Fix --output-format json --verbose", '[{}, {"result": "Done."}]', "Done."),
        ("sh -c 'cd shop && codex exec Fix'", "Done.\n", "Done."),
        ("codex exec Fix", LOG, "Done.\n\nReally."),
        ("codex exec Fix", f"{LOG}Done.\n\nReally.\n", "Done.\n\nReally."),
        ("codex exec Fix", LOG.rpartition("codex\n")[0], ""),
        ("claude Fix", "The interactive display", ""),
        ("sh -c 'claude -p Fix; pytest'", "Done.\n3 passed\n", ""),
        ("sh -c 'claude -p Fix >answer.txt'", "A warning\n", ""),
    ],
)
def test_plain_output_is_the_answer_only_if_it_is_the_agents(line, printed, answer):
    assert AgentCommand(shlex.split(line)).answer_in(printed) == answer
