"""The window's link, and opening it for a question."""

from __future__ import annotations

import asyncio
import os
import subprocess
import threading
import time
from dataclasses import dataclass
from urllib.parse import urlencode

from gapreel.features import services as s
from gapreel.features.administration.owner import Owner
from gapreel.window.opening import has_desktop, open_in_browser
from gapreel_sdk.settings import OPEN_WINDOW

_OPENING_S = 60


def sign_in_url(daemon: s.DaemonState, sign_ins: s.SignIns, recording_id: str | None = None) -> str:
    """The code is in the fragment, which is in no request and no log."""
    place = f"/recordings/{recording_id}" if recording_id else "/"
    return daemon.url(f"/#{place}?{urlencode({'code': sign_ins.code()})}")


@dataclass
class Summons:
    """Opens a window when a question finds nobody listening."""

    home: s.Home
    daemon: s.DaemonState
    approvals: s.Approvals
    sign_ins: s.SignIns
    owner: Owner
    _opened_at: float = -float("inf")
    _opener: subprocess.Popen[bytes] | None = None
    _heard: int = 0

    def __call__(self) -> bool:
        now = time.monotonic()
        if not OPEN_WINDOW.read(self.home):
            return False
        # One is on its way, or could not be opened. One that came and went does not count.
        if (
            self._opener
            and now - self._opened_at < _OPENING_S
            and self.approvals.heard == self._heard
        ):
            return not self._opener.returncode
        # Never the caller's display: an agent could name one on which it does the clicking.
        desktop = self.owner.desktop
        environment = dict(os.environ)
        if desktop.display:
            environment["DISPLAY"] = desktop.display
            # Only an unset one, not an empty one, means ~/.Xauthority.
            environment.pop("XAUTHORITY", None)
            if desktop.xauthority:
                environment["XAUTHORITY"] = desktop.xauthority
        elif desktop.wayland:
            environment.setdefault("WAYLAND_DISPLAY", "wayland-0")
        if not has_desktop(environment):
            return False
        opener = self._opener = open_in_browser(
            sign_in_url(self.daemon, self.sign_ins), environment
        )
        self._opened_at, self._heard = now, self.approvals.heard
        loop = asyncio.get_running_loop()

        def wait() -> None:
            if opener.wait() and not loop.is_closed():
                loop.call_soon_threadsafe(self.approvals.withdraw_unheard)

        threading.Thread(target=wait, daemon=True).start()
        return True
