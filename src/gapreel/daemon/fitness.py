"""Whether this daemon is still fit to serve: its folder is in place, and its install unchanged."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable

from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.sharing import Shares
from gapreel.installed import INSTALLED
from gapreel_sdk.errors import GapreelError

log = logging.getLogger(__name__)

FOLDER_LOST = "the data folder was moved or deleted"
_OUTDATED = (
    "Gapreel was upgraded, changed or removed after this daemon started, and it still runs the "
    "old code. When nothing is recording, run `gapreel daemon stop`; the next recording starts a "
    "new one."
)


class Fitness:
    def __init__(self, services: s.Services, *, replaceable: bool) -> None:
        """One that a client started is `replaceable`; one under a service manager is not."""
        self.has_lost_folder = False
        self.connections: Callable[[], int] = int
        self._services = services
        self._home, self._daemon = services[s.Home], services[s.DaemonState]
        self._replaceable = replaceable
        self._folder, self._lock = self._home.identity(), self._home.lock.stat()

    def check_folder(self) -> None:
        """End the daemon rather than write to a path that is now another's, or nobody's."""
        if not (self.has_lost_folder or self._is_folder_in_place()):
            log.warning("%s was moved or deleted, so the daemon ends", self._home.path)
            self.has_lost_folder = True
            self._daemon.stopping.set()

    def check_install(self, *, thorough: bool = False) -> str | None:
        """The notice, if it has changed. `status` gives it from then on."""
        if not INSTALLED.has_changed(thorough=thorough):
            return None
        if _OUTDATED not in self._daemon.notices:
            log.warning("%s", _OUTDATED)
            self._daemon.notices.append(_OUTDATED)
        return _OUTDATED

    def make_way(self) -> None:
        """For a client that will start a new daemon: end, if outdated and nothing would be lost."""
        may_go = self._replaceable and self.check_install() and self.connections() <= 1
        if may_go and not self._services.call(_is_at_work):
            self._daemon.stopping.set()

    def require_serving(self) -> None:
        self.check_folder()
        if self._daemon.stopping.is_set():
            raise GapreelError(
                "daemon_unreachable", "The daemon is ending.", "Run `gapreel daemon start`."
            )

    def _is_folder_in_place(self) -> bool:
        """Without the lock a second daemon could start, and without the address none finds this."""
        home = self._home
        try:
            home.address.stat()
            return home.identity() == self._folder and os.path.samestat(
                home.lock.stat(), self._lock
            )
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:  # A disk that is slow or unreadable for a moment has not gone.
            return True


def _is_at_work(
    recordings: s.OpenRecordings, exports: Exports, shares: Shares, browsers: s.Browsers
) -> bool:
    is_busy = recordings.is_busy or exports.is_busy or shares.is_busy
    return is_busy or bool(browsers.connected)
