"""What Gapreel knows of each coding agent. A new one is a folder here and a line in `NAMES`.

A folder's `__init__.py` has its `HARNESS`: its names, and those of its tools. Beside that it has
whichever parts the agent offers: `command_line.py`, `stream.py`, `hooks.py`, `transcript.py` and
`install.py`.

Every hook and every verb loads this file, so it imports nothing that Python has not loaded.
"""
# ruff: noqa: PTH110

import os

NAMES = [
    "claude-code",
    "codex",
    "gemini",
    "copilot",
    "opencode",
    "muse",
    "command-code",
    "other",
    "cursor",
    "scripted-demo",
]


def folder_of(name: str) -> str:
    return name.replace("-", "_")


def names_with(part: str) -> list[str]:
    """Those that have a part, such as `hooks`. None of them is loaded."""
    return [
        name
        for name in NAMES
        if any(os.path.exists(f"{root}/{folder_of(name)}/{part}.py") for root in __path__)
    ]
