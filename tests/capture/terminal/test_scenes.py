"""The transcript as it is drawn from a journal."""

import random
import re

import pytest

from gapreel.capture.terminal import scenes, theme
from gapreel.recording.footage import Footage
from gapreel.timeline import events as e
from gapreel.timeline.model import Moment
from tests.capture.terminal.viewer import lines_of, text_of
from tests.support.texts import Written

FAILED = (
    "FF.\n=== short test summary info ===\nFAILED tests/test_cart.py::test_total - assert 3 == 4\n"
    "FAILED tests/test_cart.py::test_empty - KeyError\n2 failed, 1 passed in 0.31s\n"
)
NOISE = "".join(f"Coverage of file {n} was written\n" for n in range(9))


@pytest.fixture
def written(tmp_path):
    return Written(tmp_path)


def last_scene(written, at_ms=100):
    with Footage(written.folder, written.stop(at_ms)) as footage:
        return footage.scenes.at(Moment(at_ms))


def rows(scene):
    return [re.sub(" {9,}.*", "", line) for line in lines_of(scene)]


def inks(scene):
    return [row[-1][1].ink for row in scene.body[1:]]


def edit(written, old, new, path="cart.py", status="ok", output="The file has been updated"):
    words = {"file_path": path, "old_string": old, "new_string": new}
    written.step(5, f"Edit: {path}", output, status, kind="edit", input=words)


def test_an_edit_shows_its_hunk_in_colour(written):
    edit(written, "    if a:\n        b()\n    c()", "    if a:\n        d()\n    c()")
    scene = last_scene(written)
    assert rows(scene)[1:] == ["  │   if a:", "  │ -     b()", "  │ +     d()", "  │   c()"]
    assert inks(scene) == [theme.QUIET, theme.RED, theme.GREEN, theme.QUIET]


def test_a_long_hunk_shows_both_sides_and_counts_the_rest(written):
    edit(written, *("\n".join(f"{side} {n}" for n in range(30)) for side in ("old", "new")))
    shown = rows(last_scene(written))
    assert [shown[1], shown[7], shown[-1]] == [
        "  │ - old 0",
        "  │ + new 0",
        "  │ … 48 more changed",
    ]


def test_a_refused_edit_and_a_store_of_secrets_show_no_hunk(written):
    edit(written, "a", "b", status="failed", output="No such text")
    edit(written, "PORT=1", "PORT=2", path=".env", output="Updated")
    assert rows(last_scene(written))[1::2] == ["  │ No such text", "  │ Updated"]


def test_a_check_shows_its_failing_names_and_its_summary_wherever_they_were_printed(written):
    written.shell(5, "pytest -q; coverage xml", FAILED + NOISE, "failed")
    assert rows(last_scene(written))[1:] == [
        "  │ ✗ tests/test_cart.py::test_total",
        "  │ ✗ tests/test_cart.py::test_empty",
        "  │ 2 failed, 1 passed in 0.31s",
    ]


@pytest.mark.parametrize(
    ("command", "is_green"),
    [("pytest -q", True), ("cat old.log", False), ("pytest -q >/dev/null; cat old.log", False)],
)
def test_only_a_pass_that_the_review_believes_is_green(written, command, is_green):
    written.shell(5, command, "...\n3 passed in 0.10s\n")
    scene = last_scene(written)
    assert rows(scene)[-1] == "  │ 3 passed in 0.10s"
    assert (theme.GREEN in inks(scene)) == is_green


def test_a_step_that_fails_after_its_tests_passed_shows_why(written):
    written.shell(5, "pytest -q && ./ship", "...\n3 passed in 0.10s\nship: no key\n", "failed")
    assert "  │ ship: no key" in rows(last_scene(written))


def test_prompts_omissions_and_quiet_lines_stand_in_their_places(tmp_path):
    written = Written(tmp_path, "transcript", "codex")
    written.add(e.Asked(at_ms=0, text="Mend the cart"))
    written.quiet(2, 0, "1%")
    written.shell(5, "ls")
    written.quiet(8, 0, "99%")
    for end_ms in (9, 20):
        written.add(e.Missed(at_ms=9, end_ms=end_ms, reason="a call was left out by the setting x"))
    scene = last_scene(written)
    assert list(filter(None, rows(scene))) == [
        *("> Mend the cart", "  99%", "✓ Shell: ls", "◆ a call was left out by the setting x")
    ]
    assert [*map(text_of, scene.title)] == ["job", "codex"]


def test_a_step_that_began_long_before_still_ends_with_its_children_indented(written):
    survey = written.begin(0, "Task: survey")
    for n in range(200):
        written.step(n, f"Read: {n}", status="ok" if n else "failed", parent_id=survey)
    written.end(300, survey, "report")
    with Footage(written.folder, written.stop(300)) as footage:
        during, ended = (footage.scenes.at(Moment(at_ms)) for at_ms in (250, 300))
    assert [*map(text_of, during.status)] == ["● Task: survey", "201 steps · 1 failed"]
    assert rows(ended)[-3:] == ["  ✓ Read: 199", "✓ Task: survey", "  │ report"]


def test_a_scene_reads_only_what_is_in_view_and_is_the_same_however_it_is_reached(
    written, monkeypatch
):
    for n in range(2000):
        written.shell(n, f"echo {n}", f"{n}\n" * (n % 3))
    timeline, read = written.stop(2000), []
    real = scenes.read_line_at
    monkeypatch.setattr(scenes, "read_line_at", lambda *given: read.append(1) or real(*given))
    with Footage(written.folder, timeline) as footage:
        late = footage.scenes.at(Moment(1990))
        assert len(read) < 70 and len(late.body) == 26
        for at_ms in random.Random(1).sample(range(2000), 10):
            footage.scenes.at(Moment(at_ms))
        assert footage.scenes.at(Moment(1990)) == late
