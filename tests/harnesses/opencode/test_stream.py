"""OpenCode's stream and its command line."""

import shlex

import pytest

from gapreel.harnesses.base.events import AgentError, Said, StepBegan, StepEnded, StepsMissing
from gapreel.harnesses.opencode.parts import typed
from gapreel.ingest.agent_command import AgentCommand
from gapreel.recording.plugins.deny_lists import DenyLists
from gapreel.recording.plugins.journal_events import of_step
from tests.harnesses.opencode.making import START_MS, check, part, stream, tool
from tests.harnesses.reading import jsonl, only, read, steps

PATCH = "*** Begin Patch\n*** Add File: a.js\n+1\n*** End Patch"


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (check(exit=0), "ok"),
        (check(exit=1), "failed"),
        (check(exit=None), "unfinished"),
        (check(exit="0"), "unfinished"),
        (check(), "unfinished"),
        (check(status="error"), "failed"),
        (check(status="error", interrupted=True), "unfinished"),
        (check(status="paused", exit=0), "unfinished"),
    ],
)
def test_a_command_succeeded_only_if_its_exit_code_says_so(call, status):
    assert steps(read(stream(call))) == [("Shell: node --test", status)]


@pytest.mark.parametrize(
    ("name", "arguments", "label"),
    [
        ("apply_patch", {"patchText": PATCH}, "Write: a.js"),
        ("multiedit", {"filePath": "/project/a.js", "edits": [{"oldString": "1"}]}, "Edit: a.js"),
        ("list", {"path": "src"}, "Read: src"),
        ("grep", {"pattern": "total", "path": "src"}, "Search: total"),
        ("webfetch", {"url": "https://example.com"}, "Fetch: https://example.com"),
        ("task", {"description": "Look", "command": "/review"}, "Agent: Look"),
        ("plan_exit", {}, "plan_exit"),
        ("shop_find_order", {}, "shop: find_order"),
    ],
)
def test_each_tool_is_named_for_what_it_does(name, arguments, label):
    assert steps(read(stream(tool(name, arguments)))) == [(label, "ok")]


@pytest.mark.parametrize("pattern", ["my_db_*", "mcp__my_db__*", "mcp__my-db__query"])
def test_a_denied_server_is_known_wherever_its_name_ends(pattern):
    denied, other = only(StepBegan, read(stream(tool("my_db_query", {}), tool("my_ip_get", {}))))
    assert DenyLists([pattern]).setting_against(of_step(denied, "stream"))
    assert not DenyLists([pattern]).setting_against(of_step(other, "stream"))


def test_calls_and_words_are_told_in_the_order_of_their_own_times():
    words = part("text", text="First this.", time={"start": START_MS + 1})
    events = read(stream(tool("read", {"filePath": "a"}, 30, 40), words, check(10, 900, exit=0)))
    told = only(Said | StepBegan | StepEnded, events)
    assert told[0] == Said("First this.")
    assert [each.epoch_ms - START_MS for each in told[1:]] == [10, 30, 40, 900]
    assert not only(StepsMissing, events)


def test_a_stream_that_stops_within_a_step_says_that_a_call_may_be_missing():
    events = read(stream(check(exit=0), is_whole=False))
    assert steps(events) == [("Shell: node --test", "ok")]
    assert only(StepsMissing, events)


def test_an_error_is_told_in_its_own_words():
    error = {"name": "APIError", "data": {"message": "Out of credit"}}
    line = {"type": "error", "timestamp": START_MS, "sessionID": "ses_1", "error": error}
    assert [each.text for each in only(AgentError, read(jsonl(line)))] == ["Out of credit"]


@pytest.mark.parametrize(
    ("line", "prompts"),
    [
        ("opencode run -m a/b fix the cart --auto", ["fix the cart"]),
        ("opencode --log-level INFO run --title T -f a b -- 'fix it'", ["fix it"]),
        ("opencode run --command review main", ["/review main"]),
        ("opencode shop --prompt 'fix it'", ["fix it"]),
        ("opencode shop", [""]),
        ("opencode session list", []),
        ("opencode run --help", []),
    ],
)
def test_the_prompt_is_found_among_the_arguments(line, prompts):
    assert AgentCommand(shlex.split(line)).prompts == prompts


@pytest.mark.parametrize(
    ("stored", "prompt"),
    [
        ('"fix \\"it\\" now"', 'fix "it" now'),
        ('"fix it"\npiped', "fix it\npiped"),
        ('"cart" is broken', '"cart" is broken'),
        ('"a b" or "c d"', '"a b" or "c d"'),
    ],
)
def test_only_the_quotes_that_opencode_adds_are_taken_off(stored, prompt):
    assert typed(stored) == prompt


def test_a_run_without_plugins_is_told_how_to_get_steps():
    command = AgentCommand(["opencode", "run", "--pure", "fix it"])
    assert command.attach(["hook"]) is None
    assert "--pure switches plugins off" in next(command.how_to_get_steps())
