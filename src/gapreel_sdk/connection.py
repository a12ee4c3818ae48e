"""One connection to the daemon, and as much of HTTP/1.1 as the daemon's answers use.

`http.client` loads the `email` and `ssl` packages, which would be a third of a short verb's time.
It would also reconnect by itself, and so skip the daemon's proof.
"""

from __future__ import annotations

import json
import socket
from collections.abc import Mapping
from io import IOBase
from typing import Any, BinaryIO

HOST = "127.0.0.1"
_MOST_HEADERS, _LONGEST_LINE = 100, 8192


class Connection:
    def __init__(self, port: int, timeout_s: float) -> None:
        self.port = port
        self.sock = socket.socket()
        self.is_kept_open = True
        try:
            self.sock.settimeout(timeout_s)
            self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.sock.connect((HOST, port))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.sock.close()

    def get(self, path: str, *, most_bytes: int) -> Any:
        self._send(f"GET {path}", {})
        return self._answer(most_bytes)

    def post(self, path: str, headers: Mapping[str, str], body: bytes) -> Any:
        """The headers' values must be percent-encoded already."""
        own = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        self._send(f"POST {path}", {**headers, **own}, body)
        return self._answer()

    def upgrade(self, path: str, headers: Mapping[str, str]) -> Any:
        """None if the daemon switches protocols, and else its refusal."""
        self._send(f"GET {path}", headers)
        try:
            # Unbuffered, since what follows the head belongs to the next protocol.
            with self.sock.makefile("rb", buffering=0) as stream:
                status, fields = _head(stream)
            if status.startswith(b"HTTP/1.1 101"):
                return None
            with self.sock.makefile("rb") as stream:
                return _body(stream, fields)
        except ValueError as error:
            raise ConnectionError(error) from None

    def _send(self, request: str, headers: Mapping[str, str], body: bytes = b"") -> None:
        lines = [f"{request} HTTP/1.1", f"Host: {HOST}:{self.port}"]
        lines += (f"{name}: {value}" for name, value in headers.items())
        self.sock.sendall("\r\n".join([*lines, "", ""]).encode() + body)

    def _answer(self, most_bytes: int | None = None) -> Any:
        """Its JSON, whatever its status. Raises ValueError if the daemon would not answer so."""
        with self.sock.makefile("rb") as stream:
            status, fields = _head(stream)
            closes = status.startswith(b"HTTP/1.0") or fields.get(b"connection") == b"close"
            self.is_kept_open = not closes
            return _body(stream, fields, most_bytes)


def _head(stream: IOBase) -> tuple[bytes, dict[bytes, bytes]]:
    if not (status := stream.readline(_LONGEST_LINE)):
        raise ConnectionResetError("it closed the connection without an answer")
    if not status.startswith(b"HTTP/1."):
        raise ValueError("the answer is not HTTP")
    fields: dict[bytes, bytes] = {}
    for _ in range(_MOST_HEADERS):
        if not (line := stream.readline(_LONGEST_LINE).strip()):
            return status, fields
        name, _, value = line.lower().partition(b":")
        fields[name] = value.strip()
    raise ValueError("the answer has too many headers")


def _body(stream: BinaryIO, fields: dict[bytes, bytes], most_bytes: int | None = None) -> Any:
    length = int(fields.get(b"content-length", -1))
    if length < 0 or (most_bytes and length > most_bytes):
        raise ValueError("the answer has no length, or too great a one")
    if len(body := stream.read(length)) < length:
        raise ValueError("the answer was cut off")
    return json.loads(body)
