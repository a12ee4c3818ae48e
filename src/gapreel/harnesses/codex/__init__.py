"""Codex."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "codex",
    "Codex",
    programs=("codex",),
    mcp_name="codex-mcp-client",
    shows_mcp_data=True,
    mcp_call_key="callId",
    tools={"agent": "spawn_agent", "plan": "update_plan"},
    bookkeeping="update_plan|wait|write_stdin|close_agent",
    synonyms=({"wait", "wait_agent"},),
    stream_lacks=("subagents", "patches", "workdirs"),
    folder=".codex",
    folder_variable="CODEX_HOME",
    reads_shared_skills=True,
    session_variable="CODEX_THREAD_ID",
    names_session_in_calls=True,
    session_prefixes=("CODEX_CI", "CODEX_SANDBOX", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID"),
)
