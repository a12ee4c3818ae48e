"""The scripted agent of `gapreel demo`. It has a stream of its own, so it passes for no other."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "scripted-demo",
    "Scripted demo",
    programs=("gapreel-demo",),
    tools={"shell": "shell", "read": "read", "search": "search", "edit": "edit"},
)
