"""Of comparing runs and finding what recurs."""

from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from gapreel_sdk.arguments.common import EXACT, Name
from gapreel_sdk.arguments.recording import Range


@dataclass(config=EXACT)
class SkillDiff:
    a: Name
    """A recording's id, or `last`."""
    b: Name
    range_a: Range | None = None
    """Only these steps of it, both ends included."""
    range_b: Range | None = None


@dataclass(config=EXACT)
class SkillParametrize(SkillDiff):
    name: Name | None = None
    rename: dict[Name, Name] | None = None
    """New names for inputs, by those that skill_diff gives."""
    draft: bool = False
    """Only return the text."""
    overwrite: bool = False


@dataclass(config=EXACT)
class SkillSuggest:
    project: Name | None = None
    """Default: all."""
    min_runs: Annotated[int, Field(ge=2, le=10_000)] = 2
    limit: Annotated[int, Field(ge=1, le=200)] = 10
