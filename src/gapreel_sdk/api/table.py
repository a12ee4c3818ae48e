"""What an operation is, and the table that declaring one enters it in."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Literal, ParamSpec, TypeVar, cast

from pydantic import TypeAdapter

from gapreel_sdk.api.common import Result
from gapreel_sdk.errors import GapreelError

P = ParamSpec("P")
A = TypeVar("A")
R = TypeVar("R", bound=Result)

OWNER = "owner"
PROFILES = ("evidence", "browser", "reuse")
EVIDENCE = ("evidence",)
FILMING = ("evidence", "browser")

OPERATIONS: dict[str, Operation[..., Any, Any]] = {}


@dataclass(frozen=True)
class Operation(Generic[P, A, R]):
    """Declaring one enters it in `OPERATIONS`."""

    name: str
    arguments: Callable[P, A]
    result: type[R]
    scope: str | None
    """What a caller other than the owner needs; `owner` is never granted."""
    effect: Literal["reads", "writes", "destroys"]
    summary: str
    begins_work: bool = False
    """Whether the command line starts the daemon for it."""
    profiles: tuple[str, ...] = ()
    """The MCP profiles that list it."""
    open_world: bool = False
    """Whether it can reach beyond this machine."""
    unlisted: bool = False
    """Left out of MCP's tools, though an agent's token may call it."""
    attended: bool = False
    """Whether it takes as long as it takes, and ends if its caller hangs up."""

    def __post_init__(self) -> None:
        OPERATIONS[self.name] = self

    @property
    def is_tool(self) -> bool:
        return self.scope != OWNER and not self.unlisted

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
