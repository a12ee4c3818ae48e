"""`--fault`: refusing what cannot be injected, before the command begins."""

from __future__ import annotations

from collections.abc import Sequence

from gapreel.cli.child import callers_environment
from gapreel.ingest.faults.reach import require_reach
from gapreel_sdk.tapes.faults import read_faults


def checked_faults(texts: Sequence[str], command: Sequence[str]) -> list[str]:
    faults = read_faults(texts)
    require_reach(faults, command, callers_environment())
    return [str(fault) for fault in faults]
