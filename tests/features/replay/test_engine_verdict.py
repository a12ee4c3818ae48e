"""Which element a step may act on, and the script that a spec becomes. No browser is needed."""

import pytest

from gapreel.features.replay.miss import Miss
from gapreel.features.replay.script import script_of
from gapreel.features.replay.spec.model import Spec
from gapreel.features.replay.verdict import Match, Seen, Sought, judge

HERE, THERE = (0, 0, 100, 30), (0, 200, 100, 230)
FIRST, SECOND = "li:nth-of-type(1) > button", "li:nth-of-type(2) > button"


def button(css, name="Save", box=HERE, **facts):
    return Seen(tag="button", role="button", name=name, css=css, box=box, viewport=(9, 9), **facts)


def sought(selector, text="Save", **rest):
    return Sought(selector=selector, role="button", text=text, tag="button", rect=HERE, **rest)


SAVE, MOVED = button("#new", nth=0), button("#far", box=THERE, nth=1)
MUG, TENT = button(FIRST, nth=0, words=["Mug"]), button(SECOND, box=THERE, nth=1, words=["Tent"])
ICON, OTHER_ICON = button(FIRST, None, nth=0), button(FIRST, None, THERE, nth=0)
CASES = {
    "unchanged": (sought("#new"), [SAVE], [SAVE], ("selector", "#new")),
    "renamed": (sought("#old"), [], [SAVE], ("role", "#new")),
    "its id went to another": (sought("#a"), [button("#a", "Drop")], [SAVE], ("role", "#new")),
    "replaced": (sought("#a"), [button("#a", "Save and pay")], [], None),
    "renamed and repeated": (sought("#old"), [], [SAVE, MOVED], ("rect", "#new")),
    "repeated and moved": (sought("#old"), [], [MOVED, button("#b", box=THERE, nth=0)], None),
    "its row stays": (sought(FIRST, nth=0, near="Mug"), [MUG], [MUG, TENT], ("selector", FIRST)),
    "rows are reordered": (sought(FIRST, nth=0, near="Tent"), [MUG], [MUG, TENT], ("role", SECOND)),
    "its row is gone": (sought(FIRST, nth=0, near="Lamp"), [MUG], [MUG, TENT], None),
    "one row is left": (sought(FIRST, nth=0, near="Lamp"), [button(FIRST, nth=0)], [SAVE], None),
    "look-alikes lost their selector": (sought("#old", nth=0), [], [MUG, TENT], None),
    "its position holds a later one": (sought(SECOND, nth=0), [TENT], [MUG, TENT], None),
    "a nameless one is in place": (sought(FIRST, None), [ICON], [ICON], ("selector", FIRST)),
    "a nameless one moved": (sought(FIRST, None), [OTHER_ICON], [OTHER_ICON], None),
    "a nameless one lost its selector": (sought("#old", None), [], [ICON], None),
    "a named one has a nameless one's place": (sought(FIRST, None), [MUG], [MUG], None),
    "an author gives an order": (Sought(role="button", nth=1), [], [MUG, TENT], ("role", SECOND)),
    "an author's words fit two": (Sought(role="button", text="Save"), [], [MUG, TENT], None),
    "an author's selector fits two": (Sought(selector="button"), [MUG, TENT], [], None),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_only_a_sure_match_is_taken(case):
    wanted, selected, alikes, right = CASES[case]
    verdict = judge(wanted, selected, alikes)
    assert verdict is not None
    assert ((verdict.by, verdict.seen.css) if isinstance(verdict, Match) else None) == right


def spec_of(*steps, **rest):
    return Spec.model_validate({"version": 1, "steps": steps, **rest})


@pytest.mark.parametrize(
    ("url", "placed"),
    [
        ("/cart?a=1", "http://localhost:3000/cart?a=1"),
        ("https://shop.example/cart", "http://localhost:3000/cart"),
        ("https://shop.example", "http://localhost:3000"),
        ("https://shop.example.org/cart", "https://shop.example.org/cart"),
    ],
)
def test_a_base_url_moves_the_specs_own_site_and_no_other(url, placed):
    spec = spec_of({"do": "navigate", "url": url}, base_url="https://shop.example/")
    assert script_of(spec, "http://localhost:3000/", {}).steps[0].url == placed


@pytest.mark.parametrize(
    ("old", "pattern", "placed"),
    [("", "/cart", "/pr-7/cart"), ("/app", "/app/cart", "/pr-7/cart"), ("/app", "/api", "/api")],
)
def test_a_pattern_moves_under_the_base_urls_path(old, pattern, placed):
    spec = spec_of({"do": "expect", "url_pattern": pattern}, base_url=f"http://localhost{old}")
    assert script_of(spec, "http://localhost/pr-7/", {}).steps[0].url_pattern == placed


def test_only_a_parameter_with_no_default_is_a_secret():
    steps = [{"do": "press", "param": name} for name in ("open", "closed")]
    spec = spec_of(*steps, params={"open": {"default": "a"}, "closed": {}})
    script = script_of(spec, None, {"open": "Enter", "closed": "Tab"})
    assert (script.private, script.secrets) == ({1}, {"Tab"})


@pytest.mark.parametrize("do", ["expect", "navigate", "evaluate"])
def test_a_blank_value_cannot_stand_for_a_text_to_expect_or_a_url(do):
    with pytest.raises(Miss, match="The value of given is blank"):
        script_of(spec_of({"do": do, "param": "given"}, params={"given": {}}), None, {"given": " "})
