"""What a person typed, within the messages that Gemini CLI sends in their name."""

from __future__ import annotations

import re

_OWN = (
    *("<session_context>", "<state_snapshot>", "System: Please continue."),
    *("This is the Gemini CLI. We are setting up", "I ran the following shell command:"),
)
_ADDED_BY_HOOK = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.DOTALL)
_FILES = "\n--- Content from referenced files ---"


def typed_in(message: str) -> str:
    text = _ADDED_BY_HOOK.sub("", message.partition(_FILES)[0]).strip()
    return "" if text.startswith(_OWN) else text
