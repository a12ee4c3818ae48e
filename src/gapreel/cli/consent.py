"""`gapreel grants`, `tokens`, `stop-all` and `resume`: what agents and scripts may do."""

from __future__ import annotations

import re
from typing import Annotated

import typer

from gapreel.cli import approvals, show
from gapreel.cli.door import Door, printable, tell, verb
from gapreel.cli.show import Data
from gapreel_sdk.errors import GapreelError

verbs = typer.Typer()
grants = typer.Typer(help="What each agent may do.")
tokens = typer.Typer(help="Tokens for scripts, with scopes of their own.")
verbs.add_typer(grants, name="grants")
verbs.add_typer(tokens, name="tokens")
verbs.add_typer(approvals.verbs, name="approvals")

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}

AgentArgument = Annotated[str, typer.Argument(help="Such as claude-code, codex or script:NAME.")]
# `--scope a b` is as natural as `--scope a --scope b`, so the words that follow count too.
MoreScopes = Annotated[list[str] | None, typer.Argument(metavar="SCOPE", hidden=True)]
SiteOption = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST", help="Such as example.com, '*.example.com' or 'localhost:*'."),
]
ExpiryOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 30m, 8h or 7d, or never.")
]


@verb(grants, "list")
def listing(door: Door) -> None:
    """Show who holds which scopes."""
    data = door.call("grant_list", start=True)
    nobody = "No agent has been granted anything."
    door.answer(data, lambda _: _show_grants(data["items"]) if data["items"] else print(nobody))


@verb(grants, "scopes")
def catalogue(door: Door) -> None:
    """Show every scope, what it allows and where the data goes."""
    scopes = door.call("grant_list", start=True)["scopes"]
    door.answer({"scopes": scopes}, lambda _: approvals.show_scopes(scopes))


@verb(grants)
def add(
    door: Door,
    agent: AgentArgument,
    more: MoreScopes = None,
    scope: approvals.ScopeOption = None,
    site: SiteOption = None,
    expires_in: ExpiryOption = None,
) -> None:
    """Give an agent scopes and sites without its asking, as for CI.

    With no --expires-in, each keeps any time limit that it has, or had when it was revoked.
    """
    terms = {"scopes": _all(scope, more), "sites": _all(site), "expires_in_s": _seconds(expires_in)}
    lasts = True if expires_in and not terms["expires_in_s"] else None
    data = door.call("grant_add", start=True, agent=agent, until_revoked=lasts, **terms)
    door.answer(data, lambda _: _show_grants([data]))


@verb(grants)
def revoke(
    door: Door,
    agent: AgentArgument,
    more: MoreScopes = None,
    scope: approvals.ScopeOption = None,
    site: SiteOption = None,
) -> None:
    """Take away these scopes and sites, or all, and stop what depended on them."""
    terms = {"scopes": _all(scope, more), "sites": _all(site)}
    data = door.call("grant_revoke", start=True, agent=agent, **terms)
    door.answer(data, lambda _: _show_halted("revoked", data))


@verb(grants)
def log(door: Door, limit: Annotated[int, typer.Option(help="How many.")] = 50) -> None:
    """Show the latest requests and decisions, newest first."""
    data = door.call("audit_list", start=True, limit=limit)

    def row(item: Data) -> tuple[list[str], str]:
        about = " ".join(item.get("scopes") or ()) or item.get("cause") or ""
        return [item["at"], item["event"], item.get("agent") or "", about], ""

    headings = ("at", "event", "agent", "about")
    door.answer(data, lambda _: show.table(headings, map(row, data["items"])))


@verb(tokens)
def mint(
    door: Door,
    name: Annotated[str, typer.Argument(help="What the token is for, such as nightly.")],
    more: MoreScopes = None,
    scope: approvals.ScopeOption = None,
    expires_in: ExpiryOption = None,
) -> None:
    """Make a script token and print it, this once."""
    terms = {"scopes": _some(scope, more), "expires_in_s": _seconds(expires_in)}
    data = door.call("token_mint", start=True, name=name, **terms)
    door.answer(data, lambda _: print(data["token"]))
    if not door.as_json:
        tell("Give it to the script as GAPREEL_CORE_TOKEN. It cannot be shown again.")


@verb(tokens, "list")
def token_listing(door: Door) -> None:
    """Show the script tokens, without their values."""
    data = door.call("token_list", start=True)
    rows = [
        ((each["name"], each["expires_at"] or "never", _scopes_of(each)), "")
        for each in data["items"]
    ]
    headings = ("name", "expires", "scopes")
    door.answer(data, lambda _: show.table(headings, rows) if rows else print("No script tokens."))


@verb(tokens, "revoke")
def revoke_token(door: Door, name: str) -> None:
    """End a script token, and stop its recordings."""
    data = door.call("token_revoke", start=True, name=name)
    door.answer(data, lambda _: _show_halted("revoked", data))


@verb(verbs, "stop-all")
def stop_all(door: Door) -> None:
    """Stop all control: end agents' recordings, calls and tabs, and suspend all that they hold."""
    data = door.call("control_stop", start=True)
    door.answer(data, lambda _: _show_halted("stopped all control", data))
    if data["agents"] and not door.as_json:
        tell("Agents and scripts can do nothing more until you run `gapreel resume`.")


@verb(verbs)
def resume(
    door: Door,
    agent: Annotated[
        str | None, typer.Argument(help="Such as claude-code or script:NAME. Default: all.")
    ] = None,
) -> None:
    """After stop-all, give an agent or script, or all of them, its grant back as it was."""
    data = door.call("control_resume", start=True, agent=agent)
    lines = [f"resumed {name}" for name in data["agents"]]
    nothing = f"{printable(agent)} is not stopped." if agent else "Nothing is stopped."
    door.answer(data, lambda _: print("\n".join(lines) or nothing))


def _all(*lists: list[str] | None) -> list[str] | None:
    return [word for words in lists for word in words or ()] or None


def _some(options: list[str] | None, more: list[str] | None) -> list[str]:
    if not (scopes := _all(options, more)):
        raise GapreelError(
            "invalid_request",
            "No scope was named.",
            "Add one, as in --scope rec:read; `gapreel grants scopes` lists them.",
        )
    return scopes


def _seconds(text: str | None) -> int | None:
    if text is None or text.strip().lower() == "never":
        return None
    if not (match := re.fullmatch(r"(\d{1,9}) ?([smhd])", text.strip().lower())):
        raise GapreelError(
            "invalid_request",
            f"--expires-in cannot be {text!r}.",
            "Give a number and s, m, h or d, as in 8h, or never.",
        )
    return int(match[1]) * _SECONDS[match[2]]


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
    print(done, *(f"ended {each}" for each in data["recording_ids"]), sep="\n")
