"""Calling the daemon as the agent, never as the owner."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gapreel.mcp.tools import Tool
from gapreel_sdk import operations as o
from gapreel_sdk.client import AsyncClient
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.wire import Wire

_SCRIPT_BEARER = "Bearer gpr_"
_TRADED: dict[tuple[str, str], str] = {}
"""An agent's token follows from the owner's and the client's name, so it is asked for once."""
_SAME_AS_A_VERB = re.compile(r" \(`gapreel [^`]*`\)")


@dataclass(frozen=True)
class Link:
    """One request's way to the daemon. Cancelling a call closes its connection."""

    home: Home
    client: str
    session: str

    async def call(
        self, operation: Tool, arguments: Mapping[str, Any], *, start: bool = False
    ) -> dict[str, Any]:
        try:
            async with self._open(await self._token(start), start) as daemon:
                data: dict[str, Any] = await daemon.call(operation.name, arguments)
                return data
        except GapreelError as error:
            error.next = advice_for_agent(error, self.home)
            raise

    async def holds(self, scope: str) -> bool:
        """Finds out without the user being asked for it."""
        status = await self.call(o.GAPREEL_STATUS, {})
        return scope in (status["permissions"].get("scopes") or ())

    async def _token(self, start: bool) -> str:
        try:
            bearer = Wire(self.home).headers()["Authorization"]
        except GapreelError:
            bearer = ""  # The owner's token appears when the first daemon starts.
        if bearer.startswith(_SCRIPT_BEARER):
            return bearer.removeprefix("Bearer ")
        if not bearer or (bearer, self.client) not in _TRADED:
            async with self._open(None, start) as owner:
                _TRADED[bearer, self.client] = (await owner.agent_token(self.client)).token
        return _TRADED[bearer, self.client]

    def _open(self, token: str | None, start: bool) -> AsyncClient:
        return AsyncClient(session=self.session, home=self.home.path, token=token, autostart=start)


def advice_for_agent(error: GapreelError, home: Home) -> str:
    """An error's next step. At the command line, an agent would be acting as the owner."""
    if error.code == "unauthorized":
        return "Ask your user for access."
    if error.code == "disk_full":
        return "Ask your user to free some space, then repeat the call."
    if home.settings.name in error.message:
        return "Ask your user to mend that file, then repeat the call."
    advice = _SAME_AS_A_VERB.sub("", error.next)
    if owners := re.findall(r"`gapreel (?!run`|pr comment)[^`]*`", advice):
        return f"{advice} Leave {' and '.join(dict.fromkeys(owners))} to your user."
    return advice
