"""`gapreel browser` and `secrets`. A session's verbs go on in one tab, so they chain with `&&`."""

from __future__ import annotations

import json
import shutil
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from gapreel.cli import show
from gapreel.cli.door import Data, Door, confirm, presents, printable, verb
from gapreel.cli.options import Argument, Option, bad_value
from gapreel.cli.secret_input import read_secret
from gapreel.cli.setup import own_user
from gapreel.setup import native_host
from gapreel_sdk.errors import GapreelError

Browser = Annotated[str | None, Option(help="chrome, chromium or edge. Default: each.")]
DataDir = Annotated[
    Path | None, Option(help="For a browser that keeps its profiles somewhere else.")
]


@verb("browser screenshot")
def screenshot(
    door: Door,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Also write the picture here."),
    ] = None,
    *,
    tab: str | None,
) -> None:
    """Save a masked picture of the tab, and print its path."""
    if output and output.is_dir():
        raise bad_value("browser screenshot", "--output", f"{output} is a folder")
    data = door.call("browser_screenshot", tab=tab)
    if output:
        data["path"] = str(shutil.copyfile(data["path"], output.absolute()))
    door.answer(data, lambda _: print(data["path"]))


@verb("browser click")
def click(
    door: Door,
    right: Annotated[bool, Option("--right", help="Use the right button.")] = False,
    **asked: Any,
) -> None:
    """Click an element, and wait for what that causes."""
    data = door.call("browser_click", button="right" if right else None, **asked)
    door.answer(data, partial(show.line, "{ref} {url} {title}"))


@presents("browser_snapshot")
def _snapshot(data: Data) -> None:
    show.lines(data["snapshot"].splitlines())


@presents("browser_evaluate")
def _value(data: Data) -> None:
    print(json.dumps(data["value"]))


@presents("browser_console")
def _console(data: Data) -> None:
    show.lines(f"{each['level']}: {each['text']}" for each in data["items"])


@presents("browser_requests", "browser_wait_for_request")
def _requests(data: Data) -> None:
    show.lines(
        f"{seen['method']} {seen['url']} {seen['status'] or seen.get('failure', '…')}"
        for seen in (data["items"] if "items" in data else [data["request"]])
    )


@presents("browser_tab_list")
def _tabs(data: Data) -> None:
    rows = [
        (tab["ref"], "current" if tab["current"] else "own" * tab["own"], tab["url"])
        for tab in data["items"]
    ]
    show.rows(("tab", "", "url"), rows)


@verb("browser managed-profile")
def profile(door: Door) -> None:
    """Print the folder of the managed browser's profile."""
    path = door.home.browser_profile
    door.answer({"path": str(path), "exists": path.exists()}, lambda _: print(path))


@verb("browser open-managed-profile")
def open_profile(door: Door, url: Annotated[str | None, Argument()] = None) -> None:
    """Show the managed browser, to sign in to sites by hand for your agents."""
    door.call("browser_launch", start=True, headless=False)
    data = door.call("browser_tab_new", url=url)
    door.answer(data, lambda _: print(data["ref"], printable(data["url"])))


@verb("secrets set")
def store(door: Door, *, name: str, site: str, replace: bool) -> None:
    """Store a secret, which is asked for or read from stdin: never from the command line."""
    if sys.stdin.isatty():
        stored = door.call("secret_list", start=True)["items"]
        if not replace and (old := next((each for each in stored if each["name"] == name), None)):
            question = f"{name} is stored already, for {old['site']}. Destroy it and store another?"
            if not (replace := confirm(question, sys.stderr, insists=True)):
                raise GapreelError(
                    "already_exists", f"{name} was left as it is.", "Choose another name."
                )
    value = read_secret()
    data = door.call("secret_set", start=True, name=name, site=site, value=value, replace=replace)
    door.answer(data, lambda _: print(f"{data['name']} is stored for {data['site']}"))


@verb("browser install-host")
def install_host(door: Door, browser: Browser = None, user_data_dir: DataDir = None) -> None:
    """Let the extension find the daemon, and print the folder to load it from."""

    def shown(data: Any) -> None:
        _hosts(data)
        print("On chrome://extensions, turn on Developer mode and load that folder unpacked.")
        print("Then pair it: gapreel browser pair")

    door.answer(asdict(native_host.install(own_user(), door.home, browser, user_data_dir)), shown)


@verb("browser uninstall-host")
def uninstall_host(door: Door, browser: Browser = None, user_data_dir: DataDir = None) -> None:
    """Undo install-host."""
    door.answer(
        asdict(native_host.uninstall(own_user(), door.home, browser, user_data_dir)), _hosts
    )


@verb("browser list-hosts")
def list_hosts(door: Door, browser: Browser = None, user_data_dir: DataDir = None) -> None:
    """Show the browsers in which the extension can find the daemon."""
    door.answer(asdict(native_host.status(own_user(), door.home, browser, user_data_dir)), _hosts)


def _hosts(data: Any) -> None:
    for each in data["items"]:
        print(f"{each['browser']:<9}{each['state']:<8}{printable(each['manifest'])}")
    print(f"The extension is in {printable(data['extension'])}")


@presents("browser_launch")
def _launched(data: Data) -> None:
    print(data["product"] + ", headless" * data["headless"])


@presents("secret_list")
def _secrets(data: Data) -> None:
    show.rows(("name", "site"), [(each["name"], each["site"]) for each in data["items"]])


@presents("pairing_begin")
def _code(data: Data) -> None:
    print(data["code"])
    print(f"Type it on the extension's options page within {data['expires_in_s'] // 60} minutes.")


@presents("pairing_list")
def _pairings(data: Data) -> None:
    rows = [
        (each["browser"], each["product"], "yes" if each["connected"] else "no")
        for each in data["items"]
    ]
    show.rows(("browser", "product", "connected"), rows)
