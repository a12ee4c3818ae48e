"""The application: every route behind the guard. The tools' come from the operations table."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from gapreel.daemon.answers import success
from gapreel.daemon.events import serve_events
from gapreel.daemon.extension import ExtensionSockets
from gapreel.daemon.feed import Feeds
from gapreel.daemon.files import add_file_routes
from gapreel.daemon.fitness import Fitness
from gapreel.daemon.guard import Guard, session_key
from gapreel.daemon.openapi import describe
from gapreel.daemon.page import add_page_routes
from gapreel.daemon.perform import perform
from gapreel.daemon.relay import serve_relay
from gapreel.daemon.routes import Access, Routes
from gapreel.features import services as s
from gapreel_sdk.operations import GAPREEL_STATUS, REC_OTLP_SEND, REPORT_ISSUE, SESS_OTLP, find
from gapreel_sdk.results import Result
from gapreel_sdk.wire import identity_proof


class _Greeting(Result):
    proof: str
    outdated: str | None = None


def build_app(services: s.Services, key: str, fitness: Fitness | None = None) -> Guard:
    routes = Routes(services)

    @routes.http("/hello", Access.ANYONE, "GET")
    async def hello(request: Request, daemon: s.DaemonState, sign_ins: s.SignIns) -> Response:
        nonce = request.query_params.get("nonce", "")
        if fitness:
            if "replace" in request.query_params:
                fitness.make_way()
            fitness.require_serving()
        if window_id := request.query_params.get("window"):
            return success(_Greeting(proof=sign_ins.proof(window_id, nonce, daemon.port)))
        greeting = _Greeting(proof=identity_proof(key, nonce, daemon.port))
        # A hook has nobody to tell, and no time to spare.
        if fitness and "hook" not in request.query_params and (notice := fitness.check_install()):
            greeting.outdated = notice
        return success(greeting)

    @routes.http("/tools/{name}", Access.TOKEN, "POST")
    async def tool(request: Request) -> Response:
        operation = find(request.path_params["name"])
        if fitness and operation is GAPREEL_STATUS:
            fitness.check_install(thorough=True)
        return await perform(services, operation, request)

    @routes.http("/issues", Access.TOKEN, "POST")
    async def issue(request: Request) -> Response:
        return await perform(services, REPORT_ISSUE, request)

    @routes.http("/session/otlp", Access.TOKEN, "GET")
    async def spans(request: Request) -> Response:
        query = dict(request.query_params)
        if session := query.pop("session", None):
            key = session_key(session)
            request.scope["caller"] = replace(
                request.scope["caller"], session=key, given_session=key
            )
        return await perform(services, SESS_OTLP, request, **query)

    @routes.http("/library/recordings/{recording_id}/otlp/send", Access.TOKEN, "POST")
    async def send(request: Request) -> Response:
        in_address = {**request.query_params, **request.path_params}
        return await perform(services, REC_OTLP_SEND, request, **in_address)

    @routes.http("/hooks/{client}", Access.OWNER, "POST")
    async def hook(request: Request, caller: s.Caller, hooks: s.Hooks) -> Response:
        client, query = request.path_params["client"], dict(request.query_params)
        answer = await hooks.hear(caller, client, query, await request.body())
        return JSONResponse(answer) if answer else success(Result())

    @routes.http("/openapi.json", Access.TOKEN, "GET")
    async def openapi(request: Request) -> Response:
        return JSONResponse(describe())

    routes.socket("/events", Access.OWNER, serve_events)
    routes.socket("/feed", Access.TOKEN, services[Feeds].serve)
    routes.socket("/cdp", Access.TOKEN, serve_relay)
    routes.socket(
        "/extension", Access.EXTENSION, partial(services[ExtensionSockets].serve, key=key)
    )
    add_file_routes(routes)
    add_page_routes(routes)
    return Guard(routes)
