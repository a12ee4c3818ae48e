"""An element is recorded on one page and sought on another, which tempts a replay to guess.

In both, the one that is meant has the attribute `it`, which no locator uses.
"""

import asyncio
from collections import Counter
from pathlib import Path

import pytest
from playwright.async_api import Error, async_playwright

from gapreel.browser.acts.element import Element
from gapreel.features.replay.direct import Direct
from gapreel.features.replay.look import Sighting, glanced, healed, look
from gapreel.features.replay.spec.steps import StepMaker
from gapreel.features.replay.verdict import Sought
from gapreel.timeline.events import BrowserAct
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.cdp.sessions import CdpError
from tests.support.chromium import launch_options

STYLE = "<style>b, i, td { display: inline-block; width: 90px } button { height: 22px }</style>"
REMOVE = "<li><b>{name}</b><button {it}>Remove</button></li>"
NUMBERED = "<div><b>{name}</b><button id=remove-{n} {it}>Remove</button></div>"
SPANS = "<li><b>{name}</b><span id=x{name} {it}>Remove</span></li>"
ICONS = "<li><b>{name}</b><button><svg width=9 height=9 /></button><button {it}></button></li>"
FLAT = "<b>{name}</b><button {it}>Remove</button><br>"
ITEMS = "<li {it}>{name}</li>"
ORDERS = "<tr><td>{name}<td>{note}<td><a href=# {it}>Cancel</a>"
RANKED = "<tr><td>{n}<td>{name}<td><a href=# {it}>Cancel</a>"
BADGED = "<li>{note}<b>{name}</b><button {it}>Remove</button></li>"
SAVE = "<main><h1>{}</h1><button id={} it>Save</button></main>"
EDITOR = "<p id={0}><input {1} id=in-{0} it>"
FOOTER = "<footer>Or <button>Save</button></footer>"

CAPTIONED = {
    "paragraphs": "<p><span>{name}</span> <input id={id} {it}></p>",
    "one line": "{name} <input id={id} {it}> ",
    "lines": "<div>{name}</div><input id={id} {it}>",
    "captions after": "<input id={id} {it}> {name} ",
    "floating captions": "<div><div><textarea id={id} {it}></textarea></div><i>{name}</i></div>",
    "lists": "<b>{name}</b><select id={id} {it}><option>One</select><br>",
    "checkboxes": "<input type=checkbox id={id} {it}>{name}<br>",
    "switches": "<p>{name} <label><input type=checkbox hidden id={id} {it}><i>&nbsp;</i></label>",
}
IDS = {
    "MUI": ("mui-4815{}", "mui-1623{}"),
    "React": (":r{}:",) * 2,
    "React 19": ("_r_{}_",) * 2,
    "Angular": ("mat-input-1{}",) * 2,
    "Ember": ("ember3{}",) * 2,
    "UUID": ("3f2b8c1e-9d4a-4e7b-8a21-5c6d7e8f901{}", "7a1d0e52-66b3-4c09-9f10-2b3c4d5e6f7{}"),
    "letters": ("kqzvw{}", "xhtrp{}"),
}


def form(layout, ids, before, after):
    """The ids follow the fields' order, so one that is counted passes to another field."""

    def page(names, id_form):
        fields = (
            CAPTIONED[layout].format(name=name, id=id_form.format(n), it="it" * (name == "Town"))
            for n, name in zip("abc", names.split(), strict=False)
        )
        return f"<form><h2>Address</h2>{''.join(fields)}</form>"

    return page(before, IDS[ids][0]), page(after, IDS[ids][1])


def sections(order, field):
    def fields(section):
        its = {name: "it" * ((section, name) == ("Billing", "Town")) for name in ("Town", "Zip")}
        return "".join(field.format(name=name, it=it) for name, it in its.items())

    page = "".join(f"<h2>{section}</h2>{fields(section)}" for section in order.split())
    return page.replace("@", "{}").format(*(f"mat-input-{n}" for n in range(4)))


def rows(row, names, meant="Mug", notes=("", "")):
    made = (
        row.format(name=name, n=n, it="it" * (name == meant), note=notes[n % 2])
        for n, name in enumerate(names.split())
    )
    return ("<table>{}</table>" if "<tr>" in row else "<ul>{}</ul>").format("".join(made))


def change(row, before, after, **options):
    return rows(row, before, **options), rows(row, after, **options)


FOLLOWED = {
    "rows are reordered": change(REMOVE, "Mug Tent", "Tent Mug"),
    "only its row is left": change(REMOVE, "Tent Mug", "Mug"),
    "ids are row numbers": change(NUMBERED, "Mug Tent", "Tent Mug"),
    "it has no role": change(SPANS.replace("id=x{name}", ""), "Mug Tent", "Tent Mug"),
    "a status passes on": change(ORDERS, "A417 A418", "A418 A417", meant="A417", notes="XY"),
    "rows are ranked": change(RANKED, "Mug Tent", "Tent Mug"),
    "a badge passes on": change(BADGED, "Mug Tent", "Tent Mug", notes=("<i>New</i>", "")),
    "a list's item stays": change(ITEMS, "Tent Mug", "Tent Mug"),
    "an icon stays": change(ICONS, "Tent Mug", "Tent Mug Lamp"),
    "it has a hidden twin": ("<p hidden>Go</p><p>Or</p><p it>Go</p>",) * 2,
    "its id outlasts a heading": (SAVE.format("A", "s") + FOOTER, SAVE.format("B", "s") + FOOTER),
    "a namesake comes elsewhere": (SAVE.format("A", "old"), SAVE.format("A", "new") + FOOTER),
    "the only field has a new id": (EDITOR.format("a1", ""), EDITOR.format("b2", "")),
    **{
        f"{ids} ids in {layout}": form(layout, ids, "Street Town Zip", "Town Zip Street")
        for layout, ids in zip(CAPTIONED, [*IDS, "Angular"], strict=True)
    },
    **{
        f"sections of {kind} fields swap": [
            sections(order, field) for order in ("Billing Shipping", "Shipping Billing")
        ]
        for kind, field in {
            "nameless": "<p>{name} <input id=@ {it}>",
            "named": "<p><label>{name} <input id=@ {it}></label>",
        }.items()
    },
    "a lone field is joined": form("paragraphs", "React", "Town", "Street Town"),
}
REFUSED = {
    **{
        f"a field has left its {ids} id": form("lines", ids, "Town Zip", "Zip Street")
        for ids in IDS
    },
    "a lone field gives way to another": form("paragraphs", "React 19", "Town", "Street"),
    "a named field has its place": (EDITOR.format("a1", ""), EDITOR.format("b2", "title=Search")),
    "its row is gone": change(REMOVE, "Mug Tent Lamp", "Tent Lamp"),
    "only another row is left": change(REMOVE, "Mug Tent", "Tent"),
    "the last row has its number": change(NUMBERED, "Mug Tent", "Tent"),
    "a namesake with no role is left": change(SPANS, "Mug Tent", "Tent"),
    "icons' rows are reordered": change(ICONS, "Mug Tent", "Tent Mug"),
    "a new row takes its place": change(REMOVE, "Mug", "Tent Mug"),
    "a new row takes its number": change(NUMBERED, "Mug", "Tent Mug"),
    "a new line takes its place": change(FLAT, "Mug", "Tent Mug"),
    "a new row takes its position": [
        f"{page}<p><button>Pay</button>".replace("</ul>", "<li><button>Clear</button></ul>")
        for page in change(REMOVE, "Mug", "Tent Mug")
    ],
    "the only icon gives way to a word": ("<button it></button>", "<button>Erase</button>"),
}
IN_CI = {
    "MUI ids in paragraphs",
    "React ids in one line",
    "Angular ids in switches",
    "sections of nameless fields swap",
    "a field has left its React 19 id",
    "a lone field gives way to another",
    "rows are reordered",
    "the only field has a new id",
    "the last row has its number",
    "a namesake with no role is left",
    "icons' rows are reordered",
    "a new row takes its place",
}


def each_of(cases):
    marked = [pytest.param(each, marks=() if each in IN_CI else pytest.mark.long) for each in cases]
    return pytest.mark.parametrize("case", marked)


async def _recorded(page, html):
    await page.evaluate("html => document.body.innerHTML = html", STYLE + html)
    found = (await Element.of(page.locator("[it]"))).locators
    act = BrowserAct(operation="browser_click", tab="tb_1", url="", element=found)
    return StepMaker(Path(), Path()).make("click", act, []).element


class _Document:
    def __init__(self, page):
        self._page = page

    async def run(self, expression):
        try:
            return await self._page.evaluate(expression)
        except Error as error:
            raise CdpError(error.message) from None


async def _sought(page, named):
    """Whether the right one is taken, or None if none is; and what `--update` would write."""
    sought = Sought.model_validate(named.model_dump())
    if seen := await Direct(_Document(page), Counter()).glance(sought):
        element = glanced(page, sought, seen)
    else:
        sighting = await look(page, sought, Scrubber())
        if not isinstance(sighting, Sighting):
            return None, named
        element = await sighting.element(sought)
    return await element.target.get_attribute("it") is not None, healed(sought, element)


@pytest.fixture(scope="module")
def taken(request):
    """For each chosen case: on the recorded page, on the changed one, and after an update."""

    async def trial(page, before, after):
        named = await _recorded(page, before)
        unchanged, _ = await _sought(page, named)
        await page.evaluate("html => document.body.innerHTML = html", STYLE + after)
        changed, updated = await _sought(page, named)
        return unchanged, changed, changed and (await _sought(page, updated))[0]

    async def trials():
        async with async_playwright() as playwright:
            page = await (await playwright.chromium.launch(**launch_options())).new_page()
            return {name: await trial(page, *(FOLLOWED | REFUSED)[name]) for name in chosen}

    items = request.session.items
    chosen = [each.callspec.params["case"] for each in items if each.path == request.path]
    return asyncio.run(trials())


@each_of(FOLLOWED)
def test_an_element_is_followed_where_its_row_tells_which_it_is(taken, case):
    assert taken[case] == (True, True, True)


@each_of(REFUSED)
def test_a_look_alike_is_never_taken_in_its_stead(taken, case):
    assert taken[case] == (True, None, None)
