"""Forms as design systems make them: driven by their refs, then transpiled and replayed."""

import re

import pytest

from gapreel.features.replay.playwright_parts import toggle
from tests.features.replay.recorded import transpile
from tests.support.chromium import chromium
from tests.support.refusals import refused

HIDINGS = {
    "Gone": "display:none",
    "Empty": "position:absolute;width:0;height:0;opacity:0",
    "Clipped": "position:absolute;width:1px;height:1px;clip:rect(0,0,0,0)",
    "Away": "position:absolute;left:-9999px",
    "Covered": "position:absolute;z-index:-1",
    "Unseen": "visibility:hidden",
    "Clear": "position:absolute;opacity:0",
}
BOXES = "".join(
    f"""<p><input type=checkbox id={name} style="{style}"
        ><label for={name} style="padding-left:30px;display:inline-block">{name}</label>"""
    for name, style in HIDINGS.items()
)
FORM = f"""{BOXES}
    <p><label><input type=checkbox id=Terms hidden>I accept <a href=/terms>all the many terms</a
        ></label>
    <p><label><input type=radio name=speed id=Slow hidden checked>Slow</label>
       <label><input type=radio name=speed id=Fast hidden>Fast</label>
    <p><label><input type=checkbox role=switch id=Dark style="{HIDINGS["Empty"]}">Dark</label>
    <p><label><input type=file id=Photo hidden>Photo</label>
    <div hidden><label><input type=checkbox>Gone</label></div>
    <p><span>Town</span> <input class=new><p><span>Street</span> <input class=new>
    <p id=out></p>
    <script>
        for (const each of document.querySelectorAll(".new")) each.id = crypto.randomUUID();
        onchange = ({{ target }}) => out.append(
            target.className ? `${{target.parentNode.innerText.trim()}}=${{target.value}};`
                : `${{target.id}};`);
    </script>"""
CLICKED = [*HIDINGS, "Terms", "Fast", "Dark"]


def refs(agent, **scope):
    lines = re.findall(
        r'- (\w+) "([^"]+)".* \[ref=(\w+)\]', agent.browser_snapshot(**scope).snapshot
    )
    return {name: ref for role, name, ref in reversed(lines) if role != "link"}


def test_hidden_controls_and_generated_ids_are_driven_and_replayed(typist, site, shared, tmp_path):
    (photo := tmp_path / "photo.txt").write_text("A photo")
    recording_id = typist.rec_start({"kind": "none"}).recording_id
    typist.browser_navigate(site.add(FORM))
    known = refs(typist)
    known["Terms"] = known.pop("I accept all the many terms")
    assert sorted(known) == sorted([*CLICKED, "Slow", "Photo"])
    for place, name in enumerate(CLICKED):
        typist.browser_click(ref=known[name], checked=place % 2 == 0 or None)
    typist.browser_upload(ref=known["Photo"], paths=[str(photo)])
    typist.browser_click(role="checkbox", text="Gone", checked=False)
    typist.browser_fill(selector=".new >> nth=0", value="Leeds")
    typist.browser_fill(selector=".new >> nth=1", value="Briggate")
    typist.browser_press(key="Tab")
    typist.browser_expect(text=";".join([*CLICKED, "Photo;Gone;Town=Leeds;Street=Briggate;"]))
    assert re.search(r'radio "Fast" \[checked\]', typist.browser_snapshot().snapshot)
    typist.rec_stop()

    spec = transpile(shared, recording_id, tmp_path / "form.yaml")
    replayed = shared.data("replay", spec, cwd=tmp_path)
    assert replayed["passed"], replayed


@pytest.mark.long
def test_a_hidden_controls_ref_is_in_its_own_row_and_ends_with_it(typist, site):
    row = """<li>{0} <label style="display:inline-block;width:30px;height:14px"
        ><input type=checkbox hidden onchange="parentNode.parentNode.remove()"></label>"""
    framed = site.add(f"<ul>{row.format('Mug')}{row.format('Tent')}</ul>", other_site=True)
    typist.browser_navigate(site.add(f"<iframe src='{framed}'></iframe>"))
    shown = typist.browser_snapshot().snapshot
    rows = dict(re.findall(r"(Mug|Tent)\n(?:.*generic.*\n)? *- checkbox \[ref=(\w+)\]", shown))
    assert list(rows) == ["Mug", "Tent"], shown
    typist.browser_click(ref=rows["Mug"])
    part = typist.browser_snapshot(role="list").snapshot
    assert "Mug" not in part and f"[ref={rows['Tent']}]" in part
    refused("no_element", typist.browser_click, ref=rows["Mug"])


@pytest.mark.long
def test_a_generated_playwright_test_clicks_hidden_controls(site):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(site.add(FORM))
        for place, name in enumerate(CLICKED):
            toggle(page.locator(f"#{name}"), checked=place % 2 == 0 or None)
        assert page.inner_text("#out") == ";".join([*CLICKED, ""])
