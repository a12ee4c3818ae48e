"""Clicks, snapshots and the tool list beside @playwright/mcp, each of the two recording video.

The peer is installed into the tests' cache folder on first use.
"""

import json
import re
import statistics
import subprocess
import time
from collections import Counter
from contextlib import closing

from tests.benchmarks.measure import Figure
from tests.benchmarks.tab import lend_ffmpeg
from tests.support.agents import agents_folder
from tests.support.components import require_program
from tests.support.install import Install
from tests.support.mcp import McpClient
from tests.support.pages import pages

PEER = "@playwright/mcp@0.0.86"
SERVER_S = 0.1
ROWS = 120
_SCOPES = ["rec:read", "rec:write", "browser:browse", "browser:act", "browser:observe"]
_INTERACTIVE = re.compile(r'- (link|button|textbox|checkbox|combobox) "([^"]*)".*?\[ref=(\w+)\]')
# Each click changes the title, and only once what it caused has come to an end.
_CLICKS = {"in the page": "Count", "with a request": "Fetch", "with a navigation": "Next"}
_PAGE = """<title>0</title><link rel="icon" href="data:,">
<script>
  const count = () => document.title = sessionStorage.count = +(sessionStorage.count ?? -1) + 1;
  addEventListener("load", count);
</script>
<button onclick="count()">Count</button>
<button onclick="fetch('/data?delay={s}').then(answer => answer.text()).then(count)">Fetch</button>
<form><input type="hidden" name="delay" value="{s}"><button>Next</button></form>"""
_ROW = """<tr><th scope="row">{n}<td>12 March 2026<td><a href="/orders/{n}">Order {n}</a>
<td><input aria-label="Note {n}"><td><input type="checkbox" aria-label="Pick {n}">
<td><button>Cancel {n}</button>"""
# With what costs only Gapreel something: a password, private texts, and styled checkboxes.
_MEMBER = """<li><h3><a href="/people/{n}">Member {n}</a></h3><p>Has written <b>{n}</b> notes.</p>
<span data-private><a href="/mail/{n}">person{n}@example.com</a></span>
<input type="checkbox" id="c{n}" hidden><label for="c{n}">Follow {n}</label>
<button>Write</button>"""
_LISTS = {
    "orders": ("<table>", _ROW),
    "members": ('<input type="password" aria-label="Password" value="opensesame"><ul>', _MEMBER),
}


class PlaywrightMcp:
    """Stands in for the `Install` that an `McpClient` starts its server from."""

    def __init__(self, scratch):
        folder = agents_folder().with_name("playwright-mcp")
        quietly = ["--no-audit", "--no-fund", "--loglevel=error", "--save-exact"]
        command = [require_program("npm"), "install", "--prefix", folder, *quietly, PEER]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        self._program = folder / "node_modules" / "@playwright" / "mcp" / "cli.js"
        self._scratch = scratch
        scratch.mkdir()
        browsers = lend_ffmpeg(scratch / "browsers")
        self._env = {"HOME": str(scratch), "PLAYWRIGHT_BROWSERS_PATH": str(browsers)}

    def popen(self, _, *, env, **options):
        words = ["--headless", "--no-sandbox", "--isolated", "--caps=devtools"]
        words += ["--viewport-size=1280x720", f"--executable-path={require_program('chromium')}"]
        return subprocess.Popen(
            [require_program("node"), self._program, *words],
            env=self._env | {"PATH": "/usr/bin:/bin"},
            cwd=self._scratch,
            stdout=subprocess.PIPE,
            **options,
        )


def run(scratch, rounds=9):
    with (
        pages() as site,
        Install(scratch / "ours") as install,
        McpClient(install.start(), "--profile", "browser") as ours,
        closing(McpClient(PlaywrightMcp(scratch / "theirs"), version="2025-06-18")) as theirs,
    ):
        install.client().grant_add("claude-code", _SCOPES, sites=["127.0.0.1:*"])
        site.add("data", path="/data")
        url = site.add(_PAGE.format(s=SERVER_S))
        for client in (ours, theirs):
            _timed(client, "browser_navigate", url=url)
        _timed(ours, "rec_start", target={"kind": "browser_tab"})
        _timed(theirs, "browser_start_video", size={"width": 1280, "height": 720})
        try:
            yield from _clicks(ours, theirs, rounds)
            for kind in _LISTS:
                yield from _snapshots(ours, theirs, site, kind, rounds)
            _timed(theirs, "browser_stop_video")
            assert ours.data("rec_stop")["masking"]["modes"] == ["fields"]
        finally:
            theirs.call("browser_close")
            # Left to end with its daemon, it would still write as the scratch folder is deleted.
            install.client().browser_stop()
        lists = [client.request("tools/list")["tools"] for client in (ours, theirs)]
        mine, peers = (len(json.dumps(tools, separators=(",", ":"))) for tools in lists)
        yield _beside("Browser: tool list, bytes", mine, peers, 1)


def _clicks(ours, theirs, rounds):
    times = {(kind, client): [] for kind in _CLICKS for client in (ours, theirs)}
    in_time = Counter()
    for count, (kind, name) in enumerate([*_CLICKS.items()] * rounds, 1):
        for client, argument in ((ours, "ref"), (theirs, "target")):
            page = _timed(client, "browser_snapshot")[1]
            ref = next(ref for _, each, ref in _INTERACTIVE.findall(page) if each == name)
            ms, answer = _timed(client, "browser_click", **{argument: ref})
            times[kind, client].append(ms)
            in_time[client] += bool(re.search(rf'(?m)(Title: |"title":"){count}("|$)', answer))
    for kind in _CLICKS:
        mine, peers = (statistics.median(times[kind, client]) for client in (ours, theirs))
        yield _beside(f"Browser: click {kind}, ms", mine, peers, None)
    mine, peers = (
        statistics.median(ms for kind in _CLICKS for ms in times[kind, client])
        for client in (ours, theirs)
    )
    yield _beside("Browser: median click, ms", mine, peers, 0.5)
    clicks = rounds * len(_CLICKS)
    outcome = f"{in_time[ours]} against {in_time[theirs]}, of {clicks}"
    yield Figure("Browser: answers with the outcome", outcome, "all", in_time[ours] == clicks)


def _snapshots(ours, theirs, site, kind, rounds):
    (head, row), clients, medians = _LISTS[kind], (ours, theirs), []
    for count, times in ((ROWS, rounds), (10 * ROWS, 3)):
        url = site.add(head + "".join(row.format(n=n) for n in range(count)))
        for client in clients:
            _timed(client, "browser_navigate", url=url)
        taken = [[_timed(client, "browser_snapshot") for client in clients] for _ in range(times)]
        both = [statistics.median(ms for ms, _ in each) for each in zip(*taken, strict=True)]
        medians.append(both)
        yield _beside(f"Browser: snapshot of {count:,} {kind}, ms", *both, count == ROWS and 0.8)
        if count == ROWS:
            # The peer took one as it navigated, so its code is warm and Gapreel's is not.
            yield _beside(f"Browser: the first of {kind}, ms", *(ms for ms, _ in taken[0]), None)
        if (kind, count) == ("orders", ROWS):
            yield from _contents([text for _, text in taken[-1]])
    mine, peers = (large / small for small, large in zip(*medians, strict=True))
    growth = f"{mine:.1f} times the time, against {peers:.1f}"
    yield Figure(f"Browser: ten times the {kind}", growth, "at most 10", mine <= 10)


def _contents(texts):
    yield _beside("Browser: snapshot, bytes", *(len(text.encode()) for text in texts), 1)
    mine, peers = ([found[:2] for found in _INTERACTIVE.findall(text)] for text in texts)
    counts = f"{len(mine)} against {len(peers)}"
    yield Figure("Browser: interactive elements", counts, "the same", bool(mine) and mine == peers)


def _timed(client, tool, **arguments):
    """Milliseconds, and the text of the answer."""
    began = time.perf_counter()
    result = client.call(tool, **arguments)
    ms = (time.perf_counter() - began) * 1000
    assert not result.get("isError"), result
    return ms, result["content"][0]["text"]


def _beside(name, ours, theirs, most):
    value = f"{ours:,.0f} against {theirs:,.0f}: {ours / theirs:.2f}"
    return Figure(name, value, *((f"at most {most}", ours <= most * theirs) if most else ()))
