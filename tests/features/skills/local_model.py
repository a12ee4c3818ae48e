"""An OpenAI-compatible chat model on loopback, which gives the answers that it is handed."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.serving import serving

GOOD = {
    "description": "Publishes the shop. Use when asked for a release.",
    "when_to_use": "When a version is ready.",
    "steps": {"2": "Raise the version"},
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, asked))
        answer = self.server.answers.pop(0)
        if answer is None:
            self.rfile.read(1)  # Until the caller gives up.
            return
        content = json.dumps(answer) if isinstance(answer, dict) else answer
        body = json.dumps({"choices": [{"message": {"content": content}}]}).encode()
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def local_model():
    """An answer is an object, a text, an HTTP status, or None for silence."""
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), _Handler)) as server:
        server.answers, server.asked = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        yield server
