"""schemathesis, against the daemon's own OpenAPI description."""

import json
import subprocess
import sys
from dataclasses import fields
from itertools import chain
from pathlib import Path

import pytest

from gapreel_sdk.operations import OPERATIONS
from tests.limits.fence import LEFT_OUT, SENT, fenced
from tests.support.install import BIN

ROOT = Path(__file__).parents[2]


def test_every_operation_is_either_sent_or_left_out_for_a_reason():
    assert sorted([*SENT, *chain(*LEFT_OUT.values())]) == sorted(OPERATIONS)


def test_the_fence_lets_no_generated_path_or_endpoint_through():
    assert fenced("rec_transpile", {"path": "../x"}, {}) == {"path": None}
    assert fenced("rec_transpile", b'{"path": "../x"}', {}) == []
    assert "endpoint" not in fenced("setting_set", {"name": "otlp.endpoint"}, {})["name"]


def stocked(user):
    """For each operation, the ids of things that the daemon then holds."""
    ids = []
    for kind, stopped in [("terminal", 1), ("none", 1), ("terminal", 0), ("none", 0)]:
        client = user.client(f"stock-{len(ids)}")
        ids.append(client.rec_start({"kind": kind}).recording_id)
        client.rec_action_begin("Shell: npm test")
        client.rec_action_end(status="failed")
        client.rec_mark("Done")
        if stopped:
            client.rec_stop()
    *kept, spare = ids
    held = {
        **dict.fromkeys(("recording_id", "a", "b"), kept),
        "action_id": [None, "evt-001"],
        "export_id": [client.rec_export(ids[0]).export_id],
        "issue_id": [client.report_issue("bug", "Stocked").issue_id],
        "scopes": [["rec:*"], ["rec:read", "clip:read"]],
    }
    known = {
        name: {each.name: held[each.name] for each in fields(o.arguments) if each.name in held}
        for name, o in OPERATIONS.items()
    }
    for name in ("rec_action_begin", "rec_action_end", "rec_mark", "rec_screenshot"):
        known[name] = {"recording_id": kept[-1:]}
    return known | {
        name: {"recording_id": [spare]} for name in ("rec_stop", "rec_delete", "rec_redact")
    }


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the daemon always has a screen")
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("effort", "least_done"),
    [
        pytest.param("--phases fuzzing -n 3 --generation-deterministic", 30, id="short"),
        pytest.param("--phases coverage,fuzzing -n 40", 45, id="long", marks=pytest.mark.long),
    ],
)
def test_no_request_gets_a_server_error_or_an_answer_off_the_description(
    fresh, monkeypatch, effort, least_done
):
    # A tape is saved in the project where its recording was made.
    monkeypatch.chdir(fresh.cwd)
    (fresh.cwd / ".git").mkdir()
    nothing = fresh.root / "nothing"
    fresh.env |= {"PATH": str(nothing), "GAPREEL_BROWSER": str(nothing / "browser")}
    (fresh.cwd / "known.json").write_text(json.dumps(stocked(fresh.start())))
    with fresh.http() as http:
        described = http.get("/openapi.json").json()
    described["paths"] = {f"/tools/{name}": described["paths"][f"/tools/{name}"] for name in SENT}
    (fresh.cwd / "openapi.json").write_text(json.dumps(described))
    options = (
        f"{effort} --url http://127.0.0.1:{fresh.address['port']} --max-redirects 0 "
        "--checks not_a_server_error,response_schema_conformance --request-timeout 120 "
        "--generation-with-security-parameters false --suppress-health-check all --warnings off"
    )
    token = f"Authorization: Bearer {fresh.token}"
    hooks = {"PYTHONPATH": str(ROOT), "SCHEMATHESIS_HOOKS": "tests.limits.fuzz_hooks"}
    done = subprocess.run(
        [BIN / "schemathesis", "run", "openapi.json", "--header", token, *options.split()],
        cwd=fresh.cwd,
        env={"HOME": fresh.env["HOME"], **hooks},
        capture_output=True,
        text=True,
    )
    log = (fresh.home / "daemon.log").read_text()
    assert done.returncode == 0, done.stdout + done.stderr + log[-8000:]
    # An export fails in a job of its own, after its call has been answered.
    assert "[internal]" not in log and "A call failed" not in log
    answers = [line.split() for line in (fresh.cwd / "answers.txt").read_text().splitlines()]
    assert {name for name, _ in answers} == set(SENT)
    assert len({name for name, status in answers if status == "200"}) >= least_done
