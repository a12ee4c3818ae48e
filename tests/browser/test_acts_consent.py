"""What an act has to ask for, and what it is refused."""

import os
import uuid

import pytest

from gapreel.browser.acts.files import read_uploads
from gapreel_sdk.home import Home
from tests.support.consent import listening
from tests.support.install import eventually
from tests.support.refusals import refused


@pytest.fixture
def owner(shared):
    with listening(shared):
        yield shared.client()


def decide(owner, refusal, allow=True):
    """The question, as it was put."""
    wanted = refusal.details["approval"]["approval_id"]
    [question] = [each for each in owner.approval_list().items if each.approval_id == wanted]
    owner.approval_decide(wanted, allow)
    return question


def pending(owner, agent):
    return [each for each in owner.approval_list().items if each.agent == agent.name]


def test_a_confirmation_holds_for_one_exact_call(shared, site, visitor, owner, tmp_path):
    agent, note = visitor(), tmp_path / "note.txt"
    recording = agent.rec_start({"kind": "none"}).recording_id
    agent.browser_navigate(
        site.add("""<label><b>Password</b> <input type="password"></label><input id="note">
        <input type="file" hidden id="file" onchange="document.title = this.files[0].name">
        <button onclick="file.click()">Attach</button><a href="/">Home</a>""")
    )
    typed = {"selector": "b", "value": "plum-otter-91", "intent": "Type plum-otter-91"}
    question = decide(owner, refused("approval_required", agent.browser_fill, **typed))
    assert "“Password”" in question.cause and "plum" not in question.model_dump_json()
    refused("approval_required", agent.browser_fill, **typed | {"value": "another"})
    agent.browser_fill(**typed)
    refused("approval_required", agent.browser_fill, **typed)
    for key in ("a", "a+Tab", "Control+v"):
        decide(owner, refused("approval_required", agent.browser_press, key=key), allow=False)
    decide(owner, refused("approval_required", agent.browser_press, key="Digit7"))
    agent.browser_press(key="Digit7")
    agent.browser_press(key="Tab")
    agent.browser_press(key="a")
    agent.browser_fill(selector="#note", value="4242 4242 4242 4242")
    refused("no_element", agent.browser_fill, ref="e999", value="misplaced-word")
    refused("forbidden", agent.browser_press, role="link", key="Control+Enter")

    attach = {"role": "button", "text": "Attach", "paths": [str(note)]}
    note.write_text("one")
    decide(owner, refused("approval_required", agent.browser_upload, **attach))
    note.write_text("two")
    decide(owner, refused("approval_required", agent.browser_upload, **attach))
    assert agent.browser_upload(**attach).title == "note.txt"

    script = "document.querySelector('input').value"
    question = decide(owner, refused("approval_required", agent.browser_evaluate, script))
    assert question.arguments["expression"] == script
    assert agent.browser_evaluate(script).value == "[redacted]"
    agent.rec_stop()
    journal = (shared.home / "recordings" / recording / "journal.jsonl").read_text()
    assert "Type [redacted]" in journal
    assert [w for w in ("plum", "Digit7", "4242 4242", "misplaced") if w in journal] == []


def test_a_stored_secret_is_filled_unseen_and_cannot_be_read_back(shared, site, visitor):
    owner, agent, name = shared.client(), visitor("browser:js"), f"S{uuid.uuid4().hex[:8]}"
    owner.secret_set(name, site.url(""), "walnut-heron-55")
    elsewhere = site.add('<input id="framed">', other_site=True)
    url = site.add(f"""<form><input name="word" oninput="echo.textContent = this.value;
        console.log(this.value)"></form><p id="echo"></p><iframe src="{elsewhere}"></iframe>""")
    agent.browser_navigate(url)
    recording = agent.rec_start({"kind": "none"}).recording_id
    field = {"selector": "[name=word]", "secret": name}
    refused("forbidden", agent.browser_fill, selector="#framed", secret=name)
    agent.browser_evaluate("1")
    refused("forbidden", agent.browser_fill, **field)
    agent.browser_navigate(go="reload")
    agent.browser_fill(**field)

    refused("forbidden", agent.browser_evaluate, "1")
    for key in ("Control+c", "ControlOrMeta+KeyX", "Shift+Delete"):
        refused("forbidden", agent.browser_press, key=key)
    for selector in ("[value^=w]", r"[v\61lue^=w]", "//*[@value]", "p:has-text('w')", "text=w"):
        refused("forbidden", agent.browser_hover, selector=selector)
    refused("expectation_failed", agent.browser_expect, text="walnut-h", timeout_ms=1)
    told = [agent.browser_console(), agent.browser_snapshot(), agent.browser_press(key="Enter")]
    assert told[-1].url == f"{url}?word=[redacted]"
    refused("expectation_failed", agent.browser_wait_for_request, "*word=wal*", timeout_ms=1)
    told += [agent.browser_requests(), agent.browser_navigate(go="back")]
    assert agent.browser_evaluate("document.forms[0].word.value").value == ""
    agent.rec_stop()
    owner.secret_delete(name)
    journal = (shared.home / "recordings" / recording / "journal.jsonl").read_text()
    assert f'"secret":"{name}"' in journal
    assert "heron" not in journal + str(told)


def test_a_held_navigation_is_a_notice_of_a_click_and_the_error_of_a_navigate(site, visitor, owner):
    there = site.add("<title>There</title>", other_site=True)
    start = site.add(f'<a href="{there}">Go</a> <a href="{there}" target="_blank">Pop</a>')
    leaves = site.add(f'<script>location = "{there}"</script>')
    agent = visitor(sites=["127.0.0.1:*"])
    agent.browser_navigate(start)
    assert "do not repeat" in agent.browser_click(role="link", text="Go").notices[0]
    refused("approval_required", agent.browser_click, role="link", text="Go")
    assert agent.browser_navigate(start).url == start
    agent.browser_click(role="link", text="Go")
    [question] = pending(owner, agent)
    owner.approval_decide(question.approval_id, True)
    agent.browser_expect(url_pattern=there, timeout_ms=30_000)
    agent.browser_tab_close()

    decide(owner, refused("approval_required", agent.browser_tab_new, leaves))
    assert agent.browser_tab_new(leaves).title == "There"
    assert agent.browser_tab_close().current is None

    first = agent.browser_navigate(start).ref
    assert agent.browser_click(role="link", text="Pop").ref != first
    [question] = pending(owner, agent)
    owner.approval_decide(question.approval_id, False)
    eventually(lambda: [tab.ref for tab in agent.browser_tab_list().items] == [first])
    assert "denied" in agent.browser_click(role="link", text="Go").notices[0]
    refused("approval_denied", agent.browser_navigate, there)
    refused("forbidden", agent.browser_navigate, "javascript:alert(1)")
    assert agent.browser_hover(role="link", text="Go").url == start


def test_cookies_are_cleared_only_on_an_agents_sites_and_in_bounded_time(shared, site, visitor):
    names = ("crumb", "kept", "a" * 60 + "b")
    page = "".join(f'<script>document.cookie = "{name}=1"</script>' for name in names)
    owner, agent = shared.client("cookies"), visitor(sites=[site.url("")])
    owner.browser_navigate(site.add(page, other_site=True))
    agent.browser_navigate(site.add(page))
    assert agent.browser_clear_cookies(["^cru", "^nothing$"]).cleared == 1
    refused("invalid_request", agent.browser_clear_cookies, ["("])
    refused("invalid_request", agent.browser_clear_cookies, ["(a+)+$"])
    assert owner.browser_clear_cookies(["^(crumb|kept|a+b)$"]).cleared == 5
    owner.browser_tab_close()


def test_no_upload_comes_from_the_data_folder(tmp_path):
    home = Home(tmp_path / "data")
    home.create()
    home.token.write_text("token")
    (tmp_path / "soft").symlink_to(home.token)
    (tmp_path / "folder").symlink_to(home.path)
    (tmp_path / "hard").hardlink_to(home.token)
    (tmp_path / "own.txt").write_text("mine")
    (tmp_path / "twin.txt").hardlink_to(tmp_path / "own.txt")
    os.mkfifo(tmp_path / "pipe")
    for path in ("data/token", "soft", "folder/token", "hard", "x/../data/token"):
        refused("forbidden", read_uploads, [path], str(tmp_path), home)
    for path in ("pipe", "."):
        refused("invalid_request", read_uploads, [path], str(tmp_path), home)
    [twin] = read_uploads(["twin.txt"], str(tmp_path), home)
    assert twin.payload() == {"name": "twin.txt", "mimeType": "text/plain", "buffer": b"mine"}
