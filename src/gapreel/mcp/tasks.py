"""The tasks extension, which the `mcp` package does not implement. Tasks live in this process."""

from __future__ import annotations

import asyncio
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from mcp import MCPError, types
from mcp.server import Server

from gapreel.mcp.call import Call
from gapreel.mcp.identity import Request
from gapreel.mcp.opening import BY_DISCOVERY, TASKS

_TTL_MS = 3_600_000
_POLL_MS = 500
# Each holds a thread in a long poll, and ordinary calls need theirs.
_MOST_AT_WORK = 16


class _Named(types.RequestParams):
    task_id: str


def declared(request: Request) -> bool:
    capabilities = request.session.client_capabilities
    extensions = capabilities and capabilities.extensions
    return request.protocol_version >= BY_DISCOVERY and TASKS in (extensions or ())


class _Task:
    def __init__(self, call: Call) -> None:
        self.id = str(uuid4())
        self.call = call
        self.created = self._updated = datetime.now(UTC)
        self._state = self._present_state(working=True)
        self.work = asyncio.create_task(call.finish())

    def described(self) -> dict[str, Any]:
        if (state := self._present_state(working=not self.work.done())) != self._state:
            self._state, self._updated = state, datetime.now(UTC)
        return {
            "taskId": self.id,
            "createdAt": self.created.isoformat(timespec="milliseconds"),
            "lastUpdatedAt": self._updated.isoformat(timespec="milliseconds"),
            "ttlMs": _TTL_MS,
            "pollIntervalMs": _POLL_MS,
            **state,
        }

    def _present_state(self, *, working: bool) -> dict[str, Any]:
        if working:
            # Not input_required, even for a question: the client is not who may answer it.
            return {"status": "working", "statusMessage": self.call.waiting_for}
        if self.work.cancelled():
            return {"status": "cancelled"}
        if fault := self.work.exception():
            message = f"Gapreel met a fault of its own ({type(fault).__name__})."
            error = {"code": types.INTERNAL_ERROR, "message": message}
            return {"status": "failed", "statusMessage": message, "error": error}
        result = self.call.result.model_dump(mode="json", by_alias=True, exclude_none=True)
        return {"status": "completed", "result": result}


class Tasks:
    def __init__(self, server: Server[Any]) -> None:
        self._tasks: dict[str, _Task] = {}
        server.extensions[TASKS] = {}
        server.add_request_handler("tasks/get", _Named, self._get)
        server.add_request_handler("tasks/update", _Named, self._update)
        server.add_request_handler("tasks/cancel", _Named, self._cancel)

    @property
    def have_room(self) -> bool:
        return sum(not task.work.done() for task in self._tasks.values()) < _MOST_AT_WORK

    def begin(self, call: Call) -> dict[str, Any]:
        expiry = datetime.now(UTC) - timedelta(milliseconds=_TTL_MS)
        self._tasks = {
            task.id: task
            for task in self._tasks.values()
            if task.created > expiry or not task.work.done()
        }
        task = _Task(call)
        self._tasks[task.id] = task
        return {"resultType": "task", **task.described()}

    async def _get(self, request: Request, named: _Named) -> dict[str, Any]:
        return self._find(request, named).described()

    async def _update(self, request: Request, named: _Named) -> dict[str, Any]:
        """No task asks for input, and the extension has answers to nothing ignored."""
        self._find(request, named)
        return {}

    async def _cancel(self, request: Request, named: _Named) -> dict[str, Any]:
        task = self._find(request, named)
        if task.work.cancel():
            await asyncio.wait([task.work])
            await task.call.call_off()
        return {}

    def _find(self, request: Request, named: _Named) -> _Task:
        if not declared(request):
            raise MCPError(
                types.MISSING_REQUIRED_CLIENT_CAPABILITY,
                f"The request does not declare {TASKS}.",
                {"requiredCapabilities": {"extensions": {TASKS: {}}}},
            )
        if named.task_id not in self._tasks:
            raise MCPError(
                types.INVALID_PARAMS,
                "There is no such task: it has expired, or the server has restarted. "
                "Repeat the tool call.",
            )
        return self._tasks[named.task_id]
