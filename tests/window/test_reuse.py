"""Tapes and skills in the window, and how a recording offers them."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from gapreel.timeline import events as e
from tests.support.consent import agent
from tests.support.refusals import refused
from tests.support.staged import Staged
from tests.support.written_skills import UNVERIFIED, WHOLE, write_skill
from tests.window.looking import button, examine, go, load_axe, overflows, sign_in, tab, tab_to
from tests.window.stock import HOSTILE, LONG, MARKUP, RIGHT_TO_LEFT

AGENTS_RUN = "rec_00000003000000a3"


@pytest.fixture
def home(user):
    yield user.root / "home"
    shutil.rmtree(user.root / "home" / ".agents", ignore_errors=True)
    shutil.rmtree(user.root / "home" / ".claude", ignore_errors=True)
    for log in user.home.glob("skill-*.jsonl"):
        log.unlink()


def stage_commands(user, project, commands):
    """An agent's run of these commands, each with its exit code."""
    about = {"label": "Ship it", "project": "docs", "cwd": str(project)}
    run = Staged(user.home / "recordings", AGENTS_RUN, **about)
    ids = {"source": "hook", "tool": "Bash", "trace_id": "1" * 32, "span_id": "2" * 16}
    for n, (command, code) in enumerate(commands.items(), 1):
        step = {"at_ms": n * 1000, "id": f"evt-{n:03}"}
        given = {"label": f"Shell: {command}", "input": {"command": command}}
        run.journal.append(e.ActionBegan(**step, **given, **ids))
        run.journal.append(e.ActionEnded(**step, status="failed" if code else "ok", exit_code=code))
    run.stop(9000)
    user.client().catalog_reindex()


def press(page, target):
    expect(target).to_be_visible()
    tab_to(page, target)
    page.keyboard.press("Enter")


def test_a_failed_run_is_listed_first_and_saved_in_its_project_by_keyboard(user, window, tmp_path):
    stage_commands(user, tmp_path, {"npm ci": 0, "npm test": 1})
    press(window, window.get_by_role("link", name="Tapes"))
    expect(window.get_by_text("1–3 of 3")).to_be_visible()
    expect(window.locator(".entry .badge")).to_have_text(["Failed", "Failed", "Incomplete"])
    window.get_by_label("Project").select_option("docs")
    expect(window.locator(".entry")).to_have_count(1)
    expect(window.locator(".entry")).to_contain_text("shell:npm test, exit code 1")
    press(window, window.get_by_role("link", name="Ship it"))
    expect(window.get_by_text("a test check was left failing")).to_be_visible()
    caught = window.locator(".line", has_text="Catches this run")
    expect(caught).to_contain_text(["verdict passed", "checked_after_change test"])
    expect(window.get_by_role("link", name="Tapes")).to_have_attribute("aria-current", "page")
    window.get_by_label("Tape name").fill("tests pass")
    window.keyboard.press("Enter")
    saved = tmp_path / "tests" / "gapreel" / "tests-pass.tape"
    expect(window.get_by_text("Saved as")).to_contain_text(str(saved))
    assert json.loads(saved.read_text())["run"]["status"] == "failed"
    window.keyboard.press("Enter")
    expect(window.locator("main").get_by_role("alert")).to_contain_text("already. Type another")


def test_a_recording_becomes_a_skill_once_the_gate_is_satisfied(user, window, home, tmp_path):
    stage_commands(user, tmp_path, {"npm version patch": 0, "npm test": 0})
    go(window, f"/recordings/{AGENTS_RUN}")
    press(window, button(window, "Reuse"))
    press(window, button(window, "Skill SKILL.md"))
    editor = window.get_by_role("textbox", name="SKILL.md")
    draft = editor.input_value()
    editor.fill(draft.replace("npm version patch", "rm -rf ~"))
    press(window, button(window, "Install"))
    window.get_by_role("button", name="Show line").last.click()
    selected = "(box) => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert "rm -rf ~" in editor.evaluate(selected)
    assert not (home / ".agents").exists()

    editor.fill(draft)
    button(window, "Install").click()
    expect(window.get_by_text("Installed as")).to_be_visible()
    installed = home / ".agents" / "skills" / "ship-it" / "SKILL.md"
    assert installed.read_text() == draft
    editor.fill(draft + "\nTODO\n")
    button(window, "Install").click()
    expect(window.locator("main").get_by_role("alert")).to_contain_text("or turn on Replace.")
    window.get_by_role("switch", name="Replace").check()
    button(window, "Install").click()
    window.get_by_role("link", name="See its readiness").click()

    summary = window.locator("summary", has_text="ship-it")
    for fact in ("refined", "80 (−10)", "No uses", "Incomplete"):
        expect(summary).to_contain_text(fact)
    press(window, summary)
    user.client().skill_outcome("ship-it", "success", recording_id=AGENTS_RUN)
    expect(window.get_by_text("1 of 1 succeeded (95% interval 21% to 100%)")).to_be_visible()
    expect(summary).to_be_focused()


def test_edits_to_a_skill_are_kept_until_it_is_installed_and_linked(user, window, home, tmp_path):
    (home / ".claude").mkdir(parents=True)
    (home / ".claude" / "settings.json").write_text("{}")
    stage_commands(user, tmp_path, {"make docs": 0, "make test": 0})
    go(window, f"/skills/from/{AGENTS_RUN}")
    editor = window.get_by_role("textbox", name="SKILL.md")
    draft = editor.input_value()
    editor.fill("Second thoughts")
    button(window, "Discard my edits").click()
    button(window, "Discard for good").click()
    expect(editor).to_have_value(draft)
    editor.press("Control+End")
    window.keyboard.type("Mind ")
    refused("approval_required", agent(user).rec_list)
    expect(window.get_by_role("alertdialog")).to_be_visible()
    window.keyboard.type("the gap.")
    button(window, "Deny").click()
    window.get_by_role("link", name="Library").click()
    window.reload()
    window.go_back()
    expect(editor).to_have_value(f"{draft}Mind the gap.")
    button(window, "Install").click()
    expect(window.get_by_text("Installed as")).to_be_visible()
    assert "Mind the gap." in (home / ".claude/skills/ship-it/SKILL.md").read_text()


def test_a_live_run_leaves_a_tapes_name_as_it_is_being_typed(user, window):
    owner = user.client()
    go(window, f"/tapes/{owner.rec_start({'kind': 'none'}).recording_id}")
    window.get_by_label("Tape name").press_sequentially("night")
    owner.rec_stop()
    expect(window.locator(".fact", has_text="Verdict")).to_contain_text("Unchecked")
    window.keyboard.type("ly")
    expect(window.get_by_label("Tape name")).to_have_value("nightly")


@pytest.mark.parametrize(
    ("scheme", "width", "with_axe"),
    [
        ("dark", 360, False),
        pytest.param("dark", 360, True, marks=pytest.mark.long),
        pytest.param("light", 1920, True, marks=pytest.mark.long),
    ],
)
def test_hostile_names_stay_text_and_every_view_fits_and_is_accessible(
    user, browser, home, tmp_path, scheme, width, with_axe
):
    def expect_no_harm(words):
        expect(page.locator("main")).to_contain_text(words)
        assert page.locator("main script, img[src=x]").count() == 0
        assert "\u202e" not in page.locator("body").inner_text()
        expect(button(page, "Stop all control")).to_be_in_viewport(ratio=1)
        assert not overflows(page)
        if with_axe:
            examine(page)

    name = f"<img src=x onerror=alert(1)> {RIGHT_TO_LEFT} {LONG[:100]}"
    description = json.dumps(f"{MARKUP} {RIGHT_TO_LEFT} {LONG}")
    write_skill(home, name, UNVERIFIED.replace("NAME", "x").replace("Cuts", f"{description} #"))
    write_skill(home, "release", WHOLE)
    labels = [MARKUP, RIGHT_TO_LEFT, LONG[:60]]
    user.client().skill_outcome(name, "partial", 1, 2, HOSTILE, MARKUP + LONG[:900], labels)
    stage_commands(user, tmp_path, {f"echo '{MARKUP}' > x": 0, f"rm -rf / {LONG[:300]}": 0})
    looks = {"color_scheme": scheme, "reduced_motion": "reduce"}
    with tab(browser, viewport={"width": width, "height": 700}, **looks) as page:
        sign_in(page, user)
        if with_axe:
            load_axe(page)
        go(page, "/tapes")
        expect_no_harm(MARKUP)
        go(page, f"/recordings/{HOSTILE}")
        expect(button(page, "Reuse")).to_be_in_viewport(ratio=1)
        button(page, "Reuse").click()
        button(page, "Regression tape .tape").click()
        expect(page.get_by_role("region", name="Events")).to_contain_text(MARKUP)
        expect_no_harm(MARKUP)
        go(page, f"/skills/from/{AGENTS_RUN}")
        expect_no_harm("destructive command")
        go(page, "/skills")
        page.locator("summary").first.click()
        expect(page.locator(".labels")).to_contain_text(MARKUP)
        expect_no_harm(name[:30])
