"""`gapreel browser` and `gapreel secrets`: the owner's hand on the managed browser."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from gapreel.cli import browser_acts, browser_extension, show
from gapreel.cli.door import Door, printable, verb
from gapreel_sdk.errors import GapreelError

browser = typer.Typer(help="Drive a browser. Each verb goes on in the session's current tab.")
secrets = typer.Typer(help="Secrets that agents can fill in on one site, and never see.")
verbs = typer.Typer()
verbs.add_typer(browser, name="browser")
verbs.add_typer(secrets, name="secrets")
browser.add_typer(browser_acts.verbs)
browser.add_typer(browser_extension.verbs)


@verb(browser)
def launch(
    door: Door,
    headless: Annotated[
        bool | None, typer.Option("--headless/--headed", help="Default: by your display.")
    ] = None,
) -> None:
    """Start the managed browser. Opening a tab does so too."""
    data = door.call("browser_launch", start=True, headless=headless)
    door.answer(data, lambda _: print(data["product"] + ", headless" * data["headless"]))


@verb(browser)
def stop(door: Door) -> None:
    """End the managed browser and its tabs."""
    door.answer(door.call("browser_stop"), lambda _: print("stopped"))


@verb(browser, "managed-profile")
def profile(door: Door) -> None:
    """Print the folder of the managed browser's profile."""
    path = door.home.browser_profile
    door.answer({"path": str(path), "exists": path.exists()}, lambda _: print(path))


@verb(browser, "open-managed-profile")
def open_profile(door: Door, url: Annotated[str | None, typer.Argument()] = None) -> None:
    """Show the managed browser, to sign in to sites by hand for your agents."""
    door.call("browser_launch", start=True, headless=False)
    data = door.call("browser_tab_new", url=url)
    door.answer(data, lambda _: print(data["ref"], printable(data["url"])))


@verb(secrets, "set")
def store(
    door: Door,
    name: Annotated[str, typer.Argument(help="What browser_fill will call it.")],
    site: Annotated[str, typer.Option(help="Such as example.com or localhost:3000.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Destroy a secret of that name without asking.")
    ] = False,
) -> None:
    """Store a secret, which is asked for or read from stdin: never from the command line."""
    if sys.stdin.isatty():
        stored = door.call("secret_list", start=True)["items"]
        if not replace and (old := next((each for each in stored if each["name"] == name), None)):
            question = f"{name} is stored already, for {old['site']}. Destroy it and store another?"
            if not (replace := typer.confirm(question, err=True)):
                raise GapreelError(
                    "already_exists", f"{name} was left as it is.", "Choose another name."
                )
        value = typer.prompt("Value", hide_input=True, err=True)
    else:
        try:
            value = sys.stdin.buffer.read(100_000).decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise GapreelError(
                "invalid_request", "The value on stdin is not UTF-8.", "Save it as UTF-8."
            ) from None
    data = door.call("secret_set", start=True, name=name, site=site, value=value, replace=replace)
    door.answer(data, lambda _: print(f"{data['name']} is stored for {data['site']}"))


@verb(secrets, "list")
def listing(door: Door) -> None:
    """Show the stored secrets' names and sites."""
    data = door.call("secret_list", start=True)
    rows = [((each["name"], each["site"]), "") for each in data["items"]]
    door.answer(data, lambda _: show.table(("name", "site"), rows) if rows else print("None."))


@verb(secrets)
def delete(door: Door, name: str) -> None:
    """Forget a stored secret."""
    door.answer(door.call("secret_delete", start=True, name=name), lambda _: print("deleted"))
