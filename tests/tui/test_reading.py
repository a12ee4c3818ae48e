import re
import shutil
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from gapreel.tui.dialogs import KEYS
from gapreel.tui.drawing import fit, inert
from gapreel.tui.looks import patch_lines
from gapreel.tui.pager import wrapped
from tests.support.written_skills import write_skill
from tests.tui.driving import in_a_loop, opened


@in_a_loop
async def test_the_library_is_searched_and_filtered_by_the_daemon(user):
    async with opened(user) as tui:
        await tui.sees("✓ passed", "! doubtful", "? unchecked", "PASSED: 3 tests passed")
        assert "doubtful" not in tui.green
        assert "✓ passed" in tui.green
        await tui.press("/", *"tail")
        await tui.sees("Run cheated", "1 of 1", "DOUBTFUL", without=["Run mended"])
        await tui.press("/", "q")
        await tui.sees("tail/q", "No recordings match.")
        await tui.press("escape")
        await tui.sees("1 of 3")
        await tui.press("v", "G", "enter")
        await tui.sees("passed · 1 of 1", "Run mended")
        await tui.press("P")
        await tui.sees("Every project", "lab", "shop")
        await tui.press("j", "enter")
        await tui.sees("passed · lab", "No recordings match.")
        await tui.press("escape")
        await tui.sees("1 of 3")
        await tui.is_on("Run mended")


@in_a_loop
async def test_a_doubtful_run_has_no_green_and_its_flag_leads_to_the_step(user):
    async with opened(user, user.ids["cheated"]) as tui:
        await tui.sees("DOUBTFUL", "passed  python -m unittest", "The agent's own words:")
        assert not tui.green
        await tui.press("enter")
        await tui.is_on("Edit: test_cart.py")
        await tui.sees("-    def test_never_negative")
        await tui.press("n")
        await tui.is_on("✗ Shell: python -B -m unittest")
        await tui.sees("AssertionError: -4 != 0")
        await tui.press("G", "k")
        await tui.sees("Ran 2 tests")
        assert not tui.green
        await tui.press("escape")
        await tui.is_on("1 Review")


@in_a_loop
async def test_a_turn_has_its_own_verdict_and_diff(user):
    async with opened(user, user.ids["mended"], size=(80, 24)) as tui:
        await tui.sees("PASSED", "t turn")
        await tui.press("enter")
        await tui.sees("3 +    return max(0, sum(prices) - coupon)")
        await tui.press("t", "j", "enter")
        await tui.sees("FAILED (turn 1)", "No change was seen.")
        await tui.press("5")
        await tui.sees("verdict=passed")


@in_a_loop
async def test_the_mouse_chooses_rows_links_and_tabs(user):
    async def click(text):
        await tui.sees(text)
        y, row = next((y, row) for y, row in enumerate(tui.text.split("\n")) if text in row)
        await tui.pilot.click(offset=(row.index(text), y))

    async with opened(user) as tui:
        await click("Run cheated")
        await click("test_cart.py  +0 -3")
        await tui.is_on("2 Diff")
        await click("3 Steps")
        await tui.is_on("Read: test_cart.py")


@in_a_loop
async def test_recorded_text_stays_text_in_every_view(user):
    async with opened(user, user.ids["tricky"]) as tui:
        for tab in "123":
            await tui.press(tab)
            await tui.is_on(f" {tab} ")
            await tui.sees("[bold red]a[/] [@click=app.quit]b[/]", "[/nothing]")
            assert not re.search("[\x00-\x09\x0b-\x1f\u202e\u2066]", tui.text)
            assert not tui.styled(lambda style: "@click" in style.meta)


@in_a_loop
async def test_tapes_and_skills_lead_to_their_recording_or_say_that_it_is_gone(user, monkeypatch):
    monkeypatch.chdir(user.cwd)
    source = user.ids["mended"]
    user.data("tape", "save", source, "--name", "a-whole")
    user.data("tape", "save", source, "--name", "b-fork", "--fault", "timeout")
    (user.cwd / "tests/gapreel/c-broken.tape").write_text("{")
    user.data("skill", "distill", source, "--name", "mend")
    user.client().skill_outcome("mend", "failure", recording_id=user.ids["cheated"], note="Oops")
    write_skill(Path(user.env["HOME"]), "release")
    async with opened(user, size=(150, 60)) as tui:
        await tui.press("2")
        await tui.sees("✗ invalid", "verdict=passed", f"✓ passed  Run mended  ({source})")
        assert "Run cheated" not in tui.text
        await tui.press("j")
        await tui.sees("was given the fault timeout", source)
        await tui.press("enter", "enter")
        await tui.sees("PASSED: 3 tests passed")
        await tui.press("escape", "3")
        await tui.sees(source, "failure  Oops", "! doubtful  Run cheated", "of 100", "name: mend")

        folder = user.home / "recordings" / source
        shutil.copytree(folder, user.root / "kept")
        try:
            user.client().rec_delete(source)
            await tui.sees(f"{source} is gone")
            await tui.press("j")
            await tui.sees("No recording is known to be its source.", "npm version {{version}}")
            await tui.press("2")
            await tui.sees("Its recording is gone")
        finally:
            shutil.copytree(user.root / "kept", folder, dirs_exist_ok=True)
            user.client().catalog_reindex()


def test_the_reference_has_every_key():
    page = (Path(__file__).parents[2] / "docs/reference/tui.md").read_text()
    for keys in (keys for place in KEYS.values() for keys in place):
        assert f"| {' '.join(f'`{key}`' for key in keys.split())} |" in page


def test_a_patch_has_the_numbers_of_its_files_lines():
    patch = "@@ -7,3 +9,3 @@\n a\n-b\n+c\n\\ No newline at end of file\n d\n"
    assert [line.heading.strip() for line in patch_lines(patch)] == ["", "9", "8", "10", "", "11"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab 語é\u0301😀\x1b\u202e\t", max_size=200), st.integers(8, 40))
def test_wrapping_loses_nothing_and_keeps_to_the_width(text, width):
    parts = list(wrapped(inert(text), width))
    assert "".join(parts) == inert(text)
    assert max(map(cell_len, parts)) <= width
    assert cell_len(fit(text, width)) == width
