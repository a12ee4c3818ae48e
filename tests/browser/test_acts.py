"""Finding elements, acting on them, waiting for what follows, and the journal of it all."""

import json
import re

import pytest

from gapreel_sdk import GapreelError
from tests.support.install import eventually
from tests.support.refusals import refused


def journalled(shared, agent):
    """The open recording's acts, as replay would read them, by label."""
    stopped = agent.rec_stop()
    journal = shared.home / "recordings" / stopped.recording_id / "journal.jsonl"
    lines = [json.loads(line) for line in journal.read_text().splitlines()]
    labels = {line["id"]: line["label"] for line in lines if line.get("kind") == "action_begin"}
    return {
        line.get("label") or line.get("note") or labels[line["id"]]: line["act"]
        for line in lines
        if "act" in line
    }


@pytest.fixture
def agent(visitor):
    agent = visitor("browser:js")
    agent.rec_start({"kind": "none"})
    return agent


def value(agent, expression):
    return agent.browser_evaluate(expression).value


def test_elements_are_found_anywhere_and_journalled_with_every_locator(shared, site, agent):
    inner = site.add('<label>Town <input name="town"></label>', other_site=True)
    url = site.add(f"""<title>Form</title>
        <button data-testid="save" onclick="document.title = 'Saved'">Save</button>
        <button>Save as</button><button hidden>Save</button>
        <ul><li><button>Add</button><li><button onclick="this.remove()">Add</button></ul>
        <x-card id="card"><template shadowrootmode="open">
          <label>Size <select><option>Small<option value="l">Large</select></label>
        </template></x-card>
        <label><input type="checkbox" checked> Gift</label><button disabled>Never</button>
        <p onmouseover="this.textContent = 'Tip shown'">Help</p>
        <iframe title="Address" src="{inner}"></iframe><div style="height: 3000px"></div>""")
    assert agent.browser_navigate(url.removeprefix("http://")).title == "Form"
    refs = re.findall(r'button "Add".*?ref=(\w+)', agent.browser_snapshot().snapshot)
    assert agent.browser_click(role="button", text="Save").title == "Saved"
    several = refused("ambiguous_element", agent.browser_click, role="button", text="Add")
    assert "li:nth-of-type(2) > button" in several.message
    agent.browser_click(ref=refs[1], intent="Add the second")
    assert "button “Save” at" in refused("no_element", agent.browser_click, ref=refs[1]).message
    agent.browser_fill(role="textbox", text="town", value="007")
    agent.browser_press(key="x")
    agent.browser_select(role="combobox", text="Size", values=["Large"])
    agent.browser_click(role="checkbox", text="Gift", checked=True)
    agent.browser_hover(text="Help")
    agent.browser_expect(text="tip  shown")
    agent.browser_expect(text="Help", absent=True, url_pattern=url)
    refused("expectation_failed", agent.browser_expect, text="Save", absent=True, timeout_ms=1)
    assert "007x" in agent.browser_snapshot().snapshot
    agent.browser_scroll(dy=500)
    state = "[scrollY, card.shadowRoot.querySelector('select').value, $('[type=checkbox]').checked]"
    assert value(agent, f"$ = css => document.querySelector(css), {state}") == [500, "l", True]
    for bad in ({}, {"ref": "tb_1"}, {"selector": "a[", "role": "link"}, {"selector": "a["}):
        refused("invalid_request", agent.browser_click, **bad)
    refused("browser_failed", agent.browser_press, key="NoSuchKey")

    acts = journalled(shared, agent)
    save = acts["Click “Save”"]["element"]
    assert (save["test_id"], save["role"], save["name"]) == ("save", "button", "Save")
    assert save["box"][:2] == [8, 8] and save["viewport"] == [1280, 720]
    assert acts["Add the second"]["element"]["nth"] == 1
    assert acts["Click “Add”"]["error"] == "ambiguous_element"
    town = acts["Enter town"]
    assert town["arguments"] == {"value": "007"}
    assert (town["element"]["label"], town["element"]["css"]) == ("Town", 'input[name="town"]')
    assert town["element"]["frames"] == [{"css": "iframe", "name": "Address", "url": inner}]
    assert acts["Press x"]["element"]["name"] == "Town"
    assert acts["Choose “Large” in “Size”"]["element"]["css"] == "#card >> select"
    assert acts["Expected no “Save”"]["error"] == "expectation_failed"
    assert acts["Saw “tip  shown”"]["arguments"]["text"] == "tip  shown"


@pytest.mark.long
def test_an_act_waits_for_what_it_caused_and_not_for_what_was_going_on(shared, site, agent):
    slow = site.add("<title>Arrived</title>") + "?delay=0.3"
    popup = site.add('<title>Popup</title><button onclick="window.close()">Done</button>')
    url = site.add(f"""<title>Start</title>
        <script>
          console.warn("Loaded with token=abcd1234efgh");
          async function load() {{
            await (await fetch("{slow}")).text();
            await fetch("/gone?delay=0.3");
            document.title = "Loaded";
            throw new Error("After loading");
          }}
        </script>
        <button onclick="load()">Load</button><a href="{popup}?delay=0.3" target="_blank">Open</a>
        <select onchange="location = '{slow}'"><option>Stay<option>Leave</select>""")
    first = agent.browser_tab_new(url)
    agent.browser_evaluate("void setTimeout(fetch, 300, '/poll?delay=40')")
    eventually(lambda: agent.browser_requests(url_pattern="/poll").items)
    loaded = agent.browser_click(role="button", text="Load")
    assert (loaded.title, loaded.notices) == (
        "Loaded",
        [f"GET {site.url('/gone?delay=0.3')} failed: 404."],
    )
    seen = agent.browser_wait_for_request("/gone", method="get", status=404).request
    assert [seen] == agent.browser_requests(errors_only=True, url_pattern="*/gone?*").items
    wrong = refused(
        "expectation_failed", agent.browser_wait_for_request, "/gone", status=200, timeout_ms=1
    )
    assert "404" in wrong.message
    assert agent.browser_console().items[0].text == "Loaded with token=[redacted]"
    assert agent.browser_console(errors_only=True).items[-1].text == "After loading"

    opened = agent.browser_click(role="link", text="Open")
    assert opened.title == "Popup" and opened.ref != first.ref
    assert agent.browser_tab_claim(first.ref).title == "Loaded"
    agent.browser_click(role="button", text="Done", tab=opened.ref)
    eventually(lambda: len(agent.browser_tab_list().items) == 1)
    assert agent.browser_select(selector="select", values=["Leave"]).title == "Arrived"
    assert agent.browser_navigate(go="reload").url == slow
    refused("browser_failed", agent.browser_navigate, go="forward")
    assert agent.browser_navigate(go="back").url == url
    refused("browser_failed", agent.browser_navigate, site.url("/missing"))
    assert agent.browser_navigate(popup).title == "Popup"
    assert agent.browser_tab_close().current is None
    refused("no_tab", agent.browser_click, selector="a")

    acts = journalled(shared, agent)
    assert [each["status"] for each in acts["Click “Load”"]["requests"]] == [200, 404]
    assert acts["Click “Open”"]["opened"] == [acts["Click “Done”"]["tab"]]
    assert acts["Choose “Leave” in the list"]["url_after"] == slow
    assert acts["Wait for get /gone 404"]["requests"][0]["status"] == 404


def test_a_dialog_hangs_no_call(shared, site, agent):
    url = site.add("""<script>alert("Welcome")</script>
        <button onclick="document.title = prompt('Your name?') + confirm('Sure?')">Ask</button>""")
    assert agent.browser_navigate(url).dialog.message == "Welcome"
    assert "Welcome" in refused("dialog_open", agent.browser_click, selector="button").message
    refused("dialog_open", agent.browser_expect, text="Ask")
    refused("dialog_open", agent.browser_navigate, url)
    assert agent.browser_console().items == []
    assert agent.browser_dialog().dialog is None
    assert agent.browser_click(selector="button").dialog.type == "prompt"
    assert agent.browser_dialog(text="Robin").dialog.message == "Sure?"
    assert agent.browser_dialog(accept=False).title == "Robinfalse"
    refused("not_found", agent.browser_dialog)
    assert agent.browser_evaluate("alert(1)").dialog
    agent.browser_tab_close()

    acts = journalled(shared, agent)
    assert acts["Click “Ask”"]["dialog"] == {"type": "prompt", "message": "Your name?"}
    assert acts["Accept “Your name?”"]["arguments"] == {"accept": True, "text": "Robin"}


def test_acts_go_on_the_sessions_always_recording_and_not_on_a_strangers(shared, site, visitor):
    agent, owner = visitor(), shared.client()

    def hook(event):
        payload = {"hook_event_name": event, "session_id": agent.name, "cwd": str(shared.cwd)}
        shared.cli("hook", "claude-code", "--always", input=json.dumps(payload).encode())

    hook("SessionStart")
    log = eventually(lambda: owner.rec_list(query="Claude Code session", limit=1).items)[0]
    stranger = shared.client(agent.name)
    theirs = stranger.rec_start({"kind": "none"})
    assert agent.browser_navigate(site.add("Hello"), intent="Look in").id is None
    stranger.rec_stop()
    hook("SessionEnd")
    assert owner.rec_get(theirs.recording_id).actions == 0
    events = owner.rec_get(log.recording_id).events
    assert [(e.label, e.source) for e in events if e.kind == "action"] == [("Look in", "browser")]


def test_verbs_chain_from_a_shell_and_outlive_a_crash(shared, site):
    url = site.add("""<form><input aria-label="Query" name="q"><button>Find: all</button></form>""")

    def browser(*words):
        done = shared.cli("browser", *words, "--session", "shell")
        assert done.returncode == 0, done
        return done.out

    browser("navigate", url)
    browser("fill", re.search(r"textbox.*ref=(\w+)", browser("snapshot"))[1], "lamps")
    assert f"{url}?q=lamps" in browser("click", "button:Find: all")
    missed = shared.cli("browser", "expect", "Lamps", "--timeout-ms", "1", "--session", "shell")
    assert missed.returncode == 1 and "expectation_failed" in missed.err

    owner = shared.client("shell")
    with pytest.raises(GapreelError, match=r"no_tab|browser_failed"):
        owner.browser_navigate("chrome://crash")
    eventually(lambda: not any(tab.own for tab in owner.browser_tab_list().items))
    assert owner.browser_navigate(url).url == url
    owner.browser_tab_close()
