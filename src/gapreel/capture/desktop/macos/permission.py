"""The Screen Recording permission. It is read without pyobjc, which `status` should not load."""

import ctypes

from gapreel.capture.desktop.targets import unavailable
from gapreel_sdk.errors import GapreelError

_CORE_GRAPHICS = "/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics"


def require() -> None:
    """It never makes macOS ask."""
    if not _call("CGPreflightScreenCaptureAccess"):
        raise refusal()


def ask() -> None:
    """macOS shows its question once for each app, and does not wait for the answer."""
    if not _call("CGPreflightScreenCaptureAccess"):
        _call("CGRequestScreenCaptureAccess")


def refusal() -> GapreelError:
    """The permission is that of the app which started the daemon, as it stood at the start."""
    return unavailable(
        "macOS has not given Gapreel the Screen Recording permission.",
        "`gapreel doctor --record` makes macOS ask. In System Settings, Privacy & Security, "
        "Screen Recording, allow your terminal or editor. Then run `gapreel daemon stop`, and "
        "try again from that app.",
    )


def _call(name: str) -> bool:
    function = getattr(ctypes.CDLL(_CORE_GRAPHICS), name)
    function.restype = ctypes.c_bool
    return bool(function())
