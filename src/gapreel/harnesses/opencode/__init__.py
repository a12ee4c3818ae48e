"""OpenCode."""

from gapreel.harnesses.base.harness import Harness

_EDIT = {"old": "oldString", "new": "newString", "everywhere": "replaceAll"}

HARNESS = Harness(
    "opencode",
    "OpenCode",
    programs=("opencode",),
    most_result_bytes=50 * 1024,
    most_result_lines=2000,
    tools={
        "edit": "multiedit",
        "read": "list",
        "search": "websearch codesearch lsp list_mcp_resources list_mcp_resource_templates",
        "fetch": "webfetch read_mcp_resource",
        "agent": "task",
        "plan": "todowrite todoread",
    },
    argument_names={
        "edit": _EDIT,
        "multiedit": _EDIT,
        "apply_patch": {"patch": "patchText"},
        "task": {"subject": "description"},
        "skill": {"subject": "name"},
        "invalid": {"subject": "tool"},
    },
    bookkeeping="todowrite|todoread|skill|question|plan_enter|plan_exit",
    shares_call_ids=True,
    overlaps_calls=True,
    stream_lacks=("subagents",),
    folder=".config/opencode",
    folder_variable="XDG_CONFIG_HOME",
    below_variable="opencode",
    reads_shared_skills=True,
    warns_of_twin_skills=True,
    shell_variable="OPENCODE_PID",
    session_prefixes=("OPENCODE_PID",),
)
