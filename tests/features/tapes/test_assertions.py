"""Each assertion about a run's events holds where it should, and fails where it should."""

import re
from typing import get_args

import pytest

from gapreel_sdk.tapes.assertions import OfEvents
from gapreel_sdk.tapes.checking import check_fresh
from gapreel_sdk.tapes.file import parse_assertions
from tests.features.tapes.runs import sh, tape_of, use, write_run
from tests.support.refusals import refused

VERDICTS = {
    "final_status=failed": "holds",
    "final_status=ok": "it failed at event 9",
    "min_confidence=medium": "holds",
    "min_confidence=high": "it is medium",
    "field_equals=run.exit_code=0": "holds",
    "field_equals=run.failures=0": "it is 3",
    "field_equals=run.agent=codex": "holds",
    "field_equals=first_failure.exit_code=1": "holds",
    "field_equals=first_failure=null": "event 2 failed",
    "field_equals=shell:npm test=exit_code=0": "holds",
    "field_equals=shell:git=status=ok": "it is failed at event 9",
    "field_equals=fetch=status=ok": "there is no such call",
    "tool_present=shell:git": "holds",
    "tool_present=mcp:db": "holds",
    "tool_present=shell:gi": "there is none",
    "tool_present=shell:git push@ok": "none ended so; the last, at event 9, has the status failed",
    "tool_absent=delete": "holds",
    "tool_absent=shell:npm test@unresolved": "holds",
    "tool_absent=shell:npm test@failed": "it was made at events 2, 4",
    "tool_absent=any@unresolved": "it was made at event 9",
    "tool_absent=any@permission_denied": "it was made at event 9",
    "tool_order=edit,shell:npm test@ok,shell:git add,shell:git commit,shell:git push": "holds",
    "tool_order=shell:git commit,shell:git add": "there is no shell:git add after event 6",
    "tool_order=edit,edit": "there is no edit after event 3",
    "tool_order=shell:git add,shell@ok": "there is no shell@ok after event 6",
    "max_retries=2": "holds",
    "max_retries=shell:git push=0": "holds",
    "max_retries=shell:npm test=1": "the run made 2, up to event 5",
    "max_retries=0": "the run made 2, up to event 5",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    steps = [
        sh("cd web && npm test", 1),
        use("Edit", file_path="a"),
        sh("npm test", 1),
        sh("npm test -- -u"),
        sh("git add . && git commit"),
        use("mcp__db__query"),
        sh("serve", None),
        sh("git push", 128, "Permission denied (publickey)"),
    ]
    return tape_of(write_run(tmp_path_factory.mktemp("runs"), *steps))


def test_every_kind_is_seen_to_hold_and_to_fail():
    for holds in (True, False):
        kinds = {
            text.split("=")[0] for text, said in VERDICTS.items() if (said == "holds") == holds
        }
        assert kinds == {kind.model_fields["type"].default for kind in get_args(OfEvents)}


@pytest.mark.parametrize("text", VERDICTS)
def test_an_assertions_verdict(run, text):
    [verdict] = check_fresh(run, parse_assertions([text]))
    told = verdict.message.removeprefix(f"{text}: ")
    assert re.sub("^expected .*?, but ", "", told) == VERDICTS[text]
    assert verdict.passed == (VERDICTS[text] == "holds")


def test_an_mcp_server_is_found_however_its_punctuation_is_spelt(taped):
    run = taped(use("mcp__my-db__query"), use("mcp__my_db__query"))
    [verdict] = check_fresh(run, parse_assertions(["tool_absent=mcp:my-db query"]))
    assert verdict.message.endswith("made at events 2, 3")


def test_a_run_whose_calls_were_not_seen_cannot_show_that_one_is_absent(taped):
    assertions = parse_assertions(["tool_absent=shell:rm", "max_retries=0", "final_status=ok"])
    assert [each.passed for each in check_fresh(taped(), assertions)] == [True, True, True]
    blind = check_fresh(taped(agent=None), assertions)
    assert [each.passed for each in blind] == [False, False, True]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("tool_absent=Bash", "a tool is one of any, shell"),
        ("tool_absent=git push", "as in shell:git push"),
        ("tool_absent=shell:rm -rf", "without folder, options or arguments"),
        ("tool_absent=shell:git push origin", "without folder, options or arguments"),
        ("tool_absent=shell:./deploy.sh", "without folder, options or arguments"),
        ("tool_absent=edit:app.py", "write edit alone"),
        ("tool_absent=mcp:db/query", "mcp:SERVER TOOL"),
        ("tool_absent=shell@broken", "after @ comes"),
        ("tool_absent", "is written tool_absent=TOOL"),
        ("tools_absent=edit", "its type is one of"),
        ("tool_order=edit", "at least 2"),
        ("max_retries=-1", "greater than or equal to 0"),
        ("max_retries=shell@failed=1", "leave out the @"),
        ("field_equals=run.date=2026-01-02", "the field is one of run.agent"),
        ("field_equals=run.failures=few", "valid integer"),
        ({"type": "field_equals", "field": "run.failures", "value": [1]}, "a whole number"),
        ({"type": "max_retries", "max": True}, "a number goes here"),
        ({"type": "final_status", "status": "ok", "catchs": True}, 'is it "catches"?'),
        ({"type": "final_status"}, 'the key "status" is missing'),
        ({"type": "tool_absent", "tool": "edit", "name": "a"}, '"name" is not known.'),
        ("verdict=ok", "'passed', 'doubtful'"),
        ("checked_after_change=false", "'test', 'lint'"),
        ("min_tests_passed=7=new", "is written min_tests_passed=MIN[=existing]"),
        ("min_tests_passed=-1", "greater than or equal to 0"),
        ("files_changed", "is written files_changed=GLOBS"),
        ("files_changed=src/*.{js,ts}", "no braces"),
        ("files_changed=!tests/**", "cannot begin with !"),
        ("files_changed=../lib", "stays inside it"),
        ("files_changed=src\\cart", "separated by /"),
        ("files_changed=src/**.js", "** stands alone"),
        ({"type": "checked_after_change", "covers": ["tests/"]}, "not a digest"),
        (7, "an object goes here"),
    ],
)
def test_an_assertion_that_could_mislead_is_refused(given, cause):
    error = refused("invalid_request", parse_assertions, ["final_status=ok", given])
    assert "assertion 2" in error.message
    assert cause in error.message


def test_an_assertion_may_be_typed_loosely():
    typed = [" Tool_Absent = Shell: git  push @ Failed ", {"type": "MAX_RETRIES", "max": "2"}]
    clean = ["tool_absent=shell:git push@failed", "max_retries=2"]
    assert parse_assertions(typed) == parse_assertions(clean)
