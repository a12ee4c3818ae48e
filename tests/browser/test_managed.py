"""The managed browser's life."""

import asyncio
from types import SimpleNamespace

import psutil
import pytest

from gapreel.browser import browsers
from gapreel.browser.browsers import Browsers
from gapreel.browser.launch import Process
from gapreel.browser.tab import Hold
from gapreel.browser.tabs import Tabs
from gapreel.capture.desktop import Desktop
from gapreel.daemon.assembly import assemble, wind_down
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel_sdk.home import Home
from tests.support.components import require_program
from tests.support.install import eventually, has_ended
from tests.support.loops import finish
from tests.support.refusals import refused


def descendants(install):
    return psutil.Process(install.address["pid"]).children(recursive=True)


def test_the_cause_of_a_failed_start_is_not_drowned_by_what_its_helpers_say(tmp_path):
    said = [
        "[1:1:ERROR:ui/ozone/platform/x11/ozone_platform_x11.cc:257] Missing X server or $DISPLAY",
        "[1:1:ERROR:dbus/bus.cc:405] Failed to connect to the bus",
        *["[2:2:ERROR:content/zygote/zygote_linux.cc:662] write: Broken pipe (32)"] * 2,
    ]
    (output := tmp_path / "output").write_text("\n".join(said))
    assert Process.last_words(SimpleNamespace(_output=output)) == said[0]


def test_it_opens_no_port_comes_back_after_a_crash_and_ends_with_the_daemon(fresh, site):
    require_program("chromium")
    owner, url = fresh.start().client(), site.add("<title>Here</title>")
    gone = {"DISPLAY": ":5999"}
    assert "X server" in fresh.envelope("browser", "launch", "--headed", env=gone)[1]["message"]
    assert fresh.data("browser", "launch", env=gone)["headless"]
    assert owner.browser_navigate(url).title == "Here"
    [info] = owner.gapreel_status().browser.browsers
    assert (info.browser, info.headless, info.tabs) == ("managed", True, 1)
    ours = {fresh.address["pid"], *(process.pid for process in descendants(fresh))}
    open_ports = [c for c in psutil.net_connections() if c.pid in ours and c.status == "LISTEN"]
    assert [each.laddr.port for each in open_ports] == [fresh.address["port"]]

    daemon = psutil.Process(fresh.address["pid"])
    [browser] = [p for p in daemon.children() if "--remote-debugging-pipe" in " ".join(p.cmdline())]
    browser.kill()
    eventually(lambda: not owner.gapreel_status().browser.browsers)
    refused("no_tab", owner.browser_snapshot)
    assert owner.browser_navigate(url).title == "Here"

    left = descendants(fresh)
    assert len(left) > 2
    fresh.kill()
    eventually(lambda: all(has_ended(process.pid) for process in left))


@pytest.mark.long
def test_it_starts_although_the_temporary_folder_has_a_long_name(fresh):
    require_program("chromium")
    (folder := fresh.root / ("long" * 20)).mkdir()
    assert fresh.data("browser", "launch", env={"TMPDIR": str(folder)})["headless"]


def test_a_browser_that_is_missing_or_broken_is_named_with_the_way_out(fresh):
    owner = fresh.start().client()
    fresh.data("config", "set", "browser.path", fresh.root / "absent")
    error = refused("no_browser", owner.browser_tab_new)
    assert "absent" in error.message and "apt install chromium" in error.next
    assert descendants(fresh) == []

    broken = fresh.root / "broken"
    broken.write_text("#!/bin/sh\necho libnss3 is missing >&2\nexit 127\n")
    broken.chmod(0o755)
    fresh.data("config", "set", "browser.path", broken)
    assert "libnss3" in refused("no_browser", owner.browser_launch).message


def test_it_ends_once_it_has_had_no_tab_for_a_while(tmp_path, monkeypatch):
    require_program("chromium")
    monkeypatch.setattr(browsers, "REST_S", 0.2)
    monkeypatch.setenv("HOME", str(tmp_path))

    async def use():
        services = assemble(Home(tmp_path), 1, [], "token")
        caller = Caller("owner", "s", None, Desktop(None, None, False))
        try:
            tab = await services[Tabs].open(
                await services[Browsers].managed(caller.desktop), Hold(caller)
            )
            await services[Tabs].page(tab)
            await asyncio.sleep(0.4)
            assert services[Browsers].connected
            ended = asyncio.Event()
            tab.browser.root.on("close", lambda _: ended.set())
            services[Tabs].close(tab)
            await asyncio.wait_for(ended.wait(), 60)
        finally:
            await wind_down(services)
            services[Library].close()

    finish(use())
