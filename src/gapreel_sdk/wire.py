"""Finding the daemon, proving that it is ours, and exchanging JSON with it.

Standard library only: this is all that a short command imports.
"""

from __future__ import annotations

import hmac
import json
import os
import re
import socket
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gapreel_sdk.connection import HOST as HOST
from gapreel_sdk.connection import Connection
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.sandbox import refuse_if_sandboxed
from gapreel_sdk.version import __version__

DEFAULT_SESSION = "cli"
MAX_BODY_BYTES = 1 << 20
GREETING_TIMEOUT_S = 5.0
CALL_TIMEOUT_S = 120.0
PARAM_PREFIX = "GAPREEL_PARAM_"
_SESSION_VARIABLES = (
    "GAPREEL_SESSION",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "MUSE_SESSION_ID",
)


def identity_proof(key: str, nonce: str, port: int) -> str:
    """What only the author of `daemon.json` can answer. The port defeats a relay to the daemon."""
    return hmac.new(key.encode(), f"{nonce}:{port}".encode(), "sha256").hexdigest()


def to_json(value: object) -> str:
    """JSON in which bytes that were not UTF-8, in a path or an argument, have become `?`."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


class Wire:
    """The way to one data folder's daemon, for one session. Safe to share between threads.

    Each call has a connection of its own, on which the daemon proves itself before the token
    is sent: a port that a dead daemon left behind may belong to anybody.
    """

    def __init__(
        self,
        home: Home,
        session: str | None = None,
        token: str | None = None,
        warn: Callable[[str], None] = warnings.warn,
    ) -> None:
        self.home = home
        named = (os.environ.get(variable) for variable in _SESSION_VARIABLES)
        self.session = session or next(filter(None, named), DEFAULT_SESSION)
        # An agent's own variable does not count, since `gapreel run` records in another session.
        self._given_session = session or os.environ.get("GAPREEL_SESSION", "")
        self._token = token
        self._warn = warn
        self._warned: set[str] = set()
        self._in_flight: set[Connection] = set()

    def call(self, name: str, arguments: Mapping[str, Any], *, start: bool = False) -> Any:
        """The `data` of an operation's answer. With `start`, a missing daemon is started."""
        is_replay = name == "spec_replay"
        if is_replay and arguments.get("env_params") is None:
            arguments = {**arguments, "env_params": own_params()}
        is_import = name in ("rec_import", "rec_import_all")
        if is_import and arguments.get("environment") is None:
            arguments = {**arguments, "environment": dict(os.environ)}
        body = to_json(arguments).encode()
        if len(body) > MAX_BODY_BYTES:
            raise too_large()
        wait_ms = arguments.get("wait_ms")
        patience_s = CALL_TIMEOUT_S + (abs(wait_ms) / 1000 if isinstance(wait_ms, int) else 0)
        with closing(self.connect(start=start)) as connection:
            headers = self.headers()
            self._in_flight.add(connection)
            try:
                # Each of a replay's steps has a limit of its own, and the others have an end.
                is_long = is_replay or is_import or name in ("rec_redact", "pr_draft", "pr_comment")
                connection.sock.settimeout(None if is_long else min(patience_s, 3600))
                envelope = connection.post(f"/tools/{quote(name, safe='')}", headers, body)
            except (OSError, ValueError) as error:
                raise GapreelError(
                    "daemon_unreachable",
                    f"The daemon did not finish answering {name}: {error}.",
                    f"Run `gapreel daemon start`, check whether the call took effect, and see "
                    f"{self.home.log}.",
                ) from None
            finally:
                self._in_flight.discard(connection)
        return unwrap(envelope)

    def connect(self, *, start: bool = False) -> Connection:
        """An open connection on which the daemon has proved itself."""
        try:
            return self._greet(replace=start)
        except GapreelError as error:
            # A daemon that is there but silent would only be waited for a second time.
            if not start or isinstance(error.__cause__, TimeoutError) or not self._may_start():
                raise
        from gapreel_sdk.launch import start_daemon

        start_daemon(self.home, self.answers)
        return self._greet()

    def answers(self) -> bool:
        try:
            self._greet().close()
        except GapreelError:
            return False
        return True

    def abort(self) -> None:
        """Fail the calls in flight."""
        for connection in self._in_flight.copy():
            with suppress(OSError):
                connection.sock.shutdown(socket.SHUT_RDWR)

    def headers(self) -> dict[str, str]:
        return {
            "Authorization": f"Bearer {self._read_token()}",
            "Gapreel-Session": quote(self.session, errors="replace"),
            "Gapreel-Given-Session": quote(self._given_session, errors="replace"),
            "Gapreel-Context": quote(to_json(own_context())),
        }

    def _may_start(self) -> bool:
        from gapreel_sdk.settings import AUTOSTART

        return AUTOSTART.read(self.home)

    def _may_replace(self) -> bool:
        """A slip in the settings is no reason not to use a daemon that runs."""
        try:
            return self._may_start()
        except (GapreelError, OSError):
            return False

    def _greet(self, *, replace: bool = False) -> Connection:
        """With `replace`, an outdated daemon that has nothing in hand ends instead."""
        try:
            address = self.home.read_address()
            port, key, version = int(address["port"]), str(address["key"]), address["version"]
        except (OSError, ValueError, KeyError, TypeError):
            raise self._unreachable("No daemon is running") from None
        if "folder" not in address:
            from gapreel_sdk.launch import daemon_lives

            # Only the lock then tells the daemon's own folder from a copy.
            if not daemon_lives(self.home):
                raise self._unreachable("No daemon is running")
        try:
            connection = Connection(port, GREETING_TIMEOUT_S)
        except (OSError, OverflowError) as error:
            raise self._unreachable(f"No daemon answers on port {port}") from error
        try:
            notice = self._hello(connection, key)
            if notice and replace and self._may_replace():
                self._hello(connection, key, "&replace=1")
        except GapreelError:
            connection.close()
            raise
        if version != __version__ or "folder" not in address:
            which = f"version {version}" if version != __version__ else "from an earlier install"
            notice = (
                f"The daemon is {which} and this client is {__version__}. When nothing is "
                "recording, run `gapreel daemon stop`; the next call starts a matching one."
            )
        if notice and notice not in self._warned:
            self._warned.add(notice)
            self._warn(notice)
        return connection

    def _hello(self, connection: Connection, key: str, query: str = "") -> str | None:
        """Have the daemon prove itself. Gives its notice, if its install has changed."""
        nonce, port = os.urandom(16).hex(), connection.port
        try:
            answer = connection.get(f"/hello?nonce={nonce}{query}", most_bytes=4096)
            if not answer["ok"] and answer["code"] == "daemon_unreachable":
                raise self._unreachable("The daemon is ending, so there is none")
            proof, due = answer["data"]["proof"], identity_proof(key, nonce, port)
            if hmac.compare_digest(proof, due) and connection.is_kept_open:
                return str(answer["data"].get("outdated") or "") or None
        except OSError as error:
            raise self._unreachable(f"No daemon answers on port {port}") from error
        except (ValueError, KeyError, TypeError):
            pass
        raise self._unreachable(f"The program on port {port} is not the daemon")

    def fell_silent(self) -> GapreelError:
        return GapreelError(
            "daemon_unreachable", "The daemon stopped answering.", f"See {self.home.log}."
        )

    def _unreachable(self, what: str) -> GapreelError:
        refuse_if_sandboxed()
        return GapreelError(
            "daemon_unreachable", f"{what} for {self.home.path}.", "Run `gapreel daemon start`."
        )

    def _read_token(self) -> str:
        token = self._token or os.environ.get("GAPREEL_CORE_TOKEN")
        if not token:
            path = Path(os.environ.get("GAPREEL_CORE_TOKEN_PATH") or self.home.token).expanduser()
            try:
                token = path.read_text(encoding="utf-8-sig", errors="replace")
            except OSError as error:
                raise GapreelError(
                    "unauthorized",
                    f"The token in {path} cannot be read: {error.strerror}.",
                    "Correct GAPREEL_CORE_TOKEN_PATH, or restart the daemon to get a new token.",
                ) from None
        return quote(token.strip(), errors="replace")


def own_context() -> dict[str, Any]:
    """What belongs to the caller and not to the daemon, which outlives the shell that began it."""
    try:
        cwd = str(Path.cwd())
    except OSError:
        cwd = None
    environment = os.environ
    cookies = environment.get("XAUTHORITY") or os.path.expanduser("~/.Xauthority")  # noqa: PTH111
    runtime = environment.get("XDG_RUNTIME_DIR")
    return {
        "cwd": cwd,
        "display": environment.get("DISPLAY") or None,
        "xauthority": str(Path(cwd or "", cookies)),
        "wayland": bool(environment.get("WAYLAND_DISPLAY"))
        or environment.get("XDG_SESSION_TYPE") == "wayland",
        "bus": environment.get("DBUS_SESSION_BUS_ADDRESS")
        or (f"unix:path={quote(os.fsencode(runtime))}/bus" if runtime else None),
    }


def own_params() -> dict[str, str]:
    """An empty variable is left out: it is what CI makes of a secret that it does not have."""
    return {
        name.removeprefix(PARAM_PREFIX): value
        for name, value in os.environ.items()
        if value and re.fullmatch(rf"{PARAM_PREFIX}[A-Z0-9_]{{1,64}}", name)
    }


def unwrap(envelope: Mapping[str, Any]) -> Any:
    if not envelope["ok"]:
        raise GapreelError.from_envelope(envelope)
    return envelope["data"]


def too_large(most_bytes: int = MAX_BODY_BYTES) -> GapreelError:
    return GapreelError(
        "too_large", f"A request may hold at most {most_bytes:,} bytes.", "Send less."
    )
