"""An agent's calls of Gapreel's browser tools, which write their own steps if they are reached."""

from __future__ import annotations

import re
from dataclasses import replace

from gapreel.harnesses.base.events import StepBegan, StepEnded
from gapreel.timeline.json_node import Node

_AIMING = ("tab", "ref", "selector", "role", "url", "url_pattern")
# A client may put words before an error's envelope, reorder it, or quote it once more.
_ENVELOPE = (re.compile(r'"ok\\?":\s*false'), re.compile(r'"retry\\?":'))


def without_typed_values(step: StepBegan) -> StepBegan:
    """Only the page could have said whether a value is a password, so none is kept."""
    given = Node(step.input)
    kept = (*_AIMING, "text") if given["role"] else _AIMING
    return replace(step, input={name: given[name].value for name in kept if given[name]})


def was_answered(step: StepEnded) -> bool:
    """Whether Gapreel gave this result, and not a client that refused or cancelled the call."""
    return step.status == "ok" or all(part.search(step.output) for part in _ENVELOPE)
