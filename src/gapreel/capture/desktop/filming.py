"""The thread and the cadence that every desktop source shares."""

from __future__ import annotations

import logging
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import Protocol

from gapreel.capture.desktop.deadline import ANSWER_S, answer
from gapreel.capture.desktop.framing import TakesBands
from gapreel.capture.source import FRAME_INTERVAL_S, MaskingMode, Screening
from gapreel.media.picture import Picture, Pixels, Size

_LAST_PICTURE_S = 1.5
_HANG_UP_S = 0.3

log = logging.getLogger(__name__)


class Hidden(Exception):
    """There is nothing to film for now. The message is the reason."""


class Gone(Exception):
    """There will never be anything more to film. The message is the reason."""


class Halt(threading.Event):
    """An event that `poll` can wait for beside a socket."""

    def __init__(self) -> None:
        super().__init__()
        self._heard, self._held = socket.socketpair()

    def set(self) -> None:
        super().set()
        self._held.close()

    def fileno(self) -> int:
        return self._heard.fileno()

    def close(self) -> None:
        self._held.close()
        self._heard.close()


class Camera(Protocol):
    """Opened, used and closed on one thread, as Windows demands."""

    @property
    def size(self) -> Size:
        """Read from any thread."""

    def take(self, takes_bands: TakesBands) -> Picture | None:
        """What changed since the last picture. Raises `Hidden` or `Gone`."""

    def still(self) -> Pixels:
        """All that is in view now, without the pointer. Raises `Hidden` or `Gone`."""

    def wait(self, halt: Halt) -> None:
        """Sleep until there may be something to take, or until `halt`."""

    def hang_up(self) -> None:
        """From another thread: break off a call that is stuck, if that can be done."""

    def close(self) -> None: ...


class Filming:
    """A `Source` made of a camera."""

    masking: MaskingMode = "none"

    def __init__(self, open_camera: Callable[[], Camera]) -> None:
        self._halt = Halt()
        self._cue = threading.Event()
        self._begun = threading.Event()
        self._screening: Screening | None = None
        self._lost: str | None = None
        opened: Future[Camera] = Future()
        self._thread = threading.Thread(
            target=self._run, args=(open_camera, opened), name="desktop-source", daemon=True
        )
        self._thread.start()
        try:
            self._camera = answer(opened)
        except BaseException:
            self._cue.set()
            raise

    @property
    def size(self) -> Size:
        return self._camera.size

    def start(self, screening: Screening) -> None:
        self._screening = screening
        self._cue.set()
        if not self._begun.wait(ANSWER_S):
            self._lose("the display does not answer")

    def stop(self) -> None:
        self._halt.set()
        self._cue.set()
        self._thread.join(_LAST_PICTURE_S)
        self._screening = None
        if self._thread.is_alive():
            self._camera.hang_up()
            self._thread.join(_HANG_UP_S)

    def _run(self, open_camera: Callable[[], Camera], opened: Future[Camera]) -> None:
        with closing(self._halt):
            try:
                camera = open_camera()
            except Exception as error:
                opened.set_exception(error)
                return
            opened.set_result(camera)
            with closing(camera):
                self._cue.wait()
                try:
                    self._film(camera)
                except Gone as reason:
                    self._lose(str(reason))
                except Exception as error:
                    log.exception("A desktop source failed")
                    self._lose(f"capture failed ({type(error).__name__})")

    def _film(self, camera: Camera) -> None:
        due = time.monotonic()
        while screening := self._screening:
            last = self._halt.is_set()
            now = time.monotonic()
            # Counting from when the picture was due keeps a late wake from slowing the rate.
            due = (due if now - due < FRAME_INTERVAL_S / 2 else now) + FRAME_INTERVAL_S
            try:
                picture = camera.take(screening.takes_bands)
            except Hidden as reason:
                self._lose(str(reason))
            else:
                if picture and self._screening:
                    self._lost = None
                    screening.show(picture, picture.taken_at or time.monotonic())
                    self._begun.set()
            if last:
                return
            self._halt.wait(due - time.monotonic())
            camera.wait(self._halt)

    def _lose(self, reason: str) -> None:
        if reason != self._lost and (screening := self._screening):
            self._lost = reason
            screening.lose(reason)
            self._begun.set()
