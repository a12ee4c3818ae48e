"""One tool call, seen through a question to the user or a render to its real result."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from mcp import types

from gapreel.mcp import answers
from gapreel.mcp.link import Link
from gapreel.mcp.readers import Reader
from gapreel.mcp.tools import Tool
from gapreel_sdk import operations as o
from gapreel_sdk.errors import GapreelError

_APPROVAL_WAIT_MS = 30_000
_PROGRESS_EVERY_MS = 1000


class Call:
    def __init__(self, link: Link, tool: Tool, arguments: dict[str, Any], reader: Reader) -> None:
        self._link = link
        self._tool = tool
        self._arguments = arguments
        self._reader = reader
        self._data: dict[str, Any] = {}
        self._error: GapreelError | None = None

    async def attempt(self, *, start: bool = False) -> None:
        try:
            self._data = await self._link.call(self._tool, self._arguments, start=start)
            self._error = None
        except GapreelError as error:
            self._error = error

    @property
    def result(self) -> types.CallToolResult:
        """The answer so far, which a client without tasks gets at once."""
        if self._error:
            return answers.failure(self._error)
        data = self._data
        if self._tool is o.BROWSER_SNAPSHOT:
            data = self._reader.fitted(data, int(self._arguments.get("offset", 0)))
        return answers.success(self._tool, data, self._reader)

    @property
    def waiting_for(self) -> str | None:
        """In words for the client's user. None once the result is final."""
        if self._question:
            return "Waiting for the user to answer in Gapreel."
        if self._export_id:
            return f"Rendering: {self._data['progress']:.0%}."
        return None

    async def finish(self) -> None:
        """Never starts the daemon: one that has gone was stopped, and has forgotten the work."""
        try:
            await self._await_answers()
            while export_id := self._export_id:
                asked = {"export_id": export_id, "wait_ms": _PROGRESS_EVERY_MS}
                self._data = await self._link.call(o.EXPORT_GET, asked)
        except GapreelError as error:
            self._error = error

    async def call_off(self) -> None:
        """Stop the render, if the agent may: giving up is no reason to ask the user for more."""
        with suppress(GapreelError):
            if (export_id := self._export_id) and await self._link.holds("rec:write"):
                await self._link.call(o.EXPORT_CANCEL, {"export_id": export_id})

    @property
    def _question(self) -> str | None:
        if self._error and self._error.code in ("approval_required", "scope_denied"):
            approval_id: str | None = self._error.details.get("approval", {}).get("approval_id")
            return approval_id
        return None

    @property
    def _export_id(self) -> str | None:
        if not self._error and self._tool is o.REC_EXPORT and self._data["status"] == "rendering":
            return str(self._data["export_id"])
        return None

    async def _await_answers(self) -> None:
        """One answer can lead to another question, such as a confirmation after a grant."""
        while question := self._question:
            asked = {"approval_id": question, "wait_ms": _APPROVAL_WAIT_MS}
            state = (await self._link.call(o.APPROVAL_WAIT, asked))["state"]
            if state == "pending":
                continue
            if state == "withdrawn":
                # Repeating the call would ask the user who has just said stop.
                raise GapreelError(
                    "control_stopped",
                    "The request was withdrawn: the user stopped this agent, or Gapreel closed.",
                    "Do not repeat it. Ask your user what they want.",
                )
            # The daemon words a denial or an expiry too.
            await self.attempt()
            if state != "allowed":
                return
