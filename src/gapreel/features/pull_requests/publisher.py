"""Who is publishing when `gapreel pr comment` runs in a shell: the user, or an agent."""

from __future__ import annotations

import os
from typing import Any

from gapreel.harnesses.base.harness import every_harness
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import Wire

_NOT_GRANTED = ("approval_required", "scope_denied", "confirmation_unavailable")


class Publisher:
    """Calls the daemon as the agent whose shell this is, though the owner's token is at hand."""

    def __init__(self, wire: Wire) -> None:
        self._own = wire
        self._callers: dict[str, Wire] = {}

    def call(self, operation: str, **arguments: Any) -> Any:
        self._callers = self._callers or self._identify()
        # One agent can start another, and then each has to be allowed.
        *outer, inner = self._callers
        for name in outer:
            self._call_as(name, "pr_preflight", {})
        return self._call_as(inner, operation, arguments)

    def _identify(self) -> dict[str, Wire]:
        # Without --session, which could name a session other than this shell's.
        here = Wire(self._own.home, warn=lambda _: None)
        run_by = here.call("pr_preflight", {}, start=True)["run_by"]
        names = [
            harness.name
            for harness in every_harness().values()
            if os.environ.get(harness.session_variable) or os.environ.get(harness.shell_variable)
        ]
        # AI_AGENT is how many agents say that a command is theirs.
        names = names or list(filter(None, [run_by or os.environ.get("AI_AGENT", "")[:200]]))
        try:
            tokens = [here.call("agent_token", {"client": name}) for name in names]
        except GapreelError as error:
            if error.code != "scope_denied":
                raise
            tokens = []  # A script's token is held to its own scopes already.
        wires = {
            each["agent"]: Wire(here.home, self._own.session, each["token"]) for each in tokens
        }
        return wires or {"": self._own}

    def _call_as(self, name: str, operation: str, arguments: dict[str, Any]) -> Any:
        try:
            return self._callers[name].call(operation, arguments)
        except GapreelError as error:
            if name and error.code in _NOT_GRANTED:
                error.message = f"To post on a pull request, {name} needs the scope share:create."
                error.next = (
                    f"Ask your user to run `gapreel grants add {name} --scope share:create`, or "
                    "to post it from their own terminal. Do not grant it yourself."
                )
            raise
