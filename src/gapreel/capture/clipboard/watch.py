"""Hearing of each copy on an X display. The thread sleeps until the server reports one."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing

from gapreel.capture.desktop.deadline import answer
from gapreel.capture.desktop.filming import Gone, Halt
from gapreel.capture.desktop.targets import Desktop, unavailable

log = logging.getLogger(__name__)

_NEW_OWNER = 1


class Watch:
    def __init__(self, desktop: Desktop, copied: Callable[[], None]) -> None:
        """Does not block. `copied` is called on the watch's own thread."""
        self._desktop = desktop
        self._copied = copied
        self._halt = Halt()
        self._listening: Future[None] = Future()
        self.is_over = False
        threading.Thread(target=self._run, name="clipboard-watch", daemon=True).start()

    def wait_until_listening(self) -> None:
        """Raises the reason why it never will be."""
        answer(self._listening)

    def stop(self) -> None:
        self.is_over = True
        self._halt.set()

    def _run(self) -> None:
        try:
            self._listen()
        except Exception as error:
            if not self._listening.done():
                self._listening.set_exception(
                    unavailable(
                        f"The clipboard of {self._desktop.display} cannot be followed: {error}.",
                        "Check that libxcb is installed and that DISPLAY and XAUTHORITY are right.",
                    )
                )
            elif not isinstance(error, Gone):
                log.exception("Following a clipboard failed")
        finally:
            self.is_over = True
            self._halt.close()

    def _listen(self) -> None:
        from gapreel.capture.desktop.x11 import protocol as p
        from gapreel.capture.desktop.x11.connection import connect

        with closing(connect(self._desktop)) as x:
            if not x.has(p.FIXES):
                raise Gone("the X server lacks the XFIXES extension")
            x.tell(p.SELECT_SELECTION_INPUT, x.root, x.atom("CLIPBOARD"), _NEW_OWNER)
            x.catch_up()
            self._listening.set_result(None)
            while x.wait_for_events(self._halt, None) and not self._halt.is_set():
                if any(event.kind is p.Kind.SELECTION for event in x.events()):
                    self._copied()
