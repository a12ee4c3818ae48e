"""Pages made of components, whose shadow roots all use the same ids."""

import numpy as np
import pytest
from PIL import Image

from tests.features.replay.recorded import environment, transpile
from tests.sdk.cdp.loud import LOUD, STYLE

PLAIN = "background:#00f;border:0;width:110px;height:28px"


def components(inside, page):
    """`inside` is each root's markup, in which FIELD stands for its input's attributes."""
    given = f"""id=control name=control type=${{this.dataset.type ?? 'text'}}
        style="${{this.matches('.secure') ? '{LOUD}' : '{PLAIN}'}}" """
    return f"""{STYLE}<script>customElements.define('my-field', class extends HTMLElement {{
        connectedCallback() {{
            this.attachShadow({{mode: 'open'}}).innerHTML = `{inside.replace("FIELD", given)}`;
        }}
    }})</script>{page}"""


SLOTTED = "<p><label for=control><slot></slot></label><input FIELD>"
PAGES = {
    "by type": components(
        SLOTTED,
        "<my-field class=secure data-type=password>Word</my-field><my-field>Town</my-field>",
    ),
    "by a slotted label": components(
        SLOTTED, "<my-field>Town</my-field><my-field class=secure>Security code</my-field>"
    ),
    "by aria-labelledby": components(
        "<p><b id=words><slot></slot></b><input aria-labelledby=words FIELD>",
        "<i id=words>Town</i><my-field class=secure>PIN</my-field><my-field>Town</my-field>",
    ),
    "by the host's label": components(
        "<input FIELD>",
        "<label for=a>Card number</label><my-field id=a class=secure></my-field>"
        "<a href=/>Forgot your password?</a><my-field label=Town></my-field>",
    ),
    "beside a plain field with that id": components(
        SLOTTED,
        "<my-field class=secure data-type=password>Password</my-field>"
        f"<input id=control style='{PLAIN}'>",
    ),
    "a box for each character": components(
        "<input maxlength=1 FIELD>",
        f"<div><p>{'<my-field class=secure></my-field>' * 4}</div><input style='{PLAIN}'>",
    ),
}


@pytest.mark.parametrize("kind", PAGES)
def test_only_the_secure_field_is_blacked_out(typist, site, kind):
    typist.browser_navigate(site.add(PAGES[kind].replace("<p>", "<p style='margin:40px'>")))
    red, green, blue = np.array(Image.open(typist.browser_screenshot().path)).astype(int).T
    assert not (np.minimum(red, blue) - green > 90).any()
    assert ((blue > 200) & (red < 60) & (green < 60)).sum() > 2000


def test_a_spec_keeps_the_plain_value_and_replays_into_the_right_fields(
    typist, site, shared, tmp_path
):
    page = """<my-field data-type=password>Word</my-field><my-field>Town</my-field>
        <label for=control>Street</label><input id=control>
        <div data-private><my-note></my-note></div>
        <button onclick="out.textContent = [...document.querySelectorAll('my-field')]
            .map(each => each.shadowRoot.querySelector('input').value.length) + ',' + control.value
        ">Save</button><p id=out></p><script>document.querySelector('my-note')
            .attachShadow({mode: 'open'}).innerHTML = '<button>Jane Roe</button>'</script>"""
    recording_id = typist.rec_start({"kind": "none"}).recording_id
    typist.browser_navigate(site.add(components(SLOTTED, page)))
    typist.browser_fill(selector="my-field[data-type] input", value="walnut-harbour")
    typist.browser_fill(role="textbox", text="Town", value="Ludlow")
    typist.browser_fill(selector="body > label", value="Corve")
    typist.browser_click(selector="my-note button")
    typist.browser_click(role="button", text="Save")
    typist.browser_expect("14,6,Corve")
    typist.rec_stop()
    path = transpile(shared, recording_id, tmp_path / "form.yaml")
    spec = path.read_text()
    assert "Ludlow" in spec and "Corve" in spec and "walnut" not in spec and "Roe" not in spec
    done = shared.cli("replay", path, env=environment({"word": "walnut-harbour"}))
    assert done.returncode == 0, done.out + done.err + spec
