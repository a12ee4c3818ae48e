"""Finding the installed Chrome, Chromium or Edge, and running it on a pipe."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from gapreel.browser.connection import Connection
from gapreel.capture.desktop import Desktop
from gapreel.processes.ending import end_all, family_of, kill_group
from gapreel.processes.starting import plain_environment
from gapreel.storage import in_turn
from gapreel_sdk.cdp.sessions import Json
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import write_private
from gapreel_sdk.home import Home
from gapreel_sdk.settings import BROWSER_PATH

_PROGRAMS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "microsoft-edge",
    "/opt/google/chrome/chrome",
    "/opt/microsoft/msedge/msedge",
    *(
        f"{folder}/{name}.app/Contents/MacOS/{name}"
        for name in ("Google Chrome", "Chromium", "Microsoft Edge")
        for folder in ("/Applications", "~/Applications")
    ),
)
_ON_WINDOWS = tuple(
    rf"%{folder}%\{maker}\Application\{program}.exe"
    for maker, program in (
        (r"Google\Chrome", "chrome"),
        ("Chromium", "chrome"),
        (r"Microsoft\Edge", "msedge"),
    )
    for folder in ("ProgramFiles", "ProgramFiles(x86)", "LocalAppData")
)
_FLAGS = (
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    # Among other things, it never offers to save a password.
    "--enable-automation",
    "--password-store=basic",
    "--use-mock-keychain",
    "--deny-permission-prompts",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    # A tab is filmed and driven whether or not anything covers it.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    # A page that is loaded ahead or kept behind comes into view with no request to judge.
    "--disable-features=BackForwardCache,Prerender2,Translate,MediaRouter,OptimizationHints,"
    # Every window would load its address bar's popups as web pages, at a second of CPU.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
)
# The browser reads descriptor 3 and writes 4, which `subprocess` has no way to ask for.
_ON_THE_PIPE = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
_LONGEST_MESSAGE = 256 << 20
# The browser makes a socket there. That adds up to 46 bytes to a path that may have only 103.
_LONGEST_TMPDIR = 57
_GRACE_S = 5
_HELPERS_S = 2


def find_browser(home: Home) -> str:
    chosen = BROWSER_PATH.read(home)
    usual = map(os.path.expandvars, _ON_WINDOWS) if sys.platform == "win32" else _PROGRAMS
    names = map(os.path.expanduser, [chosen] if chosen else usual)
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise GapreelError(
        "no_browser",
        f"{chosen} is not a program." if chosen else "No Chrome, Chromium or Edge is installed.",
        "Install one, as with `apt install chromium` or from google.com/chrome, or name it with "
        "GAPREEL_BROWSER or the setting browser.path.",
    )


def _block_third_party_cookies(profile: Path) -> None:
    """Otherwise a granted site's page could embed any other, signed in. No flag does this."""
    path = profile / "Default" / "Preferences"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        preferences = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        preferences = {}
    preferences.setdefault("profile", {})["cookie_controls_mode"] = 1
    write_private(path, json.dumps(preferences))


async def _next_message(pipe: asyncio.StreamReader) -> bytes:
    """One that is too long is skipped, since any page can cause it and every tab needs the pipe."""
    skipping = False
    while True:
        try:
            message = await pipe.readuntil(b"\0")
        except asyncio.LimitOverrunError as overrun:
            await pipe.readexactly(overrun.consumed)
            skipping = True
        else:
            if not skipping:
                return message[:-1]
            skipping = False


async def _start_on_pipe(
    words: Sequence[str], environment: Mapping[str, str], said: IO[bytes]
) -> tuple[asyncio.subprocess.Process, asyncio.StreamReader, asyncio.WriteTransport]:
    if sys.platform == "win32":
        from gapreel.browser.windows_pipe import start_on_pipe

        return await start_on_pipe(words, environment, said, _LONGEST_MESSAGE)
    process = await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _ON_THE_PIPE, "sh", *words),
        env=environment,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=said,
        limit=_LONGEST_MESSAGE,
        start_new_session=True,
    )
    assert process.stdout and process.stdin
    return process, process.stdout, process.stdin.transport


class Process:
    """The browser ends by itself when its pipe closes, so not even kill -9 leaves it behind."""

    def __init__(
        self,
        process: asyncio.subprocess.Process,
        answers: asyncio.StreamReader,
        commands: asyncio.WriteTransport,
        output: Path,
    ) -> None:
        self.connection = Connection(self._write)
        self._process, self._answers, self._commands = process, answers, commands
        self._output = output
        self._has_started = False
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, home: Home, port: int, desktop: Desktop | None) -> Process:
        """With no desktop it is headless. Nothing in it can reach `port`, on any host."""
        words = [find_browser(home), *_FLAGS, f"--user-data-dir={home.browser_profile}"]
        words.append(f"--host-resolver-rules=MAP *:{port} ~NOTFOUND")
        environment = plain_environment()
        if len(os.fsencode(environment.get("TMPDIR", ""))) > _LONGEST_TMPDIR:
            del environment["TMPDIR"]
        if not desktop:
            words += ["--headless", "--mute-audio", "--screen-info={1920x1080}"]
            # What a popup gets: with the window's own bars, about a viewport of 1280 by 720.
            words.append("--window-size=1280,807")
        else:
            # A narrower window would hide part of a driven tab's viewport from the user.
            words.append("--window-size=1296,820")
        if desktop and desktop.display:
            environment |= {"DISPLAY": desktop.display, "XAUTHORITY": desktop.xauthority or ""}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            words.append("--no-sandbox")
        await in_turn(_block_third_party_cookies, home.browser_profile)
        output = home.path / "browser.out"
        with output.open("wb") as said:
            return cls(*await _start_on_pipe(words, environment, said), output)

    def started(self) -> None:
        """What it prints can quote pages, so the file keeps its name no longer than this."""
        with suppress(PermissionError):  # Windows deletes no open file, so there `stop` does it.
            self._output.unlink(missing_ok=True)
        self._has_started = True

    def last_words(self) -> str:
        lines = self._output.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        # Wherever there is no message bus it says so, many times and to no purpose. Helpers that
        # outlive it add that its pipes are broken.
        lines = [line for line in lines if ":dbus/" not in line and "Broken pipe" not in line]
        return " ".join(lines[-2:])[-400:] or "it gave no reason"

    async def stop(self) -> None:
        """Asked first, so that it stores its cookies. Returns once nothing of it still runs."""
        helpers = family_of(self._process.pid)
        self.connection.root.post("Browser.close", {})
        await asyncio.wait([self._reading], timeout=_GRACE_S)
        self._kill()
        await asyncio.wait([self._reading], timeout=_GRACE_S)
        # Its helpers outlive it for a moment, and write to the profile as they end.
        await asyncio.to_thread(end_all, helpers, _HELPERS_S, ask=False)
        if sys.platform == "win32" and self._has_started:
            self.started()

    def _write(self, message: Json) -> None:
        if not self._commands.is_closing():
            self._commands.write(json.dumps(message).encode() + b"\0")

    async def _read(self) -> None:
        try:
            with suppress(asyncio.IncompleteReadError, OSError):
                while True:
                    self.connection.receive(json.loads(await _next_message(self._answers)))
        finally:
            self.connection.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _GRACE_S)
            self._kill()

    def _kill(self) -> None:
        if self._process.returncode is None:
            kill_group(self._process)
