"""The prompts that a client offers its user."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from mcp import MCPError, types

from gapreel.mcp.tools import Tool, Toolset
from gapreel_sdk import operations as o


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
