"""GitHub Copilot CLI."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "copilot",
    "Copilot CLI",
    programs=("copilot",),
    mcp_name="copilot-cli",
    shows_mcp_data=True,
    most_result_bytes=20 * 1024,
    tools={
        "shell": "bash powershell",
        "write": "create",
        "read": "view",
        "search": "rg",
        "agent": "task",
        "plan": "update_todo",
    },
    argument_names={
        "create": {"content": "file_text"},
        "edit": {"old": "old_str", "new": "new_str"},
        "sql": {"subject": "description"},
    },
    # `sql` is where it keeps its to-do list.
    bookkeeping=r"(read|stop|list)_(bash|powershell)|(read|write)_agent|list_agents|skill|ask_user"
    r"|(session_store_)?sql|update_todo|report_intent|task_complete|exit_plan_mode"
    r"|fetch_copilot_cli_documentation",
    synonyms=({"grep", "rg"},),
    overlaps_calls=True,
    stream_lacks=("session",),
    folder=".copilot",
    folder_variable="COPILOT_HOME",
    reads_shared_skills=True,
    warns_of_twin_skills=True,
    session_variable="COPILOT_AGENT_SESSION_ID",
    session_prefixes=("COPILOT_CLI_BINARY_", "COPILOT_CLI_RESOLVED_", "COPILOT_PROJECT_DIR"),
)
