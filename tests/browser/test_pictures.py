"""Screenshots and films of driven tabs. Each page has a colour, and secure fields are magenta."""

import itertools
import json
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from gapreel_sdk import GapreelError
from tests.sdk.cdp.loud import FIELD, STYLE, leaks
from tests.support import ffmpeg
from tests.support.components import require_program
from tests.support.consent import agent as agent_of
from tests.support.install import eventually
from tests.support.refusals import refused
from tests.support.texts import all_pictures

TAB = {"kind": "browser_tab"}
COLOURS = {"green": (68, 204, 68), "blue": (0, 128, 192), "yellow": (240, 240, 0), "dark": (0,) * 3}
PASSWORD = "walnut-trombone"


def coloured(name):
    return f"{STYLE}<style>html{{background:rgb{COLOURS[name]}}}</style>"


def scenes(recording):
    """The colours that the middle of the video goes through."""

    def nearest(pixels):
        middle = pixels[len(pixels) * 3 // 4, pixels.shape[1] // 2].astype(int)
        return min(COLOURS, key=lambda name: abs(middle - COLOURS[name]).sum())

    frames = all_pictures(recording.path)
    # A page that has not painted yet is white.
    painted = (pixels for pixels in frames if pixels[-5, pixels.shape[1] // 2].min() < 200)
    return [name for name, _ in itertools.groupby(map(nearest, painted))]


def journal(recording, kind):
    lines = map(json.loads, Path(recording.path, "journal.jsonl").read_text().splitlines())
    return [line for line in lines if line.get("kind") == kind]


def test_a_screenshot_leaves_a_mark_and_its_still_in_the_recording(visitor, site):
    agent = visitor()
    agent.browser_navigate(site.add(coloured("blue")))
    started = agent.rec_start({"kind": "none"})
    shot = agent.browser_screenshot()
    agent.rec_stop()
    recording = agent.rec_get(recording_id=started.recording_id)
    [mark] = journal(recording, "mark")
    assert mark["note"].startswith("Screenshot of ") and mark["source"] == "browser"
    still = np.array(Image.open(Path(recording.path, mark["still"])))
    assert (still == np.array(Image.open(shot.path))).all()
    assert abs(still[400, 600].astype(int) - COLOURS["blue"]).max() < 10


def test_a_screenshot_and_a_later_recording_hide_what_was_typed_before(
    typist, visitor, site, shared, tmp_path
):
    agent = typist
    framed = site.add(STYLE + FIELD, other_site=True)
    page = f"""{STYLE}<h1>Welcome back</h1><input id=p type=password class=loud>
        <button onclick="p.type = 'text'; echo.textContent = p.value">Show</button>
        <button onclick="console.error('wrong: ' + p.value)">Log</button>
        <iframe src="{framed}"></iframe><h1 id=echo></h1>"""
    tab = agent.browser_navigate(site.add(page)).ref
    agent.browser_fill(selector="#p", value=PASSWORD)
    agent.browser_click(role="button", text="Show")

    shot = agent.browser_screenshot()
    pixels = np.array(Image.open(shot.path))
    assert Path(shot.path).parent == shared.home / "shots" and pixels.shape == (720, 1280, 3)
    assert not (pixels[..., [0, 2]].min(axis=2).astype(int) - pixels[..., 1] > 60).any()
    read = ffmpeg.read_text(pixels[:400, :640], tmp_path, enlarge=1)
    assert "Welcome back" in read and "walnut" not in read

    [target] = agent.capture_targets().tabs
    assert (target.kind, target.ref, target.width, target.height) == (TAB["kind"], tab, 1280, 720)
    refused("no_tab", visitor().rec_start, {**TAB, "ref": tab})
    refused("scope_denied", agent_of(shared, None, "rec:write").rec_start, TAB)
    agent.browser_tab_new(site.add(coloured("blue")))
    agent.rec_start({**TAB, "ref": tab}, label=f"After {PASSWORD}")
    agent.browser_click(role="button", text="Log")
    assert agent.rec_stop().masking.masked_frames

    recording = agent.rec_get()
    assert scenes(recording) == ["green"] and not leaks(recording)
    assert [line["message"] for line in journal(recording, "diagnostic")] == ["wrong: [redacted]"]
    assert "Log" in [line["element"]["name"] for line in journal(recording, "pointer")[-1:]]
    assert PASSWORD.encode() not in Path(recording.path, "journal.jsonl").read_bytes()


@pytest.mark.long
def test_the_reel_follows_popups_and_outlives_the_browser_but_shows_nobody_else(
    visitor, site, shared
):
    agent = visitor()
    popup = site.add(coloured("blue") + FIELD)
    first = site.add(f"{STYLE}{FIELD}<button onclick=\"window.open('{popup}')\">Open</button>")
    agent.rec_start(TAB)
    agent.browser_navigate(first)
    agent.rec_screenshot()
    namesake = shared.client(agent.name)
    namesake.browser_navigate(site.add(coloured("yellow")))
    namesake.browser_screenshot()
    namesake.browser_tab_close()
    agent.browser_click(role="button", text="Open")
    eventually(lambda: agent.browser_snapshot().url == popup)
    agent.rec_screenshot()
    agent.browser_tab_close()
    agent.rec_screenshot()

    daemon = psutil.Process(shared.address["pid"])
    [browser] = [p for p in daemon.children() if "--remote-debugging-pipe" in " ".join(p.cmdline())]
    browser.kill()
    eventually(lambda: not agent.gapreel_status().browser.browsers)
    agent.browser_navigate(popup)
    stopped = agent.rec_stop()

    recording = agent.rec_get()
    assert scenes(recording) == ["dark", "green", "blue", "green", "blue"]
    assert not leaks(recording)
    holes = [hole for hole in stopped.health.missing if "held" not in hole.reason]
    assert [hole.reason for hole in holes] == ["the browser has gone"]
    assert holes[0].end_ms < stopped.duration_ms


def test_the_reel_shows_what_was_chosen_in_a_select(visitor, site):
    agent = visitor()
    agent.browser_navigate(
        site.add(f"""<style>select {{ width:98vw; height:97vh; background: rgb{COLOURS["green"]} }}
            select:has([value=l]:checked) {{ background: rgb{COLOURS["blue"]} }}
            html {{ background: #000 }}</style>
            <select aria-label=Size><option>Small<option value=l>Large</select>""")
    )
    agent.rec_start(TAB)
    agent.browser_click(role="combobox", text="Size")
    agent.browser_select(role="combobox", text="Size", values=["Large"])
    agent.rec_stop()
    recording = agent.rec_get()
    assert scenes(recording)[-2:] == ["green", "blue"]
    assert "Choose “Large” in “Size”" in Path(recording.path, "journal.jsonl").read_text()


def test_a_page_that_is_no_longer_granted_is_not_filmed(visitor, site, shared):
    agent, owner = visitor(), shared.client()
    turning = "<script>setInterval(async () => (await fetch('/turn')).ok && "
    turning += f"(document.documentElement.style.background = 'rgb{COLOURS['blue']}', "
    turning += "location.hash = 'turned'), 100)</script>"
    agent.browser_navigate(site.add(STYLE + turning))
    agent.rec_start(TAB)
    owner.grant_revoke(agent.name, sites=["127.0.0.1:*"])
    site.add("now", path="/turn")
    eventually(lambda: any("#turned" in tab.url for tab in owner.browser_tab_list().items))
    stopped = agent.rec_stop()
    assert scenes(agent.rec_get()) == ["green"]
    assert any("may not see" in hole.reason for hole in stopped.health.missing)


def test_a_run_goes_from_its_terminal_to_the_tab_and_back(shared, site, tmp_path):
    require_program("chromium")
    script = tmp_path / "drive.py"
    script.write_text(
        "from gapreel_sdk import Client\n"
        "client = Client()\n"
        f"client.browser_navigate({site.add(STYLE + FIELD)!r})\n"
        f"client.browser_fill(selector='input', value={PASSWORD[:6]!r} + {PASSWORD[6:]!r})\n"
        "client.rec_screenshot()\n"
        "client.browser_tab_close()\n"
    )
    for target, expected in (("terminal", ["dark"]), ("browser_tab", [])):
        session = f"run-on-{target}"
        ran = shared.cli("run", "--session", session, "--target", target, sys.executable, script)
        assert ran.returncode == 0, ran.stderr
        recording = shared.client(session).rec_get()
        assert scenes(recording) == ["dark", "green", *expected]
        assert not leaks(recording)


@pytest.mark.long
def test_an_agents_longer_step_between_two_calls_has_its_own_picture(shared, site, tmp_path):
    require_program("chromium")
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "make"}}
    line = {"type": "assistant", "session_id": "s", "message": {"role": "assistant"}}
    line["message"]["content"] = [call]
    script = tmp_path / "drive.py"
    script.write_text(
        "import json, pathlib, time\n"
        "from gapreel_sdk import Client\n"
        "client = Client()\n"
        f"client.browser_navigate({site.add(STYLE)!r})\n"
        "client.rec_screenshot()\n"
        "time.sleep(0.6)\n"
        f"print(json.dumps({line!r}), flush=True)\n"
        "journal = pathlib.Path(client.rec_get().path, 'journal.jsonl')\n"
        "while journal.read_text().count('on_air') < 3:\n"
        "    time.sleep(0.1)\n"
        f"client.browser_navigate({site.add(coloured('blue'))!r})\n"
        "client.rec_screenshot()\n"
    )
    ran = shared.cli("run", "--session", "between", sys.executable, script)
    assert ran.returncode == 0, ran.stderr
    shown = scenes(shared.client("between").rec_get())
    assert shown[:3] == ["dark", "green", "dark"] and "blue" in shown[3:]


@pytest.mark.long
def test_a_terminal_with_something_to_say_returns_and_a_crash_is_named(typist, site):
    def aired():
        return [line["target"] for line in journal(recording, "on_air")]

    typist.rec_start({"kind": "terminal"})
    recording = typist.rec_get()
    typist.browser_navigate(site.add(STYLE))
    typist.rec_screenshot()
    assert aired() == ["terminal", "browser_tab"]
    lines = itertools.count()
    eventually(lambda: typist.rec_mark(f"Line {next(lines)}") and len(aired()) == 3)
    with suppress(GapreelError):
        typist.browser_navigate("chrome://crash")
    eventually(lambda: journal(recording, "diagnostic"))
    assert [line["problem"] for line in journal(recording, "diagnostic")] == ["crash"]
    typist.browser_navigate(site.add(coloured("blue")))
    assert "the page crashed" in [hole.reason for hole in typist.rec_stop().health.missing]
    assert scenes(recording)[-2:] == ["blue", "dark"]
