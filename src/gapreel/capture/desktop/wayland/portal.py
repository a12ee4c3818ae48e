"""The ScreenCast portal, on the caller's session bus."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, MatchRule, Properties, new_method_call
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from gapreel.capture.desktop.targets import unavailable

ANSWER_S = 20.0
DIALOG_S = 45.0
"""Less than the minute for which agents wait for a tool."""

_NAME, _PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
_SCREEN_CAST = DBusAddress(_PATH, _NAME, "org.freedesktop.portal.ScreenCast")
_KINDS = {"screen": 1, "window": 2}
_POINTER_HIDDEN, _POINTER_DRAWN = 1, 2
_UNTIL_REVOKED = 2
_CANCELLED = 1


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (DBusErrorResponse, OSError) as error:
        cause = "no answer" if isinstance(error, TimeoutError) else getattr(error, "name", error)
        raise unavailable(
            f"This Wayland session has no working ScreenCast portal ({cause}).",
            "Install and start PipeWire, xdg-desktop-portal and your desktop's part of it, such "
            "as xdg-desktop-portal-gnome. Or film the terminal instead.",
        ) from None


class Portal:
    """One share. Closing the connection ends it, and takes down a dialog that is still open."""

    def __init__(self, bus: str | None) -> None:
        try:
            self._bus = open_dbus_connection(bus or "", enable_fds=True, auth_timeout=ANSWER_S)
        except (OSError, ValueError, RuntimeError, KeyError, DBusErrorResponse):
            trouble = f"nothing answers at {bus}" if bus else "DBUS_SESSION_BUS_ADDRESS is not set"
            raise unavailable(
                f"A Wayland session is filmed through its session bus, and {trouble}.",
                "Pass on the desktop's DBUS_SESSION_BUS_ADDRESS, or film the terminal instead.",
            ) from None
        self._session = ""
        self._closings: deque[Any] = deque(maxlen=1)

    def require(self, kind: str) -> None:
        if not self._property("AvailableSourceTypes") & _KINDS.get(kind, 0):
            others = "the terminal" if kind == "screen" else "the screen"
            raise unavailable(
                f"This Wayland session's portal offers no {kind} to film.",
                f"Film {others} instead.",
            )

    def select(self, kind: str, token: str | None, *, pointer: bool, remember: bool) -> None:
        self.require(kind)
        created = self._request("CreateSession", "", session_handle_token=("s", "gapreel"))
        self._session = created["session_handle"][1]
        closed = self._listen("Session", "Closed", self._session)
        self._bus.filter(closed, queue=self._closings)
        options: dict[str, Any] = {"types": ("u", _KINDS[kind])}
        mode = _POINTER_DRAWN if pointer else _POINTER_HIDDEN
        if self._property("AvailableCursorModes") & mode:
            options["cursor_mode"] = ("u", mode)
        if remember:
            options["persist_mode"] = ("u", _UNTIL_REVOKED)
        if token:
            options["restore_token"] = ("s", token)
        self._request("SelectSources", "o", self._session, **options)

    def start(self) -> tuple[int, str | None]:
        """The stream's node, and the token that replaces the one used. It may ask the user."""
        started = self._request("Start", "os", self._session, "")
        return started["streams"][1][0][0], started.get("restore_token", ("s", None))[1]

    def remote(self) -> int:
        """A connection to PipeWire that reaches only what was shared."""
        ask = new_method_call(_SCREEN_CAST, "OpenPipeWireRemote", "oa{sv}", (self._session, {}))
        return int(self._call(ask)[0].to_raw_fd())

    def has_ended(self) -> bool:
        try:
            with suppress(TimeoutError):
                while not self._closings:
                    self._bus.recv_messages(timeout=0)
        except OSError:
            return True
        return bool(self._closings)

    def fileno(self) -> int:
        return int(self._bus.sock.fileno())

    def close(self) -> None:
        self._bus.close()

    def _call(self, message: Any) -> Any:
        with _explained():
            return unwrap_msg(self._bus.send_and_get_reply(message, timeout=ANSWER_S))

    def _property(self, name: str) -> int:
        return int(self._call(Properties(_SCREEN_CAST).get(name))[0][1])

    def _listen(self, interface: str, signal: str, path: str) -> Any:
        interface = f"org.freedesktop.portal.{interface}"
        rule = MatchRule(type="signal", interface=interface, member=signal, path=path)
        self._call(message_bus.AddMatch(rule))
        return rule

    def _request(self, method: str, signature: str, *values: str, **options: Any) -> Any:
        sender = self._bus.unique_name[1:].replace(".", "_")
        rule = self._listen("Request", "Response", f"{_PATH}/request/{sender}/{method}")
        body = (*values, options | {"handle_token": ("s", method)})
        # Some desktops ask as the sources are selected, and others at the start.
        may_ask = method != "CreateSession"
        patience_s = DIALOG_S if may_ask else ANSWER_S
        with _explained(), self._bus.filter(rule) as answers:
            self._call(new_method_call(_SCREEN_CAST, method, f"{signature}a{{sv}}", body))
            try:
                code, results = self._bus.recv_until_filtered(answers, timeout=patience_s).body
            except TimeoutError:
                if not may_ask:
                    raise
                raise unavailable(
                    f"Nobody answered the desktop's sharing dialog within {DIALOG_S:g} s.",
                    "Try again when the user is there to choose what to share.",
                ) from None
        if code == _CANCELLED:
            raise unavailable(
                "The user refused to share, in the desktop's dialog.",
                "Film the terminal instead, or try again if they ask you to.",
            )
        if code:
            raise unavailable(
                f"The desktop's portal could not set up the share ({method} failed).",
                "Check that PipeWire is running and the screen is unlocked, then try again.",
            )
        return results
