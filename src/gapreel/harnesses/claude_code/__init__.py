"""Claude Code."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "claude-code",
    "Claude Code",
    programs=("claude",),
    shows_mcp_data=True,
    mcp_call_key="claudecode/toolUseId",
    tools={
        "shell": "Bash PowerShell",
        "edit": "Edit MultiEdit NotebookEdit",
        "search": "Grep Glob WebSearch ToolSearch",
        "fetch": "WebFetch",
        "agent": "Agent Task",
        "plan": "TodoWrite",
    },
    bookkeeping=r"TodoWrite|ToolSearch|Skill|(Enter|Exit)PlanMode|AskUserQuestion|BashOutput"
    r"|KillShell|Task[A-Z]\w+",
    synonyms=({"Agent", "Task"},),
    shares_call_ids=True,
    keeps_cd=True,
    folder=".claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    session_variable="CLAUDE_CODE_SESSION_ID",
    shell_variable="CLAUDECODE",
    session_prefixes=(
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_MESSAGING_",
        "CLAUDE_CODE_PERSONS_",
        "CLAUDE_CODE_SESSION_",
        "CLAUDE_CODE_SSE_PORT",
        "CLAUDE_CODE_STARTER_",
        "CLAUDE_EFFORT",
        "CLAUDE_ENV_FILE",
        "CLAUDE_PID",
        "CLAUDE_PLUGIN_",
        "CLAUDE_PROJECT_DIR",
    ),
)
