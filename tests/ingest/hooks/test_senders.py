"""Other agents run the hooks in Claude Code's settings."""

from contextlib import closing

import pytest

from tests.ingest.hooks.rig import Rig, call, event

TIME = "2027-01-04T10:42:39.922Z"
COPILOT_RESULT = {"result_type": "success", "text_result_for_llm": "<shellId: 0 exit code 3>"}
PAYLOADS = {
    "Copilot CLI": [
        call("PostToolUse", timestamp=TIME, tool_result=COPILOT_RESULT),
        {"sessionId": "s", "timestamp": 1799059359922, "hook_event_name": "Notification"},
    ],
    # These two are as their documentation has them.
    "VS Code": [
        call("PostToolUse", "a", "run_in_terminal", timestamp=TIME, tool_response="1 failed"),
        {"sessionId": "s", "timestamp": TIME, "hookEventName": "Stop"},
    ],
    "Cursor": [
        call("postToolUse", "a", "Shell", cursor_version="3.12.10", conversation_id="s"),
        event("sessionStart", cursor_version="3.12.10"),
    ],
}


@pytest.mark.parametrize("sender", PAYLOADS)
def test_another_agents_call_is_never_recorded_as_claude_codes(tmp_path, sender):
    with closing(Rig(tmp_path)) as rig:
        rig.hear(*PAYLOADS[sender], always=True)
        assert not rig.logs
        recording = rig.start()
        rig.hear(*PAYLOADS[sender])
        assert not rig.steps(recording)
        rig.hear(call("PostToolUse"), COPILOT_CLI="1")  # Claude Code, started by Copilot.
        assert rig.steps(recording) == [("Shell: ls", "ok")]
