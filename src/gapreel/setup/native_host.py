"""Telling Chrome, Chromium and Edge of the program through which the extension finds the daemon."""

from __future__ import annotations

import json
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from gapreel.setup import files, receipts
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

EXTENSION_ID = "oioichhpeadahmoplnbheckkjgmmhgol"
"""It follows from the `key` in the extension's manifest."""
EXTENSION_ORIGIN = f"chrome-extension://{EXTENSION_ID}"
HOST_NAME = "dev.gapreel.host"
_MANIFEST = Path("NativeMessagingHosts", f"{HOST_NAME}.json")

State = Literal["current", "stale", "missing"]


class _Folders(NamedTuple):
    linux: str
    macos: str
    windows: str


_BROWSERS = {
    "chrome": _Folders("google-chrome", "Google/Chrome", "Google/Chrome"),
    "chromium": _Folders("chromium", "Chromium", "Chromium"),
    "edge": _Folders("microsoft-edge", "Microsoft Edge", "Microsoft/Edge"),
}


@dataclass(frozen=True)
class Host:
    browser: str
    manifest: str
    state: State
    """Stale: it leads to another install of Gapreel, or to another data folder."""


@dataclass(frozen=True)
class Hosts:
    items: list[Host]
    extension: str
    """The folder to load unpacked."""
    extension_id: str = EXTENSION_ID


def status(user: User, home: Home, browser: str | None, data_dir: Path | None) -> Hosts:
    return _examine(home, _manifests(user, browser, data_dir))


def install(user: User, home: Home, browser: str | None, data_dir: Path | None) -> Hosts:
    """With no browser named, for those that this user has run."""
    manifests = _manifests(user, browser, data_dir)
    if not (browser or data_dir):
        manifests = {name: path for name, path in manifests.items() if path.parents[1].is_dir()}
    if not manifests:
        raise GapreelError(
            "not_installed",
            "No profile of Chrome, Chromium or Edge was found.",
            "Start the browser once, or name it with --browser or its folder with --user-data-dir.",
        )
    with Receipt(user, _program(home), follow=False).installing():
        home.create()
        files.replace(_program(home), _script(home), mode=0o700)
    for name, manifest in manifests.items():
        receipt = Receipt(user, manifest)
        if not _leads_to(home, receipt.path):
            receipt.note_replaced()
        with receipt.installing():
            files.write(manifest, _manifest(home))
        _register(name, manifest)
    return _examine(home, manifests)


def uninstall(user: User, home: Home, browser: str | None, data_dir: Path | None) -> Hosts:
    manifests = _manifests(user, browser, data_dir)
    for name, manifest in manifests.items():
        receipt = Receipt(user, manifest)
        if receipt.is_kept:
            receipt.put_back()
        else:
            manifest.unlink(missing_ok=True)
        _register(name, manifest if manifest.exists() else None)
    program = Receipt(user, _program(home), follow=False)
    others = (Path(found.path) for found in receipts.kept(user))
    if not program.found.was_missing:
        program.close()  # A registration that has no receipt may still lead to it.
    elif not any(_leads_to(home, path) for path in others):
        program.put_back()
    return _examine(home, manifests)


def _leads_to(home: Home, manifest: Path) -> bool:
    return manifest.is_file() and manifest.read_bytes() == _manifest(home).encode()


def extension_folder() -> Path:
    """A wheel has it beside this module; a checkout has it at the top."""
    here = Path(__file__).parent
    for folder in (here / "extension", here.parents[2] / "extension"):
        if (folder / "manifest.json").is_file():
            return folder
    raise GapreelError(
        "not_installed", "This copy of Gapreel lacks its extension.", "Install Gapreel again."
    )


def _examine(home: Home, manifests: dict[str, Path]) -> Hosts:
    program = _program(home)
    runs = os.access(program, os.X_OK) and program.read_bytes() == os.fsencode(_script(home))
    items = []
    for name, path in manifests.items():
        is_current = runs and _leads_to(home, path)
        state: State = "current" if is_current else "stale" if path.is_file() else "missing"
        items.append(Host(name, str(path), state))
    return Hosts(items, str(extension_folder()))


def _manifests(user: User, browser: str | None, data_dir: Path | None) -> dict[str, Path]:
    """Where each browser looks for one, within its user data folder."""
    if browser is not None and browser not in _BROWSERS:
        raise GapreelError(
            "invalid_request",
            f"{browser!r} is not a browser that Gapreel knows.",
            f"Use one of {', '.join(_BROWSERS)}, or give its folder with --user-data-dir.",
        )
    if data_dir:
        return {browser or "custom": user.project / data_dir / _MANIFEST}
    names = [browser] if browser else _BROWSERS
    return {name: _folder(user, _BROWSERS[name]) / _MANIFEST for name in names}


def _folder(user: User, folders: _Folders) -> Path:
    if sys.platform == "darwin":
        return user.home / "Library" / "Application Support" / folders.macos
    if sys.platform == "win32":
        return user.folder("LOCALAPPDATA", "AppData/Local") / folders.windows / "User Data"
    return user.folder("XDG_CONFIG_HOME", ".config") / folders.linux


def _manifest(home: Home) -> str:
    manifest = {
        "name": HOST_NAME,
        "description": "Tells Gapreel's extension where its daemon is",
        "path": str(_program(home)),
        "type": "stdio",
        "allowed_origins": [f"{EXTENSION_ORIGIN}/"],
    }
    return json.dumps(manifest, indent=2) + "\n"


def _program(home: Home) -> Path:
    """A manifest can give no arguments, so a script names the Python and the data folder."""
    return home.path / ("native-host.bat" if sys.platform == "win32" else "native-host")


def _script(home: Home) -> str:
    source = Path(__file__).with_name("host_program.py")
    words = [sys.executable, "-I", "-S", str(source), str(home.address)]
    if sys.platform == "win32":
        quoted = " ".join(f'"{word}"' for word in words).replace("%", "%%")
        return f"@echo off\r\nchcp 65001 >nul\r\n{quoted}\r\n"
    return f"#!/bin/sh\nexec {shlex.join(words)}\n"


def _register(browser: str, manifest: Path | None) -> None:
    """On Windows a browser looks in the registry, not in its folder."""
    if sys.platform == "win32":
        import winreg

        maker = _BROWSERS.get(browser, _BROWSERS["chrome"]).windows.replace("/", "\\")
        key = rf"Software\{maker}\NativeMessagingHosts\{HOST_NAME}"
        if manifest:
            winreg.SetValue(winreg.HKEY_CURRENT_USER, key, winreg.REG_SZ, str(manifest))
        else:
            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)
