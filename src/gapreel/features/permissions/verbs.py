"""`gapreel grants`, `tokens`, `approvals`, `stop-all` and `resume`: what others may do."""

from __future__ import annotations

import json
import sys
import time
from typing import Annotated, Any

from gapreel.cli import show
from gapreel.cli.door import Data, Door, confirm, presents, printable, tell, verb
from gapreel.cli.options import Argument, Option
from gapreel.cli.spellings import seconds_in
from gapreel.cli.styles import styled
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError

# `--scope a b` is as natural as `--scope a --scope b`, so the words that follow count too.
MoreScopes = Annotated[list[str] | None, Argument(metavar="SCOPE", hidden=True)]
ExpiryOption = Annotated[
    str | None, Option(metavar="TIME", help="Such as 30m, 8h or 7d, or never.")
]
_SETTLING_S = 0.6
_PROMPTS = {"access": "Allow all but those marked !?", "resume": "Resume it with all of these?"}


@verb("grants scopes")
def catalogue(door: Door) -> None:
    """Show every scope, what it allows and where the data goes."""
    scopes = door.call("grant_list", start=True)["scopes"]
    door.answer({"scopes": scopes}, lambda _: show_scopes(scopes))


@verb("grants add")
def add(door: Door, more: MoreScopes = None, expires_in: ExpiryOption = None, **asked: Any) -> None:
    """Give an agent scopes and sites without its asking, as for CI.

    With no --expires-in, each keeps any time limit that it has, or had when it was revoked.
    """
    asked |= {"scopes": _all(asked["scopes"], more), "expires_in_s": _seconds(expires_in)}
    lasts = True if expires_in and not asked["expires_in_s"] else None
    data = door.call("grant_add", start=True, until_revoked=lasts, **asked)
    door.answer(data, lambda _: _show_grants([data]))


@verb("grants revoke")
def revoke(door: Door, more: MoreScopes = None, *, scopes: list[str] | None, **asked: Any) -> None:
    """Take away these scopes and sites, or all, and stop what depended on them."""
    data = door.call("grant_revoke", start=True, scopes=_all(scopes, more), **asked)
    door.answer(data, _revoked)


@verb("tokens mint")
def mint(
    door: Door,
    more: MoreScopes = None,
    scopes: Annotated[
        list[str] | None,
        Option("--scope", metavar="SCOPE", help="A scope, or a family such as 'rec:*'."),
    ] = None,
    expires_in: ExpiryOption = None,
    *,
    name: str,
) -> None:
    """Make a script token and print it, this once."""
    if not (scopes := _all(scopes, more)):
        raise GapreelError(
            "invalid_request",
            "No scope was named.",
            "Add one, as in --scope rec:read; `gapreel grants scopes` lists them.",
        )
    terms = {"scopes": scopes, "expires_in_s": _seconds(expires_in)}
    data = door.call("token_mint", start=True, name=name, **terms)
    door.answer(data, lambda _: print(data["token"]))
    if not door.as_json:
        tell("Give it to the script as GAPREEL_CORE_TOKEN. It cannot be shown again.")


@verb("resume")
def resume(door: Door, *, agent: str | None) -> None:
    """After stop-all, give an agent or script, or all of them, its grant back as it was."""
    data = door.call("control_resume", start=True, agent=agent)
    lines = [f"resumed {name}" for name in data["agents"]]
    nothing = f"{printable(agent)} is not stopped." if agent else "Nothing is stopped."
    door.answer(data, lambda _: print("\n".join(lines) or nothing))


@presents("grant_list")
def _grants(data: Data) -> None:
    _show_grants(data["items"]) if data["items"] else print("No agent has been granted anything.")


@presents("audit_list")
def _log(data: Data) -> None:
    def row(item: Data) -> tuple[list[str], str]:
        about = " ".join(item.get("scopes") or ()) or item.get("cause") or ""
        return [item["at"], item["event"], item.get("agent") or "", about], ""

    show.table(("at", "event", "agent", "about"), map(row, data["items"]))


@presents("token_list")
def _tokens(data: Data) -> None:
    rows = [
        (each["name"], each["expires_at"] or "never", _scopes_of(each)) for each in data["items"]
    ]
    show.rows(("name", "expires", "scopes"), rows, "No script tokens.")


@presents("token_revoke")
def _revoked(data: Data) -> None:
    _show_halted("revoked", data)


@presents("control_stop")
def _stopped(data: Data) -> None:
    _show_halted("stopped all control", data)
    if data["agents"]:
        tell("Agents and scripts can do nothing more until you run `gapreel resume`.")


def _all(*lists: list[str] | None) -> list[str] | None:
    return [word for words in lists for word in words or ()] or None


def _seconds(text: str | None) -> int | None:
    if text is None or text.strip().lower() == "never":
        return None
    if (seconds := seconds_in(text)) is None:
        raise GapreelError(
            "invalid_request",
            f"--expires-in cannot be {text!r}.",
            "Give a number and s, m, h or d, as in 8h, or never.",
        )
    return seconds


def _scopes_of(token: Data) -> str:
    stopped = f"stopped: {' '.join(token['suspended'])}" if token["suspended"] else ""
    return " ".join([*token["scopes"], stopped]).strip()


def _show_grants(items: list[Data]) -> None:
    rows = []
    for item in items:
        ends = {held["scope"]: held["expires_at"] for held in item["scopes"]}
        ends |= {f"{held['scope']} (stopped)": held["expires_at"] for held in item["suspended"]}
        ends |= {f"site {site}": item["sites_expire_at"].get(site) for site in item["sites"]}
        ends |= {f"{name} (revoked)": at for name, at in item["switched_off"].items()}
        rows += [((item["agent"], name, at or "never"), "") for name, at in ends.items()]
    show.table(("agent", "scope", "expires"), rows)


def _show_halted(done: str, data: Data) -> None:
    print(done, *(f"ended {each}" for each in data["recording_ids"]), sep="\n", flush=True)


@presents("approval_list")
def _listing(data: Data) -> None:
    for request in data["items"]:
        _show(request)
    if not data["items"]:
        print("No request is waiting.")
    for each in data["denied"]:
        left = length(each["cooldown_s"] * 1000)
        heading = f"{each['approval_id']}: {each['agent']} is denied for another {left}"
        print(f"\n{heading}\n{printable(each['cause'])}")


@verb("approvals watch")
def watch(door: Door) -> None:
    """Stay in this terminal, and ask about each request as it comes."""
    from gapreel_sdk.websocket import open_socket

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
        except ConnectionResetError:
            raise door.wire.fell_silent() from None


def show_scopes(scopes: list[Data]) -> None:
    for terms in scopes:
        name = styled(f"{terms['scope']:<18}", "red" if terms["dangerous"] else "green")
        print(f"{'!' if terms['dangerous'] else ' '} {name} {terms['allows']}")
        print(styled(f"  {'':<18} Data: {terms['data']}", "dim"))


def _ask(door: Door, request: Data) -> None:
    _show(request)
    if sys.platform != "win32":
        import termios

        # A key that was pressed before the question could be read is not an answer to it.
        time.sleep(_SETTLING_S)
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    answer = confirm(_PROMPTS.get(request["kind"], "Allow?"), sys.stdout, insists=True)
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
    left = length(request["expires_in_s"] * 1000)
    asks = "was stopped, and asks to go on" if request["kind"] == "resume" else "asks"
    heading = f"{request['approval_id']}: {request['agent']}{place} {asks} ({left} left)"
    print(f"\n{styled(printable(heading), 'bold')}")
    print(printable(request["cause"]))
    if stopped := request.get("stopped"):
        print(f"You have stopped {', '.join(stopped)}. This may be one of them, under a new name.")
    if until := request.get("until"):
        print(f"What you grant here ends at {until}, the limit that you gave it.")
    for shown in request.get("texts") or ():
        print(styled(printable(shown["title"]), "underline"))
        # The gutter keeps an agent's text from passing for a line of the request itself.
        for line in shown["text"].rstrip("\n").split("\n"):
            print(f"| {printable(line.expandtabs(4))}")
    if request.get("arguments") and not request.get("texts"):
        print(printable(f"{request['operation']} {json.dumps(request['arguments'])}"))
    show_scopes(request["scopes"])
