"""Reading and writing a clipboard through the platform's own programs. Every call blocks."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gapreel.capture.desktop.targets import Desktop, unavailable
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import MAX_BODY_BYTES

ANSWER_S = 5.0
_TEXT_FORMATS = {
    "UTF8_STRING": "utf-8",
    "text/plain;charset=utf-8": "utf-8",
    "STRING": "latin-1",
    "text/plain": "utf-8",
}
_SECRET_FORMAT = "x-kde-passwordManagerHint"
_POWERSHELL = ("powershell", "-NoProfile", "-NonInteractive", "-Command")
_AS_UTF8 = "[Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new();"


@dataclass(frozen=True)
class Content:
    text: str | None
    """None if the clipboard is empty or holds something else."""
    media_types: Sequence[str] = ()
    secret: bool = False
    """A password manager has marked it."""


def open_board(desktop: Desktop) -> XBoard | _SystemBoard:
    """Once its `write` returns, other programs can paste the text."""
    if sys.platform == "darwin":
        return _SystemBoard(["pbpaste"], ["pbcopy"])
    if sys.platform == "win32":
        return _SystemBoard(
            [*_POWERSHELL, f"{_AS_UTF8} [Console]::Out.Write([string](Get-Clipboard -Raw))"],
            [*_POWERSHELL, f"{_AS_UTF8} Set-Clipboard -Value ([Console]::In.ReadToEnd())"],
        )
    return XBoard(desktop)


class XBoard:
    def __init__(self, desktop: Desktop) -> None:
        # Some compositors show Xwayland a stale clipboard unless one of its windows has the focus.
        if desktop.wayland:
            raise unavailable(
                "This is a Wayland session, whose clipboard Gapreel cannot reach.",
                "Use wl-copy and wl-paste, or an X11 session. For Xvfb, unset WAYLAND_DISPLAY.",
            )
        if not desktop.display:
            raise unavailable(
                "There is no clipboard without a display: DISPLAY is not set.", "Set DISPLAY."
            )
        # xclip lives on as the clipboard's owner, so it gets nothing of the daemon's environment.
        self._environment = {"DISPLAY": desktop.display, "XAUTHORITY": desktop.xauthority or ""}
        if "\0" in "".join(self._environment.values()):
            raise GapreelError(
                "invalid_request", "DISPLAY or XAUTHORITY holds a NUL.", "Correct the variable."
            )
        program = shutil.which("xclip")
        if not program:
            raise GapreelError(
                "not_installed",
                "The clipboard needs the program xclip.",
                "Install it (on Debian, `apt install xclip`).",
            )
        self._xclip = [program, "-selection", "clipboard"]

    def read(self) -> Content:
        formats = self._formats()
        media_types = [name for name in formats if "/" in name]
        offered = next((name for name in _TEXT_FORMATS if name in formats), None)
        data = self._fetch(offered) if offered else None
        if offered is None or data is None:
            return Content(None, media_types, _SECRET_FORMAT in formats)
        # Asked again, because a password may have been copied between the two requests.
        secret = _SECRET_FORMAT in formats or _SECRET_FORMAT in self._formats()
        return Content(data.decode(_TEXT_FORMATS[offered], "replace"), media_types, secret)

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        if _feed([*self._xclip, "-in"], data, self._environment):
            raise self._no_server()
        # xclip returns before the server has heard from the copy of itself that it leaves behind.
        deadline = time.monotonic() + ANSWER_S
        while not self._holds(data):
            if time.monotonic() > deadline:
                raise unavailable("Another program replaced the text at once.", "Try again.")
            time.sleep(0.02)

    def _holds(self, data: bytes) -> bool:
        try:
            return self._fetch("UTF8_STRING", ANSWER_S / 2) == data
        except GapreelError:
            return False  # The previous owner answered, or hung.

    def _formats(self) -> list[str]:
        return (self._fetch("TARGETS") or b"").decode("latin-1").splitlines()

    def _fetch(self, target: str, patience_s: float | None = None) -> bytes | None:
        done = _listen([*self._xclip, "-out", "-target", target], self._environment, patience_s)
        if done.returncode and b"not available" not in done.stderr:
            raise self._no_server()
        return None if done.returncode else done.stdout

    def _no_server(self) -> GapreelError:
        return unavailable(
            f"xclip cannot use the X server at {self._environment['DISPLAY']}.",
            "Check that it is running and that DISPLAY and XAUTHORITY are right.",
        )


class _SystemBoard:
    """One clipboard for the whole login, with a program to paste and one to copy."""

    def __init__(self, paste: Sequence[str], copy: Sequence[str]) -> None:
        self._paste = paste
        self._copy = copy
        self._environment = {**os.environ, "LC_ALL": "en_US.UTF-8"}

    def read(self) -> Content:
        done = _listen(self._paste, self._environment)
        self._check(self._paste, done.returncode)
        return Content(done.stdout.decode(errors="replace") or None)

    def write(self, text: str) -> None:
        self._check(self._copy, _feed(self._copy, text.encode(errors="replace"), self._environment))

    def _check(self, command: Sequence[str], code: int) -> None:
        if code:
            raise unavailable(
                f"{command[0]} could not reach the clipboard (code {code}).",
                "Start the daemon from a desktop session.",
            )


def _listen(
    command: Sequence[str], environment: Mapping[str, str], patience_s: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    pipe, late = subprocess.PIPE, threading.Event()
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
    ) as process:
        assert process.stdout and process.stderr

        def give_up() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(patience_s or ANSWER_S, give_up)
        timer.start()
        data = process.stdout.read(MAX_BODY_BYTES + 1)
        # Drained, not cut off: an owner whose reader vanishes in mid-transfer may hang for good.
        while process.stdout.read(1 << 16):
            pass
        complaint, code = process.stderr.read(), process.wait()
        timer.cancel()
    if late.is_set():
        raise _silence()
    if len(data) > MAX_BODY_BYTES:
        raise GapreelError(
            "too_large",
            f"The clipboard holds more than {MAX_BODY_BYTES:,} bytes of text.",
            "Copy less, or paste it into a file.",
        )
    return subprocess.CompletedProcess(command, code, data, complaint)


def _feed(command: Sequence[str], data: bytes, environment: Mapping[str, str]) -> int:
    try:
        # Its own session and no pipe of ours: what it leaves behind must outlive the daemon.
        return subprocess.run(
            command,
            input=data,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            timeout=ANSWER_S,
        ).returncode
    except subprocess.TimeoutExpired:
        raise _silence() from None


def _silence() -> GapreelError:
    return unavailable(
        f"The clipboard did not answer within {ANSWER_S:g} s.",
        "The program that was copied from may be frozen: copy the text again.",
    )
