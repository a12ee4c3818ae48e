import re
from xml.etree import ElementTree

import pytest

from gapreel.features.review import review_md
from gapreel.review import review_of
from gapreel_sdk import results as r
from tests.features.evidence.test_hostile import PARSERS
from tests.features.review.journals import HUNK, PASSING, Work, honest, huge, lying
from tests.window.stock import TRICKY


def markdown(work):
    return review_md(review_of(work.timeline, patch=True))


def test_the_verdict_leads_and_the_agents_words_come_last_as_its_claim(tmp_path):
    text = markdown(honest(tmp_path))
    assert text.startswith("### ✅ Passed: 3 tests passed")
    parts = [
        "**Asked**\n\n```text\nFix the rounding of tax\n```",
        "**Changed:** 1 file, +1 -1\n\n- `tax.py`: +1 -1",
        f"<details><summary>Diff</summary>\n\n`tax.py`\n\n```diff\n{HUNK}```",
        "- ✅ `pytest` passed: 3 passed; current; run by the agent; 1 earlier run, 1 failed\n",
        "(its claim, not a finding)\n\n```text\nI fixed it.\n```",
        "**Usage:** 1,200 tokens in, 34 out, $0.50",
    ]
    assert sorted(parts, key=text.index) == parts


def test_a_run_that_did_not_pass_has_no_tick(tmp_path):
    failed = markdown(lying(tmp_path))
    assert failed.startswith("### ❌ Failed: ")
    assert "\n  - `tests/test_tax.py::test_rounding`" in failed
    outdated = Work(tmp_path).shell("pytest", PASSING).edit("tax.py")
    idle = Work(tmp_path).read("tax.py")
    for work in (outdated, idle):
        work.done()
    assert markdown(outdated).startswith("### ⚠️ Unchecked: ")
    assert "3 passed; outdated by a later change" in markdown(outdated)
    assert markdown(idle).startswith("### ⚪ Unchecked: ")
    assert "✅" not in failed + markdown(outdated) + markdown(idle)


def test_a_check_that_passed_has_no_tick_beside_one_that_failed(tmp_path):
    work = Work(tmp_path).edit("tax.py").shell("pytest", PASSING)
    work.shell("mypy .", "Found 1 error in 1 file (checked 2 source files)", "failed").done()
    assert "- ⚪ `pytest` passed" in markdown(work)
    assert "✅" not in markdown(work)


def test_a_huge_run_fits_a_comment_on_github_and_says_what_is_left_out(tmp_path):
    text = markdown(huge(tmp_path))
    assert len(text) < 65_536
    for rest in ("370 more in", "390 more in", "more lines in", "more characters in", "10 of 12"):
        assert rest in text


def test_a_long_diff_does_not_crowd_out_a_short_one(tmp_path):
    work = Work(tmp_path).look({"a.lock": "@@ -0,0 +1 @@\n" + "+x\n" * 20_000, "tax.py": HUNK})
    work.done()
    assert HUNK in markdown(work)


HOSTILE = [
    *TRICKY,
    "```\n</details>\n# a\r```\r<img src=x>\n~~~",
    "`" * 100 + " @a " + "`" * 100,
    "`" * 300 + "\n" + "`" * 300 + "\n@a",
    "“@a `b`” “x”@y `a`@b`c` (`d`) [e]: f deadbeef GH-12 me@example.com <b> _i_ *j* \\ `",
]


@pytest.mark.parametrize("parser", PARSERS)
@pytest.mark.parametrize("text", HOSTILE, ids=range(len(HOSTILE)))
def test_recorded_text_stays_text_wherever_it_stands(parser, text):
    file = r.ChangedFile(path=text, old_path=text, status="renamed", added=1, removed=0, patch=text)
    check = {"action_id": text, "command": text, "current": True, "run_by": "agent", "kind": "test"}
    review = r.Review(
        recording_id="rec_0",
        verdict="failed",
        reason=text,
        asked=text,
        answer=text,
        changes=r.Changes(basis="git", files=[file], notices=[text]),
        checks=[
            r.Check(**check, result="failed", failing=[text]),
            r.Check(**check, result="unknown", runner="other", summary=text),
        ],
        flags=[r.Flag(kind="tests_removed", message=text, action_id="@x")],
        turns=[r.Turn(turn=n, asked=text, verdict="failed") for n in (1, 2)],
        usage=None,
    )
    written = review_md(review)
    assert not re.search("[\0\x1b\r\u202e]", written)
    page = ElementTree.fromstring(f"<div>{PARSERS[parser](written)}</div>")
    ours = "div h3 ul li p strong em code pre details summary"
    assert {element.tag for element in page.iter()} <= set(ours.split())
    assert [len(page.findall(path)) for path in ("h3", "pre", "details/pre")] == [1, 2, 1]
    prose = [each.text for each in page.iter() if each.tag != "code"]
    prose += [each.tail for each in page.iter()]
    assert not re.search("[@#`$]|www|smile|deadbeef|GH-", "".join(filter(None, prose)))
