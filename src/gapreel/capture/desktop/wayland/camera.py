"""The `screen` and `window` sources under Wayland: asleep until the desktop sends a picture."""

from __future__ import annotations

import selectors
import socket
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from gapreel.capture.desktop.filming import Gone, Halt
from gapreel.capture.desktop.framing import Framer, Rect, TakesBands
from gapreel.capture.desktop.polled_screen import changed_rows
from gapreel.capture.desktop.targets import Desktop, not_found, unavailable
from gapreel.capture.desktop.wayland import pipewire, shares
from gapreel.capture.desktop.wayland.portal import ANSWER_S, Portal
from gapreel.media.picture import Picture, Pixels, Size
from gapreel_sdk.home import Home

_ENDED = "the share was ended"
_SETTLED_S = 0.1


def check(kind: str, desktop: Desktop, home: Home | None) -> str | None:
    """Says if the user would be asked, and asks them nothing."""
    with closing(Portal(desktop.bus)) as portal:
        portal.require(kind)
    pipewire.library()
    if shares.target_of(kind, None) in shares.tokens(home):
        return None
    return f"The Wayland desktop will ask the user which {kind} to share."


class SharedCamera:
    """Opening it waits for the user, if the desktop asks them. Any thread may then use it."""

    def __init__(
        self, kind: str, ref: str | None, desktop: Desktop, home: Home | None, *, pointer: bool
    ) -> None:
        if kind == "screen" and ref and ref.casefold() == "all":
            raise not_found(kind, ref, ["1, 2 and so on, since Wayland shares one at a time"])
        self._latest: tuple[Pixels, float] | None = None
        self._shown: Pixels | None = None
        self._ended: str | None = None
        self._begun = threading.Event()
        self._framer = Framer()
        with ExitStack() as stack:
            self._portal = portal = stack.enter_context(closing(Portal(desktop.bus)))
            pipewire.library()
            self._heard, self._bell = map(stack.enter_context, socket.socketpair())
            self._heard.setblocking(False)
            self._bell.setblocking(False)
            node = shares.start(portal, kind, ref, home, pointer=pointer)
            self._stream = pipewire.Stream(portal.remote(), node, self._show, self._end)
            stack.callback(self._stream.close)
            self._begun.wait(ANSWER_S)
            if not self._latest:
                raise unavailable(
                    f"The desktop shared a {kind}, but {self._ended or 'sent no picture of it'}.",
                    "Check that it is in view and that WirePlumber is running, then try again.",
                )
            self._opened: ExitStack = stack.pop_all()

    @property
    def size(self) -> Size:
        height, width, _ = self.still().shape
        return Size(width, height)

    def still(self) -> Pixels:
        assert self._latest
        return self._latest[0]

    def take(self, takes_bands: TakesBands) -> Picture | None:
        with suppress(BlockingIOError):
            self._heard.recv(4096)
        if self._portal.has_ended():
            self._end(_ENDED)
        assert self._latest
        ended, (pixels, taken_at), before = self._ended, self._latest, self._shown
        if pixels is before:
            if ended:
                raise Gone(ended)
            return None
        self._shown = pixels
        picture = self._framer.frame(
            Rect(0, 0, pixels.shape[1], pixels.shape[0]),
            changed_rows(before, pixels),
            None,
            lambda band: pixels[band.top : band.top + band.height],
            takes_bands,
        )
        # The first picture may be older than the recording.
        return replace(picture, taken_at=taken_at) if picture and before is not None else picture

    def wait(self, halt: Halt) -> None:
        if not self._ended:
            with selectors.DefaultSelector() as waiting:
                for each in (self._heard, self._portal, halt):
                    waiting.register(each, selectors.EVENT_READ)
                if not waiting.select(_SETTLED_S if self._stream.may_be_stale else None):
                    self._stream.refresh()

    def hang_up(self) -> None:
        """Nothing that it calls while filming waits for the desktop."""

    def close(self) -> None:
        self._opened.close()

    def _show(self, pixels: Pixels, taken_at: float) -> None:
        self._latest = pixels, taken_at
        self._ring()

    def _end(self, reason: str) -> None:
        self._ended = self._ended or reason
        self._ring()

    def _ring(self) -> None:
        self._begun.set()
        with suppress(BlockingIOError):
            self._bell.send(b"!")
