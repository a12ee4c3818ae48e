"""Running the application under uvicorn until a signal or `daemon_stop` ends it."""

from __future__ import annotations

import asyncio
import gc
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import uvicorn

from gapreel.daemon.app import build_app
from gapreel.daemon.assembly import assemble, wind_down
from gapreel.daemon.fitness import FOLDER_LOST, Fitness
from gapreel.daemon.folder_watch import watching
from gapreel.daemon.leftovers import clear_leftovers
from gapreel.daemon.log import start_log
from gapreel.features import services as s
from gapreel.features.administration import Owner, Summons
from gapreel.features.handlers import EVERYDAY
from gapreel.features.permissions import Control
from gapreel.processes.heap import use_one_heap
from gapreel.setup import skill
from gapreel_sdk.feed import MAX_MESSAGE_BYTES
from gapreel_sdk.version import __version__

log = logging.getLogger(__name__)

_MOST_INDEXING_S = 5
"""How long the start waits for the catalog."""
_TURN_S = 0.0005
"""How long a busy thread may keep the interpreter from a waiting one. An answer waits a dozen
times, once after each system call, so Python's own 5 ms is felt."""


class _Server(uvicorn.Server):
    """Uvicorn's own main loop wakes ten times a second; this one sleeps until there is cause."""

    def __init__(
        self,
        config: uvicorn.Config,
        services: s.Services,
        fitness: Fitness,
        ready: Callable[[], None],
    ) -> None:
        super().__init__(config)
        self._services = services
        self._daemon = services[s.DaemonState]
        self._fitness = fitness
        self._ready = ready
        fitness.connections = self.server_state.connections.__len__

    async def main_loop(self) -> None:
        self._ready()
        log.info("Gapreel %s is listening on port %d", __version__, self._daemon.port)
        services = self._services
        services[s.Clipboard].follow(services[Owner].desktop)
        expiries = asyncio.create_task(services[Control].watch_expiries())
        retention = asyncio.create_task(services[s.Retention].keep())
        with watching(services[s.Home].path, self._fitness.check_folder):
            self._fitness.check_folder()
            await self._daemon.stopping.wait()
        expiries.cancel()
        retention.cancel()
        await wind_down(services, FOLDER_LOST if self._fitness.has_lost_folder else None)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if number := getattr(signal, name, None):
                signal.signal(
                    number, lambda *_: loop.call_soon_threadsafe(self._daemon.stopping.set)
                )
        yield


def run_server(
    home: s.Home,
    listener: socket.socket,
    notices: list[str],
    *,
    token: str,
    key: str,
    detached: bool,
    ready: Callable[[], None],
) -> None:
    use_one_heap()
    sys.setswitchinterval(_TURN_S)
    scrubbing = start_log(home, [token, key], to_stderr=not detached)
    services = assemble(home, listener.getsockname()[1], notices, token, EVERYDAY)
    gc.freeze()  # `life` turned the collector off for the imports.
    gc.enable()
    fitness = Fitness(services, replaceable=detached)
    services[s.Approvals].summon = services[Summons]
    scrubbing.follow(services[s.OpenRecordings].scrubbers)
    clear_leftovers(home)
    # A new release may index a large library afresh. Only questions to the catalog wait for that.
    indexing = threading.Thread(target=services[s.Library].reconcile, name="indexing", daemon=True)
    indexing.start()
    indexing.join(_MOST_INDEXING_S)
    skill.refresh(services[s.User])
    config = uvicorn.Config(
        build_app(services, key, fitness),
        http="h11",
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        # A client that is suspended, as by Ctrl-Z, has not gone away.
        ws_ping_interval=None,
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )

    async def main() -> None:
        # Enough that a hung display or a long read holds up nobody else.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32))
        await _Server(config, services, fitness, ready).serve([listener])
        # For a recording whose start was in flight as the daemon began to stop.
        await wind_down(services)
        if indexing.is_alive():
            # That ends the indexing, and fails the questions that wait for it. Half a catalog
            # must answer none of them. The next start goes on from there.
            services[s.Library].close()

    try:
        asyncio.run(main())
    finally:
        services[s.Library].close()
    log.info("Gapreel has stopped")
