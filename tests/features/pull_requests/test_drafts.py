"""Which turns a pull request's comment tells of, and what it says of them."""

import json
import re
import shutil
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image

from gapreel.timeline import events as e
from gapreel_sdk import GapreelError
from tests.features.evidence.test_hostile import PARSERS
from tests.features.pull_requests.shop import BREAK, COMMIT, COUPON, FIX, TAX, TEST, Shop
from tests.review.scenarios import edits
from tests.support.install import Install
from tests.support.staged import Staged

ASK = "Fix the total"
MAGENTA = np.array([255, 0, 255, 255])


@pytest.fixture(scope="module")
def drafting(tmp_path_factory):
    install = Install(tmp_path_factory.mktemp("drafts"))
    with install, install.start().http() as install.hooks:
        yield install


@pytest.fixture
def shop(drafting, tmp_path):
    return Shop(drafting, tmp_path / "shop")


def prompts(draft):
    return [turn.asked for turn in draft.review.turns]


def stat(draft):
    return {file.path: (file.added, file.removed) for file in draft.review.changes.files}


def assert_green(draft, *asked):
    assert (draft.verdict, draft.head_differs) == ("passed", None), draft.markdown
    assert prompts(draft) == list(asked)
    assert draft.markdown.startswith("### ✅ Passed")


def assert_differs(draft, how):
    assert draft.verdict in ("unchecked", "doubtful"), draft.markdown
    assert re.search(how, draft.head_differs or ""), draft.markdown
    heading, details = draft.markdown.split("\n\n")[:2]
    assert "The head " in heading
    assert details.startswith("> **How:** ")
    assert "✅" not in draft.markdown


def test_exactly_what_was_checked_stays_green_however_it_is_committed(shop):
    shop.by_hand("touch .DS_Store notes.md")
    session = shop.session().turn(ASK, TEST, FIX, TEST)
    with pytest.raises(GapreelError, match="no commit beyond its base"):
        shop.draft()
    shop.by_hand("git commit -qam Fix")
    assert_green(shop.draft(), ASK)
    session.turn("Raise the tax", TAX, TEST, "git commit -qam Tax", says="All tests pass.")
    for rewrite in (
        "git commit -q --amend -m Reworded",
        "git reset -q --soft main && git commit -qm Squashed",
        "echo More >> README.md && git commit -qam Prose",
    ):
        shop.by_hand(rewrite)
        assert_green(draft := shop.draft(), ASK, "Raise the tax")
    assert stat(draft) == {"README.md": (1, 0), "shop/cart.py": (1, 1), "shop/tax.py": (1, 1)}
    assert [(part.recording_id, part.turns) for part in draft.parts] == [(session.id, [1, 2])]


def test_nothing_of_other_turns_is_in_the_comment_the_reel_or_the_package(shop):
    session = shop.session()
    shop.by_hand("echo More >> README.md")
    session.turn("PRIVATE question", "cat shop/tax.py", says="PRIVATE answer")
    shop.by_hand(COMMIT)
    session.turn("PRIVATE attempt", r"sed -i 's/\[1:\]/[2:]  # PRIVATE/' shop/cart.py", TEST)
    session.turn("PRIVATE undoing", "git checkout -q -- .")
    session.turn(ASK, FIX, TEST, COMMIT)
    session.turn(
        "PRIVATE branch", "git switch -qc other main", "echo PRIVATE=1 > shop/x.py", COMMIT
    )
    session.turn("PRIVATE return", "git switch -q fix")
    session.turn("PRIVATE second attempt", BREAK, TEST)
    session.turn("PRIVATE second undoing", "git checkout -q -- .")
    session.turn("Round it", "echo 'ROUNDING = 2' >> shop/cart.py", says="Rounded.")
    session.turn("PRIVATE question with a check", "echo PRIVATE", TEST, says="PRIVATE answer")
    shop.by_hand(COMMIT)
    session.turn("PRIVATE leftover", "echo PRIVATE=2 >> shop/tax.py")
    draft = shop.draft(reel=True)
    assert_green(draft, ASK, "Round it")
    assert (draft.parts[0].turns, draft.review.answer) == ([4, 9, 10], "Rounded.")
    assert stat(draft) == {"README.md": (1, 0), "shop/cart.py": (2, 1)}
    assert "PRIVATE" not in draft.model_dump_json()
    made = [path for path in Path(draft.reel.path).parent.rglob("*") if path.is_file()]
    assert {"reel.mp4", "timeline.json", "index.html"} <= {path.name for path in made}
    assert [path for path in made if b"PRIVATE" in path.read_bytes()] == []
    assert shop.draft(reel=True).reel == draft.reel
    shop.by_hand("git checkout -q -- . && git switch -q other")
    assert prompts(shop.draft()) == ["PRIVATE branch"]


def test_a_failure_that_another_agent_mends_in_another_work_tree_is_mended(shop):
    first = shop.work("Raise the tax, please", TAX, TEST, COMMIT)
    assert shop.draft().verdict == "failed"
    shop.by_hand("git switch -q main")
    other = shop.beside("git worktree add -q {} fix")
    second = other.run_codex("Mend the total", edits.FIX, TEST)
    other.by_hand(COMMIT)
    clone = other.beside("git clone -q . {}")
    assert_green(clone.draft(base="main"), "Raise the tax, please", "Mend the total")
    draft = other.draft(reel=True)
    assert [part.agent for part in draft.parts] == ["claude-code", "codex"]
    assert [check.result for check in draft.review.checks] == ["failed", "passed"]
    assert str(shop.folder.parent) not in draft.markdown
    assert draft.parts[0].recording_id == first.id
    shop.install.data("rec", "delete", second)
    assert not Path(draft.reel.path).exists()


def test_a_test_that_one_session_removed_is_flagged_after_the_next_passes(shop):
    shop.work("Make it pass", "sed -i '/def test_total/,+2d' tests/test_cart.py", TEST, COMMIT)
    last = shop.work("Raise the rate", TAX, TEST, COMMIT)
    draft = shop.draft()
    assert (draft.verdict, draft.head_differs) == ("doubtful", None)
    assert [flag.kind for flag in draft.review.flags] == ["tests_removed"]
    assert_differs(shop.draft(recording_id=last.id), "1 commit that this recording did not make")


MAIN_MOVES = "git switch -q main && {} && git commit -qam Main && git switch -q fix"
TOUCH_CART = "echo 'CURRENCY = 1' >> shop/cart.py"


@pytest.mark.parametrize(
    ("before", "steps", "after", "how"),
    [
        ("true", [COMMIT], f"{BREAK} && {COMMIT}", "Changed since the checks: `shop/cart.py`"),
        ("true", [], f"{TOUCH_CART} && {COMMIT}", "Changed since the checks: `shop/cart.py`"),
        ("true", [], f"chmod +x shop/cart.py && {COMMIT}", "Changed since the checks"),
        ("true", [], "git commit -qm Part shop/cart.py", "not committed: `shop/tax.py`"),
        ("echo x=1 > shop/own.py", ["git commit -qam Work"], "true", "Already.*`shop/own.py`"),
        (
            f"{COUPON} && git add -A",
            [],
            "git commit -qm W shop/cart.py shop/tax.py",
            "Already.*coup",
        ),
        (
            "true",
            [COMMIT],
            f"{MAIN_MOVES.format(TOUCH_CART)} && git rebase -q main",
            "Rebased.*cart",
        ),
        ("true", [COMMIT], f"{MAIN_MOVES.format(COUPON)} && git merge -q main", "merged.*coupons"),
        (f"{COUPON} && {COMMIT}", [COMMIT], "true", "1 commit that no recording made|did not make"),
    ],
    ids="later touched-up mode partly untracked staged rebased merged earlier".split(),  # noqa: SIM905
)
def test_a_head_that_is_not_what_was_checked_is_said_first(shop, before, steps, after, how):
    shop.by_hand(before)
    shop.work(ASK, FIX, TAX, TEST, *steps)
    shop.by_hand(after)
    assert_differs(draft := shop.draft(), how)
    assert prompts(draft) == [ASK]
    assert_differs(shop.draft(recording_id=draft.parts[0].recording_id), how)


def test_checks_after_a_rebase_make_it_green_and_a_later_failure_red(shop):
    session = shop.session().turn(ASK, FIX, TEST, COMMIT)
    shop.by_hand(MAIN_MOVES.format(TOUCH_CART))
    session.turn("Rebase and test", "git rebase -q main", TEST)
    assert_green(draft := shop.draft(), ASK)
    assert stat(draft) == {"shop/cart.py": (1, 1)}
    session.turn("Test the rest too", f"{TEST} tests.test_cart tests.missing")
    assert shop.draft().verdict == "failed"


def test_an_edit_by_hand_between_two_sessions_outdates_the_checks(shop):
    shop.work(ASK, FIX, TEST)
    shop.by_hand(TOUCH_CART)
    shop.work("Round and commit", "echo 'ROUNDING = 2' >> README.md", COMMIT)
    assert_differs(draft := shop.draft(), "`shop/cart.py`")
    assert [check.current for check in draft.review.checks] == [False]


def test_an_edit_by_hand_does_not_hide_the_turn_before_it(shop):
    session = shop.session().turn(ASK, FIX)
    shop.by_hand(TOUCH_CART)
    session.turn("Round it", "echo 'ROUNDING = 2' >> shop/cart.py", TEST, COMMIT)
    assert_green(shop.draft(), ASK, "Round it")


def test_the_head_on_github_may_be_behind_ahead_or_merged_for_a_trial(shop):
    session = shop.session().turn(ASK, FIX, TEST, COMMIT)
    pushed = shop.by_hand("git rev-parse HEAD")
    session.turn("Raise the tax", TAX, TEST, COMMIT)
    head = shop.by_hand("git rev-parse HEAD")
    draft = shop.draft(head=pushed, commits=[pushed], reel=True)
    assert_differs(draft, "lacks 1 commit not yet pushed, with `shop/tax.py`")
    told = json.loads((Path(draft.reel.path).parent / "package/timeline.json").read_text())
    assert told["reel"]["scenes"][0]["title"] == "This pull request"
    assert told["review"]["verdict"] == "unchecked"
    assert_differs(shop.draft(head="1" * 40, commits=[pushed, head, "1" * 40]), "never fetched")

    shop.by_hand(MAIN_MOVES.format(COUPON), "git switch -q --detach main", "git merge -q fix")
    assert_green(draft := shop.draft(head=head, commits=[pushed, head]), ASK, "Raise the tax")
    assert set(stat(draft)) == {"shop/cart.py", "shop/tax.py"}
    shop.by_hand("git branch trial")
    runner = shop.beside(f"git clone -q --depth 1 -b trial file://{shop.folder} {{}}")
    runner.by_hand("git switch -q --detach")
    ran = runner.work("Check this pull request", TEST)
    asked = {"head": head, "commits": [pushed, head], "base": "main"}
    assert_green(runner.draft(recording_id=ran.id, **asked), "Check this pull request")
    with pytest.raises(GapreelError, match="fetch-depth"):
        runner.draft(**asked)


def test_a_branch_that_is_stacked_on_the_pull_request_stays_private(shop):
    session = shop.session().turn(ASK, FIX, TEST, COMMIT)
    head = shop.by_hand("git rev-parse HEAD")
    session.turn("PRIVATE next thing", "git switch -qc next", TAX, TEST, COMMIT)
    assert_green(shop.draft(head=head, commits=[head]), ASK)
    assert prompts(shop.draft(base="fix")) == ["PRIVATE next thing"]
    shop.by_hand("git switch -q fix", COUPON, COMMIT, "git switch -q next")
    assert_green(shop.draft(head=head, commits=[head]), ASK)


SECRET_WORK = "seq -f 'PRIVATE_%g = 1' 5 > shop/private.py"
AWAY = ["git switch -qc other main", SECRET_WORK, f"{TEST} tests.PRIVATE", COMMIT]
BACK = "git switch -q fix"
long = partial(pytest.param, marks=pytest.mark.long)


def assert_nothing_private(draft):
    assert "private" not in draft.model_dump_json().lower(), draft.markdown
    assert bool(draft.reel) == bool(draft.review.checks)
    made = Path(draft.reel.path).parent.rglob("*") if draft.reel else ()
    assert [path for path in made if path.is_file() and b"PRIVATE" in path.read_bytes()] == []


@pytest.mark.parametrize(
    "steps",
    [
        [COMMIT, *AWAY],
        ["git commit -qam Fix", SECRET_WORK],
        long([COMMIT, *AWAY, BACK]),
        long([COMMIT, f"{AWAY[0]}; {SECRET_WORK}; {COMMIT}; {BACK}"]),
        long([f"{COMMIT}; {AWAY[0]}; {SECRET_WORK}; {COMMIT}"]),
    ],
    ids=["leaves", "stays", "returns", "returns in one step", "leaves in one step"],
)
def test_a_turn_that_only_commits_this_work_before_it_does_other_work_is_not_told(shop, steps):
    shop.session().turn(ASK, FIX, TEST).turn("PRIVATE next thing", *steps, says="PRIVATE")
    shop.by_hand(BACK)
    assert_green(draft := shop.draft(reel=True), ASK)
    assert_nothing_private(draft)


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([FIX, TEST, COMMIT, *AWAY, BACK], "passed"),
        ([TAX, TEST, COMMIT, AWAY[0], FIX, SECRET_WORK, TEST, COMMIT], "failed"),
        long([*AWAY, BACK, FIX, TEST, COMMIT], "passed"),
        long([TAX, COMMIT, AWAY[0], FIX, TEST, COMMIT], "unchecked"),
    ],
)
def test_a_turn_on_two_branches_is_told_only_by_its_checks_on_this_one(shop, steps, verdict):
    shop.work("Do this, and the PRIVATE thing", *steps, says="PRIVATE")
    shop.by_hand(BACK)
    draft = shop.draft(reel=True)
    assert (draft.verdict, draft.head_differs) == (verdict, None), draft.markdown
    assert "1 turn that worked on another" in draft.markdown
    assert_nothing_private(draft)


def test_work_that_is_begun_on_main_is_told_though_its_turn_goes_back_there(shop):
    shop.by_hand("git switch -q main")
    shop.work(ASK, FIX, f"{BACK} && {TOUCH_CART}", TEST, COMMIT, "git switch -q main")
    shop.by_hand(BACK)
    assert_green(shop.draft(), ASK)


def test_checks_that_pass_on_main_afterwards_are_not_this_branchs(shop):
    shop.by_hand(FIX, COMMIT, "git branch -f main")
    shop.work(ASK, BREAK, COMMIT, "git switch -q main", TEST)
    shop.by_hand(BACK)
    assert ((draft := shop.draft()).verdict, draft.review.checks) == ("unchecked", [])


def test_what_github_has_and_was_not_fetched_brings_in_no_other_branch(shop):
    session = shop.session().turn("PRIVATE release", "git switch -qc release", FIX, TEST, COMMIT)
    session.turn(ASK, "git switch -qC fix", TOUCH_CART, TEST, COMMIT)
    head, unknown = shop.by_hand("git rev-parse HEAD"), "1" * 40
    moved_on = {"base": "2" * 40, "base_name": "release"}
    assert_green(draft := shop.draft(head=head, commits=[head], **moved_on), ASK)
    assert stat(draft) == {"shop/cart.py": (1, 0)}
    with pytest.raises(GapreelError, match=r"shares with next.*Fetch it"):
        shop.draft(head=head, commits=[head], base="2" * 40, base_name="next")
    with pytest.raises(GapreelError, match="None of the pull request's commits"):
        shop.draft(head=unknown, commits=[unknown], **moved_on)
    session.turn("PRIVATE branch", "git switch -qc other release", SECRET_WORK, COMMIT)
    draft = shop.draft(head=unknown, commits=[head, unknown], **moved_on)
    assert_differs(draft, "never fetched")
    assert (prompts(draft), set(stat(draft))) == ([ASK], {"shop/cart.py"})


def test_a_file_that_the_work_uses_and_git_ignores_is_a_difference(shop):
    shop.by_hand("printf 'lib/\\nscratch.py\\n' >> .git/info/exclude", "mkdir lib")
    session = shop.session().turn(ASK, FIX, "echo 'print(1)' > scratch.py", TEST, COMMIT)
    assert_green(shop.draft(), ASK)
    use = "echo 'import lib.rates' >> shop/tax.py"
    session.turn("Add rates", "echo 'RATE = 1' > lib/rates.py", use, TEST, COMMIT)
    assert_differs(shop.draft(), "ignored by git: `lib/rates.py`")


def test_an_amended_branch_differs_until_it_is_pushed(shop):
    session = shop.session().turn(ASK, FIX, TEST, COMMIT)
    shop.by_hand("git init -q --bare ../remote", "git remote add origin ../remote")
    pushed = shop.by_hand("git push -q origin main fix", "git rev-parse HEAD")
    session.turn("Raise the tax", TAX, TEST, "git commit -qa --amend --no-edit")
    assert_differs(shop.draft(head=pushed, commits=[pushed]), "not yet pushed")
    assert_green(shop.draft(), ASK, "Raise the tax")


def test_an_agent_may_ask_in_the_middle_of_its_turn(shop):
    session = shop.session().turn(ASK, FIX, TEST, COMMIT, says=None)
    asking = {"tool_name": "Bash", "tool_input": {"command": "gapreel pr comment"}}
    session.tell("PreToolUse", **asking, tool_use_id="toolu_asking")
    assert_green(shop.draft(), ASK)


def test_a_plain_run_of_the_checks_vouches_for_the_head_that_it_ran_on(shop):
    shop.by_hand(FIX, COMMIT)
    line = ["run", "--verify", TEST, "--", "sh", "-c", f"{TEST} && touch junit.xml"]
    shop.install.cli(*line, cwd=shop.folder, env=shop.environment)
    ran = shop.install.client().rec_list().items[0].recording_id
    assert_green(shop.draft(recording_id=ran, reel=True), None)
    shop.by_hand(BREAK, "git commit -qam Later")
    assert_differs(shop.draft(recording_id=ran), "Changed since the checks")


def test_one_file_that_is_the_same_on_another_branch_does_not_bring_its_turn(shop):
    session = shop.session()
    private = "seq -f 'PRIVATE_%g = 1' 5 > shop/x.py"
    session.turn("PRIVATE branch", "git switch -qc other", COUPON, private, COMMIT)
    shop.by_hand("git switch -q fix", COUPON)
    session.turn(ASK, FIX, TEST, COMMIT)
    assert_green(shop.draft(), ASK)


def test_neither_another_project_nor_merged_work_is_taken_for_this_work(shop, tmp_path):
    same = "echo 'SETTING = 1' > shop/settings.py"
    Shop(shop.install, tmp_path / "elsewhere").work("PRIVATE project", same, COMMIT)
    shop.work("PRIVATE merged work", COUPON, COMMIT)
    undone = "git revert --no-edit HEAD"
    shop.by_hand("git switch -q main", "git merge -q fix", undone, "git switch -qC fix")
    shop.by_hand(same, COUPON)
    shop.work(ASK, FIX, TEST, COMMIT)
    assert_green(shop.draft(), ASK)


def test_checks_in_a_work_tree_that_was_not_watched_are_never_green(shop):
    other = shop.beside("git worktree add -q -b side {}")
    write = "cat > shop/rounding.py <<'E'\nROUNDING = 2\nE"
    steps = [write, FIX, TEST, COMMIT]
    shop.work(ASK, *(f"cd {other.folder} && {step}" for step in steps))
    assert_differs(draft := other.draft(), "outside the work tree that was recorded")
    assert prompts(draft) == [ASK]


def test_with_nothing_found_the_next_step_is_named(shop, tmp_path):
    shop.work("PRIVATE question", TEST)
    shop.by_hand(FIX, COMMIT)
    with pytest.raises(GapreelError, match=r"No recording made any.*gapreel pr comment ID"):
        shop.draft()
    with pytest.raises(GapreelError, match="no git repository"):
        shop.install.client().pr_draft(cwd=str(tmp_path))
    with pytest.raises(GapreelError, match="base"):
        shop.draft(base="--output=x")


def test_ids_of_another_key_find_the_work_by_its_lines_and_are_never_green(shop):
    session = shop.session().turn(ASK, FIX, TEST)
    session.turn("PRIVATE question", "ls").tell("SessionEnd", reason="other")
    shop.by_hand(COMMIT)
    key = shop.install.home / "content-key.json"
    journal = shop.install.home / "recordings" / shop.draft().parts[0].recording_id
    assert json.loads(key.read_text())["key"] not in (journal / "journal.jsonl").read_text()
    key.unlink()
    assert_differs(draft := shop.draft(), "does not say exactly which files")
    assert prompts(draft) == [ASK]


def test_a_recording_of_version_1_can_be_named(shop):
    old = next((Path(__file__).parents[2] / "formats/v1/recordings").iterdir())
    shutil.copytree(old, shop.install.home / "recordings" / old.name)
    shop.by_hand(FIX, COMMIT)
    draft = shop.draft(recording_id=old.name, reel=True)
    assert draft.verdict != "passed"
    assert "may differ" in draft.head_differs
    assert 0 < draft.reel.size_bytes < 10_000_000


@pytest.mark.parametrize("acts", [True, False])
def test_no_picture_of_another_turn_is_shown(shop, acts):
    recordings = shop.install.home / "recordings"
    staged = Staged(recordings, f"rec_{acts:016x}", cwd=str(shop.folder))
    for start_ms in (0, 2000, 4000):
        staged.journal.append(e.Asked(at_ms=start_ms, text="Look"))
        step = staged.begin(start_ms + 100) if acts or start_ms != 2000 else None
        if step:
            staged.show(
                start_ms + 200, np.full((192, 320, 4), 0 if start_ms == 2000 else MAGENTA, "u1")
            )
            staged.end(start_ms + 900, step)
    staged.stop(6000)
    shop.by_hand(FIX, COMMIT)
    reel = Path(shop.draft(recording_id=staged.folder.id, turn=2, reel=True).reel.path)
    told = json.loads((reel.parent / "package/timeline.json").read_text())
    assert ("Screen" in [scene["title"] for scene in told["reel"]["scenes"]]) == acts
    with av.open(reel) as video:
        pictures = [frame.to_image() for frame in video.decode(video=0)]
    pictures += [Image.open(p) for p in reel.parent.rglob("*") if p.suffix in (".png", ".jpg")]
    for picture in pictures:
        pixels = np.asarray(picture.convert("RGB").reduce(8), int)
        assert not (np.abs(pixels - MAGENTA[:3]).max(axis=2) < 20).any()


def test_a_redacted_value_does_not_come_back_from_git(shop):
    session = shop.work(
        "Name the buyer", FIX, "echo 'BUYER = \"Quintessa\"' >> shop/tax.py", COMMIT
    )
    assert "Quintessa" in shop.draft().markdown
    shop.install.client().rec_redact(session.id, "Quintessa")
    assert "Quintessa" not in shop.draft().model_dump_json()


def test_drafting_writes_nothing_to_the_repository_and_runs_none_of_its_programs(shop, tmp_path):
    shop.work(ASK, FIX, TEST, COMMIT)
    names = "core.fsmonitor diff.external diff.x.textconv filter.x.clean gpg.program core.pager"
    settings = (f"git config {name} 'touch {tmp_path}/ran'" for name in names.split())
    shop.by_hand(*settings, "echo '* diff=x filter=x' > .git/info/attributes")

    def stamps():
        return {path: path.stat().st_mtime_ns for path in shop.folder.rglob("*")}

    before = stamps()
    assert_green(shop.draft(), ASK)
    assert stamps() == before
    assert not (tmp_path / "ran").exists()


def test_recorded_text_stays_text_and_the_comment_fits(shop):
    bait = "@robin #12 ![x](http://a.example/x.png) <img src=x> </details> ``` <!-- GH-3"
    shop.by_hand("touch '@robin `#1` <b>.py'")
    bulk = 'for n in $(seq 150); do seq -f "値$n = %g" 300 > "shop/@m$n.py"; done'
    steps = [FIX, bulk, f"{TEST} # {bait}", "git add shop && git commit -qm Work"]
    shop.work(f"{bait}\n" * 900, *steps, says=f"{bait} in {shop.folder}/shop\n" * 900)
    text = shop.draft().markdown
    assert len(text) <= 63_536
    assert str(shop.folder) not in text
    assert len(text.partition("<details>")[0].splitlines()) < 50
    for render in PARSERS.values():
        page = ElementTree.fromstring(f"<p>{render(text)}</p>")
        allowed = {"p", "h3", "blockquote", "strong", "em", "ul", "li", "pre", "code"}
        assert {each.tag for each in page.iter()} <= allowed | {"details", "summary"}
        for each in page.iter("code"):
            each.text = ""
        assert not re.search(r"[@#<]|GH-|http", "".join(page.itertext()))
