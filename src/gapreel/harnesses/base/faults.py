"""What a harness's `faults.py` defines: how a hook makes a call fail, and what prevents that."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import JsonValue

from gapreel.harnesses.base.command_line import CommandLine
from gapreel.setup.user import User

Answer = dict[str, JsonValue]
"""What the hook prints before a call."""


class FaultDialect(ABC):
    unalterable: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Pairs of a tape's tool and the reason why no hook can make such a call fail."""
    shell_tool: ClassVar[str] = "Bash"
    """The one whose command can be replaced by a POSIX line."""

    @abstractmethod
    def in_its_place(self, command: str) -> Answer:
        """Runs this instead of the agent's command. It must leave every permission as it is."""

    def refusal(self, text: str) -> Answer:
        """The call is not made, and the model is given this as its error."""
        return before_call(permissionDecision="deny", permissionDecisionReason=text)

    @abstractmethod
    def obstacle(self, line: CommandLine, user: User) -> tuple[str, str] | None:
        """What would keep this command's hooks from answering, and the next step. Blocks."""


def before_call(**fields: JsonValue) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}
