"""How a call ended, from the text that Gemini CLI gives its model."""

import json

import pytest

from gapreel.harnesses.gemini.calls import answered, call_of, failure
from gapreel.harnesses.gemini.command_line import GeminiCommandLine
from gapreel.timeline.json_node import Node
from tests.harnesses.gemini.making import SHELL, told

POSING = "Exit Code: 0\nProcess Group PGID: 1"
OLDER = (
    "Command: make\nDirectory: (root)\nOutput: hi\nError: (none)\nExit Code: {}\nSignal: {}\n"
    "Background PIDs: (none)\nProcess Group PGID: 7"
)
CUT = "Output too large. Showing first 8,000 and last 32,000 characters. See: /x\n"
CANCELLED = "Command was cancelled by user before it could complete. Below is the output:\n"


@pytest.mark.parametrize(
    ("text", "shown", "expected"),
    [
        (told("hi"), "hi", ("ok", 0, "hi")),
        (told(""), "", ("ok", 0, "")),
        (told("hi", "Exit Code: 3"), "hi", ("failed", 3, "hi")),
        (told("", "Exit Code: 4"), "Command exited with code: 4", ("failed", 4, "")),
        (told("hi", "Signal: 9"), "hi", ("failed", None, "hi")),
        (told("hi", "Exit Code: 1", "Background PIDs: 4, 5"), "hi", ("failed", 1, "hi")),
        (
            told("hi", "Exit Code: 1") + "\n\n<hook_context>x</hook_context>",
            "",
            ("failed", 1, "hi"),
        ),
        # Output that poses as the lines after it.
        (told("Exit Code: 7"), "Exit Code: 7", ("ok", 0, "Exit Code: 7")),
        (told("a\nExit Code: 7"), "a\nExit Code: 7", ("ok", 0, "a\nExit Code: 7")),
        (
            told("a\nExit Code: 7", "Exit Code: 7"),
            "a\nExit Code: 7",
            ("failed", 7, "a\nExit Code: 7"),
        ),
        (told(POSING, "Exit Code: 2"), POSING, ("failed", 2, POSING)),
        (told(POSING, "Signal: 9"), POSING, ("failed", None, POSING)),
        (CANCELLED + POSING, POSING, ("unfinished", None, CANCELLED + POSING)),
        (CUT + told("1\n…\n9", "Exit Code: 2"), "1\n5\n9", ("failed", 2, "1\n5\n9")),
        (CUT + told("1\n…\n9"), "1\n5\n9", ("ok", 0, "1\n5\n9")),
        ("The tests passed.", "ok", ("unfinished", None, "The tests passed.")),  # A summary.
        ("Command injection detected", "", ("failed", None, "Command injection detected")),
        (OLDER.format(0, "(none)"), "hi", ("ok", 0, "hi")),
        (OLDER.format(2, "(none)"), "hi", ("failed", 2, "hi")),
        (OLDER.format("(none)", "SIGKILL"), "hi", ("failed", None, "hi")),
    ],
)
def test_a_command_has_passed_only_if_its_whole_text_says_so(text, shown, expected):
    step = answered(SHELL, text, Node(shown))
    assert (step.status, step.exit_code, step.output) == expected


def test_a_command_in_the_background_has_not_ended():
    step = answered(SHELL, "Command moved to background (PID: 9). Output hidden.", Node())
    assert (step.still_running, step.exit_code) == (True, None)


def test_an_edit_has_the_hunks_that_were_applied_and_not_the_file():
    hunks = "@@ -1,1 +1,1 @@\n-one\n+two\n"
    shown = {"fileDiff": f"Index: n\n--- n\n+++ n\n{hunks}", "originalContent": "one\n"}
    step = answered("replace", "Modified. Here is the updated code:\ntwo\n", Node(shown))
    assert (step.patch, step.output) == (hunks, "Modified.")


def test_an_mcp_error_is_its_text_without_the_arguments():
    response = [{"functionResponse": {"response": {"content": [{"type": "text", "text": "no"}]}}}]
    quoted = '{"name":"fill","args":{"value":"walnut"}}'
    text = f"MCP tool 'fill' reported tool error: {quoted} with response: {json.dumps(response)}"
    assert failure("mcp_gapreel_browser_fill", text).output == "no"
    assert call_of("mcp_gapreel_browser_fill", Node())[0] == "mcp__gapreel__browser_fill"


@pytest.mark.parametrize(
    ("words", "stdin", "prompts"),
    [
        (["-m", "flash", "-p", "Fix it", "--yolo"], "", ["Fix it"]),
        (["--prompt=Fix it"], "log", ["log\n\nFix it"]),
        (["Fix", "the", "cart", "-o", "json"], "", ["Fix the cart"]),
        (["-i", "Fix it", "--resume", "latest"], "", ["Fix it"]),
        (["-y"], "", [""]),
        (["mcp", "list"], "", []),
        (["--list-sessions"], "", []),
    ],
)
def test_the_prompt_is_found_in_the_command_line(words, stdin, prompts):
    assert GeminiCommandLine(words).prompts(stdin) == prompts


@pytest.mark.parametrize(
    ("form", "printed"), [("text", "Done."), ("json", '{\n  "response": "Done."\n}')]
)
def test_a_printed_answer_is_found_among_its_notices(form, printed):
    line = GeminiCommandLine(["-p", "Go", "-o", form])
    assert line.answer_in(f"YOLO mode is enabled. All is approved.\n{printed}") == "Done."
