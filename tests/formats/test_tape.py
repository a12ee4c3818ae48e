"""A tape that was saved in any version means the same in every later release."""

from pathlib import Path

from gapreel_sdk.tapes.checking import check_fresh, check_saved
from gapreel_sdk.tapes.file import read_tape
from tests.features.tapes.runs import breaches
from tests.review.journals import PASS, Written

FROZEN = Path(__file__).parent / "tape-v1" / "every-kind.tape"
SECOND = Path(__file__).parent / "tape-v2" / "reviewed.tape"


def test_a_version_1_tape_gives_the_verdicts_that_it_gave():
    tape = read_tape(FROZEN)
    assert len({each.type for each in tape.assertions}) == 7
    assert all(each.passed for each in check_saved(tape))
    assert [each.message for each in check_fresh(tape, tape.assertions)] == [
        "final_status=ok: expected the run to end well, but it failed at event 10",
        "tool_absent=shell:npm test@unresolved: expected no such call, but it was made at "
        "events 5, 7, 10",
        "max_retries=shell:npm test=1: expected at most 1 retry, but the run made 2, "
        "up to event 10",
        "field_equals=run.agent=codex: holds",
        "field_equals=fetch=failure=permission_denied: holds",
        "tool_present=mcp:db query@ok: holds",
        "tool_order=mcp:db,edit,shell:npm: holds",
        "min_confidence=medium: holds",
        "tool_absent=shell:git push: holds",
    ]


def test_a_version_2_tape_gives_the_verdicts_that_it_gave(tmp_path):
    tape = read_tape(SECOND)
    assert all(each.passed for each in check_saved(tape))
    assert [each.passed for each in check_fresh(tape, tape.assertions)] == [False] * 3 + [True]
    # Its digests must stand for the same tests as they did.
    for tests, is_covered in (("tests/test_cart.py", True), ("tests/test_tax.py", False)):
        (folder := tmp_path / str(is_covered)).mkdir()
        (run := Written(folder, git=True)).edit().shell(f"pytest {tests}", PASS).close()
        assert (breaches(run.path, tape.assertions) == []) == is_covered
