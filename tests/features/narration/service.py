"""A loopback stand-in for a speech endpoint and for the hub. It speaks each line as a tone."""

import io
import json
import threading
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

KEY = "sk-test-9f8e7d6c5b4a"


def tone(length_ms, level=9000, rate=22_050):
    """In stereo at another rate than the reel's, with the open length of a streamed WAV."""
    samples = level * np.sin(np.arange(length_ms * rate // 1000) * 2 * np.pi * 440 / rate)
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").repeat(2).tobytes())
    wav = bytearray(data.getvalue())
    wav[4:8] = wav[40:44] = b"\xff" * 4
    return bytes(wav)


def length_of(text):
    return 100 * len(text)


def speak(text):
    return 200, tone(length_of(text))


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reset(self):
        self.asked, self.files, self.answer = [], {}, speak

    @property
    def texts(self):
        return [body["input"] for _, _, body in self.asked]

    def handle_error(self, *_):
        """A cancelled export hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        self._send(*self.server.answer(body["input"]))

    def do_GET(self):
        self._send(*self.server.files.get(self.path, (404, b"")))

    def _send(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
