"""`python -m gapreel.daemon.checkup`: try what the daemon would need, and print the findings.

It is a process of its own so that a library that cannot be loaded, or that crashes, is a finding.
"""

from __future__ import annotations

import asyncio
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import GATES, SINKS
from gapreel_sdk.wire import own_context

if TYPE_CHECKING:
    from gapreel.capture.desktop import Desktop
    from gapreel.recording.caller import Caller


def _desktop() -> Desktop:
    from gapreel.capture.desktop import Desktop

    context = own_context()
    return Desktop(context["display"], context["xauthority"], context["wayland"], context["bus"])


def own_caller() -> Caller:
    from gapreel.recording.caller import Caller

    return Caller("owner", "doctor", None, _desktop())


def _terminal() -> str:
    from gapreel.daemon.assembly import assemble
    from gapreel.features.handlers import HANDLERS
    from gapreel.features.services import Services
    from gapreel.recording.library import Library
    from gapreel_sdk import arguments as a

    async def film(services: Services) -> str:
        call = partial(services.call, caller=own_caller())
        await call(HANDLERS["rec_start"], a.RecStart({"kind": "terminal"}))
        await call(HANDLERS["rec_mark"], a.RecMark("Checking"))
        stopped = await call(HANDLERS["rec_stop"], a.RecStop(export=True))
        services[Library].close()
        if not stopped.artifact:
            raise RuntimeError(" ".join(stopped.notices))
        return f"drew, encoded and cut a {stopped.artifact.width}x{stopped.artifact.height} reel"

    with tempfile.TemporaryDirectory() as scratch:
        return asyncio.run(film(assemble(Home(scratch), 0, [], "")))


def _screen() -> str:
    from gapreel.capture.desktop import check_screen, list_targets

    first = check_screen(_desktop(), Home())
    if _desktop().wayland:
        return first or "Wayland's portal answers, and the user's choice of a screen is kept"
    screens = [each for each in list_targets(_desktop()) if each.kind == "screen"]
    return ", ".join(f"screen:{each.ref} is {each.width}x{each.height}" for each in screens)


def _windows() -> str:
    from gapreel.capture.desktop import list_targets, open_source

    if _desktop().wayland:
        from gapreel.capture.desktop.wayland.camera import check

        return check("window", _desktop(), None) or ""
    windows = [each for each in list_targets(_desktop()) if each.kind == "window"]
    try:
        open_source("window", windows[0].ref if windows else None, _desktop()).stop()
    except GapreelError as error:
        if error.code != "not_found":
            raise
    return f"{len(windows)} open"


def _browser() -> str:
    from gapreel.browser.launch import find_browser

    return find_browser(Home())


def _ocr() -> str:
    from difflib import SequenceMatcher

    from PIL import Image, ImageDraw

    from gapreel.media.ocr import read_text

    line = "The waits are cut"
    page = Image.new("RGB", (300, 60), "white")
    ImageDraw.Draw(page).text((20, 15), line, "black", font_size=24)
    # One misread letter is no sign of a broken install.
    if SequenceMatcher(None, read := read_text(page, "eng"), line).ratio() < 0.9:
        raise GapreelError(
            "not_installed",
            f"Tesseract read {line!r} as {read!r}.",
            "Install its English language data again.",
        )
    return "read a line of English"


def _clipboard() -> str:
    from gapreel.capture.clipboard import open_board

    content = open_board(_desktop()).read()
    return "holds no text" if content.text is None else "holds text"


def _plugins() -> Iterator[dict[str, str | None]]:
    """Each that is turned on is loaded, and no other."""
    from importlib.metadata import entry_points

    from gapreel.recording.plugins.process import PluginProcess

    for kind, setting in (("gate", GATES), ("sink", SINKS)):
        group, chosen = f"gapreel.{kind}s", list[str]()
        with suppress(GapreelError, OSError):  # Another check tells of unreadable settings.
            chosen = setting.read(Home())
        for name in dict.fromkeys([*chosen, *sorted(entry_points(group=group).names)]):
            told = "is on" if name in chosen else f"is installed, and not in {setting.name}"
            state, mend = "ok", None
            if name in chosen:
                with closing(PluginProcess(group, name)) as process:
                    process.wait_until_loaded()
                    if process.trouble:
                        state, told = "broken" if kind == "gate" else "unavailable", process.trouble
                        mend = f"Install or mend it, or take it out of {setting.name}."
            yield {"name": kind, "state": state, "detail": f"{name} {told}", "next": mend}


def _finding(name: str, check: Callable[[], str]) -> dict[str, str | None]:
    try:
        return {"name": name, "state": "ok", "detail": check(), "next": None}
    except GapreelError as error:
        return {"name": name, "state": "unavailable", "detail": error.message, "next": error.next}
    except Exception as error:
        mend = "Install Gapreel again, in a fresh virtual environment."
        return {"name": name, "state": "broken", "detail": f"{error!r}", "next": mend}


if __name__ == "__main__":
    checks = {
        "terminal": _terminal,
        "screen": _screen,
        "windows": _windows,
        "browser": _browser,
        "ocr": _ocr,
        "clipboard": _clipboard,
    }
    for checked in checks.items():
        print(json.dumps(_finding(*checked)), flush=True)
    for finding in _plugins():
        print(json.dumps(finding), flush=True)
