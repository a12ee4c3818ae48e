"""Muse Code."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness("muse", "Muse Code", programs=("muse",), session_variable="MUSE_SESSION_ID")
