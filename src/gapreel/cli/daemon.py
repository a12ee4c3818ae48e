"""`gapreel daemon` and `status`."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from gapreel.cli.door import Data, Door, presents, printable, verb
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.review_wording import count_of

_GRACE_S = 20


@presents("gapreel_status")
def status(data: Data) -> None:
    permissions, capture = data["permissions"], data["capture"]
    print(f"Gapreel {data['version']} on 127.0.0.1:{data['port']}, process {data['pid']}")
    print(f"data     {data['home']}")
    print(f"capture  {' '.join([capture['state'], *capture['recording_ids']])}")
    if stopped := data.get("stopped"):
        print(f"control  stopped for {', '.join(stopped)}, until `gapreel resume`")
    print(f"screen   {printable(permissions['reason'] or permissions['screen'])}")
    for each in data["browser"]["browsers"]:
        tabs = count_of(each["tabs"], "tab")
        facts = [each["product"], *(["headless"] if each["headless"] else []), tabs]
        print(printable(f"browser  {each['browser']}: {', '.join(facts)}"))


@verb("daemon start")
def start(door: Door) -> None:
    """Start the daemon in the background, unless it is running."""
    from gapreel_sdk.launch import start_daemon

    start_daemon(door.home, door.wire.answers)
    door.answer(door.call("gapreel_status"), status)


@verb("daemon stop")
def stop(door: Door) -> None:
    """Close open recordings and end the daemon."""
    from gapreel_sdk.launch import daemon_lives
    from gapreel_sdk.sandbox import refuse_if_sandboxed

    refuse_if_sandboxed()
    lived = daemon_lives(door.home)
    if lived:
        try:
            door.call("daemon_stop")
        except GapreelError as error:
            if error.code != "daemon_unreachable":
                raise
            _signal(door.home, signal.SIGTERM)
        if not _ends(door.home, _GRACE_S):
            _signal(door.home, getattr(signal, "SIGKILL", signal.SIGTERM), last=True)
            if not _ends(door.home, 5):
                raise GapreelError(
                    "daemon_unreachable",
                    f"A process still holds {door.home.lock}.",
                    "End that process by hand.",
                )
    door.answer({"stopped": lived}, lambda _: print("stopped" if lived else "not running"))


@verb("daemon serve")
def serve(door: Door) -> None:
    """Run the daemon in the foreground, for a service manager or a container."""
    from gapreel_sdk.launch import DAEMON_COMMAND

    command = [*DAEMON_COMMAND, *(["--json"] if door.as_json else [])]
    if sys.platform == "win32":
        raise SystemExit(subprocess.call(command))
    os.execv(command[0], command)


def _signal(home: Home, number: int, *, last: bool = False) -> None:
    """Signal the process that holds the lock. It removes an older address as it takes it."""
    with suppress(OSError, ValueError, KeyError):
        pid = int(home.read_address()["pid"])
        if last:  # A run takes an address that is left behind for a death, and starts another.
            with suppress(OSError):
                home.address.unlink()
        os.kill(pid, number)


def _ends(home: Home, within_s: float) -> bool:
    from gapreel_sdk.launch import daemon_lives

    deadline = time.monotonic() + within_s
    while daemon_lives(home):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
