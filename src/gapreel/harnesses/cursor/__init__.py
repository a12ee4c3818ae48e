"""Cursor. Gapreel only links skills into it."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "cursor",
    "Cursor",
    programs=("cursor", "cursor-agent"),
    folder=".cursor",
    shell_variable="CURSOR_AGENT",
)
