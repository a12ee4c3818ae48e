"""`gapreel share`: links to packages in the user's own bucket."""

from __future__ import annotations

from typing import Annotated, Any

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, printable, tell, verb
from gapreel.cli.options import Option
from gapreel.cli.reel import show_progress
from gapreel.cli.spellings import seconds_in
from gapreel_sdk.errors import GapreelError

_LONGEST_S = 7 * 86_400


def parse_lifetime(text: str) -> int:
    """A bare number is seconds."""
    if (seconds := seconds_in(text) or seconds_in(f"{text.strip()}s")) and seconds <= _LONGEST_S:
        return seconds
    raise GapreelError(
        "invalid_request",
        f"--expires cannot be {text!r}.",
        "Give a time from 1s to 7d, such as 90s, 30m, 12h or 2d.",
    )


@verb("share create")
def create(
    door: Door,
    expires: Annotated[
        str | None, Option(metavar="TIME", help="Such as 30m, 12h or 2d; at most 7d.")
    ] = None,
    **asked: Any,
) -> None:
    """Upload a recording's package, and print a link that plays it."""
    asked["expires_s"] = None if expires is None else parse_lifetime(expires)
    # Without waiting, so that there is an id to revoke from the first moment.
    share = door.call("share_create", wait_ms=0, **asked)
    try:
        while share["status"] == "uploading":
            show_progress(f"sharing: {share['progress']:.0%} (Ctrl-C cancels)")
            asked["recording_id"] = share["recording_id"]
            share = door.call("share_create", wait_ms=300, **asked)
    except KeyboardInterrupt:
        door.call("share_revoke", share_id=share["share_id"])
        raise
    finally:
        show_progress("")
    door.answer(share, _show_link)


@presents("share_list")
def _listing(data: Data) -> None:
    rows = [
        (each["share_id"], each["status"], _until(each), each["recording_id"], each["label"])
        for each in data["items"]
    ]
    show.rows(("id", "status", "until", "recording", "label"), rows, "No shares.")


def _show_link(share: Data) -> None:
    print(printable(share["url"] or share["status"]), flush=True)
    tell(f"it plays until {_until(share)}, or `gapreel share revoke {share['share_id']}`")


def _until(share: Data) -> str:
    return show.moment(share["expires_at"]) if share["expires_at"] else ""
