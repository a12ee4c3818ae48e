"""The routes of the window: its files, which hold no data, and its sign-in."""

from __future__ import annotations

from starlette.requests import Request
from starlette.responses import Response

from gapreel.consent.audit import Audit
from gapreel.consent.sign_ins import SignIns
from gapreel.daemon.answers import success
from gapreel.daemon.routes import Access, Routes
from gapreel.window.assets import MEDIA_TYPES, assets
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import Result

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; media-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _SignedIn(Result):
    token: str


def add_page_routes(routes: Routes) -> None:
    @routes.http("/", Access.ANYONE, "GET")
    async def page(request: Request) -> Response:
        return _asset("index.html")

    @routes.http("/window/{name:path}", Access.ANYONE, "GET")
    async def asset(request: Request) -> Response:
        return _asset(request.path_params["name"])

    @routes.http("/sign-in", Access.ANYONE, "POST")
    async def sign_in(request: Request, audit: Audit, sign_ins: SignIns) -> Response:
        token = await sign_ins.sign_in((await request.body()).decode(errors="replace"))
        audit.note("window_signed_in")
        return success(_SignedIn(token=token))


def _asset(name: str) -> Response:
    if not (path := assets().get(name)):
        raise GapreelError("not_found", "The window has no such file.", "Reload the page.")
    return Response(path.read_bytes(), headers=_HEADERS, media_type=MEDIA_TYPES[path.suffix])
