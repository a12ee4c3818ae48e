"""One connection to the caller's X server."""

from __future__ import annotations

import os
import select
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import xcffib
from xcffib import composite, damage, randr, xfixes, xinput, xproto
from xcffib.ffi import ffi

from gapreel.capture.desktop.filming import Gone, Halt
from gapreel.capture.desktop.targets import Desktop, unavailable
from gapreel.capture.desktop.x11.credentials import connect_as
from gapreel_sdk.errors import GapreelError

_GENERIC_EVENT = 35
_REPLY_HEADER = 32
_LONGEST_PROPERTY_WORDS = 16384
# A server starts afresh when its last client leaves, and drops whoever connects just then.
_RECONNECT_PAUSES_S = (0.05, 0.2)


class RawMotion:
    """The pointer moved: the only generic event that is asked for."""


class _Xcb(xcffib.Connection):
    def invalid(self) -> None:
        """xcffib calls this around every request, so no other place need expect a dead server."""
        if self.has_error():  # type: ignore[no-untyped-call]
            raise Gone("the X server closed the connection")

    def hoist_event(self, e: Any) -> object:
        # xcffib 1.14 miscounts the axes of a raw event, and reads past the end of it.
        if e.response_type == _GENERIC_EVENT:
            return RawMotion()
        return super().hoist_event(e)  # type: ignore[no-untyped-call]


class Connection:
    """An extension that the server lacks is None. Requests raise `Gone` once the server is."""

    def __init__(self, desktop: Desktop, xcb: Any) -> None:
        self.desktop = desktop
        self._xcb = xcb
        self.core = xcb.core
        self._screen = xcb.setup.roots[xcb.pref_screen]
        self.root: int = self._screen.root
        self._atoms: dict[str, int] = {}
        self._unread: list[object] = []
        self.composite = self._extension(composite, "QueryVersion", 0, 4)
        self.damage = self._extension(damage, "QueryVersion", 1, 1)
        self.fixes = self._extension(xfixes, "QueryVersion", 4, 0)
        self.randr = self._extension(randr, "QueryVersion", 1, 5)
        self.input = self._extension(xinput, "XIQueryVersion", 2, 1)
        self._socket = socket.socket(fileno=os.dup(xcb.get_file_descriptor()))

    def _extension(self, module: Any, ask: str, *version: int) -> Any:
        if not self._offers(module.key.name):
            return None
        extension = self._xcb(module.key)
        reply = getattr(extension, ask)(*version).reply()
        return extension if (reply.major_version, reply.minor_version) >= version else None

    def _offers(self, name: str) -> bool:
        return bool(self.core.QueryExtension(len(name), name).reply().present)

    def is_xwayland(self) -> bool:
        """Before 23.1 it has no extension of that name, and only its outputs give it away."""
        outputs = (
            self.randr.GetScreenResourcesCurrent(self.root).reply().outputs if self.randr else []
        )
        names = (bytes(self.randr.GetOutputInfo(each, 0).reply().name.buf()) for each in outputs)
        return self._offers("XWAYLAND") or any(name.startswith(b"XWAYLAND") for name in names)

    def require_filmable(self) -> None:
        if self.is_xwayland():
            raise unavailable(
                f"{self.desktop.display} is Xwayland, which cannot see the Wayland desktop.",
                "Pass on the desktop's WAYLAND_DISPLAY and DBUS_SESSION_BUS_ADDRESS.",
            )
        if self._screen.root_depth not in (24, 32):
            raise unavailable(
                f"The screen has {self._screen.root_depth}-bit colour, and Gapreel needs 24-bit.",
                "Start the X server with depth 24, as in `Xvfb -screen 0 1920x1080x24`.",
            )

    def new_id(self) -> int:
        return int(self._xcb.generate_id())

    def atom(self, name: str) -> int:
        if name not in self._atoms:
            self._atoms[name] = self.core.InternAtom(False, len(name), name).reply().atom
        return self._atoms[name]

    def property(self, window: int, name: str) -> bytes:
        """Empty if the window has none of that name."""
        any_type = xproto.GetPropertyType.Any
        reply = self.core.GetProperty(
            False, window, self.atom(name), any_type, 0, _LONGEST_PROPERTY_WORDS
        ).reply()
        return bytes(reply.value.buf())

    def raw_reply(self, cookie: Any) -> tuple[memoryview, memoryview]:
        """A reply's header and body, where libxcb put them. xcffib would make a list of it."""
        reply = self._xcb.wait_for_reply(cookie.sequence)
        whole = memoryview(ffi.buffer(reply.cdata, reply.known_max))
        return whole[:_REPLY_HEADER], whole[_REPLY_HEADER:]

    def listen(self, window: int, mask: int) -> None:
        self.core.ChangeWindowAttributes(window, xproto.CW.EventMask, [mask])

    def events(self) -> list[object]:
        """Those that have arrived since the last call."""
        self._read_events()
        events, self._unread = self._unread, []
        return events

    def wait_for_events(self, halt: Halt, timeout_s: float | None) -> bool:
        """False if the time ran out."""
        self._xcb.flush()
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
        while True:
            # Errors come here from requests with no reply, when their window has just closed.
            with suppress(xcffib.Error):
                event = self._xcb.poll_for_event()
                if event is None:
                    return
                self._unread.append(event)

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
        self._xcb.disconnect()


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
        xcb: Any = connect_as(desktop, lambda: _Xcb(display))  # type: ignore[no-untyped-call]
        try:
            return Connection(desktop, xcb)
        except BaseException:
            xcb.disconnect()
            raise

    for pause_s in _RECONNECT_PAUSES_S:
        with suppress(Gone):
            return attempt()
        time.sleep(pause_s)
    return attempt()
