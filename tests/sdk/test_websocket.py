"""The SDK's own WebSocket, against the server of the `websockets` package."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from websockets.sync.server import serve

from gapreel_sdk.connection import HOST, Connection
from gapreel_sdk.websocket import open_socket
from tests.support.install import PATIENCE_S


@contextmanager
def socket_to(handler):
    with serve(handler, HOST, 0, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.socket.getsockname()[1]
        wire = SimpleNamespace(connect=lambda start: Connection(port, PATIENCE_S), headers=dict)
        with open_socket(wire, "/") as socket:
            yield socket


def test_messages_of_every_length_arrive_whole_in_both_directions():
    def echo(peer):
        for message in peer:
            peer.send(message if isinstance(message, str) else f"{message.count(255)} bytes")

    with socket_to(echo) as socket:
        for length in (0, 1, 125, 126, 127, 65_535, 65_536, 3_000_000):
            text = "é" * (length // 2) + "x" * (length % 2)
            socket.send(text)
            socket.send(b"\xff" * length)
            assert (socket.recv(PATIENCE_S), socket.recv(PATIENCE_S)) == (text, f"{length} bytes")
        with pytest.raises(TimeoutError):
            socket.recv(0.01)
        assert socket._sock.gettimeout() is None, "a long `run` would be cut off"


def test_a_ping_is_answered_and_the_last_message_outlasts_the_connection():
    def refuse(peer):
        assert peer.ping().wait(PATIENCE_S)
        peer.send(["No, ", "thank you."])

    with socket_to(refuse) as socket:
        with pytest.raises(OSError):
            while True:
                socket.send(b"more" * 100)
                threading.Event().wait(0.01)
        assert socket.recv(PATIENCE_S) == "No, thank you."
        for _ in range(2):
            with pytest.raises(ConnectionResetError):
                socket.recv(PATIENCE_S)
