"""The accessibility tree that Gapreel reads, and the refs that lead back from it."""

import json
import re

import pytest

from tests.support.chromium import chromium
from tests.support.refusals import refused

WIDGETS = """<title>Widgets</title><style>
    .new::before { content: "New \\"item\\": " } .icon::after { content: "★" / "starred" }
    .count::after { content: attr(data-count); display: block } .hand { cursor: pointer }</style>
<header><h1>Shop <small>of things</small></h1><nav aria-label=Main><a href=/a>First</a>
    <a>Not a link</a> <a href=/b title=Second><img alt="" width=9 height=9></a></nav></header>
<main><header>No banner</header><section aria-labelledby=head><h2 id=head>Offers</h2></section>
<p>Plain <b>bold</b> <em>stressed</em><br>soft&shy;ly   <code>x = 1</code></p>
<a href=/card><h3>Lamp</h3><p>Brass, 40 cm</p></a> <a href=/d><div>One</div><div>Two</div></a>
<button class=new>Add</button> <button class=icon aria-pressed=mixed>Keep </button>
<button class=count data-count=3 aria-expanded=true><div>Cart</div></button>
<button><svg width=9 height=9><title>Close</title></svg></button>
<button>Save <span aria-hidden=true hidden>now</span><span style=visibility:hidden>x</span></button>
<button id=me aria-labelledby="me what">Delete</button><span id=what hidden>the <b>draft</b></span>
<div role=button aria-disabled=true>Stuck</div><div role="bogus tab" aria-selected=true>Tab</div>
<div role=heading aria-level=4>Fourth</div><div class=hand><div>Tile</div></div>
<form aria-label=Order><label>Name <input name=children value=Ada required></label>
    <label for=town>Town</label><label for=town>or city</label><input id=town aria-invalid=true>
    <input placeholder=Search type=search><input title=Street placeholder="No. and name">
    <label><input type=checkbox checked>Send <input type=number aria-label=Count value=3> lamps
        by <select aria-label=Way><option>road<option selected label=air>Air mail</select></label>
    <textarea aria-label=Note>Two
    lines</textarea><input type=range aria-label=Size value=30><input type=hidden value=7>
    <input list=kinds aria-label=Kind><datalist id=kinds><option>Desk</datalist>
    <fieldset disabled><legend>Speed</legend><label><input type=radio>Slow</label></fieldset>
    <select multiple aria-label=Days><option selected>Mon<option disabled>Tue</select>
    <input type=submit><input type=reset value=Clear><input type=file><progress></progress></form>
<table><caption>Prices</caption><thead><tr><th>Item<th>Cost<tbody>
    <tr><th><a href=/lamp>Lamp</a><td>12<tr><td><img alt=Mug width=9 height=9><td></table>
<table role=presentation><tr><td>Only layout</table><ul role=none><li>No item</ul>
<table role=grid><tr aria-selected=true><td>Cell</table><dl><dt>Term<dd>Meaning</dl><hr>
<details><summary>More</summary>Shut<p>Shut too</details>
<details open><summary>Less</summary>Open</details><dialog>Unopened</dialog>
<figure><img alt=Plan width=9 height=9><figcaption>The plan</figcaption></figure>
<div style=visibility:hidden>Unseen<button style=visibility:visible>Seen</button></div>
<div style=display:contents><button style=pointer-events:none>Inert</button></div>
<div role=listbox aria-label=Owner aria-owns=owned></div><div role=option id=owned>Owned</div>
<x-card><template shadowrootmode=open><button><slot name=verb>Fallback</slot></button>
    <p><slot name=none>Default</slot></template><i slot=verb>Buy</i><b>Unslotted</b></x-card>
<ol><li>One<ul><li>Nested</ul></ol></main><footer>End</footer>
<img name=body hidden><img name=title hidden>"""
STATES = ["checked", "disabled", "expanded", "invalid", "level", "pressed", "required", "selected"]


def playwrights_lines(node, depth=0):
    """In a snapshot's form, but for what a ref or an address is."""
    node = {"role": "text", "text": node} if isinstance(node, str) else node
    states = [(name, node[name]) for name in STATES if name in node]
    line = f"- {node['role']}" + (f" {json.dumps(node['name'])}" if "name" in node else "")
    line += "".join(f" [{name}]" if to is True else f" [{name}={to}]" for name, to in states)
    line += " [clickable]" * ("cursor" in node and node["role"] != "link")
    is_wrapper = line in ("- generic", "- rowgroup") and "children" in node
    line += "".join(f" [{name}]" for name in ("ref", "url", "placeholder") if name in node)
    if not is_wrapper:
        yield " " * depth + line + (f": {node['text']}" if "text" in node else "")
    for child in node.get("children", ()):
        yield from playwrights_lines(child, depth + (not is_wrapper))


def refs(agent, start, **scope):
    return re.findall(rf"- {start}.*?\[ref=(\w+)\]", agent.browser_snapshot(**scope).snapshot)


def test_it_is_the_tree_that_playwright_makes(visitor, site):
    agent, url = visitor(), site.add(WIDGETS)
    agent.browser_navigate(url)
    seen = agent.browser_snapshot()
    with chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        [body] = page.aria_snapshot_json(mode="ai")
    ours = re.sub(r" \[(ref|url|placeholder)=.*?\]", r" [\1]", seen.snapshot)
    assert ours.splitlines() == list(playwrights_lines(body))
    assert seen.title == "Widgets"


def test_a_link_has_its_address_without_what_it_shares_with_the_page(visitor, site):
    elsewhere = site.url("/x?y=1", other_site=True)
    given = {"next?a=b c": "/shop/next?a=b%20c", "#top": "#top", elsewhere: elsewhere}
    given |= {"data:text/plain;base64,AAAA": "data:text/plain,…", "http://[\n- x": "http://[ - x"}
    agent = visitor()
    agent.browser_navigate(site.add("".join(f"<a href='{x}'>A</a>" for x in given), path="/shop/"))
    assert re.findall(r"url=(.*)\]", agent.browser_snapshot().snapshot) == [*given.values()]


def test_a_ref_follows_its_element_and_ends_with_its_name_or_its_document(visitor, site):
    rows = "".join(f"<li><button onclick='document.title = {n}'>Pick</button>" for n in range(3))
    url = site.add(f"""<ul id=list>{rows}</ul>
        <a href=# onclick="list.prepend(list.lastChild); this.text = 'Turned'">Turn</a>""")
    agent = visitor()
    agent.browser_navigate(url)
    *picks, turn = refs(agent, "(?:button|link)")
    agent.browser_click(ref=turn)
    assert agent.browser_click(ref=picks[2]).title == "2"
    assert refs(agent, "button") == [picks[2], *picks[:2]]
    refused("no_element", agent.browser_click, ref=turn)
    agent.browser_navigate(url)
    assert not set(refs(agent, "button")) & set(picks)
    refused("no_element", agent.browser_click, ref=picks[0])


def test_refs_and_parts_reach_into_nested_and_sandboxed_frames(visitor, site):
    fields = "<p><label><input type=checkbox>Agree</label><input type=password value=71>"
    shadowed = f"<div><template shadowrootmode=open>{fields}</template></div>"
    middle = site.add(f"<iframe sandbox src={site.add(shadowed)}></iframe>", other_site=True)
    agent = visitor()
    page = f"""<iframe hidden srcdoc=Unseen></iframe><h1>Top</h1>
        <iframe src={middle} height=300></iframe><iframe srcdoc="<h2>Last</h2>"></iframe>"""
    agent.browser_navigate(site.add(page))
    [box] = refs(agent, "checkbox", role="paragraph")
    whole = agent.browser_snapshot().snapshot
    assert re.sub(r" \[(ref=\w+|active|level=\d)\]", "", whole).splitlines() == [
        '- heading "Top"',
        "- iframe",
        " - iframe",
        "  - paragraph",
        '   - checkbox "Agree"',
        "   - text: Agree",
        "   - textbox: [redacted]",
        "- iframe",
        ' - heading "Last"',
    ]
    assert refs(agent, "checkbox", ref=box) == [box]


@pytest.mark.long
def test_a_document_that_is_no_usual_page_is_read(typist, site):
    drawing = "<svg xmlns='http://www.w3.org/2000/svg'><option/><text y='20'>Words</text></svg>"
    frames = f"<frameset><frame src={site.add('Words')}></frameset>"
    held = f"<object data={site.add('Words')}></object>"
    deep = """<body><script>let at = document.body;
        for (let n = 0; n < 1000; n++) at = at.appendChild(document.createElement("div"));
        at.append("Words")</script>"""
    for url in (
        *(f"data:{each}" for each in ("text/plain,Words", f"image/svg+xml,{drawing}")),
        "data:text/xml,<note><option>Words</option></note>",
        *map(site.add, (frames, held, deep)),
    ):
        typist.browser_navigate(url)
        assert "Words" in typist.browser_snapshot().snapshot, url
    typist.browser_navigate("about:blank")
    assert typist.browser_snapshot().snapshot == ""


@pytest.mark.long
def test_a_frame_that_hangs_is_left_out_with_a_note(visitor, site):
    stuck = site.add("<p>Inside<script>onmessage = () => { for (;;); }</script>", other_site=True)
    hang = "<button onclick=\"frames[0].postMessage('', '*')\">Hang</button>"
    agent = visitor()
    agent.browser_navigate(site.add(f"{hang}<iframe src={stuck}></iframe>"))
    agent.browser_click(ref=refs(agent, "button")[0])
    snapshot = agent.browser_snapshot().snapshot
    assert "Hang" in snapshot and "left out" in snapshot and "Inside" not in snapshot
