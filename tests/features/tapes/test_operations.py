"""Listing, inspecting, forking and saving through a daemon, and `run --expect`."""

import json
import uuid
from pathlib import Path
from typing import get_args

import pytest

from gapreel.timeline import events as e
from gapreel_sdk.arguments import InjectedFault
from gapreel_sdk.tapes.file import read_tape
from tests.features.tapes.runs import PASSING, gapreel, sh, use, write_run
from tests.formats.test_tape import FROZEN
from tests.support import consent
from tests.support.refusals import refused

FAILING = (use("Read"), sh("npm test", 1), use("Edit"), sh("npm test", 1))


@pytest.fixture
def project(shared, tmp_path, monkeypatch):
    """The caller stands in a folder inside it."""
    root = tmp_path / f"shop-{uuid.uuid4().hex}"
    for name in (".git", "web"):
        (root / name).mkdir(parents=True)
    monkeypatch.chdir(root / "web")
    monkeypatch.setenv("GAPREEL_HOME", str(shared.home))
    monkeypatch.setenv("GAPREEL_SESSION", root.name)
    return root


@pytest.fixture
def record(shared, project):
    def record(*steps, **options):
        options = {"project": project.name, "cwd": str(project)} | options
        return write_run(shared.home / "recordings", *steps, **options).id

    return record


@pytest.fixture
def owner(shared, project):
    return shared.client(project.name)


def test_the_projects_runs_are_listed_failed_ones_first(record, owner):
    refused("not_found", owner.inspect_tape)
    older, failed = record(code=1), record(*FAILING)
    cut = record(e.Closed(at_ms=1, interrupted="killed"), code=None)
    got_over, good = record(sh("make", 2), sh("make")), record(sh("ls"))
    record(*FAILING, project="elsewhere")
    owner.catalog_reindex()

    listing = owner.list_tapes()
    assert [item.recording_id for item in listing.items] == [failed, older, cut, got_over, good]
    assert [item.first_failure for item in listing.items] == [
        "shell:npm test, exit code 1",
        "exit, exit code 1",
        "interrupted",
        "shell:make, exit code 2",
        None,
    ]
    page = owner.list_tapes(limit=2, offset=2)
    assert (page.items, page.total, page.next_offset) == (listing.items[2:4], 5, 4)
    assert owner.list_tapes(all_projects=True).total > 5
    assert owner.inspect_tape().recording_id == failed
    assert gapreel("tape", "list").out.splitlines()[1].startswith(failed)


def test_a_tape_is_inspected_page_by_page_beside_its_labels(record, owner):
    run = record(*FAILING)
    page = owner.inspect_tape(run, offset=2, limit=2)
    assert [event["seq"] for event in page.tape["events"]] == [3, 4]
    assert [(step.seq, step.label) for step in page.steps] == [(3, "Shell: npm test"), (4, "Edit")]
    assert (page.total_events, page.next_offset, page.tape["first_failure"]["seq"]) == (7, 4, 3)
    assert "verdict=passed  (catches this run)" in gapreel("tape", "inspect", run).out


@pytest.mark.parametrize("fault", get_args(InjectedFault))
def test_a_fork_stops_at_its_fault(record, owner, fault):
    run = record(use("Read"), use("Agent"), sh("make") | {"parent": "evt-002"}, use("Read"))
    forked = owner.fork_run(run, boundary=4, fault=fault)
    assert (forked.shared_events, forked.dropped_events) == (3, 3)
    assert (forked.original.status, forked.original.first_failure) == ("ok", None)
    assert (forked.fork.status, forked.fork.tool_calls, forked.fork.failures) == ("failed", 3, 1)
    assert forked.fork.first_failure == forked.fork.at_boundary
    assert forked.fork.at_boundary["failure"] == fault
    assert "nothing after it is regenerated" in forked.notices[0]

    path = Path(owner.save_regression(run, fault=fault, boundary=4).path)
    assert [call.status for call in read_tape(path).calls] == ["ok", "unfinished", "failed"]
    assert gapreel("tape", "test").code == gapreel("tape", "test", "--against", run).code == 0


def test_a_fork_needs_a_tool_call(record, owner):
    run = record(*FAILING)
    assert "with timeout at 3 (shell:npm test)" in gapreel("tape", "fork", run).out
    assert "nearest is 2" in refused("invalid_request", owner.fork_run, run, boundary=1).next
    refused("invalid_request", owner.fork_run, record())
    refused("invalid_request", owner.save_regression, run, boundary=3)


def test_a_tape_is_saved_once_in_the_project(record, owner, project):
    run = record(*FAILING)
    saved = gapreel("tape", "save", run, "--name", "tests stay red.tape", "--json").data
    path = project / "tests" / "gapreel" / "tests-stay-red.tape"
    assert saved["path"] == str(path)
    assert gapreel("tape", "test").code == 0
    assert gapreel("tape", "test", "--against", run).code == 1
    mended = record(use("Edit"), sh("npm test", 0, PASSING))
    assert gapreel("tape", "test", "--against", mended).code == 0

    before = path.read_text()
    again = {"name": path.stem, "assertions": ["tool_absent=edit"]}
    refused("invalid_request", owner.save_regression, run, **again)
    assert path.read_text() == before
    owner.save_regression(run, **again, overwrite=True)
    assert [(str(a), a.catches) for a in read_tape(path).assertions] == [("tool_absent=edit", True)]


def test_assertions_can_be_added_to_the_suggested_ones(record, owner):
    run = record(*FAILING)
    saved = owner.save_regression(run, assertions=["suggested", "tool_absent=fetch"])
    assert saved.assertions[:-1] == owner.inspect_tape(run).tape["assertions"]
    assert saved.assertions[-1]["tool"] == "fetch"
    refused("invalid_request", owner.save_regression, run, assertions=["suggested", "verdict"])


def test_a_good_run_that_breaks_an_assertion_is_not_passed_off_as_caught(record, owner):
    run, asked = record(sh("git push")), {"name": "a", "assertions": ["tool_absent=shell:git push"]}
    assert "will fail at assertion 1" in owner.save_regression(run, **asked).notices[0]
    assert gapreel("tape", "test").code == 1
    assert not owner.save_regression(run, **asked, expect="mended", overwrite=True).notices
    assert gapreel("tape", "test").code == 0


def test_nothing_is_written_outside_the_folder_of_tapes(record, owner, project):
    run, outside = record(*FAILING), project.parent / "outside"
    outside.mkdir()
    for name in ("../x", "/tmp/x", "a/b", "..", ".tape", "a\\b", "é" * 200):
        refused("invalid_request", owner.save_regression, run, name=name)
    (project / "tests").symlink_to(outside)
    assert "through a link" in refused("forbidden", owner.save_regression, run).message
    (project / "tests").unlink()
    (folder := project / "tests" / "gapreel").mkdir(parents=True)
    (folder / "link.tape").symlink_to(outside / "target")
    refused("invalid_request", owner.save_regression, run, name="link")
    owner.save_regression(run, name="link", overwrite=True)
    assert list(outside.iterdir()) == []


def test_an_agent_needs_files_write_and_cannot_overwrite(shared, record, project):
    run = record(*FAILING)
    refused("scope_denied", consent.script(shared, "rec:read").save_regression, run)
    assert not (project / "tests").exists()
    agent = consent.agent(shared, None, "rec:read", "files:write")
    assert Path(agent.save_regression(run).path).name.startswith("codex-npm-test-failed-")
    refused("forbidden", agent.save_regression, run, overwrite=True)


def test_what_an_agent_saves_has_no_secret_and_its_advice_no_flag(shared, record):
    agent = consent.agent(shared, None, "rec:read", "files:write")
    run = record(sh("make"), sh("gapreel rec mark built"), sh("git push"))
    note = f"It sent ghp_{'a1' * 18} from /home/ann/shop."
    given = [{"type": "tool_absent", "tool": "shell:git push", "note": note}]
    saved = agent.save_regression(run, name="a", assertions=given)
    assert read_tape(Path(saved.path)).assertions[0].note == "It sent [redacted] from ~/shop."
    taken = refused("invalid_request", agent.save_regression, run, name="a")
    assert "--force" not in saved.notices[0] + taken.next
    assert "gapreel" not in str(agent.save_regression(run).assertions)
    assert "not a saved tape" in refused("invalid_request", agent.inspect_tape, "a.tape").message


def test_a_caller_with_no_folder_saves_in_the_runs_project(shared, record, project):
    with shared.http() as http:
        saved = http.post("/tools/save_regression", json={"recording_id": record(*FAILING)}).json()
    assert Path(saved["data"]["path"]).parent == project / "tests" / "gapreel"


def expecting(install, tmp_path, assertion, *command, **options):
    tape = tmp_path / "a.tape"
    tape.write_text(json.dumps(json.loads(FROZEN.read_text()) | {"assertions": [assertion]}))
    words = ("--json", "run", "--target", "none", "--expect", tape, "--", *command)
    return install.cli(*words, **options)


@pytest.mark.parametrize(
    ("assertion", "ends", "code", "passed"),
    [
        ("tool_absent=shell:rm", 0, 1, False),
        ("field_equals=run.exit_code=3", 3, 0, True),
        ("field_equals=run.tool_calls=0", 3, 3, True),
    ],
)
def test_run_expect_passes_only_a_run_that_was_seen_to_keep_the_tape(
    shared, tmp_path, assertion, ends, code, passed
):
    done = expecting(shared, tmp_path, assertion, "sh", "-c", f"exit {ends}")
    data = json.loads(done.out)["data"]
    assert (done.returncode, data["exit_code"], data["expect"]["passed"]) == (code, ends, passed)
    assert done.err.splitlines()[-1].startswith("recorded rec_")


@pytest.mark.parametrize(
    ("assertion", "check", "code"),
    [("field_equals=run.tool_calls=0", "true", 0), ("final_status=failed", "exit 4", 4)],
)
def test_a_verify_is_no_call_in_a_tape_and_no_tape_excuses_it(
    shared, tmp_path, assertion, check, code
):
    tape = tmp_path / "a.tape"
    tape.write_text(json.dumps(json.loads(FROZEN.read_text()) | {"assertions": [assertion]}))
    words = ("--json", "run", "--target", "none", "--expect", tape, "--verify", check, "true")
    done = shared.cli(*words)
    assert (done.returncode, json.loads(done.out)["data"]["expect"]["passed"]) == (code, True)


def test_ctrl_c_is_not_the_failure_that_a_tape_expects(shared, tmp_path):
    done = expecting(shared, tmp_path, "final_status=failed", "sh", "-c", "kill -INT $$")
    assert done.returncode == -2
    done = expecting(shared, tmp_path, "final_status=failed", "sh", "-c", "kill -ABRT $$")
    assert done.returncode == 0


def test_a_bad_tape_costs_no_run_and_an_unrecorded_run_does_not_pass(fresh, tmp_path):
    ran, off = tmp_path / "ran", {"GAPREEL_AUTOSTART": "0"}
    done = expecting(fresh, tmp_path, "final_status=fine", "touch", ran, env=off)
    assert (done.returncode, ran.exists()) == (2, False)
    done = expecting(fresh, tmp_path, "final_status=ok", "touch", ran, env=off)
    assert (done.returncode, ran.exists()) == (69, True)
