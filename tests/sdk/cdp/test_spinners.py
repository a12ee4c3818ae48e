"""While only a spinner moves, few frames are taken, and still no change is lost or leaked."""

import time
from itertools import pairwise

import pytest

from tests.sdk.cdp.hardships import easy, stalled, starved
from tests.sdk.cdp.loud import FIELD, SPINNER, STYLE, leaks, looks
from tests.sdk.cdp.test_recorder import await_on_air, coloured, colours_in, video
from tests.support import ffmpeg
from tests.support.install import eventually

SMIL = "<svg width=20 height=20><circle><animate attributeName=r to=9 dur=1s repeatCount=99 />"
ACTIVITIES = {
    "<p>Done": "still",
    f"<div style='margin-top:900px'>{SPINNER}": "still",
    SPINNER: "spinning",
    SMIL: "spinning",
    f"<p><template shadowrootmode=closed>{SPINNER}": "spinning",
    f"{SPINNER}<video></video><canvas hidden></canvas>": "spinning",
    f"{SPINNER}<canvas></canvas>": "busy",
    f"{SPINNER}<img src=film.gif width=99 height=99>": "busy",
    f"{SPINNER}<b id=n></b><script>setInterval(() => n.textContent++, 50)</script>": "busy",
    SPINNER.replace("20px", "90px"): "busy",
    SPINNER.replace("infinite", "999"): "busy",
    SPINNER.replace(".9s", "999s"): "busy",
}


def screencast_of(recorder):
    return recorder._recorder._camera.screencast


def await_pause(page, recorder):
    eventually(lambda: page.wait_for_timeout(50) or screencast_of(recorder)._paused_at)


def test_only_a_small_endless_animation_in_a_quiet_page_is_a_spinner(page, site, record):
    frames = "".join(f"<iframe src={site.add(html)}></iframe>" for html in ACTIVITIES)
    page.goto(site.add(f"<body style=visibility:hidden>{frames}"))
    with record(page) as recorder:
        tab = screencast_of(recorder).tab

        def are_all_judged():
            # Documents are asked only as a frame or a word passes.
            recorder.mark("Now")
            page.wait_for_timeout(300)
            judged = {each.frame: each.activity for each in tab.documents}
            in_order = tab.histories[tab.target][-1].frames.values()
            return [judged.get(frame) for frame in in_order] == list(ACTIVITIES.values())

        eventually(are_all_judged)
        assert not tab.is_only_spinning


def test_a_spinner_is_filmed_twice_a_second_and_all_else_as_ever(
    shared, page, site, record, stored
):
    page.goto(site.add(f"{coloured('red')}<style id=s></style>{SPINNER}"))
    with record(page) as recorder:
        await_pause(page, recorder)
        page.wait_for_timeout(1000)
        # No event tells of this change.
        page.evaluate("s.sheet.insertRule('html{background:blue!important}')")
        await_on_air("blue", shared, recorder, page)
        await_pause(page, recorder)
        moved_at = time.time()
        page.evaluate("document.body.style.margin = '99px'")
        eventually(
            lambda: page.evaluate("0") or screencast_of(recorder)._attentive_until > moved_at
        )
    recording = stored(recorder)
    times = [at for at, _ in ffmpeg.all_frames(video(recording))]
    assert sum(later - at >= 450 for at, later in pairwise(times)) >= 2
    assert colours_in(video(recording)) == ["red", "blue"]
    assert leaks(recording) == []


@pytest.mark.long
def test_a_sleep_beside_a_spinner_is_named(page, site, record):
    page.goto(site.add(SPINNER))
    with record(page) as recorder:
        await_pause(page, recorder)
        time.sleep(2)
    holes = [each for each in recorder.stop().health.missing if "time.sleep" in each.reason]
    assert max(each.end_ms - each.start_ms for each in holes) > 1500


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.parametrize("hardship", [easy, starved, stalled])
def test_no_pixel_is_stored_of_a_field_that_moves_during_a_pause(
    page, site, record, stored, hardship
):
    moves = [
        "s.sheet.insertRule('div{height:200px}')",
        "f.animate({translate: ['0', '300px', '0']}, 60).id",
        "scrollTo({top: 150, behavior: 'smooth'})",
        f"f.insertAdjacentHTML('afterend', `{FIELD}`)",
        "location.reload()",
    ]
    html = f"<style id=s></style>{SPINNER}<div></div><p id=f style='height:900px'>{FIELD}"
    page.goto(site.add(STYLE + "<style>i{position:fixed;right:9px}</style>" + html))
    with record(page) as recorder, hardship(page):
        # The second time, each move meets the picture that ends the pause.
        for wait_ms in (0, 480):
            for move in moves:
                await_pause(page, recorder)
                page.wait_for_timeout(wait_ms)
                page.evaluate(move)
                page.wait_for_timeout(300)
    seen = looks(stored(recorder))
    assert [(n, look.loud) for n, look in enumerate(seen) if look.loud] == []
    assert seen[-1].green > 0.9
