"""A loopback server for pages that a test writes, under two site names."""

import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support.serving import serving


class Pages(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = {}
        self.asked = []

    def add(self, html, *, other_site=False, path=None):
        """The page's URL. `?delay=SECONDS` slows its answer."""
        path = path or f"/{len(self.pages)}"
        self.pages[path] = f"<!doctype html><meta charset=utf-8>{html}"
        return self.url(path, other_site=other_site)

    def redirect(self, to):
        return self.url(f"/?{urlencode({'to': to})}")

    def url(self, path, *, other_site=False):
        return f"http://{'localhost' if other_site else '127.0.0.1'}:{self.server_port}{path}"

    def handle_error(self, *_):
        """A browser that navigates away hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.asked.append(url.path)
        time.sleep(float(parse_qs(url.query).get("delay", [0])[0]))
        page = self.server.pages.get(url.path)
        to = parse_qs(url.query).get("to")
        self.send_response(302 if to else 200 if page else 404)
        if to:
            self.send_header("Location", to[0])
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((page or "").encode())

    def do_POST(self):
        self.server.asked.append(self.path)
        self.send_error(501)

    def log_message(self, *_):
        pass


def pages():
    return serving(Pages())
