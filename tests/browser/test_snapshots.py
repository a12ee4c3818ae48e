"""What an agent reads of a page, and what it never does."""

import re

import numpy as np
from PIL import Image

from gapreel.browser.observing.snapshot import MOST_CHARACTERS
from gapreel.timeline.secrets.known import forms
from tests.sdk.cdp.echoing import ECHOES, PASSWORD
from tests.sdk.cdp.loud import leaks
from tests.support.refusals import refused


def ref_of(snapshot, start):
    return re.search(rf"- {re.escape(start)}.*?\[ref=(\w+)\]", snapshot)[1]


def test_no_secure_value_or_private_text_is_in_a_snapshot(typist, site):
    agent = typist
    framed = site.add("<label>CVC <input value=61></label><button>Pay</button>", other_site=True)
    code = "".join(f"<input maxlength=1 aria-label='Box' value={digit}>" for digit in "738954")
    page = f"""<title>Form</title><input aria-label=Name value=Ada>
        <input id=p aria-label=Word type=password oninput="
            echo.textContent = `You typed ${{value.replace('-', ' ')}}.`;
            spread.innerHTML = [...value].map(each => `<div>${{each}}</div>`).join('')">
        <button onclick="p.type = 'text'">Show</button><p id=echo></p><div id=spread></div>
        <button>Unlock <input name=pin value=62></button>
        <label><input type=checkbox>Keep <input name=otp value=63></label>
        <select autocomplete=cc-exp-month><option>May<option selected>June</select>
        <ul role=listbox><li role=option>May<li role=option aria-selected=true>June</ul>
        <button aria-labelledby="q r"></button><i id=q>Sign</i>
        <p id=r hidden><textarea name=secret>68</textarea><select name=expiry><option>69</select>
        <h1>At <input type=number name=pin value=70 aria-valuenow=70> <input value=62></h1>
        <table summary="Roe" data-private><td><select><option label=Roe></select>
            <input type=range value=72></table>
        <select aria-label=Size><option>S<option selected>M</select>
        <fieldset><div>{code}</div></fieldset><p>Your code is 738 954</p>
        <p>Owed: <span data-private>64</span> of 640, no<b data-private>Zq</b>ed</p>
        <div data-private><a href="/people/jroe">Jane Roe</a><img alt="Roe at home"></div>
        <div data-private><iframe srcdoc="<p>Roe's file<input value=73>"></iframe></div>
        <div id=host></div><iframe src="{framed}"></iframe>
        <script>host.attachShadow({{mode: 'open'}}).innerHTML =
            '<input type=password value=65><button>Inside</button>'</script>"""
    agent.browser_navigate(site.add(page))
    agent.browser_fill(selector="#p", value="ЖЩЮ-ЯФЭ")
    agent.browser_click(role="button", text="Show")

    snapshot = agent.browser_snapshot().snapshot
    words = re.sub(r"\[(ref|level)=\w+\]", "", snapshot)
    assert re.findall(r"\d+", words) == ["640"]
    assert not re.search("[ЖЩЮЯФЭ]|Zq|[Rr]oe", words)
    assert re.findall(r'option "(\w+)" \[selected\]', words) == ["M"]
    for kept in (": Ada", "You typed [redacted].", 'button "Inside"', 'button "Pay"', "- link"):
        assert kept in snapshot
    assert "Roe" not in refused("no_element", agent.browser_snapshot, ref="e999").message
    assert "61" not in agent.browser_snapshot(ref=ref_of(snapshot, 'textbox "CVC"')).snapshot

    first = agent.browser_snapshot().ref
    again = site.add("<input type=password value=66><p>Again: ЖЩЮЯФЭ</p>")
    # Both keep the window of their first, empty document.
    popup = site.add(f"<input type=password value=67><iframe src='{again}?delay=0.2'></iframe>")
    agent.browser_tab_new(site.add(f"<button onclick=\"window.open('{popup}?delay=0.2')\">Open"))
    agent.browser_tab_close(tab=first)
    agent.browser_click(role="button", text="Open")
    agent.browser_expect("Again")
    snapshot = agent.browser_snapshot().snapshot
    assert snapshot.count("]: [redacted]") == 2 and snapshot.endswith("Again: [redacted]")


def test_a_long_page_comes_in_parts_or_by_element_and_keeps_its_refs(visitor, site):
    agent = visitor()
    rows = "".join(f"<p>Row {number} {'and so on ' * 30}</p>" for number in range(150))
    buttons = "<button onclick=\"alert('Sure?')\">Ask</button><nav><a href=/a>Away</a></nav>"
    agent.browser_navigate(site.add(buttons + rows))

    head = agent.browser_snapshot()
    tail = agent.browser_snapshot(offset=head.next_offset)
    assert len(head.snapshot) <= MOST_CHARACTERS and str(head.next_offset) in head.notices[0]
    assert tail.next_offset is None and tail.snapshot.startswith("- paragraph")
    assert re.findall(r"Row (\d+)", head.snapshot + tail.snapshot) == [*map(str, range(150))]

    part = agent.browser_snapshot(selector="nav").snapshot
    assert 'link "Away"' in part and "Ask" not in part
    agent.browser_click(ref=ref_of(head.snapshot, 'button "Ask"'))
    refused("dialog_open", agent.browser_snapshot)
    refused("dialog_open", agent.browser_screenshot)
    agent.browser_dialog()
    assert agent.browser_snapshot(selector="nav").snapshot == part


def test_no_encoding_of_a_secure_value_is_in_a_snapshot_a_screenshot_or_the_film(typist, site):
    agent = typist
    agent.browser_navigate(site.add(ECHOES))
    agent.rec_start({"kind": "browser_tab"})
    agent.browser_fill(selector="#p", value=PASSWORD)
    agent.browser_click(role="button", text="Send")
    agent.browser_fill(selector="#p", value="a second attempt")

    snapshot = agent.browser_snapshot().snapshot
    pieces = {form[at : at + 8] for form in forms(PASSWORD) for at in range(len(form) - 7)}
    assert [piece for piece in pieces if piece in snapshot] == []
    assert 'button "Send"' in snapshot and "value=[redacted]" in snapshot
    pixels = np.array(Image.open(agent.browser_screenshot().path))
    assert not (pixels[..., [0, 2]].min(axis=2).astype(int) - pixels[..., 1] > 60).any()
    assert agent.rec_stop().masking.masked_frames and not leaks(agent.rec_get())
