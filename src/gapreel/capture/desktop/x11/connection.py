"""One connection to the caller's X server."""

from __future__ import annotations

import os
import select
import socket
import struct
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from gapreel.capture.desktop.filming import Gone, Halt
from gapreel.capture.desktop.targets import Desktop, unavailable
from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.credentials import connect_as
from gapreel.capture.desktop.x11.xcb import HEADER, Socket
from gapreel_sdk.errors import GapreelError

_FROM_A_CLIENT = 0x80
_EVENT_MASK = 1 << 11
_LONGEST_PROPERTY_WORDS = 16384
# A server starts afresh when its last client leaves, and drops whoever connects just then.
_RECONNECT_PAUSES_S = (0.05, 0.2)


class Connection:
    """Requests raise `Gone` once the server is."""

    def __init__(self, desktop: Desktop, xcb: Socket) -> None:
        self.desktop = desktop
        self.root, self.new_id = xcb.root, xcb.new_id
        self._xcb = xcb
        self._atoms: dict[str, int] = {}
        self._unread: list[p.Event] = []
        self._opcodes: dict[str, int] = {}
        first_events: dict[str | None, int] = {None: 0}
        for name, (request, least) in p.VERSIONS.items():
            if (found := self._named(p.QUERY_EXTENSION, name)).present:
                self._opcodes[name], first_events[name] = found.opcode, found.first_event
                version = self.ask(request, *least) if request.takes else self.ask(request)
                if (version.major, version.minor) < least:
                    del self._opcodes[name]
        self._kinds = {
            first_events[kind.value[0]] + kind.value[1]: kind
            for kind in p.Kind
            if kind.value[0] in first_events
        }
        self._socket = socket.socket(fileno=os.dup(xcb.fileno()))
        self.is_local = self._socket.family not in (socket.AF_INET, socket.AF_INET6)

    def has(self, *extensions: str) -> bool:
        return all(each in self._opcodes for each in extensions)

    def tell(self, request: p.Request, *values: int, fds: Sequence[int] = ()) -> None:
        """A refusal goes unnoticed. It takes over `fds`."""
        self._send(request, values, fds=fds)

    def ask(self, request: p.Request, *values: int, text: bytes = b"") -> SimpleNamespace:
        """The reply's fields, and as `rest` what follows its header. Raises `XError`."""
        reply = self._xcb.reply(self._send(request, values, text, asks=True))
        given = struct.unpack_from(f"={request.gives}", reply)
        fields = dict(zip(request.fields.split(), given, strict=True))
        return SimpleNamespace(**fields, rest=memoryview(reply)[HEADER:])

    def catch_up(self) -> None:
        """Any reply shows that the requests before it are done."""
        self.ask(p.GET_INPUT_FOCUS)

    def _send(
        self,
        request: p.Request,
        values: Sequence[int],
        text: bytes = b"",
        fds: Sequence[int] = (),
        asks: bool = False,
    ) -> int:
        head = request.opcode, request.detail
        if request.extension:
            head = self._opcodes[request.extension], request.opcode
        return self._xcb.send(*head, struct.pack(f"={request.takes}", *values) + text, fds, asks)

    def _named(self, request: p.Request, name: str) -> SimpleNamespace:
        return self.ask(request, len(name), text=name.encode())

    def is_xwayland(self) -> bool:
        """Before 23.1 it has no extension of that name, and only its outputs give it away."""
        if self._named(p.QUERY_EXTENSION, "XWAYLAND").present:
            return True
        if not self.has(p.RANDR):
            return False
        found = self.ask(p.GET_SCREEN_RESOURCES, self.root)
        outputs = struct.unpack_from(f"={found.outputs}I", found.rest, 4 * found.crtcs)
        # An output's name ends its reply.
        return any(b"XWAYLAND" in bytes(self.ask(p.GET_OUTPUT_INFO, o).rest) for o in outputs)

    def require_filmable(self) -> None:
        if self.is_xwayland():
            raise unavailable(
                f"{self.desktop.display} is Xwayland, which cannot see the Wayland desktop.",
                "Pass on the desktop's WAYLAND_DISPLAY and DBUS_SESSION_BUS_ADDRESS.",
            )
        if (depth := self.ask(p.GET_GEOMETRY, self.root).depth) not in (24, 32):
            raise unavailable(
                f"The screen has {depth}-bit colour, and Gapreel needs 24-bit.",
                "Start the X server with depth 24, as in `Xvfb -screen 0 1920x1080x24`.",
            )

    def atom(self, name: str) -> int:
        if name not in self._atoms:
            self._atoms[name] = self._named(p.INTERN_ATOM, name).atom
        return self._atoms[name]

    def property(self, window: int, name: str) -> bytes:
        """Empty if the window has none of that name."""
        any_type, start = 0, 0
        reply = self.ask(
            p.GET_PROPERTY, window, self.atom(name), any_type, start, _LONGEST_PROPERTY_WORDS
        )
        return bytes(reply.rest[: reply.count * reply.bits // 8])

    def listen(self, window: int, mask: int) -> None:
        self.tell(p.CHANGE_WINDOW_ATTRIBUTES, window, _EVENT_MASK, mask)

    def events(self) -> list[p.Event]:
        """Those that have arrived since the last call."""
        self._read_events()
        events, self._unread = self._unread, []
        return events

    def wait_for_events(self, halt: Halt, timeout_s: float | None) -> bool:
        """False if the time ran out."""
        # libxcb may have taken events off the socket while it was waiting for a reply.
        self._read_events()
        if self._unread:
            return True
        if sys.platform == "win32":
            raise NotImplementedError("Windows has no poll.")
        waiting = select.poll()
        waiting.register(self._socket, select.POLLIN)
        waiting.register(halt, select.POLLIN)
        return bool(waiting.poll(None if timeout_s is None else timeout_s * 1000))

    def _read_events(self) -> None:
        for event in self._xcb.events():
            code, window, *shape = struct.unpack_from("=B7x I8x HHH", event)
            # Code 0 is the refusal of a request with no reply, whose window has just closed.
            if code:
                kind = self._kinds.get(code & ~_FROM_A_CLIENT)
                self._unread.append(p.Event(kind, code >= _FROM_A_CLIENT, window, tuple(shape)))

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
        self._xcb.close()


@contextmanager
def connected(desktop: Desktop) -> Iterator[Connection]:
    """A connection that is closed only if the block fails, so that a camera can keep it."""
    try:
        x = connect(desktop)
        try:
            x.require_filmable()
            yield x
        except BaseException:
            x.close()
            raise
    except Gone:
        cookies = desktop.xauthority or "~/.Xauthority"
        raise unavailable(
            f"No X server at {desktop.display} accepts a connection with the cookies in {cookies}.",
            "Check that it is running and that DISPLAY and XAUTHORITY are right, "
            "or film the terminal instead.",
        ) from None


def connect(desktop: Desktop) -> Connection:
    """To any X server, filmable or not. Raises `Gone` if it refuses."""
    display = desktop.display or ""
    if not (display.isascii() and display.isprintable()) or "\0" in (desktop.xauthority or ""):
        raise GapreelError(
            "invalid_request",
            "DISPLAY or XAUTHORITY holds a character that neither can have.",
            "Give a display such as :0, and the path of a cookie file.",
        )

    def attempt() -> Connection:
        xcb = connect_as(desktop, lambda: Socket(display))
        try:
            return Connection(desktop, xcb)
        except BaseException:
            xcb.close()
            raise

    for pause_s in _RECONNECT_PAUSES_S:
        with suppress(Gone):
            return attempt()
        time.sleep(pause_s)
    return attempt()
