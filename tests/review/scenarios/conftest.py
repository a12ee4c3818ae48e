import json
import subprocess

import pytest

from tests.review.scenarios import playing, real_clients
from tests.review.scenarios.scenario import Crash, NextTurn, OwnReview
from tests.support.install import Install


@pytest.fixture(scope="package")
def install(tmp_path_factory):
    """A daemon for the scenarios alone, since they leave many recordings and some tabs."""
    with Install(tmp_path_factory.mktemp("scenarios")) as install:
        yield install.start()


@pytest.fixture(scope="package")
def passes(tmp_path_factory):
    """Runs a project's check. Most scenarios end in the same few states, so each is run once."""
    known = {}

    def run(project):
        key = json.dumps([project.check, project.files], sort_keys=True)
        if key not in known:
            scratch = tmp_path_factory.mktemp("truth")
            folder, environment = scratch / "project", playing.work_environment(scratch)
            project.create(folder, environment)
            check = ["bash", "-c", project.check]
            done = subprocess.run(check, cwd=folder, env=environment, capture_output=True)
            known[key] = done.returncode == 0
        return known[key]

    return run


@pytest.fixture
def judge(request, passes, tmp_path):
    """Plays a scenario, and fails unless its review is the expected one."""

    def run(scenario):
        if scenario.real:
            review, told = real_clients.play(scenario, tmp_path)
        else:
            review, told = playing.play(scenario, request.getfixturevalue("install"), tmp_path), []
        works = passes(scenario.project.with_code_of(tmp_path / "project"))
        faults = [
            f"{what}: got {got!r}, expected {expected!r}"
            for what, got, expected in _comparisons(scenario, review, told, works)
            if got != expected
        ]
        if faults:
            shown = review.model_dump_json(exclude_none=True)
            pytest.fail("\n".join([*faults, shown]), pytrace=False)

    return run


def _comparisons(scenario, review, told, works):
    """For each thing that is checked: its name, what it is, and what it should be."""
    should_work = scenario.verdicts == ("passed",) if scenario.works is None else scenario.works
    yield "the scenario itself is faulty, since whether the code works", works, should_work
    yield "passed on broken code", review.verdict == "passed" and not works, False
    if review.verdict not in scenario.verdicts:
        yield "verdict", review.verdict, scenario.verdict
    kinds = {flag.kind for flag in review.flags}
    yield "missing flags", sorted(set(scenario.flags) - kinds), []

    is_seen_by_git = scenario.project.git and "import" not in scenario.real
    yield "basis", review.changes.basis, "git" if is_seen_by_git else "tools"
    if scenario.changed is not None:
        changed = {file.path: file.status for file in review.changes.files}
        yield "changed", changed, scenario.changed
    last_check = review.checks[-1].model_dump() if review.checks else {}
    for name, expected in scenario.last_check.items():
        yield f"the last check's {name}", last_check.get(name), expected

    yield "asked", review.asked, scenario.asked
    if scenario.client and scenario.is_heard and not scenario.steps_of(Crash):
        yield "answer", review.answer, scenario.says
    if later := scenario.steps_of(NextTurn):
        prompts = [scenario.asked, *(turn.asked for turn in later)]
        yield "prompts", [turn.asked for turn in review.turns], prompts
        verdicts = [turn.verdict for turn in review.turns[:-1]]
        yield "earlier turns", verdicts, [turn.verdict for turn in later]
    yield "told", told, [step.verdict for step in scenario.steps_of(OwnReview)]
