"""What the server tells a model as a session begins."""

from __future__ import annotations

from gapreel.mcp.tools import Toolset
from gapreel_sdk import operations as o

_FILMING = (
    "Gapreel records your work as a short MP4 with the waits cut. Call rec_start, do the work, "
    "call rec_stop with export true, and give the user artifact.path. Record the target terminal. "
    "A screen, window or app is not masked: film one only if the user asks for it. "
    "Where Gapreel's hooks are installed, your tool calls are logged for you. "
    "recording_id defaults to this session's recording. "
)
_REVIEWING = (
    "Before you say that recorded work is done, call rec_review. Unless its verdict is passed, "
    "mend what its reason names, or tell the user that verdict. "
)
_BROWSING = (
    "For a web page, call browser_navigate, then rec_start with the target browser_tab; each "
    "browser tool is then a step. Take refs from browser_snapshot. "
)
_READING = (
    "To learn what a recording shows, start with rec_context. An error's next says what to do. "
    "When it needs approval, tell your user and call again once they have answered."
)


def instructions(tools: Toolset) -> str:
    filming = _FILMING if tools.has(o.REC_START, o.REC_STOP) else ""
    reviewing = _REVIEWING if tools.has(o.REC_REVIEW) else ""
    return filming + reviewing + (_BROWSING if tools.has(o.BROWSER_NAVIGATE) else "") + _READING
