"""The server: a handler for each MCP method, on stdio."""

from __future__ import annotations

import asyncio
from typing import Any

from mcp import MCPError, types
from mcp.server import Server

from gapreel.mcp import answers, prompts, resources, tasks
from gapreel.mcp.call import Call
from gapreel.mcp.handshake import serve_stdio
from gapreel.mcp.identity import Request, client_name, session_key
from gapreel.mcp.instructions import instructions
from gapreel.mcp.link import Link
from gapreel.mcp.opening import NAME
from gapreel.mcp.readers import reader_of
from gapreel.mcp.stdio import Stdio
from gapreel.mcp.tools import Toolset, arguments_for
from gapreel_sdk import operations as o
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.version import __version__


def serve(home: Home, session: str | None, profile: str | None, stdio: Stdio) -> None:
    """Returns when the client closes stdin."""
    tools = Toolset(profile)

    def link(request: Request) -> Link:
        return Link(home, client_name(request), session_key(request, session))

    async def list_tools(request: Request, _: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": tools.described})

    async def call_tool(
        request: Request, asked: types.CallToolRequestParams
    ) -> types.CallToolResult | dict[str, Any]:
        try:
            tool = tools.find(asked.name)
        except GapreelError as error:
            message = f"{error.message} {error.next}"
            raise MCPError(types.INVALID_PARAMS, message, error.envelope()) from None
        try:
            arguments = arguments_for(tool, asked.arguments or {})
        except GapreelError as error:
            return answers.failure(error)
        may_defer = tasks.declared(request) and deferred.have_room
        if may_defer and tool is o.REC_EXPORT:
            arguments.setdefault("wait_ms", 0)
        call = Call(link(request), tool, arguments, reader_of(request))
        await call.attempt(start=True)
        if may_defer and call.waiting_for and deferred.have_room:
            return deferred.begin(call)
        return call.result

    async def list_prompts(request: Request, _: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=prompts.described(tools))

    async def get_prompt(_: Request, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        return prompts.filled(tools, asked.name, asked.arguments or {})

    server: Server[Any] = Server(
        NAME,
        version=__version__,
        instructions=instructions(tools),
        on_list_tools=list_tools,
        on_list_resources=lambda request, _: resources.latest(link(request)),
        on_list_resource_templates=lambda *_: resources.templates(),
        on_read_resource=lambda request, asked: resources.read(link(request), asked.uri),
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    # The constructor's type for this handler leaves no room for a task.
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    # Taken before tasks are added: the `initialize` handshake's versions cannot carry them.
    handshake = server.create_initialization_options()
    deferred = tasks.Tasks(server)

    async def run() -> None:
        try:
            await serve_stdio(server, handshake, stdio)
        except* BrokenPipeError:
            pass  # The client left before an answer, which is no fault.

    asyncio.run(run())
