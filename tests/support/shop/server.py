"""The shop's server: sessions, carts and orders, all in memory."""

import mimetypes
import secrets
import sys
import time
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from functools import partial
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.support.serving import serving
from tests.support.shop import stock, views

_STATIC = {f"/static/{file.name}": file for file in Path(__file__).with_name("static").iterdir()}


class Upload(NamedTuple):
    name: str
    content: bytes


class Request(NamedTuple):
    method: str
    path: str
    fields: dict[str, str | Upload]
    """From the query and the body."""


class Answer(NamedTuple):
    body: str = ""
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()
    type: str = "text/html"


@dataclass
class Visit:
    cart: list[str] = field(default_factory=list)
    orders: list[stock.Order] = field(default_factory=stock.past_orders)


def _redirect(path, *headers):
    return Answer(status=303, headers=(("Location", path), *headers))


class Shop(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, delay_s, placing_s):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.other_url = f"http://localhost:{self.server_port}"
        self.requests = []
        self.delay_s = delay_s
        self.placing_s = placing_s
        self.layers = []
        """Each takes a request and the layers before it, as `serve`, and gives the answer."""
        self._visits = {}

    def answer(self, request, session):
        self.requests.append(request)
        time.sleep(self.delay_s)
        serve = partial(self._serve, session=session)
        for layer in self.layers:
            serve = partial(layer, serve=serve)
        return serve(request)

    def _serve(self, request, session):
        match request.method, request.path:
            case "GET", path if path in _STATIC:
                return Answer(_STATIC[path].read_text("utf-8"), type=mimetypes.guess_type(path)[0])
            case "GET", "/login":
                return Answer(views.login())
            case "POST", "/login":
                return self._sign_in(request.fields)
            case "GET", "/card":
                return Answer(views.card())
            case "GET", "/bank":
                return Answer(views.bank())
            case "POST", "/beacon":
                return Answer(status=204)
        visit = self._visits.get(session)
        return self._serve_customer(request, visit) if visit else _redirect("/login")

    def handle_error(self, request, client_address):
        # A browser that navigates away hangs up.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def _serve_customer(self, request, visit):
        match request.method, request.path:
            case "GET", "/" | "/products":
                return Answer(views.products(visit.cart))
            case "POST", "/cart" if request.fields.get("item") in stock.PRODUCTS:
                visit.cart.append(request.fields["item"])
                return _redirect("/products")
            case "POST", "/remove" if request.fields.get("item") in visit.cart:
                visit.cart.remove(request.fields["item"])
                return _redirect("/cart")
            case "GET", "/checkout" if visit.cart:
                framed = request.fields.get("card") == "framed"
                return Answer(views.checkout(visit.cart, self.other_url, framed))
            case "GET", "/cart" | "/checkout":
                return Answer(views.basket(visit.cart))
            case "POST", "/orders":
                return self._place_order(request.fields, visit)
            case "GET", "/confirmation":
                return Answer(views.confirmation(visit.orders[-1], visit.cart))
            case "GET", "/orders":
                return Answer(views.orders(visit.orders, visit.cart))
        return Answer(views.not_found(), 404)

    def _sign_in(self, fields):
        email = fields.get("email", "")
        if (email, fields.get("password")) != (stock.EMAIL, stock.PASSWORD):
            return Answer(views.login(email, "Wrong email or password."), 403)
        session = secrets.token_hex(16)
        self._visits[session] = Visit()
        return _redirect("/products", ("Set-Cookie", f"session={session}; HttpOnly; SameSite=Lax"))

    def _place_order(self, fields, visit):
        time.sleep(self.placing_s)
        given = [fields.get(name, "").replace(" ", "") for name in ("number", "expiry", "code")]
        if given != [stock.CARD.replace(" ", ""), stock.EXPIRY, stock.SECURITY_CODE]:
            return Answer("Your card was declined.", 402, type="text/plain")
        if fields.get("otp") != stock.ONE_TIME_CODE:
            return Answer("Your bank did not accept the code.", 402, type="text/plain")
        number, city = visit.orders[-1].number + 1, fields.get("city", "")
        visit.orders.append(stock.Order(number, stock.TODAY, tuple(visit.cart), city, "Placed"))
        visit.cart.clear()
        return Answer(status=201)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        request = Request(self.command, url.path, dict(parse_qsl(url.query)) | self._form())
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        answer = self.server.answer(request, cookie and cookie.value)
        body = answer.body.encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", f"{answer.type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=3600" if url.path in _STATIC else "no-store")
        for header in answer.headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass

    def _form(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get_content_type() != "multipart/form-data":
            return dict(parse_qsl(body.decode()))
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        fields = {}
        for part in message_from_bytes(head + body, policy=policy.HTTP).iter_parts():
            name = part.get_param("name", header="content-disposition")
            content, file = part.get_payload(decode=True), part.get_filename()
            fields[name] = Upload(file, content) if file else content.decode()
        return fields


def shop(delay_s=0.0, placing_s=0.3):
    """A running `Shop`, with `url`, `other_url` (another site, same server) and `requests`.

    Every answer waits `delay_s`, and the spinner turns for `placing_s` more. Each sign-in has a
    cart and orders of its own. `/checkout?card=framed` puts the card form in a cross-site frame.
    """
    return serving(Shop(delay_s, placing_s))
