"""The daemon's life: take the folder, take a port, recover, serve, and leave cleanly."""

from __future__ import annotations

import gc
import json
import os
import secrets
import socket
from contextlib import suppress

from filelock import FileLock, Timeout

from gapreel.setup.otel_variables import drop_otel_variables
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import write_private
from gapreel_sdk.home import Home
from gapreel_sdk.settings import PORT
from gapreel_sdk.version import __version__
from gapreel_sdk.wire import HOST

DEFAULT_PORT = 4317
ADDRESS_VERSION = 1


def serve(home: Home, *, detached: bool) -> None:
    os.umask(0o077)
    # Gapreel does no linear algebra; NumPy would otherwise start a spinning thread for each core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    drop_otel_variables()
    home.create()
    # Long enough to outlast a client that holds the lock only to see whether anyone does.
    lock = FileLock(home.lock, timeout=1)
    try:
        lock.acquire()
    except Timeout:
        raise GapreelError(
            "already_running",
            f"Another daemon already serves {home.path}.",
            "Use that one, or end it with `gapreel daemon stop`.",
        ) from None
    home.address.unlink(missing_ok=True)
    listener, notices = listen(PORT.read(home))
    # Accepted sockets inherit it. Without it each answer's body waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    key = secrets.token_hex(32)
    address = {
        "format_version": ADDRESS_VERSION,
        "pid": os.getpid(),
        "port": port,
        "version": __version__,
        "key": key,
        "folder": home.identity(),
    }

    # Imported once the folder and the port are ours, so that a daemon that lost leaves at once.
    # The imports make only objects that stay, and collecting among them slows every start.
    gc.disable()
    from gapreel.daemon.server import run_server

    try:
        run_server(
            home,
            listener,
            notices,
            token=_owner_token(home),
            key=key,
            detached=detached,
            ready=lambda: write_private(home.address, json.dumps(address)),
        )
    finally:
        # If the folder was removed meanwhile, the address is a later daemon's.
        with suppress(OSError):
            if key in home.address.read_text(encoding="utf-8"):
                home.address.unlink()
        listener.close()
        lock.release()


def listen(chosen: int | None, default: int = DEFAULT_PORT) -> tuple[socket.socket, list[str]]:
    """A listening socket, and what `status` should say about its port."""
    try:
        return socket.create_server((HOST, default if chosen is None else chosen)), []
    except OSError as error:
        if chosen is not None:
            raise GapreelError(
                "daemon_unreachable",
                f"The daemon cannot listen on port {chosen}: {os.strerror(error.errno or 0)}.",
                "Free the port, or choose another with GAPREEL_PORT (0 takes any free one).",
            ) from None
    listener = socket.create_server((HOST, 0))
    port = listener.getsockname()[1]
    return listener, [f"Another program holds port {default}, so the daemon took {port}."]


def _owner_token(home: Home) -> str:
    """Kept across restarts, because scripts hold on to it."""
    if home.token.exists():
        home.token.chmod(0o600)
        token = home.token.read_text(encoding="utf-8-sig", errors="replace").strip()
        # A script's token that was saved here must not become the owner's.
        if token and not token.startswith("gpr_"):
            return token
    token = f"gpo_{secrets.token_hex(32)}"
    write_private(home.token, token)
    return token
