"""What a highlights reel tells, and for how long. Nothing is drawn here."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapreel.review
from gapreel.features.reels import plan_highlights
from gapreel.features.reels.highlights import cards
from gapreel.features.reels.highlights.assertion import why_failed
from gapreel.features.reels.highlights.changes import Patch, by_importance
from gapreel.features.reels.highlights.verdict import FLAG_NAMES
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.model import Hole, read_timeline
from gapreel_sdk import results as r
from tests.features.reels.highlights.reviews import KINDS, holes, reviews, seconds, small_run
from tests.review.journals import FAIL, PASS, Written

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)


@pytest.fixture(scope="module")
def timeline(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("run"))


def cards_of(plan, kind):
    return [scene.card for scene in plan.scenes if type(scene.card) is kind]


def assert_whole(plan, review, lost, most_s):
    assert plan.scenes[0].reel_at == 0 and plan.reel_length <= most_s * 1000
    assert all(one.reel_end == other.reel_at for one, other in pairwise(plan.scenes))
    for scene in plan.scenes:
        characters = sum(len(text) for text in scene.card.texts if text.isascii())
        assert scene.reel_end - scene.reel_at >= max(1200, 400 + characters * 1000 / 25)

    poster, closing = plan.scenes[0].card, plan.scenes[-1].card
    assert poster.verdict == closing.verdict and poster.verdict.word == review.verdict.capitalize()
    told = Counter()
    for item in (item for card in cards_of(plan, cards.Verdict) for item in card.warnings):
        name, _, times = item.text.partition(" ×")
        counted = re.match(r"(\d+) (more )?hole", name)
        told["hole" if counted else name] += int(counted[1] if counted else times or 1)
    flags = Counter(FLAG_NAMES[flag.kind] for flag in review.flags)
    assert told == flags + Counter(hole=len(lost))

    if failed := [check for check in review.checks if check.result == "failed"]:
        shown = [card for card in cards_of(plan, cards.Checked) if card.result.word == "Failed"]
        assert shown and all(card.failing or card.command for card in shown)
        assert all(card.failing for card in shown) or not all(check.failing for check in failed)
    (tally,) = cards_of(plan, cards.Tally)
    assert tally.note.startswith(f"{len(plan.steps) - len(plan.placed)} of ")
    assert review.verdict == "passed" or "'good'" not in repr(plan.scenes)


@seeded
@given(reviews, holes, seconds)
def test_any_run_fits_and_keeps_its_flags_holes_and_failure(timeline, review, lost, most_s):
    plan = plan_highlights(replace(timeline, holes=lost), most_s, review=review)
    assert_whole(plan, review, lost, most_s)


def test_the_shortest_reel_has_room_for_the_worst_run(timeline):
    review = review_of(timeline, patch=True)
    review.verdict, review.asked = "failed", "Mend all of it " * 50
    review.flags = [r.Flag(kind=kind, message="Why " * 50) for kind in KINDS * 3][:20]
    review.checks = [review.checks[0].model_copy(update={"failing": ["test_" * 50]})]
    lost = [Hole(at, at, f"reason {at}") for at in range(100)]
    assert_whole(
        plan_highlights(replace(timeline, holes=lost), 10, review=review), review, lost, 10
    )
    review.flags[0] = r.Flag(kind="head_differs", message="The head differs. " + "How " * 200)
    plan = plan_highlights(replace(timeline, holes=lost), 30, review=review)
    assert plan.scenes[0].caption.startswith("The head differs. How")
    assert plan.scenes[-1].card.part == "Verdict"
    assert plan.reel_length <= 30_000


def test_every_kind_of_flag_has_a_short_name():
    source = "".join(
        path.read_text() for path in Path(gapreel.review.__file__).parent.rglob("*.py")
    )
    kinds = re.findall(r'Flag\(\s*kind="(\w+)"', source)
    assert kinds and set(kinds) <= set(FLAG_NAMES)


@settings(seeded, max_examples=40)
@given(reviews, seconds, st.lists(st.integers(0, 9000), min_size=40, max_size=40))
def test_a_voice_is_waited_for_or_left_out_and_changes_no_words(timeline, review, most_s, lengths):
    silent = plan_highlights(timeline, most_s, review=review)
    holds = {scene.id: ms for scene, ms in zip(silent.scenes, lengths, strict=False)}
    spoken = plan_highlights(timeline, most_s, review=review, holds=holds)
    assert_whole(spoken, review, [], most_s)
    for before, scene in zip(silent.scenes, spoken.scenes, strict=True):
        assert (scene.id, scene.card) == (before.id, before.card)
        assert scene.spoken in (before.spoken, "")
        assert not scene.spoken or scene.reel_end - scene.reel_at >= holds[scene.id]


def test_a_mended_test_is_told_in_order_with_its_steps_placed(timeline):
    plan = plan_highlights(timeline, 30)
    assert [scene.title for scene in plan.scenes] == [
        *["Recorded", "Failed earlier", "Changed src/cart.py", "Checked", "Not shown", "Verdict"]
    ]
    _, failed, changed, checked, skipped, _ = plan.scenes
    assert failed.card.failing == ("tests/test_cart.py::test_total",)
    assert failed.card.message == "assert 1 == 2"
    assert (checked.caption, checked.card.result.tone) == ("pytest: 7 passed", "good")
    assert skipped.caption == "Not shown: 20 file reads, 20 searches, 1 command"
    assert [(each.step.id, each.reel_at) for each in plan.placed] == [
        ("evt-001", failed.reel_at), ("evt-003", changed.reel_at), ("evt-004", checked.reel_at),
    ]  # fmt: skip


def test_a_failure_that_stands_is_the_check_that_is_shown(tmp_path):
    run = (
        Written(tmp_path).edit().shell("pytest", FAIL, 1).shell("ruff check", "All checks passed!")
    )
    run.close()
    (card,) = cards_of(plan_highlights(read_timeline(run.path), 10), cards.Checked)
    assert (card.heading, card.result.word) == ("Checked", "Failed")
    assert card.failing[0].endswith("test_total")


def test_a_turn_and_a_range_tell_only_their_own(tmp_path):
    run = Written(tmp_path).add(e.Asked, text="Mend the cart").shell("pytest", FAIL, 1)
    run.now_ms += 50
    run.add(e.Asked, text="Now the tax").edit("src/tax.py").shell("pytest", PASS).close()
    timeline = read_timeline(run.path)
    (turn,) = review_of(timeline, turn=2).turns

    def told(**part):
        return " ".join(scene.caption for scene in plan_highlights(timeline, 30, **part).scenes)

    assert all(words in told() for words in ("Mend the cart", "Now the tax", "test_total"))
    second = told(turn=2, window=(turn.start_ms, turn.end_ms + 1))
    assert "Now the tax" in second and "cart" not in second
    first = told(from_id="evt-001", to_id="evt-001")
    assert "test_total" in first and "tax" not in first and "Passed" not in first


def test_a_plain_command_that_failed_gives_its_test_and_its_message(tmp_path):
    run = Written(tmp_path).add(
        e.Marked, id="evt-001", note="Exited", severity="critical", source="run"
    )
    run.add(
        e.CommandEnded, start_ms=0, mark_id="evt-001", command="pytest", exit_code=1, output=FAIL
    )
    run.close()
    plan = plan_highlights(read_timeline(run.path), 30, hide=lambda text: text.replace("2", "two"))
    (card,) = cards_of(plan, cards.Checked)
    assert (card.failing, card.message) == (("tests/test_cart.py::test_total",), "assert 1 == two")


def test_an_empty_recording_still_has_a_poster_and_a_verdict(tmp_path):
    run = Written(tmp_path)
    run.close()
    plan = plan_highlights(read_timeline(run.path), 10)
    assert [scene.card.verdict for scene in plan.scenes] == [("Unchecked", "plain")] * 2


def changed(path, patch="@@ -1 +1 @@\n-a\n+b\n"):
    return r.ChangedFile(path=path, status="modified", added=30, removed=30, patch=patch)


def test_a_flagged_file_comes_first_and_a_lock_file_last(timeline):
    review = review_of(timeline)
    order = ["tests/test_tax.py", "src/tax.py", "tests/test_cart.py", "README.md", "uv.lock"]
    others = [changed(f"docs/page_{number}.md") for number in range(495)]
    review.changes.files = [*map(changed, order[::-1]), *others]
    review.flags = [r.Flag(kind="tests_removed", message="tests/test_tax.py lost a test.")]
    assert [file.path for file in by_importance(review) if file not in others] == order
    plan = plan_highlights(timeline, 30, review=review)
    diffs, (rest,) = cards_of(plan, cards.Diff), cards_of(plan, cards.Listing)
    assert diffs[0].path == order[0]
    assert rest.rest == f"and {500 - len(diffs) - len(rest.items)} more"


def test_a_diff_is_cropped_to_the_change_that_matters_with_its_words_marked(timeline):
    padding = "first_argument, " * 12
    patch = (
        "@@ -1,1 +1,3 @@\n+import os\n+import re\n x = 1\n"
        f"@@ -80,2 +82,2 @@\n     if ready:\n"
        f"-        pay({padding}low)\n+        pay({padding}high)\n"
    )
    card = Patch(changed("pay.py", patch), review_of(timeline)).card(2)
    assert [(row.sign, row.number) for row in card.rows] == [(" ", 82), ("-", 81), ("+", 83)]
    assert card.rows[0].text == "if ready:" and card.unshown == 58
    marked = [row.text[start:end] for row in card.rows for start, end in row.marks]
    assert marked == ["low", "high"]


def test_a_character_that_would_reorder_code_is_spelt_out(timeline):
    file = changed("auth.js", "@@ -1 +1 @@\n+if (role != 'user\u202e') {\n")
    assert Patch(file, review_of(timeline)).card(2).rows[0].text == "if (role != 'user<U+202E>') {"


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (
            "___ test_a ___\n>  f()\nE   KeyError: 'rate'\n___ test_b ___\nE   no",
            "KeyError: 'rate'",
        ),
        (
            "not ok 2 - test_a\n  error: |-\n    Differ\n  expected: 8\n  actual: 0",
            "expected 8, got 0",
        ),
        ("● test_a\n\n  Expected: \x1b[32m3\x1b[39m\n  Received: 4", "expected 3, got 4"),
        ("--- FAIL: test_a (0.00s)\n    cart_test.go:9: got 1, want 2", "got 1, want 2"),
        (
            "thread 'test_a' panicked at lib.rs:5:4:\nassertion failed\n left: 1\n right: 2",
            "1 is not 2",
        ),
        ("FAIL: test_a (Cart.test_a)\nTraceback\nAssertionError: 1 != 2", "1 != 2"),
        ("test_a FAILED\n___ test_b ___\nE   assert False", ""),
        ("___ test_a_lot ___\nE   assert False", ""),
    ],
)
def test_a_failure_gets_its_own_message_or_none(output, message):
    assert why_failed(output, ["tests/cart.py::test_a", "tests/cart.py::test_b"]) == message


def test_a_plain_command_that_failed_shows_its_last_output(tmp_path):
    run, ids = Written(tmp_path), {"trace_id": "0", "span_id": "0"}
    note = {"note": "sh exited with code 1", "severity": "critical", "source": "stream"}
    run.add(e.Marked, id="evt-001", **note, **ids)
    said = {"command": "sh deploy.sh", "output": "copying\n" * 40 + "boom\n"}
    run.add(e.CommandEnded, start_ms=0, mark_id="evt-001", exit_code=1, **said).close()
    (card,) = cards_of(plan_highlights(read_timeline(run.path), 10), cards.Checked)
    assert (card.command, card.result.word) == ("sh deploy.sh", "Failed")
    assert card.message.endswith("copying · boom")


@pytest.mark.parametrize("command", ["./deploy.sh", "npm test"])
def test_a_step_that_failed_with_no_named_test_shows_its_last_output(tmp_path, command):
    run = Written(tmp_path).shell(command, "no such bucket\n", 1)
    run.close()
    (card,) = cards_of(plan_highlights(read_timeline(run.path), 30), cards.Checked)
    assert card.message == "no such bucket"
