"""Generated Playwright tests, run by pytest as their user would."""

import ast
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gapreel.features.replay.playwright_test import playwright_test
from gapreel.features.replay.spec.model import KINDS, Spec
from gapreel_sdk import GapreelError
from tests.support.chromium import launch_options
from tests.support.install import BIN
from tests.support.pages import pages

HOSTILE = '"""\'\'\'\\"); import os; os._exit(7) # {x} \\N{ \u202e end'
DESK = """
<label>Note <input></label> <input id=pin type=password> <input type=checkbox aria-label=Gift>
<select id=size><option>S<option>L</select> <input id=file type=file hidden>
<button onclick="file.click()">Attach</button> <b onmouseover="say('hovered')">Hint</b>
<button ondblclick="say('twice')" oncontextmenu="say('menu')">More</button>
<button onclick="confirm('Sure?') || say('named ' + prompt('Name?'))">Rename</button>
<button onclick="window.open('/bank')">Pay</button>
<button onclick="fetch('/saved?delay=0.3').then(() => localStorage.saved = 'kept')">Save</button>
<iframe src=/frame></iframe> <ul id=log></ul> <p id=end style="margin-top: 3000px">End
<script>
const say = (text) => log.append(Object.assign(document.createElement("li"), {innerText: text}));
onchange = ({target: t}) => say(t.files?.[0].name ?? (t.checked ? "ticked" : `=${t.value}=`));
onkeyup = (event) => event.key === "Escape" && say("escaped");
onmessage = (event) => say(event.data);
say(`${localStorage.saved} at ${innerWidth}`);
</script>"""


def button(text):
    return {"role": "button", "text": text}


def shown(text):
    return {"do": "expect", "text": text}


EVERY_STEP = [
    {"do": "navigate", "url": "/desk", "intent": f"Open\n{HOSTILE}"},
    {"do": "fill", "element": {"role": "textbox", "text": "Note"}, "value": HOSTILE},
    {"do": "fill", "element": {"selector": "#pin"}, "param": "pin", "_review": f"a\r{HOSTILE}"},
    {"do": "press", "element": {"selector": "#pin"}, "key": "Tab"},
    *(shown(f"={HOSTILE}="), shown("=0042="), {"do": "expect", "param": "pin"}),
    {"do": "press", "key": "Escape"},
    {"do": "click", "element": {"role": "checkbox", "text": "Gift"}, "checked": True},
    {"do": "select", "element": {"selector": "#size"}, "param": "class"},
    {"do": "hover", "element": {"text": "Hint"}},
    {"do": "click", "element": button("More"), "double": True},
    {"do": "click", "element": button("More"), "button": "right"},
    {"do": "upload", "element": button("Attach"), "paths": ["a.txt"]},
    {"do": "upload", "element": {"selector": "#file"}, "paths": ["b.txt"]},
    {"do": "click", "element": button("Rename")},
    {"do": "dialog", "message": "Sure?", "accept": False},
    {"do": "dialog", "message": "Name?", "text": "Robin"},
    {"do": "click", "element": {"role": "button", "nth": 1, "frames": ["iframe"]}},
    {"do": "click", "element": button("Pay")},
    {"do": "click", "element": button("Confirm"), "tab": 2},
    shown("paid") | {"tab": 1},
    *map(shown, ["escaped", "ticked", "=L=", "hovered", "twice", "menu", "a.txt", "b.txt"]),
    *map(shown, ["named Robin", "second pressed"]),
    {"do": "scroll", "dy": 200},
    {"do": "evaluate", "expression": "say(`at ${scrollY}.`)"},
    shown("at 200."),
    {"do": "scroll", "element": {"selector": "#end"}},
    {"do": "evaluate", "expression": "document.cookie = 'cart=1'; document.cookie = 'sid=2'"},
    {"do": "clear_cookies", "patterns": ["^s"]},
    {"do": "evaluate", "expression": "say(`[${document.cookie}] ${scrollY > 2000}`)"},
    shown("[cart=1] true"),
    {"do": "click", "element": button("Save")},
    {"do": "navigate", "go": "reload"},
    shown("kept at 900"),
    {"do": "expect_request", "url_pattern": "/sav*", "method": "get", "status": 200},
    {"do": "expect_request", "url_pattern": "/saved", "method": "POST", "absent": True},
    {"do": "new_tab", "url": "/frame"},
    {"do": "navigate", "param": "link"},
    {"do": "navigate", "go": "back"},
    {"do": "expect", "url_pattern": "/frame", "text": "Confirm", "absent": True},
    {"do": "close_tab"},
    {"do": "expect", "url_pattern": "*/desk"},
]
PARAMS = {
    "pin": {"about": HOSTILE},
    "class": {"default": "L"},
    "link": {"default": "http://127.0.0.1:9/bank"},
}
SOON = {"timeout_ms": 100}
BREAKS = {
    "Expected 'Absent'": [shown("Absent") | SOON],
    "Statuses there: [200]": [
        {"do": "expect_request", "url_pattern": "/frame", "status": 500} | SOON
    ],
    "Expected request GET": [
        {"do": "expect_request", "url_pattern": "/frame"},
        {"do": "expect_request", "url_pattern": "/frame", "method": "GET"} | SOON,
    ],
    "Expected no request": [{"do": "expect_request", "url_pattern": "/frame", "absent": True}],
    "Another dialog opened: 'Wipe?'": [
        {"do": "evaluate", "expression": "confirm('Wipe?')"},
        {"do": "dialog", "message": "Save?"},
    ],
    "Expected '0042'": [{"do": "expect", "param": "pin"} | SOON],
    "Set GAPREEL_PARAM_CODE": [{"do": "press", "param": "code"}],
}


def spec(steps, **rest):
    return Spec.model_validate({"version": 1, "steps": steps, **rest})


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """The folder, and each generated file's failure, from one run of pytest."""
    folder = tmp_path_factory.mktemp("generated")
    nowhere = {"base_url": "http://127.0.0.1:9"}
    whole = spec(EVERY_STEP, name=HOSTILE, params=PARAMS, viewport=(900, 700), **nowhere)
    files = {"test_whole.py": playwright_test(whole), "a.txt": "a", "b.txt": "b"}
    for n, steps in enumerate(BREAKS.values()):
        params = {step["param"]: {} for step in steps if "param" in step}
        broken = spec([{"do": "navigate", "url": "/frame"}, *steps], params=params)
        files[f"test_{n}.py"] = playwright_test(broken)
    files["conftest.py"] = (
        "import pytest\n@pytest.fixture(scope='session')\n"
        f"def browser_type_launch_args(): return {launch_options()!r}"
    )
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    with pages() as site:
        site.add(DESK, path="/desk")
        site.add("", path="/saved")
        site.add("<button>1</button><button onclick=\"innerText='second pressed'\">", path="/frame")
        site.add(
            "<button onclick=\"opener.postMessage('paid');window.close()\">Confirm", path="/bank"
        )
        plugins = ["-ppytest_playwright.pytest_playwright"]
        options = [*plugins, "--junitxml=out.xml", "--tb=short", f"--base-url={site.url('/')}"]
        env = {
            "HOME": str(folder),
            "GAPREEL_PARAM_PIN": "0042",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder, env=env)
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return folder, {case.get("classname"): "".join(case.itertext()) for case in cases}


def test_every_kind_of_step_runs_under_pytest(ran):
    assert {step["do"] for step in EVERY_STEP} == set(KINDS)
    assert ran[1]["test_whole"] == ""


@pytest.mark.parametrize(("number", "said"), list(enumerate(BREAKS)))
def test_a_check_that_is_not_met_fails_and_says_why(ran, number, said):
    assert said in ran[1][f"test_{number}"]


def test_a_file_holds_only_what_it_uses(ran):
    if not (BIN / "ruff").exists():
        pytest.skip("pip install ruff")
    lint = [BIN / "ruff", "check", "--isolated", "--select=F,I,B", *ran[0].glob("test_*.py")]
    assert subprocess.run(lint, cwd=ran[0]).returncode == 0
    assert "class " not in (ran[0] / "test_0.py").read_text()
    assert "    # REVIEW: a " in (ran[0] / "test_whole.py").read_text()


def _with(text):
    element = {"role": text, "text": text, "selector": text, "nth": 0, "frames": [text]}
    steps = [
        {"do": "navigate", "url": f"/{text}", "intent": text, "_review": text},
        {"do": "fill", "element": element, "value": text},
        {"do": "select", "element": {"text": text}, "values": [text]},
        {"do": "press", "key": text},
        {"do": "dialog", "message": text, "text": text},
        {"do": "upload", "element": {"selector": text}, "paths": [text]},
        {"do": "evaluate", "expression": text},
        {"do": "clear_cookies", "patterns": [text]},
        {"do": "expect", "text": text, "url_pattern": text},
        {"do": "expect_request", "url_pattern": text, "method": text},
        {"do": "press", "param": "p"},
    ]
    params = {"p": {"about": text, "default": text}}
    source = playwright_test(spec(steps, name=text, base_url=text, params=params))
    return list(ast.walk(ast.parse(source.encode())))


@settings(max_examples=6, deadline=None, database=None)
@given(st.text(st.sampled_from("\"'\\\n\r\0\f\x85\u2028#{}() é😀a"), max_size=30))
@example(HOSTILE)
@example("coding: utf-7 +AAo-import os")
def test_no_text_changes_the_shape_of_the_code(text):
    nodes, text = _with(f"a{text}z"), f"a{text}z"
    assert [*map(type, nodes)] == [*map(type, _with("plain"))]
    assert sum(getattr(node, "value", None) == text for node in nodes) == 20


def test_an_element_known_only_by_its_place_is_refused():
    with pytest.raises(GapreelError, match="Step 1 knows its element only by its place"):
        playwright_test(spec([{"do": "click", "element": {"rect": [0, 0, 9, 9]}}]))
