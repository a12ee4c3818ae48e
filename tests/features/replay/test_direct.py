"""Clicks and fills that skip Playwright must wait for all that it would, and miss nothing."""

import pytest

from tests.features.replay.test_engine import SAY, act, click, go, replay, see, write

__all__ = ["replay", "write"]

# Each is in the way of a button for a while. `it` is the button, and `box` is around it.
OBSTACLES = {
    "disabled": ("it.disabled = true", "it.disabled = false"),
    "called disabled": ("box.ariaDisabled = true", "box.ariaDisabled = null"),
    "inert": ("box.inert = true", "box.inert = false"),
    "covered": ("cover.hidden = false", "cover.hidden = true"),
    "moving": ("slide(0)", "cancelAnimationFrame(sliding)"),
}


def test_a_click_waits_for_whatever_is_in_its_way(replay, site):
    page = site.add(f"""{SAY}<div id=box><button id=it onclick="next()">Go</button></div>
        <div id=cover hidden onclick="say('cover')" style="position: fixed; inset: 0"></div>
        <script>const obstacles = {[[name, *pair] for name, pair in OBSTACLES.items()]};
        let state = "first", sliding;
        function slide(x) {{
          box.style.marginLeft = `${{x}}px`;
          sliding = requestAnimationFrame(() => slide(x + 1));
        }}
        function next() {{
          say(state);
          const [name, put, remove] = obstacles.shift() ?? [];
          state = `early while ${{name}}`;
          eval(put);
          setTimeout(() => (eval(remove), state = name), 200);
        }}</script>""")
    clicks = [click("Go", selector="#it")] * (len(OBSTACLES) + 1)
    said = see(";".join(["first", *OBSTACLES, ""]), timeout_ms=500)
    assert replay(go(page), *clicks, said).failure is None


def test_a_press_that_another_element_would_get_is_held_back_and_made_again(replay, site):
    page = site.add(f"""{SAY}<button id=it onclick="say('right')">Go</button>
        <div id=cover hidden style="position: fixed; inset: 0"></div><script>
        for (const type of ["pointerdown", "mousedown", "mouseup", "click"])
          cover.addEventListener(type, () => say(type));
        it.addEventListener("pointerover", () => {{
          cover.hidden = false;
          setTimeout(() => cover.remove(), 400);
        }}, {{once: true}})</script>""")
    twice = [click("Go", selector="#it")] * 2
    steps = see("right;right;", timeout_ms=500), see("down", absent=True), see("up;", absent=True)
    assert replay(go(page), *twice, *steps).failure is None


def test_a_click_after_a_dialog_or_far_down_the_page_lands_once(replay, site):
    page = site.add(f"""<button id=ask onmouseover="this.onmouseover = null; alert()">Ask</button>
        <button id=near ondblclick="say('double')" onclick="say('near')">Near</button>
        <p style="height: 3000px"></p><button id=far onclick="say('far')">Far</button>{SAY}""")
    replayed = replay(
        go(page),
        click("Ask", selector="#ask"),
        {"do": "dialog"},
        click("Near", selector="#near") | {"double": True},
        click("Far", selector="#far"),
        see("near;near;double;far;", timeout_ms=500),
        see("far;far", absent=True),
    )
    assert replayed.failure is None


def test_a_checkbox_is_clicked_only_to_change_it_and_has_to_change(replay, site):
    page = site.add(f"""{SAY}<input id=box type=checkbox onclick="say(checked)">
        <input id=stuck type=checkbox onclick="return false">""")
    boxes = [act("click", "#box", checked=each) for each in (False, True, True, False)]
    stuck = act("click", "#stuck", checked=True)
    failure = replay(go(page), *boxes, see("true;false;", timeout_ms=500), stuck).failure
    assert (failure.step, "did not change its state" in failure.found) == (7, True)


@pytest.mark.parametrize(
    "field", ["<input id=it {}value=old>", "<textarea id=it {}>old</textarea>"]
)
def test_a_fill_replaces_the_text_once_the_field_takes_any(replay, site, field):
    page = site.add(f"""{SAY}{field.format("readonly ")}<script>
        it.oninput = (event) => say([it.value, event.isTrusted]);
        setTimeout(() => (it.readOnly = false), 300)</script>""")
    fills = [act("fill", "#it", value=each) for each in ("one", "twö ✓", "")]
    said = see("one,true;twö ✓,true;,true;", timeout_ms=500)
    assert replay(go(page), *fills, said).failure is None


def test_only_text_that_can_be_seen_counts_as_shown(replay, site):
    page = site.add("""<p hidden>One</p><p style="visibility: hidden">Two</p>
        <p style="height: 0; overflow: hidden">Three</p><details><p>Four</p></details>
        <script>"Five"</script><select><option><option>Six</select><p>IN   view, <b>partly</b>""")
    unseen = [see(each, absent=True) for each in ("One", "Two", "Three", "Four", "Five", "Six")]
    seen = [see("in view"), see("view, partly")]
    assert replay(go(page), *seen, *unseen).failure is None
