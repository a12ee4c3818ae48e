"""A collector on loopback that answers as it is told, for what a real one will not do on demand."""

import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp

from tests.support.serving import serving

PROTOBUF = {"Content-Type": "application/x-protobuf"}
TAKEN = (200, PROTOBUF, b"")


def partly(rejected, message):
    answer = otlp.ExportTraceServiceResponse()
    answer.partial_success.rejected_spans = rejected
    answer.partial_success.error_message = message
    return 200, PROTOBUF, answer.SerializeToString()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.at = time.time()
        self.server.requests.append(self)
        answer = self.server.answers.pop(0) if self.server.answers else TAKEN
        with suppress(OSError):
            if callable(answer):
                answer(self)
                return
            status, headers, body = answer
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass

    @property
    def spans(self):
        [resource] = otlp.ExportTraceServiceRequest.FromString(self.body).resource_spans
        return list(resource.scope_spans[0].spans)


@contextmanager
def collector():
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), _Handler)) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.answers = [], []
        yield server
