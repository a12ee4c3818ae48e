"""The routes that give and send spans. Each is its operation, with arguments in the address."""

from __future__ import annotations

from dataclasses import replace

from fastapi import Request
from starlette.responses import Response

from gapreel.daemon.guard import session_key
from gapreel.daemon.perform import perform
from gapreel.daemon.routes import Access, Routes
from gapreel_sdk.operations import REC_OTLP_SEND, SESS_OTLP


def add_trace_routes(routes: Routes) -> None:
    @routes.http("/session/otlp", Access.TOKEN, "GET")
    async def spans(request: Request) -> Response:
        query = dict(request.query_params)
        if session := query.pop("session", None):
            request.scope["caller"] = replace(request.scope["caller"], session=session_key(session))
        return await perform(routes.services, SESS_OTLP, request, **query)

    @routes.http("/library/recordings/{recording_id}/otlp/send", Access.TOKEN, "POST")
    async def send(request: Request) -> Response:
        in_address = {**request.query_params, **request.path_params}
        return await perform(routes.services, REC_OTLP_SEND, request, **in_address)
