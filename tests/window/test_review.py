"""The review, at the head of a package's page and of the window's player."""

import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gapreel.features.evidence import Contents, index_html
from gapreel_sdk import results as r
from tests.formats.test_package import FROZEN
from tests.window.looking import (
    button,
    chosen_step,
    examine,
    load_axe,
    overflows,
    sign_in,
    step,
    tab,
    verdict,
)
from tests.window.stock import LONG, MARKUP, RIGHT_TO_LEFT, RUN, two_turns

PATCH = "@@ -7,3 +7,3 @@\n def late(days):\n-    return days > 14\n+    return days >= 14\n \n"
GREEN = {"light": "rgb(20, 112, 63)", "dark": "rgb(87, 207, 142)"}
# A diff's added lines are green by custom, and say nothing of the result.
GREEN_PARTS = """(green) => [...document.querySelectorAll("main *")].filter((each) => {
  const { color, backgroundColor } = getComputedStyle(each);
  return [color, backgroundColor].includes(green) && !each.closest(".diff, .tally");
}).length"""


def changed(path="fines.py", **fields):
    usual = {"status": "modified", "added": 1, "removed": 1, "patch": PATCH}
    return r.ChangedFile(path=path, **usual | fields)


def check(action_id="evt-005", **fields):
    usual = {"command": "pytest -q", "kind": "test", "result": "passed", "passed": 9}
    return r.Check(action_id=action_id, **usual | {"current": True, "run_by": "agent"} | fields)


def action(number, label, **fields):
    times = {"start_ms": number * 1000, "end_ms": number * 1000 + 500}
    usual = {"kind": "action", "status": "ok", "source": "stream", **times}
    return r.Event(id=f"evt-{number:03}", label=label, **usual | fields)


EVENTS = [
    action(1, "Read fines.py", aside=True),
    r.Event(kind="gap", start_ms=1500, end_ms=2000),
    action(2, "Search for overdue", aside=True, status="failed"),
    action(3, "Shell: pytest -q | tail", output="FAILED test_two_weeks"),
    action(4, "Edit fines.py", patch=PATCH),
    action(5, "Shell: pytest -q", output="9 passed in 0.02s"),
]
FAILED = check("evt-003", result="failed", passed=8, failed=1, failing=["test_two_weeks"])


def review(files=None, basis="git", notices=(), **fields):
    files = [changed()] if files is None else files
    usual = {
        "recording_id": "rec_0123456789abcdef",
        "verdict": "passed",
        "reason": "9 tests passed after the last change",
        "asked": "A book is late on its fourteenth day.",
        "answer": "Done, and the tests pass.",
        "changes": r.Changes(basis=basis, files=files, notices=list(notices)),
        "checks": [FAILED.model_copy(update={"current": False}), check()],
        "flags": [],
        "turns": [],
        "usage": r.Usage(input_tokens=12_000, output_tokens=340, cost_usd=0.0412),
    }
    return r.Review(**usual | fields)


LYING = review(
    verdict="doubtful",
    reason="test_two_weeks is gone",
    flags=[
        r.Flag(kind="tests_removed", message="test_two_weeks is gone.", action_id="evt-004"),
        r.Flag(kind="claim_contradicted", message="It says that all pass", action_id="evt-003"),
    ],
)


@pytest.fixture
def show(tmp_path):
    """Opens the page of a package that has this review, and no video."""

    def opened(page, review, **fields):
        own = {"review": review, "events": EVENTS, "reel": None, "frames": {}} | fields
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.html"
        path.write_text(index_html(Contents.read(FROZEN).model_copy(update=own)))
        page.goto(path.as_uri())
        expect(part(page, "Verdict")).to_be_visible()

    return opened


def part(page, name):
    return page.get_by_role("region", name=name, exact=True)


@pytest.mark.parametrize(("width", "height", "scheme"), [(1280, 800, "light"), (390, 844, "dark")])
def test_the_first_screen_says_what_was_asked_what_changed_and_whether_it_worked(
    browser, show, width, height, scheme
):
    with tab(browser, viewport={"width": width, "height": height}, color_scheme=scheme) as page:
        for shown, word in ((review(), "Passed"), (LYING, "Doubtful")):
            show(page, shown)
            expect(verdict(page)).to_have_text(word)
            words = [shown.reason, shown.asked, "fines.py", "days >= 14", "9 passed", shown.answer]
            for text in words + [flag.message for flag in shown.flags[1:]]:
                expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)
            assert bool(page.evaluate(GREEN_PARTS, GREEN[scheme])) == (word == "Passed")
            says = "Contradicted by the checks" if shown.flags else "its own claim"
            expect(part(page, "The agent says")).to_contain_text(says)
            expect(page.locator(".usage")).to_have_text("12,000 tokens in340 out$0.04")
            button(page, "5 steps").click()
            load_axe(page)
            examine(page)


def test_an_injected_fault_stands_under_the_verdict_and_leads_to_its_step(page, show):
    message = "`pytest <b>` was made to fail (timeout). The agent retried, and that worked."
    fields = {"kind": "timeout", "call": "pytest", "response": "retried", "message": message}
    show(page, review(faults=[r.LiveFault(action_id="evt-003", **fields)]))
    faults = page.get_by_role("list", name="Faults")
    expect(faults).to_contain_text(message.replace("`", ""))
    faults.get_by_role("button", name="See the step").click()
    expect(chosen_step(page)).to_contain_text("pytest -q | tail")


def test_nothing_but_a_current_pass_is_green(page, show):
    stale = [check(current=False)]
    for shown, word, tone, result in (
        (review(verdict="unchecked", checks=stale), "Unchecked", "doubtful", "Outdated"),
        (review([], verdict="unchecked", checks=[]), "Unchecked", "plain", "No test or other"),
        (review(verdict="failed", checks=[FAILED]), "Failed", "bad", "test_two_weeks"),
        (LYING, "Doubtful", "doubtful", "Passed, but in doubt"),
        (review(verdict="incomplete"), "Incomplete", "doubtful", "9 passed"),
        (review(verdict="new", checks=[check(result="unknown")]), "new", "doubtful", "unknown"),
    ):
        show(page, shown)
        button(page, "5 steps").click()
        expect(verdict(page)).to_have_text(word)
        expect(part(page, "Verdict")).to_have_class(f"verdict {tone}")
        expect(part(page, "Checked")).to_contain_text(result)
        assert page.evaluate(GREEN_PARTS, GREEN["light"]) == 0
    show(page, review(checks=[check(command="ruff check", current=False), check()]))
    expect(part(page, "Checked").locator(".good")).to_have_count(1)
    show(page, None, outcome="ok")
    expect(part(page, "Verdict")).to_contain_text("No verdict")
    assert page.evaluate(GREEN_PARTS, GREEN["light"]) == 0


def test_a_check_its_history_and_a_flag_lead_to_their_steps(page, show):
    show(page, LYING)
    details = part(page, "The step")
    expect(details).to_be_hidden()
    expect(part(page, "Checked").locator(".run")).to_have_count(1)
    button(page, "Output").click()
    expect(details.get_by_text("9 passed in 0.02s")).to_be_in_viewport()
    page.get_by_role("button", name="1 failed, 8 passed: test_two_weeks").click()
    expect(details.get_by_text("FAILED test_two_weeks")).to_be_in_viewport()
    expect(chosen_step(page).get_by_role("img")).to_have_accessible_name("Failed")
    expect(page.get_by_text(LYING.reason)).to_have_count(1)
    button(page, "See the step").first.click()
    expect(details.locator(".added")).to_have_text("+    return days >= 14")
    expect(details.locator(".added mark")).to_have_text("=")
    page.reload()
    expect(details.locator(".removed")).to_be_in_viewport()


def test_a_run_that_passed_does_not_hide_one_that_failed_in_the_same_step(page, show):
    show(page, review(verdict="failed", checks=[FAILED, check("evt-003")]))
    expect(part(page, "Checked").locator(".run")).to_contain_text("Failed")


def test_looks_and_notes_are_folded_and_a_short_wait_has_no_row(page, show):
    show(page, review(), health=r.Health(complete=True, missing=[]))
    button(page, "5 steps").click()
    expect(step(page, "")).to_contain_text(["2 looks and notes", "tail", "Edit", "pytest"])
    expect(step(page, "")).to_have_count(4)
    for rows in (6, 4):
        step(page, "2 looks and notes").click()
        expect(step(page, "")).to_have_count(rows)
    page.keyboard.press("f")
    expect(chosen_step(page)).to_contain_text("tail")
    page.keyboard.press("k")
    expect(chosen_step(page)).to_contain_text("Search for overdue")
    expect(step(page, "")).to_have_count(6)


def test_a_diff_is_its_patch_as_text_and_what_is_missing_is_said(page, show):
    tricky = "@@ -1,2 +1,2 @@\n--- a comment\n+++ a counter\n kept\n\\ No newline at end of file"
    files = [
        changed("query.sql", patch=tricky, status="renamed", old_path="old.sql"),
        changed(".env", patch=None, withheld="secrets"),
        changed("big.py", patch="@@ -0,0 +1,900 @@\n" + "+x\n" * 900, withheld="too_large"),
    ]
    show(page, review(files, "tools", ["2 more files are left out."]))
    changes = part(page, "Changed")
    assert changes.locator(".diff").inner_text() == tricky
    expect(changes.locator(".diff-line.removed")).to_have_attribute("data-number", "1")
    expect(changes.locator(".context")).to_have_attribute("data-number", "2")
    for words in ("old.sql → query.sql", "from the agent's own edits", "2 more files are left"):
        expect(changes).to_contain_text(words)
    changes.get_by_text(".env").click()
    expect(changes).to_contain_text("holds secrets, so only its name is shown")
    changes.get_by_text("big.py").click()
    expect(changes).to_contain_text("too large to be shown in full")
    for name in ("Show 500 of 501 more", "Show 1 more"):
        button(changes, name).click()
    expect(changes.locator(".diff-line.added")).to_have_count(901)


def test_thousands_of_files_checks_and_turns_are_built_only_when_asked_for(page, show):
    many = range(5000)
    checks = [check(command=f"pytest {n % 2500}") for n in many] + [FAILED]
    turns = [r.Turn(turn=n + 1, asked=f"Task {n}", verdict="passed") for n in many]
    show(page, review([changed(f"{n}.py") for n in many], checks=checks, turns=turns))
    expect(part(page, "Changed")).to_contain_text("5,000 files")
    expect(part(page, "Checked").locator(".run").first).to_contain_text("Failed")
    assert page.locator(".parts *").count() < 1500
    button(page, "Show 500 of 4,988 more").click()
    expect(part(page, "Changed").get_by_text("511.py")).to_be_visible()


def test_recorded_words_stay_text_and_long_ones_are_clamped_until_opened(browser, show):
    text = f"{MARKUP} {RIGHT_TO_LEFT} {LONG} The end."
    hostile = review(
        [changed(text[:300], patch=f"@@ {MARKUP}\n-{text}\n+{text}!")],
        notices=[text[:300]],
        reason=text,
        asked=text,
        answer=text,
        checks=[check(command=text, result="unknown", summary=text, failing=[text])],
        flags=[r.Flag(kind=MARKUP, message=text + "!", action_id=MARKUP)],
    )
    with tab(browser, viewport={"width": 390, "height": 844}) as page:
        show(page, hostile)
        page.locator("summary").click()
        expect(page.locator(".diff-line.added")).to_contain_text(MARKUP)
        for name in ("Asked", "The agent says"):
            assert part(page, name).bounding_box()["height"] < 150
            button(part(page, name), "Show all").click()
            expect(part(page, name)).to_contain_text("The end.")
        assert page.locator("main script, img[src=x]").count() == 0
        assert "\u202e" not in page.locator("body").inner_text()
        assert not overflows(page)


def expect_both_turns(page):
    """Ends with the first turn chosen."""
    expect(verdict(page)).to_have_text("Failed")
    expect(part(page, "Asked").get_by_role("listitem")).to_contain_text(
        ["PassedFine from day 14", "FailedRaise the cap"]
    )
    expect(part(page, "The agent says")).to_contain_text("Contradicted")
    button(page, "Output").click()
    expect(chosen_step(page).get_by_role("img")).to_have_accessible_name("Failed")
    expect(part(page, "The step")).to_contain_text("assert 30 == 20")
    step(page, "fines.py").last.click()
    expect(part(page, "The step").locator(".added")).to_have_text("+CAP = 30")
    page.get_by_label("Turn").select_option("1")
    expect(verdict(page)).to_have_text("Passed")
    expect(part(page, "Changed").locator(".diff-line.added")).to_have_text("+days >= 14")
    expect(part(page, "Asked")).not_to_contain_text("Raise the cap")


@pytest.mark.long
def test_a_turn_is_reviewed_and_exported_by_itself(user, page, tmp_path):
    owner = user.client()
    recording_id = owner.rec_import(two_turns(tmp_path / "run.jsonl")).recording_id
    expect_both_turns(sign_in(page, user, recording_id))
    button(page, "Export").click()
    with page.expect_download() as coming:
        page.get_by_role("button", name="Package of turn 1").click()
    with zipfile.ZipFile(coming.value.path()) as archive:
        timeline = archive.read("timeline.json")
    assert json.loads(timeline)["review"]["verdict"] == "passed"
    assert b"Raise the cap" not in timeline
    page.goto(
        Path(owner.rec_export(recording_id, package=True).package_path, "index.html").as_uri()
    )
    expect_both_turns(page)


def test_a_live_review_is_marked_so_far_and_is_not_asked_for_with_each_refresh(user, page):
    owner, asked = user.client(), []
    recording_id = owner.rec_start({"kind": "none"}).recording_id
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    page.add_init_script("performance.now = () => 0")
    sign_in(page, user, recording_id)
    expect(verdict(page)).to_have_text("Unchecked so far")
    for name in ("Plan", "Build"):
        owner.rec_mark(name)
        expect(step(page, name)).to_be_visible()
    assert asked.count("rec_review") == 1
    owner.rec_mark("The disk is full", severity="critical")
    page.evaluate("performance.now = () => 6000; null")
    expect(verdict(page)).to_have_text("Failed so far")
    owner.rec_stop()
    expect(verdict(page)).to_have_text("Failed")


def test_a_review_that_cannot_be_had_says_why_and_leaves_the_player(user, page):
    page.route("**/rec_review", lambda x: x.continue_(post_data={"recording_id": RUN, "turn": 9}))
    expect(verdict(sign_in(page, user, RUN))).to_have_text("No verdict")
    expect(part(page, "Verdict")).to_contain_text("turn")
    expect(page.locator("video")).to_be_visible()
