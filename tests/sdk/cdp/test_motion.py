"""Secure fields that move: no pixel of one in any stored frame, and the page still in view."""

import time

import pytest

from tests.sdk.cdp.hardships import easy, janky, stalled, starved
from tests.sdk.cdp.loud import FIELD, LOUD, STYLE, looks

# A counter keeps frames coming, so that even a leak of a single frame is stored.
TICKING = """<b id=n style='position:fixed;right:0;bottom:0'></b>
<script>setInterval(() => n.textContent++, 16)</script>"""
ROWS = "".join(
    f"<p style='margin:70px {n * 37 % 400}px'>Row {n} {FIELD * (n % 3 == 0)}" for n in range(60)
)
LOOSE = f'<input type=password id=f style="{LOUD};position:absolute;left:20px;top:90px">'
GLIDE = (
    "<style>#f{animation:g .7s infinite alternate} @keyframes g{to{translate:400px 200px}}</style>"
)
BUSY = """setInterval(() => {
    for (const until = Date.now() + 40 + Math.random() * 300; Date.now() < until;);
}, 900)"""
TELEPORT = "f.style.left = Math.random() * 500 + 'px'; f.style.top = Math.random() * 350 + 'px'"


def idle(page, site, turn):
    page.wait_for_timeout(200)


def wheel(page, site, turn):
    page.mouse.wheel(0, (300 if turn % 24 < 12 else -300) * (3 if turn % 5 == 0 else 1))
    page.wait_for_timeout(60)


def navigate(page, site, turn):
    place = f"margin:{turn * 53 % 300}px {turn * 97 % 480}px"
    html = f"{STYLE}<div style='{place}'>{FIELD * (turn % 4 > 0)}</div>{TICKING}"
    url = site.add(html, other_site=turn % 3 == 0) + "?delay=0.1" * (turn % 5 == 0)
    page.goto(url) if turn % 2 else page.evaluate("url => void (location = url)", url)
    page.wait_for_url(url)
    page.wait_for_timeout([0, 40, 150, 500][turn % 4])


def script(code):
    return f"<script>{code}</script>"


SCENES = {
    "wheel": (ROWS, wheel),
    "smooth scroll": (
        ROWS
        + script(
            "setInterval(() => scrollTo({top: Math.random() * 4000, behavior: 'smooth'}), 700)"
        ),
        idle,
    ),
    "scrolling panel": (
        f"<div id=f style='height:370px;overflow:auto'>{ROWS}</div>"
        + script(
            "setInterval(() => f.scrollTo({top: Math.random() * 4000, behavior: 'smooth'}), 700)"
        ),
        idle,
    ),
    "compositor animation, busy page": (LOOSE + GLIDE + script(BUSY), idle),
    "jumps": (LOOSE + script(f"setInterval(() => {{ {TELEPORT} }}, 330)"), idle),
    "quick shakes": (
        LOOSE + script("setInterval(() => f.animate({translate: ['0', '300px', '0']}, 60), 500)"),
        idle,
    ),
    "silent shifts": (
        f"<style id=s></style><div></div>{FIELD}"
        + script(
            "setInterval(() => s.sheet.insertRule("
            "`div{height:${Math.random() * 300}px}`, s.sheet.cssRules.length), 450)"
        ),
        idle,
    ),
    "late fields": (
        "<div id=box></div>"
        + script(
            f"""setInterval(() => {{
                const p = box.appendChild(document.createElement('p'));
                p.style.margin = `${{Math.random() * 300}}px ${{Math.random() * 200}}px`;
                const holder = Math.random() < 0.5 ? p : p.attachShadow({{mode: 'closed'}});
                holder.innerHTML = `{FIELD}`;
                setTimeout(() => box.replaceChildren(), Math.random() * 300);
            }}, 400)"""
        ),
        idle,
    ),
    "moving frame": (
        "<iframe id=f style='position:absolute;border:0' src=OTHER></iframe>" + GLIDE,
        idle,
    ),
    "navigation": ("", navigate),
}


def case(scene, hardship, frames, *marks):
    return pytest.param(scene, hardship, frames, id=f"{scene}-{hardship.__name__}", marks=marks)


CASES = [
    *(case(scene, easy, 90) for scene in SCENES),
    case("wheel", starved, 170, pytest.mark.alone),
    case("wheel", stalled, 100, pytest.mark.long),
    case("scrolling panel", janky, 100),
    case("quick shakes", janky, 100, pytest.mark.long),
    *(
        case(scene, starved, 170, pytest.mark.alone, pytest.mark.long)
        for scene in SCENES
        if scene not in ("wheel", "scrolling panel")
    ),
    case("smooth scroll", janky, 100, pytest.mark.long),
    case("scrolling panel", stalled, 100, pytest.mark.long),
    case("quick shakes", stalled, 100, pytest.mark.long),
]
"""A scene, its hardship, and how many frames to check: more than 3,000 with the long ones."""


def play_until(frames, client, recorder, act):
    deadline, turn = time.monotonic() + 150, 0
    while client.rec_status(recorder.recording_id).feed.frames < frames:
        assert time.monotonic() < deadline, "next to nothing is being shown"
        act(turn := turn + 1)


@pytest.mark.parametrize(("scene", "hardship", "frames"), CASES)
def test_no_pixel_of_a_moving_field_is_stored(
    shared, page, site, record, stored, scene, hardship, frames
):
    html, act = SCENES[scene]
    bouncing = script("setInterval(() => scrollTo(0, Math.random() * 500), 600)")
    other = site.add(STYLE + ROWS + bouncing, other_site=True)
    page.goto(site.add(STYLE + html.replace("OTHER", other) + TICKING))
    with record(page) as recorder, hardship(page):
        play_until(frames, shared.client(), recorder, lambda turn: act(page, site, turn))
    recording = stored(recorder)
    seen = looks(recording)
    green = sum(look.green for look in seen) / len(seen)
    print(f"{len(seen)} frames, {green:.0%} in view, {recording.masking}")
    assert len(seen) >= frames
    assert [(n, look.loud) for n, look in enumerate(seen) if look.loud] == []
    # Boxes sweep widely in these scenes; the test of an ordinary scroll holds the close bound.
    assert green > 0.25


@pytest.mark.alone
def test_an_ordinary_scroll_is_shown_with_little_hidden(shared, page, site, record, stored):
    def nudge(turn):
        page.mouse.wheel(0, 20 if turn % 400 < 200 else -20)
        page.wait_for_timeout(25)

    page.goto(site.add(STYLE + ROWS))
    with record(page) as recorder:
        play_until(80, shared.client(), recorder, nudge)
    recording = stored(recorder)
    seen = looks(recording)
    print(
        f"{len(seen)} frames, {recording.masking}, least in view {min(x.green for x in seen):.0%}"
    )
    assert recording.masking.blind_frames <= 0.1 * (len(seen) + recording.masking.blind_frames)
    assert not any(look.loud for look in seen)
    assert min(look.green for look in seen) > 0.75
    assert seen[-1].green > 0.93
