"""A still 1080p Wayland screen, filmed through the portal."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.measure import Figure, cpu_s, peak_mb
from tests.support.install import Install
from tests.support.wayland import wayland_desktop

SECONDS = 30


def run(scratch):
    with (
        wayland_desktop(1920, 1080) as desktop,
        Install(scratch) as user,
        ThreadPoolExecutor() as pool,
    ):
        daemon = user.start().address["pid"]
        desktop.share(pool.submit(user.data, "rec", "start", "--target=screen", env=desktop.caller))
        time.sleep(5)
        everyone = [daemon, *(each.pid for each in desktop.processes.values())]
        before = cpu_s(*everyone)
        time.sleep(SECONDS)
        idle = (cpu_s(*everyone) - before) / SECONDS
        name = "Still Wayland screen, mutter, PipeWire and the portal included"
        yield Figure(name, f"{idle:.2%} of a core", "under 1%", idle < 0.01)
        peak = peak_mb(daemon)
        yield Figure("  daemon's peak memory", f"{peak:.0f} MB", "under 250", peak < 250)
