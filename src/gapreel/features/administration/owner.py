"""What the daemon takes from its owner's calls: their desktop, and changed settings."""

from __future__ import annotations

from dataclasses import replace

from gapreel.capture.desktop import Desktop
from gapreel.features import services as s
from gapreel_sdk.wire import own_context


class Owner:
    def __init__(self, clipboard: s.Clipboard, retention: s.Retention) -> None:
        self._clipboard = clipboard
        self._retention = retention
        own = own_context()
        self._own_desktop = Desktop(own["display"], own["xauthority"], own["wayland"])
        self.desktop = self._own_desktop
        """That of the owner's latest call, else the daemon's. An older one may be long gone."""

    def meet(self, caller: s.Caller) -> s.Caller:
        """A client may tell its MCP server nothing of the display, so it gets the owner's."""
        has_desktop = caller.desktop.display or caller.desktop.wayland
        if caller.is_owner:
            self.desktop = caller.desktop if has_desktop else self._own_desktop
            self.follow_settings()
        elif caller.kind == "agent" and not has_desktop:
            return replace(caller, desktop=self.desktop)
        return caller

    def follow_settings(self) -> None:
        """Those that the daemon acts on unasked."""
        self._clipboard.follow(self.desktop)
        self._retention.follow()
