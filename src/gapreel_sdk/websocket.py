"""A blocking WebSocket to the daemon, with as much of RFC 6455 as the daemon uses.

Loading the `websockets` package would be half of what `gapreel run` adds to a short command.
"""

from __future__ import annotations

import os
import socket
import struct
import threading
from binascii import b2a_base64
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import BinaryIO, Self

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import Wire

_TEXT, _BINARY, _CLOSE, _PING, _PONG = 1, 2, 8, 9, 10
_IS_LAST = _IS_MASKED = 0x80
_MASK = bytes(4)
"""It changes nothing. Masking protects proxies, and the daemon has proved that there is none."""
_CLOSING_S = 1


def open_socket(wire: Wire, path: str, *, start: bool = False) -> WebSocket:
    """On a connection where the daemon has proved itself."""
    connection = wire.connect(start=start)
    try:
        headers = wire.headers() | {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": b2a_base64(os.urandom(16), newline=False).decode(),
        }
        if refusal := connection.upgrade(path, headers):
            raise GapreelError.from_envelope(refusal)
    except BaseException:
        connection.close()
        raise
    return WebSocket(connection.sock)


class WebSocket:
    """One thread may send while another receives. Once it is closed, both raise `OSError`."""

    def __init__(self, sock: socket.socket) -> None:
        sock.settimeout(None)
        self._sock = sock
        self._sending = threading.Lock()
        self._received = SimpleQueue[str | None]()
        # It reads at once, since the reset that follows a refusal can take the refusal with it.
        self._reader = threading.Thread(target=self._read, name="websocket", daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, message: str | bytes) -> None:
        if isinstance(message, str):
            self._send(_TEXT, message.encode())
        else:
            self._send(_BINARY, message)

    def recv(self, timeout_s: float | None = None) -> str:
        """The daemon sends only text."""
        try:
            message = self._received.get(timeout=timeout_s)
        except Empty:
            raise TimeoutError("The daemon sent nothing.") from None
        if message is None:
            self._received.put(None)
            raise ConnectionResetError("The daemon closed the connection.")
        return message

    def close(self) -> None:
        """The daemon first gets a moment to read what has been sent."""
        with suppress(OSError):
            self._sock.shutdown(socket.SHUT_WR)
            self._reader.join(_CLOSING_S)
            self._sock.shutdown(socket.SHUT_RDWR)

    def _send(self, kind: int, data: bytes) -> None:
        if len(data) < 126:
            head = struct.pack(">BB", _IS_LAST | kind, _IS_MASKED | len(data))
        elif len(data) < 1 << 16:
            head = struct.pack(">BBH", _IS_LAST | kind, _IS_MASKED | 126, len(data))
        else:
            head = struct.pack(">BBQ", _IS_LAST | kind, _IS_MASKED | 127, len(data))
        with self._sending:
            self._sock.sendall(head + _MASK + data)

    def _read(self) -> None:
        message = b""
        with suppress(OSError, ValueError), self._sock.makefile("rb") as stream:
            while True:
                first, length = _exactly(stream, 2)
                if length >= 126:
                    length = int.from_bytes(_exactly(stream, 2 if length == 126 else 8))
                kind, data = first & 0xF, _exactly(stream, length)
                if kind == _CLOSE:
                    break
                if kind == _PING:
                    self._send(_PONG, data)
                elif kind != _PONG:
                    message += data
                    if first & _IS_LAST:
                        self._received.put(message.decode())
                        message = b""
        self._received.put(None)
        with suppress(OSError):
            self._sock.shutdown(socket.SHUT_RDWR)  # For a sender that is waiting.
        with self._sending:
            self._sock.close()


def _exactly(stream: BinaryIO, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise ConnectionResetError
    return data
