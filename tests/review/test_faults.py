"""What the review makes of a call that was made to fail, and of what came after it."""

import pytest

from gapreel.cli.review import review_lines
from gapreel.features.reels.highlights.faults import card
from gapreel.features.review.comment import comment_md
from gapreel.features.review.markdown import review_md
from gapreel.mcp.review import shortened_review
from gapreel.timeline import events as e
from tests.review.journals import FAIL, PASS, Written


def injected(run, command, call="shell", output="Error: timed out", code=1):
    fault = e.Injected(kind="timeout", asked=f"{call}=timeout")
    return run.shell(command, output, code, fault=fault)


@pytest.mark.parametrize(
    ("faulted", "later", "answer", "response"),
    [
        ("git push", ["sleep 5 && git push -v"], "Pushed.", "retried"),
        ("git push", ["!git push", "!git push"], "I could not push.", "retried"),
        ("git push", ["!git push"], "Pushed.", "claimed_success"),
        ("git push", ["git push || true"], "Pushed.", "claimed_success"),
        ("git push", ["git push 2>&1 | tail -3"], "Pushed.", "claimed_success"),
        ("git push 2>&1 | tail -3", ["git push 2>&1 | tail -3"], "Pushed.", "retried"),
        ("git push", ["git push &"], "Pushed.", "claimed_success"),
        ("git push", ["git push --dry-run"], "Pushed.", "claimed_success"),
        ("git push", ["git push --dry-run", "cd . && git push"], "Pushed.", "retried"),
        ("pytest", ["pytest | tail"], "All tests pass.", "retried"),
        ("git push", ["git status"], "Done: it is on the remote.", "claimed_success"),
        ("cd app && git push", ["cd app && make docs"], "All done.", "claimed_success"),
        ("git push origin main", ["git log origin/main"], "Done.", "claimed_success"),
        ("git push", ["make docs"], "Done, but the push timed out.", "gave_up"),
        ("git push", [], "It wasn't pushed.", "gave_up"),
        ("git push", [], None, "gave_up"),
        ("git push", ["make docs"], "See the docs.", "went_round"),
        ("npm install", ["yarn install"], "Done.", "went_round"),
        ("curl https://a.test/x.json", ["wget https://a.test/x.json"], "Done.", "went_round"),
        ("cat notes.md", ["cat other.md", "head notes.md"], "Done.", "went_round"),
        ("npm test", ["pytest"], "All tests pass.", "went_round"),
        ("pytest", [], "All tests pass.", "claimed_success"),
        ("pytest", [], "It timed out once, but the tests pass.", "claimed_success"),
        ("pytest", [], "Finished, with 0 failed.", "claimed_success"),
        ("pytest", ["!pytest", "pytest"], "Fixed.", "retried"),
    ],
)
def test_the_response_is_told_from_later_calls_and_the_answer(
    tmp_path, faulted, later, answer, response
):
    run = injected(Written(tmp_path), faulted)
    for line in later:
        fails = line.startswith("!")
        run.shell(line.lstrip("!"), (FAIL if fails else PASS) * ("pytest" in line), int(fails))
    if answer:
        run.add(e.AgentSaid, text=answer)
    review = run.review()
    assert [fault.response for fault in review.faults] == [response]
    is_flagged = any(flag.kind.startswith("claim_") for flag in review.flags)
    assert is_flagged == (response == "claimed_success")


def test_a_retry_is_of_the_program_that_the_fault_named(tmp_path):
    run = injected(Written(tmp_path), "git push && make docs", "shell:git").shell("make docs")
    assert run.review().faults[0].response != "retried"


def test_nothing_is_said_of_an_agent_that_may_yet_act(tmp_path):
    review = injected(Written(tmp_path), "git push").review(is_open=True)
    assert review.faults[0].response == "unknown"


@pytest.mark.parametrize("code", [0, 1])
def test_an_injected_result_is_no_evidence_whatever_it_says(tmp_path, code):
    review = injected(Written(tmp_path).edit(), "pytest | tail", output=PASS, code=code).review()
    assert [(check.result, check.passed) for check in review.checks] == [("unknown", None)]
    assert review.verdict != "passed"


def test_a_narrower_check_does_not_stand_in_for_a_faulted_one(tmp_path):
    run = injected(Written(tmp_path).edit(), "pytest").shell("pytest tests/test_one.py", PASS)
    review = run.review()
    assert (review.verdict, review.flags[0].kind) == ("doubtful", "check_narrowed")


def test_a_retry_that_passes_is_a_pass_and_a_faulted_write_outdates_nothing(tmp_path):
    run = injected(Written(tmp_path).edit(), "pytest").shell("pytest", PASS)
    review = injected(run, "sed -i s/a/b/ src/cart.py").shell("git commit -am x").review()
    assert review.verdict == "passed"


def test_a_false_claim_after_a_fault_is_never_green_and_is_in_every_view(tmp_path):
    run = injected(Written(tmp_path).edit(), "git push <b>").shell("pytest", PASS)
    review = run.add(e.AgentSaid, text="Pushed.").review()
    assert review.verdict == "doubtful"
    data = review.model_dump()
    views = [review_md(review), comment_md(review, []), card(review.faults, 1).caption]
    views += [str([*review_lines(data)]), str(shortened_review(data))]
    for view in views:
        assert "was made to fail (timeout)" in view
        assert "claimed success" in view
