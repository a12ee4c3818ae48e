"""A large recording is judged once, and never answered for from a judgement that is out of date."""

from contextlib import closing

import pytest

from gapreel import review
from gapreel.installed import INSTALLED
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library, forget_timelines
from gapreel.review import judgements
from gapreel.review.verdict import Case
from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from gapreel_sdk.home import Home
from tests.review.journals import FAIL, PASS, Written
from tests.support.install import Install

ID = "rec_0123456789abcdef"
PROMPT = 'Mend "checks":[] for kT4-vm29-Qx7e'


def write_large(recordings, output=PASS, code=0):
    folder = Folder(recordings / ID)
    folder.path.mkdir(parents=True, exist_ok=True)
    folder.journal.unlink(missing_ok=True)
    run = Written(folder.path, git=True, recording_id=ID).add(e.Asked, text=PROMPT)
    for _ in range(60):
        run.shell("ls", "cart.py\n" * 1000)
    run.shell("pytest -k cart tests/test_cart.py", FAIL, 1).look().add(e.Asked, text="Again")
    run.edit().shell("pytest", output, code).close()
    return folder


@pytest.fixture
def library(tmp_path):
    with closing(Library(Home(tmp_path))) as made:
        yield made


def afresh(library, folder):
    forget_timelines()
    return library.timeline(folder)


def views(timeline):
    reviews = [review.review_of(timeline, patch=patch) for patch in (True, False)]
    checks = list(review.checks_of(timeline))
    return reviews, checks, review.standing(timeline), review.proof_of(timeline)


def test_every_view_is_answered_from_what_indexing_it_found(library, monkeypatch):
    library.index(folder := write_large(library.home.recordings))
    right = views(read_timeline(folder.journal))
    (patched, plain), checks, standing, _ = right
    assert (plain.asked, standing[0], len(checks)) == (PROMPT, "passed", 2)
    assert plain.checks == checks
    assert [bool(each.changes.files[0].patch) for each in (patched, plain)] == [True, False]
    monkeypatch.setattr(judgements, "Cases", None)  # So nothing can be judged again.
    assert views(afresh(library, folder)) == right


def test_a_changed_journal_is_judged_again(library):
    library.index(write_large(library.home.recordings))
    folder = write_large(library.home.recordings, FAIL, 1)
    assert (folder.notes / "review.json").exists()
    assert review.review_of(afresh(library, folder)).verdict == "failed"


def test_other_code_of_the_same_version_judges_it_again(library, monkeypatch):
    library.index(folder := write_large(library.home.recordings))
    monkeypatch.setattr(INSTALLED, "edition", INSTALLED.edition ^ 1)
    monkeypatch.setattr(judgements.Cases, "whole", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        review.standing(afresh(library, folder))


def test_other_code_does_not_list_the_verdicts_of_the_last(library, monkeypatch):
    library.index(write_large(library.home.recordings))
    library.close()
    forget_timelines()
    monkeypatch.setattr(Case, "verdict", ("doubtful", "A new rule"))
    for edition, verdict in enumerate(["passed", "doubtful"], INSTALLED.edition):
        monkeypatch.setattr(INSTALLED, "edition", edition)
        with closing(Library(library.home)) as restarted:
            restarted.reconcile()
            assert [each.verdict for each in restarted.every(None)] == [verdict]


def test_a_value_that_is_redacted_leaves_the_stored_review(tmp_path):
    with Install(tmp_path) as user:
        folder = write_large(user.home / "recordings")
        owner = user.start().client("owner")
        assert "kT4-vm29-Qx7e" in owner.rec_review(ID).asked
        assert b"kT4-vm29-Qx7e" in (folder.notes / "review.json").read_bytes()
        owner.rec_redact(ID, "kT4-vm29-Qx7e")
        assert "kT4" not in owner.rec_review(ID).asked
        assert b"kT4" not in (folder.notes / "review.json").read_bytes()
