"""Replaying small specs on small pages, in the shared daemon's browser."""

import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.support.consent import listening
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.shop.layers import Route, altered
from tests.support.shop.server import Answer

SECRET = "plum-otter-91"
SAY = "<p id=out></p><script>const say = (words) => out.append(`${words};`)</script>"


def go(url):
    return {"do": "navigate", "url": url}


def act(do, selector, **rest):
    return {"do": do, "element": {"selector": selector}, **rest}


def click(text, **element):
    return {"do": "click", "element": {"role": "button", "text": text, **element}}


def see(text, **rest):
    return {"do": "expect", "text": text, **rest}


def request(pattern, **rest):
    return {"do": "expect_request", "url_pattern": pattern, **rest}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*steps, **head):
        path = tmp_path / f"{uuid.uuid4().hex}.yaml"
        path.write_text(json.dumps({"version": 1, **head, "steps": steps}))
        return str(path)

    return write


@pytest.fixture
def replay(owner, write):
    def replay(*steps, values=None, **head):
        return owner.spec_replay([write(*steps, **head)], params=values).items[0]

    return replay


def journal(shared, replayed):
    return (shared.home / "recordings" / replayed.recording_id / "journal.jsonl").read_text()


def test_every_kind_of_step_is_done_in_a_fresh_context(replay, site, typist, owner, tmp_path):
    framed = site.add(
        "<button onclick='parent.postMessage(`framed`, `*`)'>Inside</button>", other_site=True
    )
    popup = site.add("<button onclick='opener.say(`popup`); window.close()'>Done</button>")
    page = site.add(f"""{SAY}<input id=note onkeyup="say(value + event.key)">
        <select onchange="say(value)"><option>a<option>b</select>
        <input type=checkbox onchange="say(checked)"><b onmouseenter="say('over')">Tip</b>
        <input type=file hidden onchange="say(files[0].name)"><div id=host></div>
        <button onclick="say(prompt('Name?'))">Ask</button>
        <button onclick="setTimeout(() => window.open('{popup}'), 150)">Open</button>
        <iframe src="{framed}"></iframe><div style="height: 3000px"></div><script>
        window.say = say; onmessage = (event) => say(event.data); onscroll = () => say(scrollY);
        say(`${{innerWidth}} [${{document.cookie}}]`);
        host.attachShadow({{mode: "open"}}).innerHTML =
          `<button onclick="say('shadow')">Deep</button>`
        </script>""")
    typist.browser_navigate(page)
    typist.browser_evaluate("document.cookie = 'outside=1; max-age=60'")
    (tmp_path / "note.txt").write_text("x")
    replayed = replay(
        go(page),
        act("fill", "#note", value="007"),
        {"do": "press", "key": "End"},
        act("select", "select", values=["b"]),
        act("click", "[type=checkbox]", checked=True),
        act("hover", "b"),
        act("upload", "[type=file]", paths=["note.txt"]),
        click("Deep", selector="#host >> button"),
        click("Inside", frames=["iframe"]),
        see("framed"),
        click("Ask"),
        {"do": "dialog", "message": "Name?", "text": "Robin"},
        click("Open"),
        click("Done"),
        {"do": "scroll", "dy": 40, "tab": 1},
        see("900 [];007End;b;true;over;note.txt;shadow;framed;Robin;popup;40;"),
        {"do": "evaluate", "expression": "document.cookie = 'a=1'; document.cookie = 'b=2'"},
        {"do": "clear_cookies", "patterns": ["^a$"]},
        {"do": "navigate", "go": "reload"},
        see("Robin", absent=True),
        {"do": "close_tab"},
        {"do": "new_tab", "url": page},
        see("900 [b=2];", tab=3),
        viewport=[900, 500],
    )
    assert (replayed.failure, replayed.fallbacks, replayed.steps_done) == (None, [], 23)
    assert len([tab for tab in typist.browser_tab_list().items if tab.url == page]) == 1
    assert owner.rec_status().state == "idle"


def test_a_fallback_waits_for_the_next_page_and_another_element_is_never_pressed(replay, site):
    last = site.add(f"""{SAY}<button id=pay onclick="fetch('/wrong')">Cancel</button>
        <button id=new onclick="say('right')">Next</button>""")
    first = site.add(f"""<button onclick="fetch('/wrong')">Next</button>
        <button id=go onclick="setTimeout(() => location = '{last}?delay=0.6', 100)">Go</button>""")
    replayed = replay(
        go(first),
        click("Go"),
        click("Next", selector="#old"),
        see("right"),
        request("/wrong", absent=True, timeout_ms=1),
        click("Pay", selector="#pay") | {"timeout_ms": 100},
    )
    [fallback] = replayed.fallbacks
    assert (fallback.step, fallback.found_by, fallback.new_selector) == (3, "role", "#new")
    failure = replayed.failure
    assert (failure.step, failure.code) == (6, "no_element")
    assert "“Pay”" in failure.expected and "button “Cancel” at #pay" in failure.found


def test_a_fallback_never_takes_an_earlier_steps_element_for_its_own(replay, site):
    page = site.add("<button id=ask>Delete</button>")
    ask, sure = click("Delete", selector="#ask"), click("Delete", selector="#sure")
    failure = replay(go(page), ask, ask, sure | {"timeout_ms": 1}).failure
    assert (failure.step, "an earlier step's" in failure.found) == (4, True)


def test_a_request_satisfies_one_assertion_only(replay, site):
    site.add("ok", path="/ping")
    page = site.add("""<button onclick="for (const _ of [1, 2, 3]) fetch('/ping')">Ping</button>
        <button>Idle</button>""")
    ping = request("/ping", method="get", status=200)
    replayed = replay(go(page), click("Ping"), ping, ping, click("Idle"), ping | {"timeout_ms": 50})
    assert (replayed.failure.step, replayed.failure.found) == (6, "No such request was made.")


def test_a_late_500_fails_the_step_that_caused_it_unless_it_is_asserted(replay, store):
    page = Answer("""<button onclick="fetch('/known')">Known</button>
        <button onclick="setTimeout(() => fetch('/save'), 200)">Save</button>""")
    routes = [Route("GET", path, Answer(status=500)) for path in ("/known", "/save")]
    with altered(store, Route("GET", "/page", page), *routes):
        steps = [go("/page"), click("Known"), request("/known", status=500), click("Save")]
        replayed = replay(*steps, see("Saved", timeout_ms=100_000), base_url=store.url)
    assert (replayed.failure.step, replayed.steps_done) == (4, 3)
    assert replayed.failure.found == f"GET {store.url}/save answered 500."


def test_a_secret_reaches_no_journal_answer_or_frame(replay, site, shared):
    page = site.add("""<body style="margin: 0"><input id=note oninput="out.innerText = value"
        style="width: 300px; height: 100px; background: red; display: block">
        <p id=out style="width: 300px; height: 100px; margin: 0; background: red"></p>
        <input id=pin><i data-private>Diary</i><p style="height: 50px; background: blue">""")
    replayed = replay(
        go(page),
        act("fill", "#note", param="word"),
        act("fill", "#pin", param="pin"),
        see("Missing", timeout_ms=1),
        params={"word": {}, "pin": {}},
        values={"word": SECRET, "pin": "zq"},
    )
    assert "[redacted]" in replayed.failure.found
    for told in (replayed.model_dump_json(), journal(shared, replayed)):
        assert not [each for each in (SECRET, '"zq"', "Diary") if each in told]
    with Image.open(replayed.failure.frame_path) as frame:
        colours = frame.convert("RGB").resize((160, 90)).getcolors(1 << 16)
    assert any(b > 200 > 60 > r + g for _, (r, g, b) in colours)
    assert sum(count for count, (r, g, b) in colours if r > 200 > 60 > g + b) < 20


def test_a_parameter_can_be_the_text_to_expect_and_is_never_repeated(replay, site, shared):
    replayed = replay(
        go(site.add(f"<p>Code {SECRET}, seat zq")),
        {"do": "expect", "param": "word"},
        {"do": "expect", "param": "seat"},
        {"do": "expect", "param": "seat", "absent": True, "timeout_ms": 1},
        params={"word": {}, "seat": {}},
        values={"word": SECRET, "seat": "zq"},
    )
    assert (replayed.failure.step, replayed.failure.expected) == (4, "no text of parameter seat")
    # Captions are the journal's labels, and JUnit is made of the result.
    assert "Saw the text of parameter word" in journal(shared, replayed)
    for told in (replayed.model_dump_json(), journal(shared, replayed)):
        assert not re.search(rf"{SECRET}|\bzq\b", told)


def test_a_list_that_is_sorted_behind_a_loading_screen_is_judged_afterwards(replay, site):
    row = "<li><b>{}</b><button onclick='say(previousSibling.innerText)'>Remove</button>"
    page = site.add(f"""{SAY}<button onclick="requestAnimationFrame(sort)">Sort</button>
        <ul>{row.format("Mug")}{row.format("Tent")}</ul>
        <div id=cover hidden style="position: fixed; inset: 0"></div><script>function sort() {{
          cover.hidden = false;
          setTimeout(() => {{
            const [one, other] = document.querySelectorAll("b");
            [one.innerText, other.innerText] = ["Tent", "Mug"];
            cover.remove();
          }}, 700);
        }}</script>""")
    remove = click("Remove", selector="li:nth-of-type(1) > button", near="Mug")
    assert replay(go(page), click("Sort"), remove, see("Mug;", timeout_ms=500)).failure is None


def test_an_agents_steps_ask_the_user_and_stop_ends_them(shared, site, visitor, owner, write):
    agent = visitor(sites=["127.0.0.1:*"])
    away = site.add("<input type=password>", other_site=True)
    spec = write(
        go(site.add(f"<a href='{away}'>Away</a>")),
        act("click", "a"),
        act("fill", "input", value="hunter-two"),
        {"do": "evaluate", "expression": "1"},
    )

    def question():
        [asked] = eventually(
            lambda: [each for each in owner.approval_list().items if each.agent == agent.name], 30
        )
        return asked

    with listening(shared), ThreadPoolExecutor() as pool:
        call = pool.submit(refused, "control_stopped", agent.spec_replay, [spec])
        for operation in ("browser_navigate", "browser_fill"):
            asked = question()
            assert asked.operation == operation
            owner.approval_decide(asked.approval_id, True)
        assert question().operation == "browser_evaluate"
        owner.grant_revoke(agent.name)
        call.result()
    eventually(lambda: away not in [tab.url for tab in owner.browser_tab_list().items], 10)


def test_a_step_outside_an_agents_grant_is_not_done(site, visitor, owner, write):
    agent, page = visitor(sites=["127.0.0.1:*"]), site.add("<button>Go</button>", path="/grant")
    spec = write(go("/grant"), click("Go"), base_url=page.removesuffix("/grant"))
    elsewhere = site.url("", other_site=True)
    failure = agent.spec_replay([spec], base_url=elsewhere).items[0].failure
    assert (failure.step, failure.code) == (1, "confirmation_unavailable")
    owner.grant_revoke(agent.name, ["browser:act"])
    failure = agent.spec_replay([spec]).items[0].failure
    assert (failure.step, failure.code) == (2, "scope_denied")
    assert "your user" in failure.found
