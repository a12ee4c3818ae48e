"""What the server tells a model: its instructions and its prompts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from mcp import MCPError, types

from gapreel.mcp.tools import Tool, Toolset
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


@dataclass(frozen=True)
class _Prompt:
    description: str
    argument: str
    meaning: str
    default: str
    needs: tuple[Tool, ...]
    text: str


_PROMPTS = {
    "record-test-run": _Prompt(
        "Run the tests while Gapreel records, and get the video.",
        argument="command",
        meaning="The test command; default: the project's own.",
        default="this project's test command",
        needs=(o.REC_START, o.REC_ACTION_BEGIN, o.REC_ACTION_END, o.REC_STOP, o.REC_REVIEW),
        text="""\
Record a test run with Gapreel. What to run: {}

1. Call rec_start with a label and the target terminal, which needs no display and shows your \
steps. Film a screen, window or app only if I have asked for it.
2. Call rec_action_begin, run the tests, and call rec_action_end with the status ok or failed.
3. Call rec_stop with export true, whether or not the tests passed.
4. Call rec_review.
5. Tell me its verdict and reason, the result of the tests, the video's path (artifact.path), any \
notices, and what is missing if health is not complete.""",
    ),
    "export-demo": _Prompt(
        "Turn a recording into a short video to show someone.",
        argument="recording_id",
        meaning="Default: the latest.",
        default="the first that rec_list gives",
        needs=(o.REC_LIST, o.REC_CONTEXT, o.REC_EXPORT),
        text="""\
Make a demo video with Gapreel. The recording: {}

1. Read it with rec_context, and choose the first and last step worth showing.
2. Call rec_export with its recording_id, the profile clips_only, and those steps as range. If \
the tool offers the purpose demo, use it. Repeat the call while the status is rendering.
3. Tell me the video's path (artifact.path), its length, what it shows, and any notices, above \
all that it is not masked.""",
    ),
}


def instructions(tools: Toolset) -> str:
    filming = _FILMING if tools.has(o.REC_START, o.REC_STOP) else ""
    reviewing = _REVIEWING if tools.has(o.REC_REVIEW) else ""
    return filming + reviewing + (_BROWSING if tools.has(o.BROWSER_NAVIGATE) else "") + _READING


def described(tools: Toolset) -> list[types.Prompt]:
    return [
        types.Prompt(
            name=name,
            description=prompt.description,
            arguments=[types.PromptArgument(name=prompt.argument, description=prompt.meaning)],
        )
        for name, prompt in _offered(tools).items()
    ]


def filled(tools: Toolset, name: str, arguments: Mapping[str, str]) -> types.GetPromptResult:
    offered = _offered(tools)
    if name not in offered:
        raise MCPError(
            types.INVALID_PARAMS,
            f"There is no prompt {name[:80]!r}. This server has: {', '.join(offered) or 'none'}.",
        )
    prompt = offered[name]
    text = prompt.text.format(arguments.get(prompt.argument) or prompt.default)
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=prompt.description, messages=[message])


def _offered(tools: Toolset) -> dict[str, _Prompt]:
    return {name: prompt for name, prompt in _PROMPTS.items() if tools.has(*prompt.needs)}
