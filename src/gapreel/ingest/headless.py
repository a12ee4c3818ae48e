"""How a supported client is started with nobody at its terminal."""

from __future__ import annotations

import os
from pathlib import Path

from gapreel.capture.desktop import Desktop
from gapreel.harnesses.base.harness import every_harness
from gapreel.setup import clients
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

# Beginnings of names, to which each harness adds its own.
_OF_ANOTHER_SESSION = ("AI_AGENT", "GAPREEL_SESSION", "TRACEPARENT", "TRACESTATE")
_OF_THE_DAEMON = (
    "DISPLAY",
    "GAPREEL_CORE_TOKEN",
    "GAPREEL_OTLP_HEADERS",
    "GAPREEL_PARAM_",
    "OLDPWD",
    "OPENBLAS_NUM_THREADS",
    "XAUTHORITY",
)


def client_command(name: str, home: Home) -> list[str]:
    """Fixed words. The prompt goes in on standard input, where it cannot be taken for an option."""
    client = clients.find(User(os.environ, home.path), name)
    if not (binary := client.binary):
        raise GapreelError(
            "not_installed",
            f"In the daemon's environment, {client.absence}",
            f"Install it (`npm install -g {client.package}`), or restart the daemon with "
            f"{client.binary_variable} set to its path.",
        )
    return [binary, *client.headless]


def client_environment(home: Home, cwd: Path, desktop: Desktop) -> dict[str, str]:
    """The daemon's, without what ties it to whoever started the daemon."""
    left_out: tuple[str, ...] = _OF_ANOTHER_SESSION + _OF_THE_DAEMON
    for harness in every_harness().values():
        left_out += (*filter(None, [harness.session_variable]), *harness.session_prefixes)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    own = {
        "DISPLAY": desktop.display,
        "XAUTHORITY": desktop.display and desktop.xauthority,
        "PWD": str(cwd),
        "GAPREEL_HOME": str(home.path),
        # A run that is winding up must not bring back a daemon that the user has stopped.
        "GAPREEL_AUTOSTART": "0",
    }
    return inherited | {name: value for name, value in own.items() if value and "\0" not in value}
