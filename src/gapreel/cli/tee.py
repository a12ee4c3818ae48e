"""Sending a command's output to the daemon without ever making the command wait.

If the daemon dies, the output waits here while another is started, and the recording goes on.
"""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from gapreel.cli.child.watcher import Stream
from gapreel.cli.outbox import History, Outbox
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.feed import CHECK_OUTPUT, OUTPUT_HEAD
from gapreel_sdk.websocket import WebSocket, open_socket
from gapreel_sdk.wire import Wire, to_json, unwrap

_TEXT_BYTES_A_SECOND = 4 << 20
"""Text that comes faster waits in the outbox, where most of it scrolls away."""
_SMALL_BYTES = 4096
_REDRAW_WAIT_S = 0.33
"""A spinner's frames wait for each other, since every message wakes the daemon."""
_PATIENCE_S = 10
_REPLAY_PATIENCE_S = 60
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 30.0
_LAST_ATTEMPTS = 3
"""How often the daemon is tried once the command has ended."""


class Tee:
    """A run's connection to `/feed`, and the `Watcher` of its command."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        try:
            self._socket: WebSocket | None = open_socket(wire, "/feed", start=True)
        except OSError:
            raise self._wire.fell_silent() from None
        self._outbox, self._history = Outbox(), History()
        self._printed = 0
        self._command_end: dict[str, Any] = {}
        self._check: dict[str, Any] = {}
        self._exit: str | None = None
        self._sent = 0
        self._is_waiting = False
        """For something with a time limit of its own."""
        self._ended: Future[Any] = Future()
        self._changed = threading.Condition()

    def open(self, opening: dict[str, Any]) -> None:
        """Start the recording."""
        assert self._socket
        self._opening = opening
        try:
            self._socket.send(to_json({"type": "run", **opening}))
            self.started = unwrap(json.loads(self._socket.recv(2 * _PATIENCE_S)))
        except OSError:
            raise self._wire.fell_silent() from None
        threading.Thread(target=self._see_through, name="feed", daemon=True).start()

    def output(self, stream: Stream, data: bytes) -> None:
        with self._posting() as outbox:
            self._printed += len(data)
            outbox.add_output(stream, data, time.time())

    def resized(self, columns: int, rows: int) -> None:
        self._opening = self._opening | {"terminal": (columns, rows)}
        self._post(type="resized", columns=columns, rows=rows)

    def heard(self, text: str) -> None:
        """All that the command has read from its standard input."""
        self._post(type="input", text=text)

    def exited(self, code: int) -> None:
        self._command_end = {"code": code, "at": time.time(), "printed": self._printed}

    def check_began(self, number: int, command: str) -> None:
        self._check = {"after": self._command_end, "number": number, "command": command}
        self._check["began_at"] = time.time()
        self._post(type="check", **self._check)

    def check_output(self, data: bytes) -> None:
        """None of it scrolls away, since a runner's summary may be anywhere."""
        with self._posting() as outbox:
            outbox.add(OUTPUT_HEAD.pack(CHECK_OUTPUT, time.time()) + data)

    def check_ended(self, code: int | None) -> None:
        """It repeats the beginning, which a flood may have pushed out of the outbox."""
        self._post(type="checked", **self._check, code=code, at=time.time())

    def finish(self, *, is_cut_short: bool = False) -> Any:
        """Send what is left and end the recording. Gives up on a daemon that makes no progress."""
        with self._changed:
            self._exit = json.dumps(
                {"type": "exited", **self._command_end, "is_cut_short": is_cut_short}
            )
            self._changed.notify_all()
        sent = -1
        while self._is_waiting or sent != self._sent:
            sent = self._sent
            with suppress(TimeoutError):
                return self._ended.result(_PATIENCE_S)
        raise self._wire.fell_silent()

    def _post(self, **message: Any) -> None:
        with self._posting() as outbox:
            outbox.add(to_json(message))

    @contextmanager
    def _posting(self) -> Iterator[Outbox]:
        with self._changed:
            was_empty, had_redraws = not self._outbox, self._outbox.has_only_redraws
            yield Outbox() if self._ended.done() else self._outbox
            if (
                was_empty
                or self._is_urgent()
                or (had_redraws and not self._outbox.has_only_redraws)
            ):
                self._changed.notify_all()

    def _is_urgent(self) -> bool:
        return self._outbox.is_pressing and not self._outbox.has_only_redraws

    def _see_through(self) -> None:
        try:
            self._ended.set_result(unwrap(self._last_answer()))
        except Exception as error:
            self._ended.set_exception(GapreelError.from_exception(error))
        with self._changed:
            self._outbox, self._history = Outbox(), History()

    def _last_answer(self) -> Any:
        """Each failure doubles the pause, so that a daemon that keeps dying costs little."""
        socket, pause_s, attempts = self._socket, 0.0, _LAST_ATTEMPTS
        while True:
            began = time.monotonic()
            if socket and (answer := self._converse(socket)):
                return answer
            if time.monotonic() - began > _LONGEST_PAUSE_S:
                pause_s = 0.0
            with self._changed:
                if self._changed.wait_for(lambda: self._exit, pause_s):
                    attempts -= 1
            if attempts < 0:
                raise self._wire.fell_silent()
            pause_s = min(2 * pause_s or _FIRST_PAUSE_S, _LONGEST_PAUSE_S)
            socket = self._resume()

    def _converse(self, socket: WebSocket) -> Any:
        """None if the connection is lost, which is noticed even while there is nothing to send."""
        self._socket = socket
        threading.Thread(target=self._send, args=[socket], name="tee", daemon=True).start()
        try:
            return json.loads(socket.recv())
        except OSError:
            return None
        finally:
            with self._changed:
                self._socket = None
                self._changed.notify_all()

    def _send(self, socket: WebSocket) -> None:
        def is_closing() -> bool:
            return self._socket is not socket or self._exit is not None

        message: bytes | str = b""
        # A hook that tells of a change of folder would overtake the frames that wait.
        wait_s = 0 if self.started.get("has_denied_folders") else _REDRAW_WAIT_S
        with suppress(OSError):
            while True:
                with self._changed:
                    if len(message) > _SMALL_BYTES:
                        rest_s = len(message) / _TEXT_BYTES_A_SECOND
                        self._changed.wait_for(lambda: is_closing() or self._is_urgent(), rest_s)
                    self._changed.wait_for(lambda: is_closing() or self._outbox)
                    self._changed.wait_for(
                        lambda: is_closing() or not self._outbox.has_only_redraws, wait_s
                    )
                    if self._socket is not socket or not self._outbox:
                        break
                    message = self._outbox.take()
                    self._history.add(message)
                socket.send(message)
                self._sent += 1
            if self._exit:
                socket.send(self._exit)

    def _resume(self) -> WebSocket | None:
        """None if there is no daemon yet. Raises if the recording is not to go on."""
        with self._waiting():
            start = _has_died(self._wire)
            try:
                socket = open_socket(self._wire, "/feed", start=start)
            except (GapreelError, OSError):
                return None
        opening = {"type": "resume", "recording_id": self.started["recording_id"], **self._opening}
        with suppress(OSError):  # A refusal may have come first.
            for message in (to_json(opening), *self._history.messages(), '{"type": "replayed"}'):
                socket.send(message)
                self._sent += 1
        try:
            with self._waiting():
                unwrap(json.loads(socket.recv(_REPLAY_PATIENCE_S)))
        except TimeoutError:
            socket.close()
            raise self._wire.fell_silent() from None
        except OSError:
            return None
        return socket

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        self._is_waiting = True
        try:
            yield
        finally:
            self._sent += 1
            self._is_waiting = False


def _has_died(wire: Wire) -> bool:
    """Waits out a daemon that is starting or stopping. Raises if it has left in good order."""
    from gapreel_sdk.launch import daemon_lives

    home, deadline = wire.home, time.monotonic() + _PATIENCE_S
    while daemon_lives(home):
        if wire.answers() or time.monotonic() > deadline:
            return False
        time.sleep(_FIRST_PAUSE_S)
    # Only a dead one leaves its address behind, which the next removes as it takes the lock.
    if home.address.exists() or daemon_lives(home):
        return True
    raise GapreelError(
        "daemon_unreachable",
        "The daemon was stopped, or did not start again.",
        f"What came before is kept; see {home.log}.",
    )
