"""The kind of failure that a tape gives a call."""

from __future__ import annotations

import re

from gapreel.timeline import events as e
from gapreel_sdk.tapes.tools import Failure

_TIMEOUT_CODE = 124
# A test's report may quote anything, so only the two ends of an output are read.
_TELLING = 300
_SIGNS: dict[Failure, str] = {
    "permission_denied": r"permission denied|requested permissions|operation not permitted|eacces"
    r"|permission to use .{0,200} denied|requires? approval|doesn't want to proceed"
    r"|rejected by (?:the )?user|403 forbidden|read-only file system",
    "rate_limited": r"rate[ _-]?limit(?:ed|_error| exceeded| reached)|too many requests",
    "timeout": r"timed out|etimedout|timeouterror|timeout .{0,20}exceeded|deadline exceeded",
    "truncated_response": r"unexpected end of (?:json|input|data)|incompleteread",
    "malformed_json": r"jsondecodeerror|(?:invalid|not valid|malformed) json",
}


def failure(ended: e.ActionEnded) -> Failure:
    """No agent reports the kind, so it is told from the exit code and the message."""
    if ended.fault and ended.fault.kind in _SIGNS:
        return ended.fault.kind
    if ended.exit_code == _TIMEOUT_CODE:
        return "timeout"
    if ended.act and ended.act.error in ("forbidden", "scope_denied", "approval_denied"):
        return "permission_denied"
    output = ended.output or ""
    ends = f"{output[:_TELLING]}\n{output[-_TELLING:]}".lower()
    return next((kind for kind, signs in _SIGNS.items() if re.search(signs, ends)), "error")
