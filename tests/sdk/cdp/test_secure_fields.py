"""What counts as secure, and where it can hide."""

import json

import pytest
from PIL import Image

from tests.sdk.cdp.loud import FIELD, LOUD, STYLE, VIEWPORT, leaks, looks
from tests.support.chromium import launch_options
from tests.support.install import eventually


def check(recording, *, blind=False, visible=0.7):
    seen = looks(recording)
    assert [look.loud for look in seen if look.loud] == []
    assert seen[-1].green > visible
    assert recording.masking.modes == ["fields"]
    assert recording.masking.masked_frames > 0
    assert recording.masking.blind_frames > 0 or not blind


def film(page, record, stored, url, *scripts, **options):
    """Navigate while recording, then run each script."""
    with record(page, **options) as recorder:
        page.goto(url)
        for script in scripts:
            page.wait_for_timeout(250)
            page.evaluate(script)
        page.wait_for_timeout(250)
    return stored(recorder)


def await_in_view(share, page, stored, recorder):
    """A frame is covered whole until it has been measured."""

    def is_uncovered():
        page.wait_for_timeout(400)
        return looks(stored(recorder))[-1].green > share

    eventually(is_uncovered)


def test_a_field_that_is_not_secure_is_seen_by_this_check(page, site, record, stored):
    plain = ["name=email", "name=passenger", "placeholder='Postal code'", "autocomplete=cc-name"]
    page.goto(site.add(STYLE + "".join(f"<p><input class=loud {each}>" for each in plain)))
    with record(page) as recorder:
        pass
    recording = stored(recorder)
    assert looks(recording)[-1].loud > 700 * len(plain)
    assert recording.masking.masked_frames == 0


def test_every_kind_of_secure_field_is_covered(page, site, record, stored):
    inputs = [
        "type=PassWord",
        "autocomplete=one-time-code",
        "autocomplete='billing cc-number'",
        "autocomplete=cc-exp-month",
        "autocomplete=CC-CSC",
        "autocomplete=current-password",
        "name=cardNumber",
        "name='card[cvc]'",
        "id=otp",
        "placeholder='MM / YY'",
        "aria-label='Security code'",
        "aria-labelledby=words",
        "id=labelled",
        "class=mine",
    ]
    html = "".join(f'<input style="{LOUD}" {attributes}> ' for attributes in inputs)
    html += "<label for=labelled>Card number</label> <i id=words>Verification code</i>"
    html += "<label>Expiry date <select class=loud></select></label>"
    html += "<p data-private style='height:0'><b><i class=loud style='position:fixed;top:300px'>"
    recording = film(page, record, stored, site.add(STYLE + html), secure=[".mine"])
    check(recording, visible=0.55)


@pytest.mark.parametrize(
    "reveal",
    [
        "f.type = 'text'",
        "f.outerHTML = '<input class=loud>'",
        "f.parentNode.outerHTML = '<p><input class=loud name=x>'",
        "f.parentNode.outerHTML = '<p><input class=loud>'",
        "f.parentNode.outerHTML = `<p class=loud>${f.value}`",
    ],
)
def test_a_password_stays_covered_when_the_page_shows_it(page, site, record, stored, reveal):
    url = site.add(f"{STYLE}<p><input type=password class=loud name=x>")
    with record(page) as recorder:
        page.goto(url)
        page.fill("input", "walnut-harbour")
        page.wait_for_timeout(300)
        page.evaluate(f"f = document.querySelector('input'); {reveal}; 0")
    check(stored(recorder))


def test_a_typed_card_number_is_covered_where_the_next_page_repeats_it(page, site, record, stored):
    review = site.add(
        f"{STYLE}<p>Card <span class=loud>4000 0566 5566 5556</span>", other_site=True
    )
    with record(page) as recorder:
        page.goto(site.add(f"{STYLE}<input autocomplete=cc-number class=loud>"))
        page.fill("input", "4000056655665556")
        page.goto(review)
    check(stored(recorder))


def test_loosely_built_forms_are_covered(page, site, record, stored):
    forms = [
        "<div><label>Card number</label><input class=loud></div>",
        "<table><td>Security code</td><td><span><input class=loud></span>",
        "<fieldset><legend>Verification code</legend>" + "<input class=loud maxlength=1>" * 3,
        "<input class=loud value='4000 0566 5566 5556'>",
        "<form><input name=matches><input name=host><a href=/>x</a><input class=loud name=pin>",
    ]
    # Each in a document of its own, so that no form's words can name another's field.
    frames = (
        f"<iframe src={site.add(STYLE + each)} width=600 height=66></iframe>" for each in forms
    )
    page.goto(site.add(STYLE + "".join(frames)))
    with record(page) as recorder:
        await_in_view(0.7, page, stored, recorder)
    check(stored(recorder))


@pytest.mark.parametrize(("height", "caret"), [(100, "initial"), (200, "hide")])
def test_the_scripts_own_screenshots_show_no_field(page, site, record, stored, height, caret):
    # The second element has the viewport's own proportions.
    box = f"<div id=d style='margin:150px 200px;width:320px;height:{height}px'>{FIELD}</div>"
    page.goto(site.add(f"{STYLE}{box}<p style='margin-top:600px'>{FIELD}"))
    with record(page) as recorder:
        for pause_ms in (0, 50, 300, 300):
            page.locator("#d").screenshot(caret=caret)
            page.wait_for_timeout(pause_ms)
            page.screenshot(full_page=True, caret=caret)
            page.wait_for_timeout(pause_ms)
    check(stored(recorder), visible=0.9)


SHADOWS = {
    "open": f"<div id=h></div><script>h.attachShadow({{mode:'open'}}).innerHTML=`{FIELD}`</script>",
    "closed": f"<p id=h></p><script>h.attachShadow({{mode:'closed'}}).innerHTML=`{FIELD}`</script>",
    "declarative": f"<div><template shadowrootmode=closed><p><template shadowrootmode=open>{FIELD}",
}


@pytest.mark.parametrize("kind", SHADOWS)
@pytest.mark.parametrize("already_there", [False, True])
def test_shadow_roots_are_covered(page, site, record, stored, kind, already_there):
    url = site.add(STYLE + SHADOWS[kind])
    if already_there:
        page.goto(url)
        with record(page) as recorder:
            pass
        check(stored(recorder))
    else:
        check(film(page, record, stored, url))


def test_closed_roots_made_late_are_covered(page, site, record, stored):
    declared = json.dumps(f"<p><template shadowrootmode=closed>{FIELD}</template></p>")
    scripts = [
        f"a.attachShadow({{mode: 'closed'}}).innerHTML = `{FIELD}`",
        f"b.setHTMLUnsafe({declared})",
    ]
    check(
        film(page, record, stored, site.add(f"{STYLE}<div id=a></div><div id=b></div>"), *scripts)
    )


def test_set_content_is_covered(page, record, stored):
    with record(page) as recorder:
        page.set_content(STYLE + SHADOWS["closed"] + FIELD + SHADOWS["declarative"])
    check(stored(recorder))


@pytest.mark.parametrize("other_site", [pytest.param(False, marks=pytest.mark.long), True])
@pytest.mark.parametrize("style", ["", "transform:scale(.7)", "zoom:1.2"])
def test_only_the_field_in_a_nested_frame_is_covered(page, site, record, stored, other_site, style):
    inner = site.add(f"{STYLE}<p style='margin:30px'>{FIELD}")
    middle = site.add(f"{STYLE}<iframe src={inner} width=380 height=200>", other_site=other_site)
    frame = (
        f"<iframe src={middle} width=440 height=260 style='border:4px solid;padding:9px;{style}'>"
    )
    with record(page) as recorder:
        page.goto(site.add(STYLE + frame))
        page.evaluate("scrollBy(0, 9)")
        await_in_view(0.85, page, stored, recorder)
    check(stored(recorder), visible=0.5)


def test_frames_without_a_url_or_without_scripts_are_covered(page, site, record, stored):
    url = site.add(STYLE + FIELD)
    html = (
        f"<iframe srcdoc='{FIELD}' height=60></iframe><iframe sandbox src={url} height=60></iframe>"
    )
    late = f"""w = document.body.appendChild(document.createElement('iframe')).contentDocument;
        w.write(`{FIELD}`); w.close()"""
    check(film(page, record, stored, site.add(STYLE + html), late))


def test_a_frame_that_cannot_be_measured_is_covered_whole_and_counted(page, site, record, stored):
    turned = f"<iframe src={site.add(STYLE + FIELD)} style='rotate:170deg;margin:40px'></iframe>"
    check(film(page, record, stored, site.add(STYLE + turned)), blind=True, visible=0.6)


FAR = f"{STYLE}<div style='margin:150px 0 0 220px'>{FIELD}</div>"


@pytest.mark.parametrize(
    "device",
    [
        {"device_scale_factor": 1.5},
        {"device_scale_factor": 3, "is_mobile": True, "viewport": {"width": 391, "height": 701}},
    ],
)
def test_any_device_scale_is_covered(browser, site, record, stored, device):
    with browser.new_context(**{"viewport": VIEWPORT} | device) as context:
        check(film(context.new_page(), record, stored, site.add(FAR)), visible=0.9)


def test_css_zoom_pinch_zoom_and_a_new_viewport_are_covered(page, site, record, stored):
    page.goto(site.add(FAR))
    session = page.context.new_cdp_session(page)
    with record(page) as recorder:
        page.evaluate("document.body.style.zoom = 1.2")
        page.wait_for_timeout(400)
        session.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 1.4})
        page.wait_for_timeout(400)
        for width, height in [(1000, 900), (500, 300), (640, 400)]:
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_timeout(400)
    check(stored(recorder), visible=0.85)


def test_the_browsers_own_zoom_is_covered(browser, site, record, stored, tmp_path):
    (tmp_path / "Default").mkdir()
    zoom = {"partition": {"default_zoom_level": {"x": 2.2239}}}  # 1.2 to this power is 150%
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(zoom))
    options = launch_options("--window-size=900,700", no_viewport=True)
    with browser.browser_type.launch_persistent_context(tmp_path, **options) as context:
        page = context.pages[0]
        check(film(page, record, stored, site.add(FAR)), visible=0.9)
        assert page.evaluate("devicePixelRatio") == pytest.approx(1.5, abs=0.01)


def test_stills_and_frames_are_masked_too(shared, page, site, record, stored):
    page.goto(site.add(FAR))
    with record(page) as recorder:
        status = shared.client().rec_status
        eventually(lambda: page.wait_for_timeout(100) or status(recorder.recording_id).feed.frames)
        still = shared.client().rec_screenshot(recording_id=recorder.recording_id)
    frames = shared.client().rec_frames(recorder.recording_id, still.id).frames
    for path in (still.path, *(frame.path for frame in frames)):
        image = Image.open(path)
        assert (max(image.getpixel((280, 165))) < 20, image.getpixel((9, 9))[1] > 190) == (
            True,
            True,
        )
    assert leaks(stored(recorder)) == []
