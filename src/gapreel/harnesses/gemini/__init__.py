"""Gemini CLI."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "gemini",
    "Gemini CLI",
    programs=("gemini", "gemini-cli"),
    mcp_name="gemini-cli-mcp-client",
    most_result_bytes=40_000,
    tools={
        "shell": "run_shell_command",
        "edit": "replace",
        "search": "grep_search search_file_content google_web_search read_many_files",
        "agent": "invoke_agent",
        "plan": "write_todos",
    },
    argument_names={
        "run_shell_command": {"workdir": "dir_path", "in_background": "is_background"},
        "replace": {"everywhere": "allow_multiple"},
        "list_directory": {"path": "dir_path"},
    },
    bookkeeping=r"write_todos|update_topic|activate_skill|ask_user|(enter|exit)_plan_mode"
    r"|complete_task|get_internal_docs|save_memory|tracker_\w+|list_background_processes"
    r"|read_background_output",
    synonyms=({"grep_search", "search_file_content"},),
    folder=".gemini",
    folder_variable="GEMINI_CLI_HOME",
    below_variable=".gemini",
    reads_shared_skills=True,
    warns_of_twin_skills=True,
    shell_variable="GEMINI_CLI",
    session_prefixes=("GEMINI_CLI_IN_SHELL", "GEMINI_CLI_IDE_", "GEMINI_SESSION_ID"),
)
