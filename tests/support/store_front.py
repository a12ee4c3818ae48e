"""A loopback door to the tests' store, at which a test can refuse or hold chosen requests."""

import http.client
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.serving import serving


class _Forward(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def forward(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            return
        if answer := self.server.rule(self.command, self.path):
            (status, content), headers = answer, []
        else:
            del self.headers["Expect"]
            with closing(http.client.HTTPConnection(self.server.behind)) as store:
                store.request(self.command, self.path, body, dict(self.headers))
                reply = store.getresponse()
                status, content, headers = reply.status, reply.read(), reply.getheaders()
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_DELETE = forward


def refusal(status, code, message=""):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


@contextmanager
def front_of(store):
    """Its `rule(method, path)` gives a status and a body to answer with, or None to forward."""
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), _Forward)) as server:
        server.behind = store.endpoint.removeprefix("http://")
        server.endpoint = f"http://127.0.0.1:{server.server_port}"
        server.rule = lambda method, path: None
        yield server
