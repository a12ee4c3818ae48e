"""`gapreel approvals`: answering agents' requests from a terminal."""

from __future__ import annotations

import json
import sys
import time
from typing import Annotated

import typer

from gapreel.cli import show
from gapreel.cli.door import Door, printable, tell, verb
from gapreel.cli.show import Data
from gapreel_sdk.errors import GapreelError

verbs = typer.Typer(help="Answer agents' requests.")

_SETTLING_S = 0.6
_PROMPTS = {"access": "Allow all but those marked !?", "resume": "Resume it with all of these?"}

ScopeOption = Annotated[
    list[str] | None, typer.Option(metavar="S", help="A scope, or a family such as 'rec:*'.")
]


@verb(verbs, "list")
def listing(door: Door) -> None:
    """Show the requests that wait for an answer, and the denials that hold."""

    def present(data: Data) -> None:
        for request in data["items"]:
            _show(request)
        if not data["items"]:
            print("No request is waiting.")
        for each in data["denied"]:
            left = show.length(each["cooldown_s"] * 1000)
            heading = f"{each['approval_id']}: {each['agent']} is denied for another {left}"
            print(f"\n{heading}\n{printable(each['cause'])}")

    door.answer(door.call("approval_list"), present)


@verb(verbs)
def allow(
    door: Door,
    approval_id: str,
    scope: ScopeOption = None,
    always: Annotated[bool, typer.Option("--always", help="Of a site: from now on.")] = False,
) -> None:
    """Allow a request. A first request gets the scopes that are not dangerous, or those named."""
    terms: Data = {"scopes": scope or None, "always": always}
    data = door.call("approval_decide", approval_id=approval_id, allow=True, **terms)
    door.answer(data, lambda _: print(data["state"]))


@verb(verbs)
def deny(door: Door, approval_id: str) -> None:
    """Deny a request."""
    data = door.call("approval_decide", approval_id=approval_id, allow=False)
    door.answer(data, lambda _: print(data["state"]))


@verb(verbs)
def lift(door: Door, approval_id: str) -> None:
    """Take a denial back, so that the agent may ask again at once."""
    data = door.call("approval_lift", approval_id=approval_id)
    door.answer(data, lambda _: print(data["state"]))


@verb(verbs)
def watch(door: Door) -> None:
    """Stay in this terminal, and ask about each request as it comes."""
    from websockets.exceptions import ConnectionClosed

    from gapreel_sdk.feed import open_socket

    if door.as_json or not sys.stdin.isatty():
        raise GapreelError(
            "invalid_request",
            "`approvals watch` asks a person, so it needs a terminal and takes no --json.",
            "For unattended work, prepare with `gapreel grants add`.",
        )
    with open_socket(door.wire, "/events") as events:
        tell("Waiting for requests. Ctrl-C ends this.")
        try:
            while True:
                while waiting := door.call("approval_list")["items"]:
                    _ask(door, waiting[0])
                while json.loads(events.recv())["type"] != "approval.requested":
                    pass
        except ConnectionClosed:
            raise door.wire.fell_silent() from None


def show_scopes(scopes: list[Data]) -> None:
    for terms in scopes:
        name = typer.style(f"{terms['scope']:<18}", "red" if terms["dangerous"] else "green")
        typer.echo(f"{'!' if terms['dangerous'] else ' '} {name} {terms['allows']}")
        typer.secho(f"  {'':<18} Data: {terms['data']}", dim=True)


def _ask(door: Door, request: Data) -> None:
    _show(request)
    if sys.platform != "win32":
        import termios

        # A key that was pressed before the question could be read is not an answer to it.
        time.sleep(_SETTLING_S)
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    try:
        answer = typer.confirm(_PROMPTS.get(request["kind"], "Allow?"))
    except typer.Abort:
        raise typer.Exit(130) from None
    try:
        print(
            door.call("approval_decide", approval_id=request["approval_id"], allow=answer)["state"]
        )
    except GapreelError as error:
        if error.code not in ("approval_expired", "invalid_request", "not_found"):
            raise
        tell(error.message)


def _show(request: Data) -> None:
    place = f" in {request['project']}" if request["project"] else ""
    left = show.length(request["expires_in_s"] * 1000)
    asks = "was stopped, and asks to go on" if request["kind"] == "resume" else "asks"
    heading = f"{request['approval_id']}: {request['agent']}{place} {asks} ({left} left)"
    typer.secho(f"\n{printable(heading)}", bold=True)
    print(printable(request["cause"]))
    if stopped := request.get("stopped"):
        print(f"You have stopped {', '.join(stopped)}. This may be one of them, under a new name.")
    if until := request.get("until"):
        print(f"What you grant here ends at {until}, the limit that you gave it.")
    for shown in request.get("texts") or ():
        typer.secho(printable(shown["title"]), underline=True)
        # The gutter keeps an agent's text from passing for a line of the request itself.
        for line in shown["text"].rstrip("\n").split("\n"):
            print(f"| {printable(line.expandtabs(4))}")
    if request.get("arguments") and not request.get("texts"):
        print(printable(f"{request['operation']} {json.dumps(request['arguments'])}"))
    show_scopes(request["scopes"])
