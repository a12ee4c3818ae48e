"""The packed recorder, in Chromium, against a daemon. Every script must also end by itself."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest

from tests.ingest.hooks.rig import journal
from tests.sdk.cdp.echoing import ECHOES, PASSWORD
from tests.sdk.cdp.loud import FIELD, LOUD, SPINNER, STYLE, leaks, looks
from tests.sdk.cdp.test_recorder import coloured, colours_in, of_kind, video
from tests.sdk.typescript.project import REPOSITORY, run
from tests.support import ffmpeg
from tests.support.chromium import launch_options
from tests.support.install import eventually


def stored(install, told):
    return install.client().rec_get(told["recording_id"], limit=10_000)


def test_steps_give_results_and_a_failed_one_throws_on(project, shared, site):
    told = project.play(shared, "steps", url=site.add(coloured("red")))
    assert (told["result"], told["joined"], told["again"]) == (42, False, told["stopped"])
    assert told["thrown"].startswith("TimeoutError")
    recording = stored(shared, told["stopped"])
    assert (recording.recording_id, recording.state) == (told["recordingId"], "stopped")
    assert (recording.label, recording.project, recording.profile) == ("Steps", "shop", "padded")
    actions = of_kind(recording, "action")
    assert [(each.label, each.status) for each in actions] == [
        ("Outer", "ok"),
        ("Inner", "ok"),
        ("Fill", "failed"),
    ]
    assert "Timeout 100ms" in actions[2].output
    assert "never-typed" not in actions[2].output
    marks = [(each.note, each.severity) for each in of_kind(recording, "mark")]
    assert marks == [("Half of a pair: ?", "warning")]
    assert (told["reel"]["profile"], len(told["reel"]["placements"])) == ("clips_only", 4)
    assert ffmpeg.decodes_cleanly(told["reel"]["artifact"]["path"])
    issues = {each["issue_id"]: each for each in shared.data("issues", "list")["items"]}
    assert issues[told["reported"]["issue_id"]]["recording_id"] == recording.recording_id


@pytest.mark.alone
def test_no_pixel_of_a_secure_field_is_stored_while_the_page_scrolls(project, shared, site):
    framed = site.add(STYLE + FIELD, other_site=True)
    places = [
        FIELD,
        f'<input class=mine style="{LOUD}">',
        f"<div id=h></div><script>h.attachShadow({{mode: 'closed'}}).innerHTML=`{FIELD}`</script>",
        f"<div><template shadowrootmode=closed>{FIELD}</template></div>",
        f"<iframe src={framed} width=500 height=200></iframe>",
    ]
    rows = "".join(f"<div style='margin:60px 40px'>Row {place}</div>" for place in places)
    url = site.add(f"{STYLE}{rows}<div style='height:900px'></div>")
    recording = stored(shared, project.play(shared, "scroll", url=url, secure=[".mine"]))
    seen = looks(recording)
    assert [look.loud for look in seen if look.loud] == []
    assert recording.masking.masked_frames >= 15
    # The frame alone is a third of the picture, so it was not simply covered whole.
    assert sum(look.green > 0.8 for look in seen) > len(seen) / 2
    assert seen[-1].green > 0.85


def test_a_field_that_is_not_secure_is_seen_by_that_check(project, shared, site):
    url = site.add(f'{STYLE}<input class=mine style="{LOUD}">')
    assert leaks(stored(shared, project.play(shared, "scroll", url=url)))


@pytest.mark.long
@pytest.mark.alone
def test_one_reel_follows_a_popup_and_returns(project, shared, site):
    urls = {"url": site.add(coloured("red")), "popup": site.add(coloured("blue"), other_site=True)}
    recording = stored(shared, project.play(shared, "popup", **urls))
    assert [each for each in colours_in(video(recording)) if each != "white"] == [
        "red",
        "blue",
        "red",
    ]
    assert (recording.state, leaks(recording)) == ("stopped", [])


@pytest.mark.long
def test_a_spinner_is_filmed_twice_a_second_and_no_change_is_lost(project, shared, site):
    url = site.add(f"{coloured('red')}<style id=s></style>{SPINNER}")
    recording = stored(shared, project.play(shared, "spinner", url=url))
    times = [at for at, _ in ffmpeg.all_frames(video(recording))]
    assert sum(later - at >= 450 for at, later in pairwise(times)) >= 4
    assert (colours_in(video(recording)), leaks(recording)) == (["red", "blue", "lime"], [])


def test_a_typed_password_is_nowhere_in_the_data_folder(project, shared, site):
    url = site.add(
        """<input type=password id=p><button onclick="console.error({entered: p.value}, p);
        fetch('/missing?q=' + encodeURIComponent(p.value)); throw Error('Not ' + p.value)">Go"""
    )
    recording = stored(shared, project.play(shared, "password", url=url, password="oak quay/5817"))
    typing, comparing = of_kind(recording, "action")
    assert (typing.label, comparing.output) == ("Type [redacted]", "Error: Got [redacted]")
    said = {each.problem: each for each in of_kind(recording, "diagnostic")}
    assert said["console_error"].message == "{entered: [redacted]} input#p"
    assert said["page_error"].message.startswith("Error: Not [redacted]")
    assert said["request_failed"].url == site.url("/missing?q=[redacted]")
    (press,) = (line for line in journal(recording.path, "pointer") if line["action"] == "press")
    assert press["element"]["name"] == "Go"
    assert b"quay" not in shared.stored_bytes()


def test_inside_a_run_it_joins_the_runs_recording(project, shared, site):
    scene = project.scene("join", url=site.add(coloured("red")))
    done = shared.cli("run", "--target", "terminal", "--", *scene)
    told = json.loads(done.out)
    assert told["joined"]
    assert f"recorded {told['recording_id']}" in done.err
    recording = stored(shared, told)
    assert "Look" in [each.label for each in of_kind(recording, "action")]
    assert colours_in(video(recording)) == ["red"]


def test_mistakes_are_refused_and_a_closed_page_is_named(project, shared):
    told = project.play(shared, "mistakes")
    assert told["codes"] == dict.fromkeys(told["codes"], "invalid_request")
    assert told["closed"] == "capture_unavailable"
    assert told["stopped"]["health"]["missing"][-1]["reason"] == "the page was closed"


@pytest.mark.long
def test_steps_go_on_after_the_daemon_that_it_started_has_died(project, fresh):
    assert project.play(fresh, "daemonDies") == {"result": 42, "stop": "daemon_unreachable"}


def test_no_timer_outlives_stop(project, shared, site):
    ticking = "<b id=n></b><script>setInterval(() => n.textContent++, 16)</script>"
    told = project.play(shared, "leftovers", url=site.add(FIELD + ticking))
    assert told["after"] <= told["before"]


def test_a_script_that_never_stops_its_recorder_still_ends(project, shared):
    told = project.play(shared, "neverStops")
    eventually(lambda: stored(shared, told).state == "interrupted")


@pytest.mark.long
def test_the_manuals_fixture_works_in_a_commonjs_playwright_project(project, shared, site):
    manual = (REPOSITORY / "docs/browser.md").read_text()
    (example,) = re.findall(r"```ts\n(.*?)```", manual, re.DOTALL)
    failing = 'test("fails", ({ recorder }) => recorder.step("Oops", () => JSON.parse("!")))'
    (project.path / "manual.spec.ts").write_text(example + failing)
    project.compile("--types", "node", "--noEmit", "manual.spec.ts")
    launch = launch_options()
    use = {
        "baseURL": site.add(f"{STYLE}<button>Pay</button>", path="/"),
        "launchOptions": {"executablePath": launch["executable_path"], "args": launch["args"]},
    }
    (project.path / "playwright.config.js").write_text(f"exports.use = {json.dumps(use)}")
    done = run(
        *(project.node, "node_modules/@playwright/test/cli.js", "test", "--reporter=json"),
        env=project.environment(shared),
        cwd=project.path,
        code=1,
    )
    specs = json.loads(done.stdout)["suites"][0]["specs"]
    passed, failed = (spec["tests"][0]["results"][0] for spec in specs)
    assert (passed["status"], passed["attachments"], failed["status"]) == ("passed", [], "failed")
    (reel,) = (each for each in failed["attachments"] if each["name"] == "reel")
    assert ffmpeg.decodes_cleanly(Path(reel["path"]))


def test_a_password_is_covered_in_the_encodings_that_a_page_repeats(project, shared, site):
    told = project.play(shared, "password", url=site.add(ECHOES), password=PASSWORD)
    seen = looks(stored(shared, told))
    # Less green than at first shows that the echoes were in the picture.
    assert not any(look.loud for look in seen) and 0.3 < seen[-1].green < 0.85
