"""A replay of the shop's checkout beside the same steps written by hand in Playwright.

The rounds alternate. A replay also films and masks its run; the script does neither.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.benchmarks import replay_script
from tests.benchmarks.measure import Figure
from tests.browser.checkout import check_out
from tests.features.replay.conftest import over_mcp
from tests.features.replay.recorded import environment, shop_params, transpile
from tests.support.chromium import chromium, launch_options
from tests.support.install import Install
from tests.support.shop import shop

MOST = 1.2


def run(scratch, rounds=9):
    with shop() as store, Install(scratch) as install:
        with over_mcp(install.start()) as call:
            call("browser_tab_new", url=f"{store.url}/login", private=True)
            call("rec_start", target={"kind": "browser_tab"})
            check_out(call, install.cwd)
            spec = transpile(install, call("rec_stop")["recording_id"], install.cwd / "buy.yaml")
        owner, params, note = install.client(), shop_params(spec), install.cwd / "gift-note.txt"

        def replay_call():
            assert owner.spec_replay([str(spec)], params=params).passed

        def replay_command():
            install.data("replay", spec, env=environment(params))

        def script_command():
            words = [store.url, note, json.dumps(launch_options())]
            command = [sys.executable, "-m", replay_script.__name__, *words]
            subprocess.run(command, cwd=Path(__file__).parents[2], env=install.env, check=True)

        def compare(name, ours, theirs, before=lambda: None):
            times = []
            for _ in range(rounds + 1):
                before()
                times.append((_timed(store, ours), _timed(store, theirs)))
            mine, peers = (median(each) for each in zip(*times[1:], strict=True))
            value = f"{mine:,.0f} against {peers:,.0f} ms: {mine / peers:.2f}"
            return Figure(f"Replay: {name}", value, f"at most {MOST}", mine <= MOST * peers)

        with chromium() as browser:
            yield compare(
                "warm browser, fresh context",
                replay_call,
                lambda: replay_script.check_out(browser, store.url, note),
            )
        yield compare("whole command, daemon running", replay_command, script_command)
        yield compare(
            "whole command, cold start",
            replay_command,
            script_command,
            before=lambda: install.data("daemon", "stop"),
        )


def _timed(store, buy):
    """Milliseconds, once whatever came before has died down."""
    time.sleep(1)
    store.requests.clear()
    began = time.perf_counter()
    buy()
    ms = (time.perf_counter() - began) * 1000
    posts = [each.path for each in store.requests if each.method == "POST"]
    assert posts == ["/login", "/cart", "/orders", "/beacon"]
    return ms
