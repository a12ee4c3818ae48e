"""How a verb's function says that a parameter comes from the command line.

    def play(door: Door, loop: Annotated[bool, Option("--loop", help="Repeat it.")] = False): ...

`describing` turns these into the data in verbs.json.
"""

from __future__ import annotations

from gapreel_sdk.errors import GapreelError


class Option:
    """Without flags, it is spelt as its parameter is named."""

    def __init__(self, *flags: str, help: str | None = None, metavar: str | None = None) -> None:
        self.flags, self.help, self.metavar = list(flags), help, metavar


class Argument:
    def __init__(
        self, *, help: str | None = None, metavar: str | None = None, hidden: bool = False
    ) -> None:
        self.help, self.metavar, self.hidden = help, metavar, hidden


def mistake(verb: str, message: str) -> GapreelError:
    """In the words that were typed for this verb, such as `rec list`."""
    path = f"gapreel {verb}".strip()
    return GapreelError("invalid_request", message, f"See `{path} --help`.")


def bad_value(verb: str, name: str, reason: str) -> GapreelError:
    return mistake(verb, f"Invalid value for '{name}': {reason}.")
