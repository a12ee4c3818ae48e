"""`screen-shares.json`: the portal's restore tokens, which spare the user its dialog."""

from __future__ import annotations

import threading

from gapreel.capture.desktop.targets import unavailable
from gapreel.capture.desktop.wayland.portal import ANSWER_S, Portal
from gapreel.storage import Versioned
from gapreel_sdk.home import Home

_MOST_KEPT = 32
_STARTING = threading.Lock()
"""A token works once, so the next share has to wait for the one that replaces it."""


class Shares(Versioned):
    version: int = 1
    tokens: dict[str, str] = {}  # noqa: RUF012
    """By target, as in `screen:1`. The last used comes last."""


def tokens(home: Home | None) -> dict[str, str]:
    shares = Shares.read(home.screen_shares, "choose what to share again") if home else None
    return shares.tokens if shares else {}


def target_of(kind: str, ref: str | None) -> str:
    """Empty for a window with no name, which may be another one each time."""
    name = ref or ("1" if kind == "screen" else "")
    return name and f"{kind}:{name}"


def start(portal: Portal, kind: str, ref: str | None, home: Home | None, *, pointer: bool) -> int:
    """The node of what the user shares."""
    target = target_of(kind, ref)
    home = home if target else None
    if not _STARTING.acquire(timeout=ANSWER_S):
        raise unavailable(
            "The desktop's sharing dialog is open for another recording.",
            "Try again when the user has answered it.",
        )
    try:
        kept = tokens(home)
        portal.select(kind, kept.pop(target, None), pointer=pointer, remember=bool(home))
        renewed = None
        try:
            node, renewed = portal.start()
        finally:
            if home:
                kept |= {target: renewed} if renewed else {}
                Shares(tokens=dict(list(kept.items())[-_MOST_KEPT:])).write(home.screen_shares)
        return node
    finally:
        _STARTING.release()
