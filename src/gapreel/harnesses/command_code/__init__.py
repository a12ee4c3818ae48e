"""Command Code."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness("command-code", "Command Code", programs=("command-code", "cmd"))
