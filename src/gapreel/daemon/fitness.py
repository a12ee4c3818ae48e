"""Whether this daemon is still fit to serve: its folder is in place, and its install unchanged."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable

import gapreel
import gapreel_sdk
from gapreel.features import services as s
from gapreel.features.exports import Exports
from gapreel.features.sharing import Shares
from gapreel_sdk.errors import GapreelError

log = logging.getLogger(__name__)

FOLDER_LOST = "the data folder was moved or deleted"
_OUTDATED = (
    "Gapreel was upgraded, changed or removed after this daemon started, and it still runs the "
    "old code. When nothing is recording, run `gapreel daemon stop`; the next recording starts a "
    "new one."
)
_NOT_OURS = ("__pycache__", "node_modules")


class Fitness:
    def __init__(self, services: s.Services, *, replaceable: bool) -> None:
        """One that a client started is `replaceable`; one under a service manager is not."""
        self.has_lost_folder = False
        self.connections: Callable[[], int] = int
        self._services = services
        self._home, self._daemon = services[s.Home], services[s.DaemonState]
        self._replaceable = replaceable
        self._install = _Install()
        self._folder, self._lock = self._home.identity(), self._home.lock.stat()

    def check_folder(self) -> None:
        """End the daemon rather than write to a path that is now another's, or nobody's."""
        if not (self.has_lost_folder or self._is_folder_in_place()):
            log.warning("%s was moved or deleted, so the daemon ends", self._home.path)
            self.has_lost_folder = True
            self._daemon.stopping.set()

    def check_install(self, *, thorough: bool = False) -> str | None:
        """The notice, if it has changed. `status` gives it from then on."""
        if not self._install.has_changed(thorough=thorough):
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


class _Install:
    """The daemon imports and serves its files as it needs them, so it would mix two releases."""

    def __init__(self) -> None:
        self._folders: dict[str, object] = {}
        self._files = {sys.executable: _stamp(sys.executable)}
        self._has_changed = False
        for package in (gapreel, gapreel_sdk):
            for folder, inner, names in os.walk(package.__path__[0]):
                inner[:] = [name for name in inner if name not in _NOT_OURS]
                self._folders[folder] = _stamp(folder)
                paths = (folder + os.sep + name for name in names if not name.startswith("."))
                self._files |= {path: _stamp(path) for path in paths}

    def has_changed(self, *, thorough: bool) -> bool:
        """Installers and git replace files, which shows in their folders, a tenth as many.

        A folder also changes when Python first caches a module, so the files have the last word.
        """
        if not self._has_changed:
            folders = {folder: _stamp(folder) for folder in self._folders}
            if thorough or folders != self._folders:
                self._folders = folders
                self._has_changed = any(_stamp(path) != was for path, was in self._files.items())
        return self._has_changed


def _stamp(path: str) -> object:
    """Not the time of change, which moves when uv links the same file into another install."""
    try:
        facts = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns
