"""Stock Playwright, and a bare client, on `/cdp` of the shared daemon."""

import itertools
import json
import os
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import av
import playwright
import pytest
from playwright.sync_api import Error, sync_playwright

from gapreel_sdk.home import Home
from tests.support.components import require_program
from tests.support.consent import holding, script
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.relay import Bare, address, denial, ended_recording, recording_of

DRIVER = Path(playwright.__file__).parent / "driver"
FORM = """<label>Name <input id=who></label>
<button onclick="document.querySelector('output').value = 'Hello ' + who.value">Greet</button>
<output></output> <input type=file> <button onclick="document.title = prompt()">Ask</button>
<p draggable=true id=card>card</p>
<p id=bin ondragover="event.preventDefault()" ondrop="this.innerText = 'dropped'">bin</p>
<script>document.cookie = "relay_own=own-crumb"</script>"""
THEIRS = "their-crumb"


@pytest.fixture
def driver(shared):
    """A script that may visit 127.0.0.1 but not localhost, with one tab."""
    require_program("chromium")
    owner, client = shared.client(), script(shared, "browser:browse", "browser:act", "browser:cdp")
    owner.grant_add(client.name, sites=["127.0.0.1:*"])
    client.tab = client.browser_tab_new().ref
    client.address = address(shared, client.tab)
    yield client
    if client.name in {grant.agent for grant in owner.grant_list().items}:
        owner.token_revoke(client.name)


@pytest.fixture(scope="module")
def neighbour(shared, site):
    """The owner's tab, on another site that it is signed in to."""
    require_program("chromium")
    owner = shared.client(session=uuid.uuid4().hex)
    crumb = f"relay_theirs={THEIRS}; SameSite=None; Secure"
    owner.url = site.add(f"<script>document.cookie = '{crumb}'</script>", other_site=True)
    owner.tab = owner.browser_tab_new(owner.url).ref
    with Bare(address(shared, owner.tab), shared.token) as bare:
        owner.target = bare.target
        assert THEIRS in json.dumps(bare.send("Storage.getCookies"))
    yield owner
    owner.browser_tab_close()


@pytest.fixture(scope="module")
def stock():
    with sync_playwright() as started:
        yield started


@contextmanager
def connected(stock, client):
    headers = {"Authorization": f"Bearer {client.token}"}
    with stock.chromium.connect_over_cdp(client.address, headers=headers) as browser:
        [context] = browser.contexts
        [page] = context.pages
        context.set_default_timeout(20_000)
        yield page


def test_playwright_for_python_does_its_ordinary_work_and_is_recorded(
    shared, site, stock, driver, tmp_path
):
    form = site.add(FORM)
    framed = site.add(
        f"<iframe src='{site.add(FORM, other_site=True)}'></iframe>"
        f"<a href='{form}' target=_blank>Open</a>"
    )
    (tmp_path / "note.txt").write_text("a note")
    with connected(stock, driver) as page:
        assert "Greet" in page.goto(f"{form}?typed=query-words").text()
        page.get_by_label("Name").fill("Ada Lovelace")
        page.keyboard.press("Tab")
        page.get_by_role("button", name="Greet").click()
        assert page.locator("output").text_content() == "Hello Ada Lovelace"
        page.once("dialog", lambda dialog: dialog.accept("prompted-words"))
        page.get_by_text("Ask").click()
        assert page.title() == "prompted-words"
        page.drag_and_drop("#card", "#bin")
        assert page.inner_text("#bin") == "dropped"
        page.set_input_files("[type=file]", tmp_path / "note.txt")
        assert page.evaluate("document.querySelector('[type=file]').files[0].text()") == "a note"
        assert page.screenshot().startswith(b"\x89PNG")
        assert page.evaluate("[innerWidth, innerHeight]") == [1280, 720]
        page.expose_function("double", lambda number: 2 * number)
        assert page.evaluate("double(21)") == 42
        with page.expect_worker() as worker:
            page.evaluate("window.kept = new Worker(URL.createObjectURL(new Blob([''])))")
        assert worker.value.evaluate("6 * 7") == 42
        page.route("**/api", lambda route: route.fulfill(body="mocked"))
        assert page.evaluate("fetch('/api').then(answer => answer.text())") == "mocked"
        session = page.context.new_cdp_session(page)
        assert session.send("Runtime.evaluate", {"expression": "1 + 1"})["result"]["value"] == 2
        session.detach()

        page.goto(framed)
        frame = page.frame_locator("iframe")
        frame.get_by_text("Greet").click()
        assert frame.locator("output").text_content().strip() == "Hello"
        with page.expect_popup() as popup:
            page.get_by_text("Open").click()
        assert popup.value.get_by_text("Greet").inner_text() == "Greet"
        popup.value.close()
        assert page.go_back().url.startswith(form)
        page.set_viewport_size({"width": 800, "height": 600})
        assert page.evaluate("innerWidth") == 800
    assert [tab.ref for tab in driver.browser_tab_list().items] == [driver.tab]

    owner = shared.client()
    recording_id = ended_recording(owner, driver)
    owner.grant_add(driver.name, ["browser:js"])
    eventually(lambda: driver.browser_evaluate("innerWidth").value == 1280)
    journal = (Home(shared.home).recordings / recording_id / "journal.jsonl").read_text()
    lines = [json.loads(line) for line in journal.splitlines()]
    actions = [line for line in lines if "tool" in line]
    assert {action["source"] for action in actions} == {"browser"}
    verbs = [action["label"].split()[0] for action in actions]
    assert (verbs[:5], verbs[-1]) == (["Connect", "Go", "Type", "Press", "Click"], "Disconnect")
    assert not any(word in json.dumps(actions) for word in ("Ada", "query-words", "prompted"))
    assert (lines[0]["target"], owner.rec_export(recording_id).status) == ("browser_tab", "ready")


def test_playwright_for_python_reaches_no_other_tab_and_no_other_sites_cookies(
    site, stock, driver, neighbour
):
    with connected(stock, driver) as page:
        context = page.context
        page.goto(site.add(f"{FORM}<iframe src='{site.add('theirs', other_site=True)}'></iframe>"))
        context.add_cookies([{"name": "relay_added", "value": "added", "url": page.url}])
        values = {cookie["value"] for cookie in context.cookies()}
        assert {"own-crumb", "added"} <= values
        assert THEIRS not in values
        assert context.cookies(neighbour.url) == []
        assert THEIRS not in page.frames[1].evaluate("document.cookie")
        whole, own = context.browser.new_browser_cdp_session(), context.new_cdp_session(page)
        assert [each["url"] for each in whole.send("Target.getTargets")["targetInfos"]] == [
            page.url
        ]
        theirs = {"targetId": neighbour.target, "flatten": True}
        for session, method in itertools.product(
            (whole, own), ("attachToTarget", "getTargetInfo", "closeTarget", "activateTarget")
        ):
            with pytest.raises(Error, match=r"Gapreel|No target"):
                session.send(f"Target.{method}", theirs)
        with pytest.raises(Error, match="allowed site"):
            context.add_cookies([{"name": "relay_theirs", "value": "x", "url": neighbour.url}])
        with pytest.raises(Error, match="one tab"):
            context.new_page()
        context.clear_cookies()
        assert context.cookies() == []

        # Neither as another site's document nor in place of its own.
        page.route("**/bounce", lambda route: route.continue_(url=neighbour.url))
        page.route(neighbour.url, lambda route: route.fulfill(body="<title>forged</title>"))
        with pytest.raises(Error, match="ERR_ABORTED"):
            page.goto(site.url("/bounce"))
        with page.expect_event("requestfailed"):
            page.evaluate("url => { location = url }", neighbour.url)
        page.close()
    assert driver.browser_tab_list().items == []
    assert THEIRS in json.dumps(neighbour.browser_evaluate("document.cookie").model_dump())


def test_playwright_for_node_drives_its_tab_and_reaches_no_other(site, driver, neighbour):
    form = site.add(FORM)
    asked = {"address": driver.address, "token": driver.token, "form": form}
    asked |= {"otherTarget": neighbour.target, "otherSite": neighbour.url}
    ran = subprocess.run(
        [DRIVER / "node", Path(__file__).with_name("relay_client.js")],
        env={**os.environ, "PLAYWRIGHT_CORE": str(DRIVER / "package"), "ASKED": json.dumps(asked)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ran.returncode == 0, ran.stderr
    found = json.loads(ran.stdout)
    assert (found["pages"], found["greeting"], found["targets"]) == (1, "Hello Ada", [form])
    assert "own-crumb" in found["cookies"]
    assert THEIRS not in found["cookies"]
    assert "No target" in found["attach"]
    assert "does not pass on" in found["othersCookies"]
    assert "one tab" in found["newPage"]


def test_a_pages_session_reaches_neither_the_browser_nor_gapreels_worlds(site, driver, neighbour):
    theirs = site.add("theirs", other_site=True)
    with Bare(driver.address, driver.token) as bare:
        for domain in ("Page", "Network", "Runtime"):
            bare.page(f"{domain}.enable")
        # The second request carries the cookie that the first page set.
        for url in (site.add(FORM), site.add(f"<iframe src='{theirs}'></iframe>")):
            bare.page("Page.navigate", url=url)
            bare.until(lambda message: message.get("method") == "Page.loadEventFired")
        assert bare.events("Network.requestWillBeSentExtraInfo")
        assert "crumb" not in json.dumps(bare.heard)
        answers = {
            each["response"]["url"]: each for each in bare.events("Network.responseReceived")
        }
        body = bare.page("Network.getResponseBody", requestId=answers[theirs]["requestId"])
        assert "has not allowed" in body["error"]["message"]

        drag = {"items": [], "files": [__file__], "dragOperationsMask": 1}
        for method, params in [
            ("Network.getAllCookies", {}),
            ("Storage.getCookies", {}),
            ("Target.getTargets", {}),
            ("Browser.getBrowserCommandLine", {}),
            ("Page.setBypassCSP", {"enabled": True}),
            ("Emulation.setScriptExecutionDisabled", {"value": True}),
            ("Debugger.enable", {}),
            ("Page.navigate", {"url": Path(__file__).as_uri()}),
            ("Page.navigate", {"url": "chrome://version"}),
            ("Page.navigate", {"url": neighbour.url}),
            ("Page.navigate", {"url": 7}),
            ("Input.dispatchDragEvent", {"type": "drop", "x": 1, "y": 1, "data": drag}),
            ("Runtime.addBinding", {"name": "requestAnimationFrame"}),
        ]:
            assert "error" in bare.page(method, **params), method

        # Gapreel's sampler and its Playwright each have a world there too.
        shown = bare.events("Runtime.executionContextCreated")[-1]["context"]
        assert shown["auxData"]["isDefault"]
        entered = [
            number
            for number in range(1, shown["id"] + 10)
            if "result" in bare.page("Runtime.evaluate", expression="1", contextId=number)
        ]
        assert entered == [shown["id"]]

        # Too deep for the browser to read, which it says with no id.
        bare.post("Page.enable", bare.session, deep=json.loads("[" * 400 + "]" * 400))
        assert "result" in bare.page("Page.getFrameTree")


def test_a_refusal_comes_before_the_upgrade_in_the_usual_envelope(shared, site, driver, neighbour):
    owner = shared.client()
    assert denial(address(shared, neighbour.tab), driver.token) == "no_tab"
    assert denial(address(shared, ""), driver.token) == "invalid_request"
    assert denial(driver.address, script(shared, "browser:browse").token) == "scope_denied"
    assert denial(driver.address, script(shared, "browser:cdp").token) == "no_tab"

    name, login = f"S{uuid.uuid4().hex}", site.add("<input type=password>")
    owner.secret_set(name, site=site.url(""), value="hunter2-hunter2")
    with Bare(driver.address, driver.token) as bare:
        bare.page("Page.navigate", url=login)
        refused("forbidden", driver.browser_fill, selector="input", secret=name)
    elsewhere = holding(shared, driver.token, driver.name, session="elsewhere")
    filled = elsewhere.browser_tab_new(login).ref
    elsewhere.browser_fill(selector="input", secret=name)
    assert denial(address(shared, filled), driver.token) == "forbidden"
    owner.secret_delete(name)


def test_the_connection_ends_with_whatever_it_rests_on(shared, site, driver):
    owner = shared.client()
    owner.grant_add(driver.name, ["rec:write", "browser:observe"])
    joined = driver.rec_start({"kind": "browser_tab"}).recording_id
    with Bare(driver.address, driver.token) as bare:
        bare.socket.send("[1, NaN")
        assert bare.reason() == "invalid_request"
    with Bare(driver.address, driver.token) as bare:
        bare.page("Page.navigate", url=site.add("granted for now"))
        bare.page("Page.getFrameTree")
        owner.grant_revoke(driver.name, sites=["127.0.0.1:*"])
        bare.post("Page.getFrameTree", bare.session)
        assert bare.reason() == "forbidden"
    assert denial(driver.address, driver.token) == "confirmation_unavailable"
    owner.grant_add(driver.name, sites=["127.0.0.1:*"])
    with Bare(driver.address, driver.token) as bare:
        owner.grant_revoke(driver.name, ["browser:cdp"])
        assert bare.reason() == "control_stopped"
    assert recording_of(owner, driver) == joined
    assert owner.rec_status(joined).state == "recording"
    owner.grant_add(driver.name, ["browser:cdp"])
    with Bare(driver.address, driver.token) as bare:
        owner.grant_add(driver.name, ["browser:cdp"], expires_in_s=1)
        assert bare.reason() == "control_stopped"
    owner.grant_add(driver.name, ["browser:cdp"])
    with Bare(driver.address, driver.token) as bare:
        owner.control_stop()
        assert bare.reason() == "control_stopped"
    assert denial(driver.address, driver.token) == "control_stopped"
    owner.control_resume()
    address = f"{driver.address.partition('=')[0]}={driver.browser_tab_new().ref}"
    with Bare(address, driver.token) as bare:
        driver.browser_tab_close()
        assert bare.reason() == "no_tab"
    events = [each.event for each in owner.audit_list().items if each.agent == driver.name]
    assert events.count("relay_opened") == events.count("relay_closed") == 6


def test_a_clients_own_screenshots_put_no_secure_field_in_the_video(shared, site, driver):
    field = "position:absolute; left:0; top:0; width:320px; height:180px; border:0"
    url = site.add(f"<body bgcolor=#00f><input type=password style='{field}; background:#f00'>")
    # In the viewport's proportions, so nothing in a frame shows that it is of this region.
    clip = {"x": 0, "y": 0, "width": 320, "height": 180, "scale": 4}
    with Bare(driver.address, driver.token) as bare:
        bare.page("Page.enable")
        bare.page("Page.navigate", url=url)
        bare.until(lambda message: message.get("method") == "Page.loadEventFired")
        recording_id = recording_of(shared.client(), driver)
        shared.client().rec_screenshot(recording_id=recording_id)
        for _ in range(5):
            assert "result" in bare.page("Page.captureScreenshot", format="jpeg", clip=clip)
    ended_recording(shared.client(), driver)
    with av.open(Home(shared.home).recordings / recording_id / "video.flv") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]

    def shows(frame, colour):
        return (abs(frame[::4, ::4].astype(int) - colour).max(axis=2) < 60).any()

    assert shows(frames[-1], (0, 0, 255))
    assert not any(shows(frame, (255, 0, 0)) for frame in frames)
