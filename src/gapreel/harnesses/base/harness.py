"""The facts about one coding agent, and loading the parts of each."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from inspect import getmembers, isclass
from typing import Literal, TypeVar, cast

from gapreel.harnesses import NAMES, folder_of, names_with

T = TypeVar("T")


@dataclass(frozen=True)
class Harness:
    name: str
    """As the registry, journals and grants have it."""
    label: str
    programs: tuple[str, ...]
    """Its commands. The first also names its stream."""
    mcp_name: str = ""
    """What it tells an MCP server that it is called, if that is none of its other names."""
    shows_mcp_data: bool = False
    """Whether it gives its model a result's `structuredContent`, instead of the text or as well."""
    mcp_call_key: str = ""
    """In the `_meta` of each MCP call that its model makes, if it marks them."""
    most_result_bytes: int | None = None
    """Of an MCP result that it passes on whole, if Gapreel does not have it raise that limit."""
    most_result_lines: int | None = None

    tools: Mapping[str, str] = field(default_factory=dict)
    """For a `ToolKind`, its tools, between spaces. Plain names such as `bash` need no entry."""
    argument_names: Mapping[str, dict[str, str]] = field(default_factory=dict)
    """For a tool, the `names` of its `ToolShape`."""
    bookkeeping: str = ""
    """A pattern for the tools that serve the agent itself, and do nothing to the work."""
    synonyms: tuple[set[str], ...] = ()
    """Its hooks, stream and transcript, or two of its releases, may name one tool differently."""
    shares_call_ids: bool = False
    """Whether its stream and its hooks give a call the same id."""
    overlaps_calls: bool = False
    """Whether it runs all the calls of one answer at once, and tells their true times."""
    keeps_cd: bool = False
    """Whether each command begins in the folder where the last one ended."""
    stream_lacks: tuple[Literal["subagents", "patches", "workdirs", "session"], ...] = ()

    folder: str = ""
    """Where in the user's home it keeps settings, skills and transcripts."""
    folder_variable: str = ""
    below_variable: str = ""
    """Where the folder is within the one that the variable names, if it is not that one."""
    reads_shared_skills: bool = False
    """Whether it looks in `~/.agents/skills` itself."""
    warns_of_twin_skills: bool = False
    """It needs no copy of a skill in its own folder, and may complain of one."""
    session_variable: str = ""
    shell_variable: str = ""
    """Set for the commands that it runs, if `session_variable` may not be."""
    names_session_in_calls: bool = False
    """One process serves many sessions, so each MCP call says whose it is."""
    session_prefixes: tuple[str, ...] = ()
    """Of the other variables that tie a program to a session. The user's settings are not such."""

    @property
    def program(self) -> str:
        return self.programs[0]


def every_harness() -> dict[str, Harness]:
    """By name."""
    return {name: _harness(name) for name in NAMES}


def harness_named(name: str | None) -> Harness:
    """A journal may name no agent, or one that is not known. Then nothing is known of it."""
    return every_harness().get(name or "") or Harness("", "", programs=("",))


def load_parts(part: str, base: Callable[..., T]) -> list[tuple[Harness, type[T]]]:
    """Each harness that has the part, with the subclass of `base` that it defines there."""
    found = _parts(part, base, tuple(NAMES))
    return cast("list[tuple[Harness, type[T]]]", [*found])


@cache
def _harness(name: str) -> Harness:
    return cast("Harness", import_module(f"gapreel.harnesses.{folder_of(name)}").HARNESS)


@cache
def _parts(part: str, base: type, _names: tuple[str, ...]) -> list[tuple[Harness, type]]:
    """Every hook asks, so they are found once for the names that are registered."""
    found = []
    for name in names_with(part):
        module = import_module(f"gapreel.harnesses.{folder_of(name)}.{part}")
        classes = (each for _, each in getmembers(module, isclass) if base in each.__mro__)
        [own] = (each for each in classes if each.__module__ == module.__name__)
        found.append((_harness(name), own))
    return found
