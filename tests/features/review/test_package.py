"""The review in a package, a trace, a contact sheet and an account."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from gapreel.features.evidence.context import context_of
from gapreel.features.evidence.evidence import evidence_of
from gapreel.features.reels.demo import look
from gapreel.features.reels.demo.cards import result_card
from gapreel.features.traces import otlp_text
from gapreel.media.picture import Size
from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.cut import plan_cut
from gapreel_sdk.hashes import compare
from tests.features.evidence.making import holding, json_in, package_of, spans_in
from tests.features.review.journals import FAILING, HUNK, PASSING, Work, honest, huge, lying
from tests.support import ffmpeg


def attributes(span):
    return {each["key"]: next(iter(each["value"].values())) for each in span["attributes"]}


def test_a_package_holds_the_diff_each_edits_hunk_and_the_checks_output_and_no_more(tmp_path):
    package = package_of(honest(tmp_path / "recordings").folder.path)
    contents = json_in(package, "timeline.json")
    assert (contents["version"], contents["review"]["verdict"]) == (2, "passed")
    assert (package / "changes.patch").read_text().endswith(f"+++ b/tax.py\n{HUNK}")
    assert (package / "checks/evt-004.txt").read_text() == f"$ pytest\n{FAILING}\n"
    events = {event.get("id"): event for event in contents["events"]}
    assert events["evt-005"]["patch"] == "@@\n-return n // 5\n+return n / 5\n"
    assert events["evt-006"]["output"] == PASSING
    assert holding(package, "what was read") == holding(package, "old_string") == set()
    summary = (package / "summary.md").read_text()
    assert summary.startswith("### ✅ Passed")
    steps = summary.partition("<details><summary>Steps</summary>")[2]
    assert "| *3 looks and notes, from* `Read: tax.py` | ok |" in steps
    assert "README" not in steps
    for name in ("changes.patch", "checks/evt-004.txt"):
        (package / name).write_text("3 passed")
    assert compare(package).changed == ["changes.patch", "checks/evt-004.txt"]


def test_a_plain_commands_output_and_what_was_found_beyond_the_kept_part_are_there(tmp_path):
    work = Work(tmp_path / "recordings")
    mark_id = work.mark(200, "Exited with code 0")
    said = {"output": "\x1b[2Jthe end", "findings": PASSING}
    work.note(e.CommandEnded, start_ms=0, mark_id=mark_id, command="pytest", exit_code=0, **said)
    work.now = 200
    text = (package_of(work.done().path) / f"checks/{mark_id}.txt").read_text()
    assert text.startswith("$ pytest\nthe end\n") and text.endswith(f"{PASSING}\n")


def test_a_runner_that_failed_behind_a_pipe_is_ok_in_no_view(tmp_path):
    work = lying(tmp_path / "recordings")
    package = package_of(work.folder.path)
    assert "| `Shell: pytest \\| tail -3` | ❌ **failed** |" in (package / "summary.md").read_text()
    assert "tail -3 (failed)" in (package / "captions.vtt").read_text()
    (resource,) = json.loads("".join(otlp_text(work.folder, work.timeline, [])))["resourceSpans"]
    for root, _, check in (spans_in(package), resource["scopeSpans"][0]["spans"]):
        assert attributes(root)["gapreel.verdict"] == "failed"
        assert attributes(check)["gapreel.status"] == "failed"
    context = context_of(work.folder, work.timeline).text
    assert context.splitlines()[1].startswith("### ❌ Failed")
    assert "failed in 0.1 s, observed: Shell: pytest | tail -3" in context
    evidence = evidence_of(work.folder, work.timeline)
    assert (evidence.verdict, [each.id for each in evidence.failures]) == ("failed", ["evt-002"])
    for path in (package / "contact-sheet.jpg", evidence.contact_sheet_path):
        heading = np.asarray(Image.open(path))[:44]
        assert ffmpeg.read_text(255 - heading, tmp_path, 2).lstrip().startswith("Failed")


def test_only_a_run_that_passed_has_green_on_its_result_card(tmp_path):
    def has_green(work):
        timeline, layout = work.timeline, look.Layout.around(Size(1280, 720))
        card = result_card(layout, timeline, plan_cut(timeline, "padded"), review_of(timeline))
        green = Image.new("RGB", (1, 1), look.GOOD).getpixel((0, 0))
        return bool((np.asarray(card) == green).all(axis=-1).any())

    unchecked, idle = Work(tmp_path).edit("tax.py"), Work(tmp_path).read("tax.py")
    for work in (unchecked, idle):
        work.done()
    runs = (honest(tmp_path), lying(tmp_path), unchecked, idle)
    assert list(map(has_green, runs)) == [True, False, False, False]


def test_no_part_of_the_review_names_this_machines_folders(tmp_path, monkeypatch):
    home, cwd = tmp_path / "ada", tmp_path / "ci/shop"
    monkeypatch.setenv("HOME", str(home))
    text = f"{cwd}/a {home}/b"
    work = Work(tmp_path / "data/recordings", cwd=str(cwd)).ask(text).edit("tax.py", text, "")
    failure = f"FAILED {cwd}/test_a.py::test_a\n\x1b[31m{home}/c\n1 failed in 0.10s"
    work.shell(f"pytest {cwd}", failure, "failed", findings=failure).say(text)
    work.look({"tax.py": f"@@ -1 +1 @@\n-{text}\n+${{X:-{home}}}\n"})
    package = package_of(work.done().path)
    assert holding(package, str(tmp_path)[:12]) == set()
    patch = (package / "changes.patch").read_text()
    assert patch.startswith("# Paths of folders were shortened") and "\n-./a ~/b\n" in patch


def test_an_edit_to_a_store_of_secrets_is_listed_by_name_only(tmp_path):
    work = Work(tmp_path / "recordings").edit(".env", "PORT=1", "HOST=db.internal").edit("tax.py")
    package = package_of(work.done().path)
    assert holding(package, "db.internal") == set()
    assert "# Left out: .env (holds secrets" in (package / "changes.patch").read_text()


@pytest.fixture(scope="module")
def three_turns(tmp_path_factory):
    work = Work(tmp_path_factory.mktemp("data") / "recordings")
    for word in ("OUTSIDE_1", "inside", "OUTSIDE_3"):
        work.ask(f"Ask {word}").edit(f"{word}.py", new=word)
        work.shell(f"pytest # {word}", f"{word}\n{PASSING}").say(f"Said {word}")
        work.look({f"{word}.py": f"@@ -1 +1 @@\n-a\n+{word}\n"}, changed_ms=work.now - 350)
    return work.done().path


@pytest.mark.parametrize(
    "part", [{"turn": 2}, {"range": {"from_action": "evt-003", "to_action": "evt-004"}}], ids=str
)
def test_a_package_of_a_part_holds_no_prompt_change_or_check_from_outside_it(three_turns, part):
    package = package_of(three_turns, details=True, **part)
    assert holding(package, "OUTSIDE") == set()
    assert {"changes.patch", "checks/evt-004.txt", "summary.md"} <= holding(package, "inside")
    scope = "(turn 2)" if "turn" in part else "(a part of the run)"
    assert scope in (package / "summary.md").read_text().splitlines()[0]


def test_the_account_of_a_huge_run_is_short_and_leads_with_its_verdict(tmp_path):
    work = huge(tmp_path)
    text = context_of(work.folder, work.timeline).text
    assert len(text) < 10_000
    assert text.splitlines()[1].startswith("### ❌ Failed")
    assert "400 files" in text and "more in rec_review" in text


SCRIPT = r"""
sed -i s/two/2/ plain.txt
printf 'x\r\ny' > crlf.txt
rm gone.txt
mv 'old name.txt' 'new näme.txt'
mkdir deep; echo new > 'deep/a "b".txt'; echo tab > "$(printf 'a\tb')"; echo s > 'with space'
touch empty.txt
printf '\0\1' > picture.bin
"""


def test_git_applies_the_patch_of_a_real_run(shared, tmp_path):
    def git(folder, *words):
        subprocess.run(["git", "-C", folder, *words], env=shared.env, check=True)

    def files(folder):
        paths = (p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    work, clone, package = (tmp_path / name for name in ("work", "clone", "package"))
    work.mkdir()
    first = {"plain.txt": b"one\ntwo\n", "crlf.txt": b"x\r\nz\r\n", "gone.txt": b"bye\n"}
    for name, data in (first | {"old name.txt": b"the same\n"}).items():
        (work / name).write_bytes(data)
    git(work, "init", "-q")
    git(work, "add", ".")
    git(work, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "First")
    shutil.copytree(work, clone)
    run = shared.cli("run", "--target", "none", "--", "sh", "-c", SCRIPT, cwd=work)
    assert run.returncode == 0, run.err
    shared.data("rec", "export", "last", "--package", "-o", package)
    git(clone, "apply", package / "changes.patch")
    (work / "picture.bin").unlink()
    assert files(clone) == files(work)
    assert "# Left out: picture.bin (binary)\n" in (package / "changes.patch").read_text()
