"""Cursor. Gapreel reads its stream and links skills into it."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "cursor",
    "Cursor",
    programs=("cursor", "cursor-agent"),
    tools={
        "read": "ls",
        "delete": "delete",
        "search": "semSearch webSearch",
        "fetch": "webFetch",
        "agent": "task",
        "plan": "updateTodos",
    },
    argument_names={
        "shell": {"workdir": "workingDirectory", "in_background": "isBackground"},
        "write": {"content": "fileText"},
        "glob": {"subject": "globPattern"},
        "webSearch": {"subject": "searchTerm"},
    },
    bookkeeping=r"(update|read)Todos|createPlan|switchMode|askQuestion|await",
    keeps_cd=True,
    stream_lacks=("subagents",),
    folder=".cursor",
    shell_variable="CURSOR_AGENT",
)
