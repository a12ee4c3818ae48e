import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Error as PlaywrightError

from gapreel_sdk.cdp import BrowserRecorder
from tests.browser import popups
from tests.ingest.hooks.rig import journal
from tests.sdk.cdp.loud import FIELD, STYLE, leaks
from tests.support import ffmpeg
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.staged import BITS, number_in

COLOURS = {
    "red": (255, 0, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "aqua": (0, 255, 255),
    "lime": (0, 255, 0),
    "white": (255, 255, 255),
}
CLOCK = f"""<body style=margin:0><canvas id=c width=320 height=96></canvas><br>{FIELD}<script>
function tick() {{
    const now = Date.now() % 2 ** {BITS}, pen = c.getContext('2d');
    for (let bit = 0; bit < {BITS}; bit++) {{
        pen.fillStyle = now >> bit & 1 ? 'white' : 'black';
        pen.fillRect(16 * bit, 0, 16, 96);
    }}
    return now;
}}</script>"""


def coloured(colour):
    return f"<html style='background:{colour}'>{FIELD}"


def colour_of(pixels):
    middle = pixels[len(pixels) // 2, pixels.shape[1] // 2].astype(int)
    return next((n for n, rgb in COLOURS.items() if np.abs(middle - rgb).max() < 30), None)


def await_on_air(colour, install, recorder, page):
    def is_on_air():
        page.wait_for_timeout(150)
        still = install.client().rec_screenshot(recording_id=recorder.recording_id)
        return colour_of(np.array(Image.open(still.path).convert("RGB"))) == colour

    eventually(is_on_air)


def colours_in(video):
    """The colours that the middle of the picture goes through."""
    seen = []
    for _, pixels in ffmpeg.all_frames(video):
        name = colour_of(pixels)
        if name and name not in seen[-1:]:
            seen.append(name)
    return seen


def video(recording):
    return Path(recording.path, "video.flv")


def of_kind(recording, kind):
    return [event for event in recording.events if event.kind == kind]


def test_steps_give_results_and_a_failed_one_raises_on(page, site, record, stored):
    recorder = record(page, label="Steps", project="shop")
    assert recorder.step("Outer", lambda: recorder.step("Inner", lambda: 42)) == 42
    with pytest.raises(PlaywrightError, match="Timeout"):
        recorder.step("Fill", lambda: page.fill("#absent", "never-typed-secret", timeout=100))
    recorder.mark("Looked", "warning")
    stopped = recorder.stop()
    assert recorder.stop() == stopped
    recording = stored(recorder)
    assert (recording.label, recording.project, recording.target) == (
        "Steps",
        "shop",
        "browser_tab",
    )
    actions = of_kind(recording, "action")
    assert [(a.label, a.status, a.source) for a in actions] == [
        ("Outer", "ok", "sdk"),
        ("Inner", "ok", "sdk"),
        ("Fill", "failed", "sdk"),
    ]
    assert "Timeout 100ms" in actions[2].output
    assert "never-typed" not in actions[2].output
    assert [(m.note, m.severity) for m in of_kind(recording, "mark")] == [("Looked", "warning")]
    reel = recorder.export("clips_only")
    assert (reel.notices, len(reel.placements), stopped.health.complete) == ([], 4, True)
    assert ffmpeg.decodes_cleanly(reel.artifact.path)


@pytest.mark.long
@pytest.mark.alone
def test_the_final_state_of_each_step_is_in_the_reel(shared, page, site, record):
    page.goto(site.add(coloured("white")))
    with record(page) as recorder:
        for number, colour in enumerate(["red", "blue", "yellow", "aqua"]):
            if number % 2:
                recorder.step(
                    colour, lambda c=colour: page.goto(site.add(coloured(c), other_site=True))
                )
            else:
                paint = f"document.documentElement.style.background = '{colour}'"
                recorder.step(colour, lambda paint=paint: page.evaluate(paint))
            await_on_air(colour, shared, recorder, page)
        recorder.step("lime", lambda: page.goto(site.add(coloured("lime"))))
    seen = colours_in(recorder.export().artifact.path)
    assert [c for c in seen if c != "white"] == ["red", "blue", "yellow", "aqua", "lime"]


@pytest.mark.alone
@pytest.mark.parametrize(
    "animated", [pytest.param(False, marks=pytest.mark.long), True], ids=["still", "animated"]
)
def test_video_time_equals_wall_time(page, site, record, stored, animated):
    page.goto(site.add(CLOCK))
    page.evaluate(
        "(function go() { tick(); requestAnimationFrame(go) })()" if animated else "tick()"
    )
    with record(page) as recorder:
        began = time.time()
        for _ in range(5):
            page.wait_for_timeout(900)
            recorder.step("Tick", lambda: page.evaluate("tick()"))
    recording, reel = stored(recorder), recorder.export("padded").artifact.path
    origin_ms = round(datetime.fromisoformat(recording.started_at).timestamp() * 1000)
    assert abs(ffmpeg.duration_ms(reel) - recording.duration_ms) <= 100
    assert recording.duration_ms >= 4500 and origin_ms <= began * 1000
    first_seen = {}
    for at_ms, pixels in ffmpeg.all_frames(reel):
        first_seen.setdefault(number_in(pixels), at_ms)
    errors = [
        (at + origin_ms - shown) % (1 << BITS) for shown, at in first_seen.items() if at > 300
    ]
    print("video time minus the page's clock, ms:", min(errors), np.median(errors), max(errors))
    assert len(errors) >= (20 if animated else 5)
    # The browser's own delay in drawing is in these too, and a busy machine stretches a few.
    assert np.percentile(errors, 75) <= 100


def test_one_reel_follows_a_popup_and_a_new_tab_and_returns(shared, page, site, record, stored):
    page.goto(site.add(coloured("red")))
    with record(page) as recorder:
        with page.expect_popup() as opened:
            url = site.add(coloured("blue"), other_site=True)
            page.evaluate("url => void open(url, '', 'width=400,height=300')", url)
        await_on_air("blue", shared, recorder, page)
        opened.value.close()
        await_on_air("red", shared, recorder, page)
        tab = page.context.new_page()
        tab.goto(site.add(coloured("yellow")))
        await_on_air("yellow", shared, recorder, page)
        page.click("input")
        await_on_air("red", shared, recorder, page)
    seen = colours_in(video(recording := stored(recorder)))
    assert [c for c in seen if c != "white"] == ["red", "blue", "red", "yellow", "red"]
    assert leaks(recording) == []


@pytest.mark.parametrize("way", popups.WAYS)
def test_a_short_lived_popup_is_filmed_and_masked_or_else_named(page, site, record, stored, way):
    page.goto(popups.opener(site, way))
    with record(page) as recorder:
        page.click("button")
        page.get_by_text("Closed").wait_for()
    popups.require_filmed_or_named(stored(recorder))


def test_another_contexts_pages_are_not_filmed(browser, page, site, record, stored):
    page.goto(site.add(coloured("red")))
    with record(page) as recorder, browser.new_context() as other:
        other.new_page().goto(site.add(coloured("blue")))
        page.wait_for_timeout(700)
    assert colours_in(video(stored(recorder))) == ["red"]


@pytest.mark.long
@pytest.mark.parametrize("fate", ["closed", "crashed"])
def test_a_page_that_ends_keeps_what_was_filmed(shared, page, site, record, stored, fate):
    page.goto(site.add(coloured("red")))
    recorder = record(page)
    recorder.step(
        "Paint", lambda: page.evaluate("document.documentElement.style.background = 'blue'")
    )
    await_on_air("blue", shared, recorder, page)
    if fate == "closed":
        page.close()
    else:
        with page.expect_event("crash"), pytest.raises(PlaywrightError):
            page.goto("chrome://crash")
    assert (
        recorder.stop().health.missing[-1].reason == f"the page {'was ' * (fate == 'closed')}{fate}"
    )
    assert colours_in(recorder.export("padded").artifact.path) == ["red", "blue"]


@pytest.mark.long
@pytest.mark.alone
def test_a_sleep_is_named_only_if_the_page_went_on_changing(page, site, record, stored):
    page.goto(site.add(CLOCK))
    with record(page) as still:
        page.evaluate("tick()")
        time.sleep(1.5)
    assert still.stop().health.complete
    page.evaluate("setInterval(tick, 20)")
    with record(page) as moving:
        time.sleep(2)
    (hole,) = moving.stop().health.missing
    assert "time.sleep" in hole.reason
    assert hole.end_ms - hole.start_ms > 1500


def test_errors_become_diagnostics_without_what_was_typed(shared, page, site, record, stored):
    password, code = "walnut harbour/7391", "737"
    page.goto(
        site.add(
            """<input type=password id=p oninput="console.error('so far', value)">
            <input name=cvc id=c>
            <script>console.error('from before'); function send() {
                fetch('/missing?q=' + encodeURIComponent(p.value));
                console.error({entered: p.value, code: c.value}, null, true, /a+/, c);
                const error = new Error(`Rejected ${p.value} and ${c.value}, order 17373`);
                setTimeout(() => { throw error });
            }</script>"""
        )
    )
    page.wait_for_timeout(50)
    with record(page) as recorder:
        recorder.step(f"Type {password}", lambda: page.locator("#p").press_sequentially(password))
        recorder.step(f"Type {code}", lambda: page.fill("#c", code))
        page.evaluate("send()")
        page.wait_for_timeout(300)
        recorder.mark(f"A walnut, and {password}")
    recording = stored(recorder)
    assert [a.label for a in of_kind(recording, "action")] == ["Type [redacted]"] * 2
    assert of_kind(recording, "mark")[0].note == "A walnut, and [redacted]"
    last = {each.problem: each for each in of_kind(recording, "diagnostic")}
    logged = "{entered: [redacted], code: [redacted]} null true /a+/ input#c"
    assert last["console_error"].message == logged
    assert last["page_error"].message.startswith(
        "Error: Rejected [redacted] and [redacted], order 17373"
    )
    assert ("404" in last["request_failed"].message, last["request_failed"].source) == (
        True,
        "browser",
    )
    assert last["request_failed"].url == site.url("/missing?q=[redacted]")
    said = " ".join(each.message for each in of_kind(recording, "diagnostic"))
    assert "waln" not in said
    assert "from before" not in said
    shared.client().report_issue("bug", f"Refused {password}")
    assert b"harbour" not in shared.stored_bytes()


def test_the_pointer_and_its_element_are_journalled_in_video_pixels(page, site, record, stored):
    button = (
        "<body style=margin:0><button style='margin:20px;width:100px;height:40px'>Pay now</button>"
    )
    frame = (
        f"<iframe src={site.add(button, other_site=True)} style='border:0;margin:50px'></iframe>"
    )
    page.goto(site.add(f"<body style=margin:0>{frame}"))
    with record(page) as recorder:
        page.wait_for_timeout(500)
        page.frame_locator("iframe").get_by_role("button").click()
    (press,) = (
        line for line in journal(stored(recorder).path, "pointer") if line["action"] == "press"
    )
    assert press["point"] == [120, 90]
    assert press["element"] == {"tag": "button", "name": "Pay now", "box": [70, 70, 170, 110]}


def test_the_page_sees_no_change_to_its_dom_or_globals(page, site, record):
    page.goto(site.add(f"{STYLE}<div id=h></div>{FIELD}"))
    page.evaluate("""seen = []; new MutationObserver(r => seen.push(...r))
        .observe(document, {subtree: true, childList: true, attributes: true})""")
    state = "[document.documentElement.outerHTML, Object.keys(window), seen.length]"
    before = page.evaluate(state)
    with record(page):
        page.click("input")
        assert page.evaluate("h.attachShadow({mode: 'closed'}).childNodes.length") == 0
        assert page.evaluate(state) == before


def test_a_page_that_never_stops_logging_errors_can_be_stopped(page, site, record, stored):
    page.goto(site.add("<script>setInterval(() => console.error('again'), 20)</script>"))
    with record(page) as recorder:
        page.wait_for_timeout(200)
    assert of_kind(stored(recorder), "diagnostic")


@pytest.mark.long
@pytest.mark.alone
def test_a_page_is_filmed_while_its_form_waits_for_a_slow_answer(page, site, record, stored):
    turn = "setTimeout(() => document.documentElement.style.background = 'blue', 500)"
    link = f'<a href="{site.add(coloured("lime"))}?delay=2" onclick="{turn}">Pay</a>'
    page.goto(site.add(coloured("red") + link))
    with record(page) as recorder:
        page.fill("input", "walnut-7391")
        page.click("a")
        page.wait_for_timeout(500)
    assert colours_in(video(stored(recorder))) == ["red", "blue", "lime"]
    assert recorder.stop().health.complete


def test_mistakes_are_refused_with_their_cause(page, record):
    assert "text=Pay" in refused("invalid_request", record, page, secure=["text=Pay"]).message
    refused("invalid_request", record, page, secure=['[name="unclosed]', ".mine"])
    refused("invalid_request", record, page, profile="long")
    with record(page) as recorder:
        refused("invalid_request", recorder.mark, "x", "loud")
    page.close()
    refused("capture_unavailable", record, page)


@pytest.mark.long
def test_steps_go_on_after_the_daemon_has_died(fresh, page, site):
    page.goto(site.add(coloured("red")))
    recorder = BrowserRecorder.start_playwright(page, home=fresh.start().home)
    status = fresh.client().rec_status
    eventually(lambda: page.wait_for_timeout(100) or status(recorder.recording_id).feed.frames)
    fresh.kill()
    assert recorder.step("Still works", page.title) == ""
    refused("daemon_unreachable", recorder.stop)
    fresh.start()
    assert colours_in(recorder.export().artifact.path) == ["red"]
