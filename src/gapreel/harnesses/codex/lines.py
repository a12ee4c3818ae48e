"""Which of a rollout's lines may hold a call, and older releases' events as today's items."""

from __future__ import annotations

from pydantic import JsonValue

from gapreel.timeline.json_node import Node

_CALL_FIELDS = ("call_id", "command", "cmd", "arguments", "tool", "tool_name", "changes")
_HARMLESS = frozenset(
    {
        *("message", "agent_message", "reasoning", "additional_tools", "ghost_snapshot"),
        *("compaction", "compaction_summary", "compaction_trigger", "context_compaction"),
        *("tool_search_call", "tool_search_output", "view_image_tool_call"),
        *("web_search_begin", "web_search_end"),
        *("UserMessage", "AgentMessage", "Reasoning", "Plan", "HookPrompt", "ContextCompaction"),
        *("SubAgentActivity", "ImageView", "Sleep", "EnteredReviewMode", "ExitedReviewMode"),
    }
)


def is_harmless(body: Node) -> bool:
    """Whether an item, or what the model wrote, is of a kind that is known to be no step."""
    return body["type"].text in _HARMLESS


def may_hold_call(body: Node) -> bool:
    """Of any other line. Most are bookkeeping, of which each release has new kinds."""
    parts = (body, body["item"], body["payload"], body["payload"]["item"])
    return not is_harmless(body) and any(part[name] for part in parts for name in _CALL_FIELDS)


def as_item(event: Node) -> Node:
    """Empty unless the event tells a call's outcome."""
    fields: dict[str, JsonValue]
    match event["type"].text:
        # The other kind only tells that more output was fetched.
        case "exec_command_end" if event["source"].text != "unified_exec_interaction":
            fields = {"type": "CommandExecution"}
        case "patch_apply_end":
            status = event["status"].text or ("completed" if event["success"] else "failed")
            fields = {"type": "FileChange", "status": status}
        case "sub_agent_activity":
            fields = {"type": "SubAgentActivity"}
        case _:
            return Node()
    output = event["aggregated_output"].text or event["stdout"].text + event["stderr"].text
    call_id = (event["call_id"] or event["event_id"]).text
    return Node(event.members | fields | {"id": call_id, "aggregated_output": output})
