"""A long recording is judged in a process of its own, which must change nothing."""

import pickle

import pytest

from gapreel import review
from gapreel.review import judgements
from gapreel.timeline import apart
from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from gapreel_sdk.errors import GapreelError
from tests.review.journals import FAIL, PASS, Written


@pytest.fixture
def journal(tmp_path):
    run = Written(tmp_path, git=True).add(e.Asked, text="Mend it").shell("pytest", FAIL, 1).look()
    run.add(e.Asked, text="Again").edit().shell("ruff check . && pytest", PASS)
    run.add(e.Missed, end_ms=run.now_ms, reason="a hook was lost").close()
    return run.path


def make_all_long(monkeypatch):
    monkeypatch.setattr(apart, "MOST_STEPS", 0)
    monkeypatch.setattr(judgements, "Cases", None)  # So nothing can be judged here.


def test_one_judgement_gives_the_same_review_standing_and_checks(journal, monkeypatch):
    here = review.review_of(short := read_timeline(journal), patch=True)
    assert (here.verdict, len(here.checks)) == ("incomplete", 3)
    make_all_long(monkeypatch)
    there = review.review_of(long := read_timeline(journal), patch=True)
    assert there.model_dump(exclude_unset=True) == here.model_dump(exclude_unset=True)
    monkeypatch.setattr(judgements, "apart", None)
    assert review.standing(long) == review.standing(short)
    assert list(review.checks_of(long)) == here.checks
    assert list(review.checks_of(long, "evt-003")) == here.checks[1:]


@pytest.mark.parametrize("turn", [None, 1])
def test_a_compact_review_tells_the_same_and_can_be_sent_to_a_worker(journal, turn):
    timeline = read_timeline(journal)
    compact = pickle.loads(pickle.dumps(review.compact_review(timeline, turn=turn, patch=True)))
    assert compact.checks[0].result == "failed"
    assert compact.model_dump() == review.review_of(timeline, turn=turn, patch=True).model_dump()


def test_a_turn_that_it_lacks_is_refused_in_the_same_words(journal, monkeypatch):
    make_all_long(monkeypatch)
    with pytest.raises(GapreelError, match="has 2 turns") as refusal:
        review.review_of(read_timeline(journal), turn=3)
    assert refusal.value.code == "not_found"
