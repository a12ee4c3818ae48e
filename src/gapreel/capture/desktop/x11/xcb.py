"""Bytes to and from an X server, through the system's libxcb.

xcffib has no wheel. python-xlib has one, but shares its table of events among all servers, and
misses the wildcard cookies that containers use.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_uint8, c_uint32, c_uint64
from ctypes import c_void_p as Address
from functools import cache

from gapreel.capture.desktop.filming import Gone

LIBRARY = "libxcb.so.1"
HEADER = 32
"""The length of an event, an error, and a reply without its lists."""


class XError(Exception):
    """The server refused a request, as it does when a window has just closed."""


class _Part(Structure):
    _fields_ = (("data", Address), ("length", c_size_t))


class _Sending(Structure):
    _fields_ = (("parts", c_size_t), ("key", Address), ("opcode", c_uint8), ("is_void", c_uint8))


class _Screens(Structure):
    _fields_ = (("root", POINTER(c_uint32)), ("left", c_int), ("index", c_int))


_FUNCTIONS = {
    "xcb_connect": (Address, c_char_p, Address),
    "xcb_connection_has_error": (c_int, Address),
    "xcb_disconnect": (None, Address),
    "xcb_flush": (c_int, Address),
    "xcb_generate_id": (c_uint32, Address),
    "xcb_get_file_descriptor": (c_int, Address),
    "xcb_get_setup": (Address, Address),
    "xcb_poll_for_event": (Address, Address),
    "xcb_screen_next": (None, Address),
    "xcb_send_request_with_fds64": (c_uint64, Address, c_int, Address, Address, c_int, Address),
    "xcb_setup_roots_iterator": (_Screens, Address),
    "xcb_wait_for_reply64": (Address, Address, c_uint64, Address),
    "free": (None, Address),
}


@cache
def library() -> ctypes.CDLL:
    """Raises `OSError` if it is not installed."""
    loaded = ctypes.CDLL(LIBRARY)
    for name, (gives, *takes) in _FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = gives, takes
    return loaded


class Socket:
    """Every call raises `Gone` once the server is."""

    def __init__(self, display: str) -> None:
        self._xcb, screen = library(), c_int()
        self._handle = self._xcb.xcb_connect(display.encode(), ctypes.byref(screen))
        try:
            screens = self._xcb.xcb_setup_roots_iterator(self._xcb.xcb_get_setup(self._live()))
        except Gone:
            self.close()
            raise
        for _ in range(screen.value):
            self._xcb.xcb_screen_next(ctypes.byref(screens))
        self.root: int = screens.root[0]

    def fileno(self) -> int:
        return int(self._xcb.xcb_get_file_descriptor(self._live()))

    def new_id(self) -> int:
        return int(self._xcb.xcb_generate_id(self._live()))

    def send(self, opcode: int, detail: int, body: bytes, fds: Sequence[int], asks: bool) -> int:
        """Gives the request's number. libxcb fills in its length, and closes `fds`."""
        data = bytes((opcode, detail, 0, 0)) + body + bytes(-len(body) % 4)
        held = ctypes.create_string_buffer(data, len(data))
        parts = (_Part * 3)()  # libxcb writes to the two before the one that it is given.
        parts[2] = _Part(ctypes.addressof(held), len(data))
        sending = _Sending(1, None, opcode, not asks)
        number: int = self._xcb.xcb_send_request_with_fds64(
            self._live(),
            asks,  # XCB_REQUEST_CHECKED: an error takes the reply's place.
            ctypes.byref(parts[2]),
            ctypes.byref(sending),
            len(fds),
            (c_int * len(fds))(*fds) if fds else None,
        )
        return number

    def reply(self, number: int) -> bytearray:
        error = Address()
        if reply := self._xcb.xcb_wait_for_reply64(self._live(), number, ctypes.byref(error)):
            return self._take(reply, HEADER + 4 * c_uint32.from_address(reply + 4).value)
        if not error.value:
            raise Gone("the X server closed the connection")
        raise XError(self._take(error.value, HEADER)[1])

    def events(self) -> Iterator[bytearray]:
        """Sends what is waiting, and gives what has arrived."""
        self._xcb.xcb_flush(self._live())
        while event := self._xcb.xcb_poll_for_event(self._handle):
            yield self._take(event, HEADER)
        self._live()

    def close(self) -> None:
        handle, self._handle = self._handle, None
        self._xcb.xcb_disconnect(handle)

    def _live(self) -> int:
        if not self._handle or self._xcb.xcb_connection_has_error(self._handle):
            raise Gone("the X server closed the connection")
        return int(self._handle)

    def _take(self, address: int, length: int) -> bytearray:
        data = bytearray((c_uint8 * length).from_address(address))
        self._xcb.free(address)
        return data
