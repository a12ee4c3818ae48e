"""What an operation is, and the table that declaring one enters it in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, ParamSpec, TypeVar, cast

from pydantic import TypeAdapter

from gapreel_sdk.api.common import Result
from gapreel_sdk.errors import GapreelError

P = ParamSpec("P")
A = TypeVar("A")
R = TypeVar("R", bound=Result)
Effect = Literal["reads", "writes", "destroys"]

OWNER = "owner"
PROFILES = ("evidence", "browser", "reuse")
EVIDENCE = ("evidence",)
FILMING = ("evidence", "browser")

OPERATIONS: dict[str, Operation[..., Any, Any]] = {}


class Verb:
    """An operation on the command line, as in `Verb("rec end [LABEL]", prints="{id}")`.

    `usage` is the verb's words, then its positional arguments in capitals. Every other argument is
    an option, unless it is named in `without` or has a value in `fixed`. `about` replaces the
    operation's summary, and `starts` its `begins_work`. `prints` is filled in from the result.

    A note on an argument gives its flags and the name of its value, its help, or both with two
    spaces between them: `site="--site HOST  Such as example.com."`. It may end in `[default: x]`.
    """

    def __init__(
        self,
        usage: str,
        about: str | None = None,
        /,
        *,
        without: str = "",
        fixed: Mapping[str, Any] | None = None,
        starts: bool | None = None,
        prints: str | None = None,
        **notes: str,
    ) -> None:
        self.words = " ".join(filter(str.islower, usage.split()))
        self.positionals = [word for word in usage.split() if word.isupper()]
        self.fixed = fixed or {}
        self.left_out = {*without.split(), *self.fixed}
        self.about, self.starts, self.prints, self.notes = about, starts, prints, notes


@dataclass(frozen=True)
class Operation(Generic[P, A, R]):
    """Declaring one enters it in `OPERATIONS`."""

    name: str
    arguments: Callable[P, A]
    result: type[R]
    scope: str | None
    """What a caller other than the owner needs; `owner` is never granted."""
    effect: Effect
    summary: str
    begins_work: bool = False
    """Whether the command line starts the daemon for it."""
    of_the_library: bool = False
    """It has an answer after a reboot too, so once anything is recorded it starts the daemon."""
    defaults_to_last: bool = False
    """With no id, and no recording in the owner's session, it takes `last`. Never for one that
    publishes or destroys."""
    profiles: tuple[str, ...] = ()
    """The MCP profiles that list it."""
    open_world: bool = False
    """Whether it can reach beyond this machine."""
    unlisted: bool = False
    """Left out of MCP's tools, though an agent's token may call it."""
    attended: bool = False
    """Whether it takes as long as it takes, and ends if its caller hangs up."""
    interruptible: bool = False
    """Whether it may be cut off at any point, though it writes."""
    verbs: Sequence[Verb] = ()

    def __post_init__(self) -> None:
        OPERATIONS[self.name] = self

    @property
    def is_tool(self) -> bool:
        return self.scope != OWNER and not self.unlisted

    @property
    def can_be_cancelled(self) -> bool:
        """When the user stops its caller. Any other runs to its end, and is then undone."""
        return self.effect == "reads" or self.attended or self.interruptible

    @cached_property
    def adapter(self) -> TypeAdapter[A]:
        return TypeAdapter(cast(type[A], self.arguments))


def find(name: str) -> Operation[..., Any, Any]:
    if name not in OPERATIONS:
        raise GapreelError(
            "not_found",
            f"There is no operation {name[:80]!r}.",
            f"Use one of: {', '.join(OPERATIONS)}.",
        )
    return OPERATIONS[name]
