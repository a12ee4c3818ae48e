"""The scrubber's layers: a module for each way in which a secret gives itself away.

Every rule takes time linear in the text. A repeat in a pattern is therefore bounded, or
consumes what it scans, or can start only once in a run of the characters that it repeats.
"""

from enum import IntEnum
from typing import NamedTuple

REDACTED = "[redacted]"

Span = tuple[int, int]


class Evidence(IntEnum):
    """How sure a rule is. The surer, the plainer a value may be and still be learnt."""

    LOOKS = 0
    """Only its look speaks for it, so it is found again without being learnt."""
    PLACE = 1
    """It stands where secrets are kept, as other values do."""
    NAME = 2
    """A name or a vendor's prefix says that it is a secret."""
    BOTH = 3


class Finding(NamedTuple):
    start: int
    end: int
    evidence: Evidence = Evidence.NAME
