"""Real Chromium, with the extension loaded, paired on its options page and led by its host."""

import json
import threading
from urllib.parse import urlsplit

import pytest
from websockets.sync.server import serve

from tests.browser.checkout import GIFT_NOTE, LABELS, SECURE_VALUES, check_out, consenting
from tests.browser.conftest import LOOPBACK, USUAL_SCOPES
from tests.browser.test_pictures import TAB, coloured, scenes
from tests.sdk.cdp.loud import FIELD, STYLE, leaks
from tests.support import ffmpeg
from tests.support.consent import agent, listening, question_from
from tests.support.everyday import everyday
from tests.support.install import Install, eventually
from tests.support.mcp import McpClient
from tests.support.refusals import refused

SCOPES = [*USUAL_SCOPES, "browser:user_tabs", "browser:js"]
BADGE = "chrome.action.getBadgeText({})"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """With a daemon of its own, since Stop and a restart are tried on it."""
    with Install(tmp_path_factory.mktemp("everyday")) as install, everyday(install.start()) as it:
        it.pair()
        yield it


@pytest.fixture
def owner(browser):
    with listening(browser.install):
        yield browser.install.client()


@pytest.fixture
def guest(browser):
    guest, owner = agent(browser.install), browser.install.client()
    owner.grant_add(guest.name, SCOPES, sites=["127.0.0.1:*"])
    yield guest
    owner.control_stop()


def own_tabs(client):
    return [tab for tab in client.browser_tab_list().items if tab.own]


def is_debugged(popup):
    """Only an extension's own attachment lets it send a command."""
    return popup.run("""chrome.tabs.query({}).then(tabs => Promise.any(tabs.map(
        ({id}) => chrome.debugger.sendCommand({tabId: id}, "Page.getFrameTree")
    ))).then(() => true, () => false)""")


def test_an_mcp_client_checks_out_and_gets_one_masked_reel(browser, owner, store, tmp_path):
    owner.grant_add("shopper", SCOPES, sites=LOOPBACK)
    with McpClient(browser.install, "--profile", "browser", name="shopper") as mcp:
        call = consenting(mcp, owner)
        call("browser_tab_new", url=f"{store.url}/login", browser="chromium")
        call("rec_start", target=TAB)
        check_out(call, tmp_path)
        stopped = call("rec_stop", export=True)
        call("browser_tab_close")
    order = next(each for each in reversed(store.requests) if each.path == "/orders")
    assert order.fields["note"] == ("gift-note.txt", GIFT_NOTE)
    assert [each.browser for each in owner.gapreel_status().browser.browsers] == ["chromium"]
    events = owner.rec_get(stopped["recording_id"]).events
    assert [each.label for each in events if each.kind == "action"] == LABELS
    stored = browser.install.stored_bytes()
    assert [value for value in SECURE_VALUES if value.encode() in stored] == []
    assert stopped["masking"]["masked_frames"] > 0
    last = ffmpeg.seek(stopped["artifact"]["path"], stopped["artifact"]["duration_ms"] - 200)
    assert "Order confirmed" in ffmpeg.read_text(last, tmp_path, enlarge=1)


@pytest.mark.long
def test_a_claimed_tab_is_shown_as_driven_and_filmed_until_stop(browser, owner, guest, site):
    inner = f"{STYLE}{FIELD}<button onclick='this.textContent = `Done`'>Inner</button>"
    url = site.add(f"{STYLE}<title>Inbox</title><iframe src={site.add(inner, other_site=True)}>")
    window = browser.open(f"http://127.0.0.1:{browser.install.address['port']}/")
    mine = browser.open(url)
    eventually(lambda: "Inbox" in [tab.title for tab in guest.browser_tab_list().items])
    (listed,) = guest.browser_tab_list().items
    with browser.page("popup") as popup:
        popup.reads("No tab is being driven")
        assert not is_debugged(popup)
        refused("approval_required", guest.browser_tab_claim, listed.ref)
        owner.approval_decide(question_from(owner, guest).approval_id, True)
        guest.browser_tab_claim(listed.ref)
        guest.browser_click(role="button", text="Inner")
        assert "Done" in guest.browser_snapshot().snapshot
        popup.reads(f"Driving\nInbox\nfor {guest.name}")
        assert (popup.run(BADGE), is_debugged(popup)) == ("ON", True)

        guest.browser_evaluate("setInterval(() => document.title = 'Meddled', 20)")
        started = guest.rec_start(target=TAB)
        popup.reads("Filming")
        assert popup.run(BADGE) == "REC"
        popup.click("#stop")
        eventually(lambda: not owner.gapreel_status().capture.recording_ids)
        refused("control_stopped", guest.browser_snapshot)
        owner.control_resume(guest.name)
        refused("no_tab", guest.browser_snapshot)
        eventually(lambda: not is_debugged(popup))
        assert popup.run(BADGE) == ""
        eventually(lambda: "Inbox" in [tab.title for tab in guest.browser_tab_list().items])
    recording = owner.rec_get(started.recording_id)
    assert scenes(recording) == ["green"] and not leaks(recording)
    assert browser.targets(url)
    browser.close(mine), browser.close(window)


def test_other_sites_wait_for_the_user_and_the_daemon_is_out_of_reach(
    browser, owner, guest, store, site
):
    port, bank = browser.install.address["port"], f"{store.other_url}/bank?via=extension"
    home = site.add(f"<a href='{bank}'>Here</a> <a href='{bank}' target=_blank>There</a>")
    guest.browser_tab_new(home, browser="chromium")
    fetches = "u => fetch(u, {mode: 'no-cors'}).then(() => 'reached', () => 'failed')"
    urls = [home, *(f"http://{host}:{port}/hello" for host in ("127.1", "localhost"))]
    outcomes = guest.browser_evaluate(f"Promise.all({urls}.map({fetches}))").value
    assert outcomes == ["reached", "failed", "failed"]

    guest.browser_evaluate("document.cookie = 'crumb=1'")
    assert guest.browser_clear_cookies(["^crumb$"]).cleared == 1

    guest.browser_click(role="link", text="There")
    eventually(lambda: len(own_tabs(guest)) == 2)
    refused("approval_required", guest.browser_snapshot)
    guest.browser_tab_close()
    before = len(store.requests)
    assert guest.browser_click(role="link", text="Here").notices
    assert question_from(owner, guest).site == urlsplit(bank).netloc
    assert not [each for each in store.requests[before:] if each.fields.get("via")]
    owner.approval_decide(question_from(owner, guest).approval_id, True)
    guest.browser_expect("One-time code")
    refused("forbidden", guest.browser_navigate, site.redirect(f"http://localhost:{port}/"))


def test_a_popup_that_is_redirected_to_gapreels_window_is_let_go(browser, guest, site):
    window = f"http://localhost:{browser.install.address['port']}/"
    page = site.add(f"<a href='{site.redirect(window)}&delay=1' target=_blank>Go</a>")
    opener = guest.browser_tab_new(page, browser="chromium").ref
    guest.browser_evaluate("document.links[0].click()")
    (popup,) = eventually(lambda: browser.targets(window))
    eventually(lambda: [tab.ref for tab in own_tabs(guest)] == [opener])
    assert window not in [tab.url for tab in guest.browser_tab_list().items]
    browser.close(popup)


@pytest.mark.long
def test_an_ended_worker_leaves_the_film_a_named_hole_and_comes_back(browser, guest, site):
    guest.browser_tab_new(site.add(coloured("green") + FIELD), browser="chromium")
    guest.rec_start(target=TAB)
    browser.close(browser.targets("/worker.js")[0])
    eventually(lambda: not own_tabs(guest))
    refused("no_tab", guest.browser_snapshot)

    with browser.page("popup") as popup:
        popup.reads("Connected")
        assert not is_debugged(popup)
    eventually(browser.is_connected)
    guest.browser_tab_new(site.add(coloured("blue") + FIELD), browser="chromium")
    stopped, recording = guest.rec_stop(), guest.rec_get()
    assert scenes(recording) == ["green", "blue"] and not leaks(recording)
    (hole,) = [hole for hole in stopped.health.missing if hole.reason == "the browser has gone"]
    assert hole.end_ms < stopped.duration_ms


@pytest.mark.long
def test_it_tells_an_impostor_nothing_finds_the_next_daemon_and_can_be_paired_anew(browser):
    install, heard = browser.install, []

    def pretend(socket):
        socket.send(json.dumps({"proof": "0" * 64}))
        socket.send(json.dumps({"type": "welcome", "browser": "mine", "credential": "mine"}))
        heard.extend(socket)

    with browser.page("options") as options, serve(pretend, "127.0.0.1", 0) as impostor:
        threading.Thread(target=impostor.serve_forever, daemon=True).start()
        address = install.address | {"port": impostor.socket.getsockname()[1], "key": "stale"}
        install.kill()
        (install.home / "daemon.json").write_text(json.dumps(address))
        options.reads("is not Gapreel")
        assert heard == []
        install.start()
        options.reads("Connected as chromium")
        install.data("browser", "unpair", "chromium")
        options.reads("Not paired")
        options.enter_code("2222-2222")
        options.reads("That code is wrong")

        with browser.hands_on(browser.open("about:blank")) as window:
            window.send("Page.navigate", url=install.client().window_link().url)
            window.reads("Settings")
            window.run("location.hash = '/settings'")
            window.reads("Pair a browser")
            window.click("[aria-label='Your own browser'] button")
            field = """document.querySelector("[aria-label='The pairing code']")"""
            options.enter_code(eventually(lambda: window.run(f"{field}?.value")))
            options.reads("Connected as chromium")
            window.reads("Connected. Chrome/")
            assert window.run(f"{field} === null")
