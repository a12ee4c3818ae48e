"""One fault, given to one call in place of its result."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace

from gapreel.harnesses.base.events import StepEnded
from gapreel.harnesses.base.faults import Answer
from gapreel_sdk.tapes.faults import Fault

# No text says that it is made up, or the agent would not cope as it does with a real failure.
TEXTS = {
    "permission_denied": "Error: EACCES: permission denied",
    "timeout": "Error: ETIMEDOUT: the operation timed out after 120 seconds",
    "rate_limited": "Error: 429 Too Many Requests: rate limit exceeded, retry after 5 seconds",
    "malformed_json": "Error: the response is not valid JSON: {status: ok,, items: [}",
    "truncated_response": "Error: unexpected end of data: the response stopped after 512 bytes",
}
# It holds nothing that a user or an agent wrote. Clients take `echo` and `false` to be
# harmless under any allow-list, but one would ask about `exit 124`.
STAND_INS = {kind: f"echo {shlex.quote(text)} >&2; false" for kind, text in TEXTS.items()}


@dataclass(eq=False)
class Injection:
    fault: Fault
    answer: Answer
    is_refusal: bool
    """If not, a stand-in runs in place of the command."""
    at_ms: int
    has_fired: bool = False
    why_not: str = "the call was not seen to end"

    def settle(self, step: StepEnded) -> StepEnded:
        """It counts only if the call ends with it: the answer may be late, or be overruled."""
        text = TEXTS[self.fault.kind]
        # Without a transcript, all that is known of a refused call is that it had no result.
        is_unanswered = self.is_refusal and step.status == "failed" and not step.output
        self.has_fired = text in step.output or is_unanswered
        if self.has_fired:
            return replace(step, status="failed", output=step.output or text)
        if step.status != "unfinished":
            self.why_not = (
                "the agent did not take the hook's answer; a permission rule or another hook "
                "may have come first"
            )
        return step
