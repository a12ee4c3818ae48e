"""The verbs and their groups, as verbs.json describes them. Parsing, help and Tab all read this."""

from __future__ import annotations

import json
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gapreel.cli.topics import GROUPS

INDEX = Path(__file__).with_name("verbs.json")
_ABOUT = "Record a coding agent's run, and see what it changed and whether that works."


class Parameter(NamedTuple):
    name: str
    type: str | list[str] = "string"
    """string, integer, number, boolean or path, or else the words that it may be."""
    flags: Any = ()
    """None of them for an argument, which is known by its position."""
    denials: Any = ()
    """The flags that turn a switch off."""
    multiple: bool = False
    required: bool = False
    default: Any = None
    metavar: str | None = None
    help: str | None = None
    hidden: bool = False

    @property
    def choices(self) -> list[str]:
        return self.type if isinstance(self.type, list) else []

    @property
    def is_switch(self) -> bool:
        return self.type == "boolean"


SHARED = (
    Parameter("as_json", "boolean", ["--json"], help="Answer with one line of JSON."),
    Parameter(
        "session",
        flags=["--session"],
        metavar="KEY",
        help="Whose recording; default: GAPREEL_SESSION.",
    ),
    Parameter("help", "boolean", ["--help"], help="Explain this verb."),
)
_VERSION = Parameter("version", "boolean", ["--version"], help="Print the version.")


@cache
def stored() -> dict[str, Any]:
    index: dict[str, Any] = json.loads(INDEX.read_bytes())
    return index


class Command:
    """A verb, or a group of them. `words` are those after `gapreel`."""

    def __init__(self, words: str = "", verbs: dict[str, Any] | None = None) -> None:
        self.words = words
        self.verbs: dict[str, Any] = verbs or stored()["verbs"]
        self.is_group = words not in self.verbs
        self.described: dict[str, Any] = self.verbs.get(words, {})

    @property
    def path(self) -> str:
        return f"gapreel {self.words}".strip()

    @property
    def help(self) -> str:
        return self.described.get("about") or GROUPS.get(self.words, "") if self.words else _ABOUT

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Without those that every verb shares."""
        own = [Parameter(**each) for each in self.described.get("parameters", ())]
        return own if self.words else [_VERSION]

    @property
    def arguments(self) -> list[Parameter]:
        return [each for each in self.parameters if not each.flags]

    @property
    def options(self) -> list[Parameter]:
        return [each for each in self.parameters if each.flags]

    @cached_property
    def commands(self) -> dict[str, Command]:
        prefix = f"{self.words} ".lstrip()
        rests = (words.removeprefix(prefix) for words in self.verbs if words.startswith(prefix))
        names = dict.fromkeys(rest.split()[0] for rest in rests)
        return {name: Command(prefix + name, self.verbs) for name in names}
