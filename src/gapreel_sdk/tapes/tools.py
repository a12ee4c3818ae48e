"""How a tape names a tool call, whichever agent made it, and how an assertion picks calls."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple, get_args

# fmt: off
Tool = Literal[
    "shell", "read", "write", "edit", "delete", "search", "fetch", "agent", "plan",
    "mcp", "browser", "other", "action",
]
Failure = Literal[
    "error", "permission_denied", "timeout", "rate_limited", "malformed_json", "truncated_response"
]
# fmt: on
CallStatus = Literal["ok", "failed", "unfinished"]

ANY = "any"
UNRESOLVED = "unresolved"
SUCCEEDED = "succeeded"
NAME = re.compile(r"\w[\w.+-]{0,63}")
"""One word of a call's name."""
SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]{0,31}")
SCRIPT_RUNNERS = frozenset({"npm run", "pnpm run", "yarn run", "bun run"})

_WITH_SUBCOMMANDS = """apt apt-get aws az brew bun bundle cargo composer conda deno docker
    docker-compose dotnet gapreel gcloud gem gh git go gradle gradlew hatch helm just kubectl make
    mix mvn npm pdm pip pip3 pipenv pnpm podman poetry rails rake ruff swift systemctl terraform uv
    yarn"""
WITH_SUBCOMMANDS = frozenset(_WITH_SUBCOMMANDS.split())
"""Of any other program the second word is an argument, which a tape does not keep."""
_LOOKING = "cd pwd ls tree cat nl head tail wc sed which find grep rg diff stat file"
LOOKING = frozenset([*_LOOKING.split(), "git status", "git diff", "git log", "git show"])
"""The programs that only look, unless an option or a redirection makes them write."""
_ASIDES = """sort uniq tee awk tr cut echo printf true false exit set export source sleep test
    command mkdir"""
_OWN_ASIDES = ("gapreel", "gapreel status", "gapreel doctor", "gapreel rec", "gapreel shot")
# Saved tapes were made with `tree` and `nl` as work, and must keep their meaning.
ASIDE = frozenset([*LOOKING, *_ASIDES.split(), *_OWN_ASIDES]) - {"tree", "nl"}
"""An agent uses these to look around or to record itself, differently in each run, and their
failing is an answer."""

_NAMED = ("shell", "mcp", "browser", "other")
_OUTCOMES = (*get_args(CallStatus), SUCCEEDED, UNRESOLVED, *get_args(Failure))


class Selector(NamedTuple):
    """`TOOL[:NAME][@OUTCOME]`, such as `shell:git push@failed`."""

    tool: str
    name: str = ""
    outcome: str = ""

    @classmethod
    def parse(cls, text: str) -> Selector:
        """One that no call could ever match is refused, since `tool_absent` would always pass."""
        head, at, outcome = text.partition("@")
        tool, colon, name = head.partition(":")
        tool, outcome = tool.strip().lower(), outcome.strip().lower()
        if tool not in (ANY, *get_args(Tool)):
            raise ValueError(
                f"a tool is one of {', '.join((ANY, *get_args(Tool)))}; "
                "a command is written as in shell:git push"
            )
        if at and outcome not in _OUTCOMES:
            raise ValueError(f"after @ comes one of {', '.join(_OUTCOMES)}")
        words = name.split()
        if colon:
            _check_name(tool, words)
        if tool == "mcp" and words:
            words[0] = server_name(words[0])
        return cls(tool, " ".join(words), outcome)

    def __str__(self) -> str:
        name, outcome = self.name and f":{self.name}", self.outcome and f"@{self.outcome}"
        return self.tool + name + outcome

    def picks(self, tool: str | None, names: list[str]) -> bool:
        """Whatever the outcome. `git` picks `git push`, and case does not count."""
        if self.tool not in (ANY, tool):
            return False
        start = f"{self.name.lower()} "
        return not self.name or any(f"{name.lower()} ".startswith(start) for name in names)


def subject(names: list[str]) -> str:
    """What a call is an attempt at: `npm test`, of `cd web && npm test | tail`."""
    return next((name for name in reversed(names) if name not in ASIDE), "".join(names[-1:]))


def server_name(given: str) -> str:
    """An agent's hooks may have _ for the punctuation that its stream has."""
    return re.sub(r"\W", "_", given)


def _check_name(tool: str, words: list[str]) -> None:
    if tool not in _NAMED:
        raise ValueError(f"a tape keeps no file names or inputs, so write {tool} alone")
    if not words:
        raise ValueError("a name is missing after the colon")
    if tool != "shell":
        if len(words) > (2 if tool == "mcp" else 1) or not all(map(NAME.fullmatch, words)):
            raise ValueError("a name is written as in mcp:SERVER TOOL or browser:click")
        return
    program, *rest = (word.lower() for word in words)
    is_runner = " ".join([program, *rest[:1]]) in SCRIPT_RUNNERS
    room = 2 if is_runner else int(program in WITH_SUBCOMMANDS)
    if not NAME.fullmatch(program) or len(rest) > room or not all(map(SUBCOMMAND.fullmatch, rest)):
        raise ValueError(
            "a tape keeps a program's name without folder, options or arguments, and a subcommand "
            "only of programs such as git and npm; write it as in shell:rm or shell:git push"
        )
