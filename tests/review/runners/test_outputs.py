"""Each file of `outputs/` has what a real runner printed for tiny projects, with stacks trimmed.

A heading gives the case, the runner's exit code, and the report with its passed/failed/skipped.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.review.runners import Report, reports, telling_lines


class Run(NamedTuple):
    exit_code: int
    expected: str
    output: str


RUNS = {
    f"{file.stem} {case}": Run(int(code), expected, text.replace("␛", "\x1b").replace("␍", "\r"))
    for file in sorted((Path(__file__).parent / "outputs").iterdir())
    for case, code, expected, text in re.findall(
        r"(?ms)^#### (\S+), exit (\d+), (.*?)\n(.*?)(?=^#### |\Z)", file.read_text("utf-8")
    )
}
LINES = sorted({line for run in RUNS.values() for line in run.output.split("\n")})
FAILED = [name for name, run in RUNS.items() if run.exit_code]
FAILED_OUTSIDE_THE_COUNTS = {
    "jest coverage",
    "node hook-tap",
    "pytest coverage",
    "pytest interrupted",
}
"""Their summary is that of a pass, and only a line above it says otherwise."""


def described(output: str) -> str:
    return "; ".join(
        f"{each.runner}: {'nothing' if each.ran_nothing else each.result} "
        + "/".join("-" if n is None else str(n) for n in (each.passed, each.failed, each.skipped))
        for each in reports(output)
    )


def only(output: str) -> Report:
    [report] = reports(output)
    return report


def passes(lines: list[str]) -> list[Report]:
    return [each for each in reports("\n".join(lines)) if each.result == "passed"]


@pytest.mark.parametrize("name", RUNS)
def test_a_real_output_is_read_in_agreement_with_its_exit_code(name):
    run = RUNS[name]
    assert (described(run.output) or "no report") == run.expected
    assert not (run.exit_code and passes([run.output]))
    assert reports(run.output.replace("\n", "\r\n")) == reports(run.output)
    assert reports(telling_lines(run.output)) == reports(run.output)


@pytest.mark.parametrize("name", sorted(set(FAILED) - FAILED_OUTSIDE_THE_COUNTS))
def test_no_cut_of_a_failed_run_is_a_pass_that_survives_that_cut(name):
    lines = RUNS[name].output.split("\n")
    for at in range(len(lines)):
        assert not any(each.survives_tail for each in passes(lines[at:]))
        assert not any(each.survives_head for each in passes(lines[:at]))
    for word in ("(?i)pass", "(?i)ok", "(?i)success", "Tests", "Test Files", "result"):
        kept = [line for line in lines if re.search(word, line)]
        assert not any(each.survives_grep for each in passes(kept))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("pytest pass", 1),
        ("unittest ok", 3),
        ("jest pass", 5),
        ("vitest pass", 5),
        ("node ok-tap", 8),
        ("mocha pass", 5),
        ("playwright pass", 6),
        ("go pass", 2),
        ("cargo pass-q", 12),
        ("maven pass", 10),
        ("gradle pass", 5),
        ("rspec ok", 1),
        ("phpunit ok", 1),
    ],
)
def test_the_tail_of_a_pass_is_a_pass(name, lines):
    report = only("\n".join(RUNS[name].output.rstrip().split("\n")[-lines:]))
    assert (report.result, report.survives_tail) == ("passed", True)


@pytest.mark.parametrize("prefix", ["web:test: ", "packages/web test: ", "app-1  | ", "[0] "])
def test_a_prefix_changes_nothing_but_that_a_cut_may_hide_another_package(prefix):
    for run in RUNS.values():
        if "\r" not in run.output:
            prefixed = "".join(f"{prefix}{line}\n" for line in run.output.split("\n"))
            cuts = {"survives_tail": False, "survives_head": False, "survives_grep": False}
            assert reports(prefixed) == [replace(each, **cuts) for each in reports(run.output)]


@pytest.mark.parametrize(
    ("name", "failing"),
    [
        ("pytest fail-v", ("test_fix.py::test_a", "test_fix.py::test_p[a - b]")),
        ("unittest broken", ("test_broken (unittest.loader._FailedTest.test_broken)",)),
        ("jest fail", ("cart › totals",)),
        ("vitest fail", ("bad.test.mjs > cart > totals",)),
        ("node cancel-tap", ("hangs",)),
        ("mocha fail", ("totals",)),
        ("playwright fail", ("bad.spec.js:2:1 › totals",)),
        ("go fail", ("TestTotal", "TestTotal/empty")),
        ("cargo fail", ("totals",)),
        ("maven fail", ("totals(shop.BadTest)", "tax(shop.BadTest)")),
        ("gradle fail", ("BadTest > totals", "BadTest > tax")),
        ("rspec bad", ("./bad_spec.rb[1:2] # Cart totals",)),
        ("dotnet fail", ("Shop.Cart.Case2",)),
        ("phpunit bad", ("BadTest::testTax", "BadTest::testTotals")),
        ("tsc missing", ("error TS6053: File 'nope.ts' not found.",)),
    ],
)
def test_what_failed_is_named(name, failing):
    assert only(RUNS[name].output).failing == failing


def test_the_summary_is_in_the_runners_words():
    assert only(RUNS["pytest fail"].output).summary == "2 failed, 1 passed, 1 xfailed in 0.02s"
    assert "does not meet" in only(RUNS["jest coverage"].output).summary


def test_runs_of_one_runner_add_up_and_other_runners_stay_apart():
    output = "".join(RUNS[name].output for name in ("pytest fail", "ruff pass", "pytest pass"))
    assert described(output) == "pytest: failed 3/2/2; ruff: passed -/-/-"


@pytest.mark.parametrize("name", ["pytest pass", "vitest pass", "go pass-v", "cargo pass"])
def test_a_second_run_that_never_ends_is_no_pass(name):
    output = RUNS[name].output
    assert only(output + "\n".join(output.split("\n")[:5])).result == "unknown"


def test_a_summary_that_lost_its_first_half_is_no_pass():
    assert not passes(["7 passed in 0.02s ====="])
    assert not passes(["Tests:       7 passed, 7 total"])


@pytest.mark.parametrize(
    "text",
    [
        "All 7 tests passed in 0.12s, so the work is done.",
        'assert "7 passed in 0.12s" in output',
        "    7 passed in 0.12s",
        "notes.md:12:7 passed in 0.12s",
        "+7 passed in 0.12s",
        'print("All checks passed!")',
        "OK\nFAIL\nPASS\nok\nERROR: the disk is full\n3 failed\n1 failing",
        "# Tests: 7 passed, 7 total",
        "Found 0 errors.",
        "\ud800 passed \x1b[",
    ],
)
def test_text_that_only_mentions_a_result_is_no_report(text):
    assert (reports(text), telling_lines(text)) == ([], "")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from(LINES)
        | st.sampled_from([run.output for run in RUNS.values()])
        | st.text(max_size=5),
        max_size=40,
    ),
    st.sampled_from(["\n", "\r", "\nweb:test: ", ""]),
)
def test_the_telling_lines_of_any_mixture_give_the_same_reports(parts, joint):
    output = joint.join(parts)
    assert reports(telling_lines(output)) == reports(output)


@pytest.mark.parametrize(
    "output",
    [
        pytest.param("ok  \tshop/cart\t0.1s\n" * 5000 + "FAIL\tshop/tax\t0.1s\n", id="packages"),
        pytest.param(RUNS["cargo pass"].output * 2000, id="targets"),
        pytest.param(
            "".join(f"FAILED t.py::test_{n} - {'word ' * 200}\n" for n in range(999)), id="names"
        ),
        pytest.param(
            "".join(run.output for run in RUNS.values()).replace("cart", "c" * 300) * 3, id="all"
        ),
    ],
)
def test_the_telling_lines_of_a_huge_output_are_short(output):
    kept = telling_lines(output)
    assert len(kept) <= 20_000
    assert reports(kept) == reports(output) != []
    assert all(len(each.failing) <= 50 for each in reports(output))


def test_a_long_line_is_cut_between_words_so_that_no_half_of_a_secret_is_kept():
    assert telling_lines(f"FAILED t.py::test_key - got {'k' * 999}") == (
        "FAILED t.py::test_key - got …"
    )


def test_a_printed_tally_cannot_take_back_a_failure():
    assert (
        only(RUNS["pytest fail"].output + "[pytest in all: closes=1 passed=4]").result == "failed"
    )
