"""Whose desktop is meant, what is on it, and how to say that it cannot be filmed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from gapreel_sdk.errors import GapreelError

_MOST_NAMED = 12
_ID = re.compile(r"(?P<decimal>[0-9]{1,10})|(0x)?[0-9a-f]{1,8}", re.IGNORECASE)


@dataclass(frozen=True)
class Desktop:
    """The caller's desktop. The daemon's own environment says nothing about it."""

    display: str | None
    xauthority: str | None
    wayland: bool
    bus: str | None = None
    """The address of the session bus, where a Wayland desktop has its portal."""


@dataclass(frozen=True)
class DesktopTarget:
    kind: Literal["screen", "window", "app"]
    ref: str
    title: str
    width: int
    height: int
    app: str | None


def with_apps(windows: Sequence[DesktopTarget]) -> list[DesktopTarget]:
    """The windows, and then each of their apps as its topmost window."""
    apps: dict[str, DesktopTarget] = {}
    for window in windows:
        if window.app:
            ref = window.app.casefold()
            apps.setdefault(ref, replace(window, kind="app", ref=ref))
    return [*windows, *apps.values()]


def window_id(ref: str) -> int:
    match = _ID.fullmatch(ref)
    if not match or (number := int(ref, 10 if match["decimal"] else 16)) >= 2**32:
        raise GapreelError(
            "invalid_request",
            f"{ref!r} is not a window id.",
            "Give one from `capture_targets`, such as 0x40000c, or none for the active window.",
        )
    return number


def unavailable(reason: str, next_step: str) -> GapreelError:
    return GapreelError("capture_unavailable", reason, next_step)


def not_found(kind: str, ref: str | None, choices: Sequence[str]) -> GapreelError:
    missing = f"There is no {kind} {ref!r}." if ref else f"There is no {kind} to film."
    if not choices:
        return GapreelError("not_found", missing, "Open one first, or film the terminal instead.")
    named = ", ".join(choices[:_MOST_NAMED])
    more = f" and {len(choices) - _MOST_NAMED} more" if len(choices) > _MOST_NAMED else ""
    return GapreelError("not_found", missing, f"Choose from: {named}{more}.")
