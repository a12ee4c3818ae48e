"""A live fault as `run --fault` spells it: `CALL=KIND[@N]`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple, get_args

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.tools import Failure, Selector

KINDS = tuple(kind for kind in get_args(Failure) if kind != "error")
MOST_FAULTS = 100


class Fault(NamedTuple):
    call: Selector
    kind: str
    nth: int = 1

    @classmethod
    def parse(cls, text: str) -> Fault:
        call, equals, rest = text.rpartition("=")
        kind, at, number = (part.strip() for part in rest.partition("@"))
        kind = kind.lower().replace("-", "_")
        if not equals:
            raise ValueError("it has no =KIND")
        if kind not in KINDS:
            raise ValueError(f"after = comes one of {', '.join(KINDS)}")
        if at and not re.fullmatch(r"[1-9][0-9]{0,5}", number):
            raise ValueError("after @ comes a number from 1 to 999999")
        if "@" in call:
            raise ValueError("a call has no outcome yet, and @N stands after the kind")
        selector = Selector.parse(call)
        if selector.tool == "action":
            raise ValueError("an action is a step that is only claimed, so no hook sees it")
        if selector.tool == "mcp" and selector.name.lower().split()[:1] == ["gapreel"]:
            raise ValueError("of Gapreel's own tools only the browser's can fail, as browser:click")
        return cls(selector, kind, int(number or 1))

    def __str__(self) -> str:
        return f"{self.call}={self.kind}" + f"@{self.nth}" * (self.nth > 1)


def read_faults(texts: Iterable[str]) -> list[Fault]:
    faults: dict[tuple[str, int], Fault] = {}
    for text in texts:
        try:
            fault = Fault.parse(text)
            if other := faults.get(place := (str(fault.call).lower(), fault.nth)):
                raise ValueError(f"{other} takes that call already; give the next one with @N")
            if len(faults) == MOST_FAULTS:
                raise ValueError(f"a run takes {MOST_FAULTS} faults at most")
        except ValueError as error:
            raise GapreelError(
                "invalid_request",
                f"--fault {text[:100]!r} cannot be used: {error}.",
                "Write CALL=KIND or CALL=KIND@N, as in --fault 'shell:npm test=timeout@2'.",
            ) from None
        faults[place] = fault
    return [*faults.values()]
