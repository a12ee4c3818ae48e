"""`rec show`, and ids that are given in part."""

import json
import shutil

import pytest

from gapreel_sdk import Client
from tests.support.consent import listening
from tests.support.mcp import McpClient
from tests.support.refusals import refused

TWINS = ("rec_6b000000aaaa1111", "rec_6b000000bbbb1111")
HOSTILE = "\x1b]0;title\x07\x1b[2Jone\u202e\nStatus   ok"


def call(number, name, given, output, failed=False):
    use = {"type": "tool_use", "id": f"c{number}", "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": output}
    yield {"type": "assistant", "message": {"content": [use]}}
    yield {"type": "user", "message": {"content": [result | {"is_error": failed}]}}


@pytest.fixture(scope="module")
def run(apart):
    edit = {"file_path": "cart.py", "old_string": "a = 1", "new_string": "a = 2"}
    lines = [
        {"type": "system", "subtype": "init", "tools": []},
        *call(1, "Edit", edit, "done"),
        *call(2, "Bash", {"command": "cat notes"}, HOSTILE),
        *call(3, "Bash", {"command": "pytest"}, "Exit code 1\n1 failed, 2 passed in 0.1s", True),
    ]
    (apart.cwd / "stream").write_text(
        "".join(json.dumps(line | {"session_id": "s"}) + "\n" for line in lines)
    )
    apart.cli("run", "--label", "Steps", "--", "cat", "stream")
    return apart.data("rec", "get", "last")["recording_id"]


@pytest.fixture
def twins(apart, run):
    for name in TWINS:
        recordings = apart.home / "recordings"
        shutil.copytree(recordings / run, recordings / name, dirs_exist_ok=True)
    apart.client().catalog_reindex()


def test_a_step_is_shown_with_its_exit_code_check_and_output(apart, run):
    shown = apart.cli("rec", "show", run[-8:], "last").out
    for part in ("evt-003", "failed, exit code 1", "Check    failed  pytest", "  command: pytest"):
        assert part in shown
    assert "  1 failed, 2 passed in 0.1s" in shown
    assert "  -a = 1\n  +a = 2\n" in apart.cli("rec", "show", run, "1").out
    assert "evt-002" in apart.cli("rec", "show", run).out


def test_a_step_has_one_name_however_it_is_typed(apart, run):
    client = apart.client()
    assert {client.rec_step(run, name).id for name in ("evt-003", "3", 3, "last")} == {"evt-003"}
    with McpClient(apart) as mcp:
        apart.data("grants", "add", "claude-code", "--scope", "rec:read")
        assert mcp.data("rec_step", recording_id=run[-8:], step="3")["exit_code"] == 1
    refused("invalid_request", client.rec_step, run, "third")
    refused("not_found", client.rec_step, run, 99)


def test_recorded_text_stays_text(apart, run):
    shown = apart.cli("rec", "show", run, "2").out
    assert not set(shown) & set("\x1b\x07\u202e")
    assert "\n  Status   ok\n" in shown


def test_a_plain_commands_exit_has_its_code_and_command(apart):
    apart.cli("run", "--", "sh", "-c", "exit 3")
    step = apart.data("rec", "show", "1")
    assert (step["exit_code"], step["input"]) == (3, {"command": "sh -c 'exit 3'"})


def test_an_id_is_found_by_its_beginning_or_its_ending(apart, twins):
    client = apart.client()
    for typed in ("aaaa1111", "AAAA1111", "a1111", "rec_6b000000a", "6b000000a", TWINS[0][4:]):
        assert client.rec_get(typed).recording_id == TWINS[0]
    refused("not_found", client.rec_get, "000aaaa")


def test_an_ambiguous_id_lists_its_candidates(apart, twins):
    code, envelope = apart.envelope("review", "6b000000")
    assert code == 2
    assert all(f"{name} (“Steps”)" in envelope["message"] for name in TWINS)


def test_deleting_needs_eight_characters(apart, twins):
    client = apart.client()
    for typed in ("b1111", "6b000000"):
        refused("invalid_request", client.rec_delete, typed)
    assert client.rec_delete("bbbb1111").recording_id == TWINS[1]
    assert client.rec_get(TWINS[0]).recording_id == TWINS[0]


def test_a_caller_who_cannot_list_recordings_learns_no_id(apart, twins):
    token = apart.data("tokens", "mint", "writer", "--scope", "rec:write")["token"]
    for typed in ("6b000000", "aaaa1111"):
        _, envelope = apart.envelope("rec", "stop", typed, env={"GAPREEL_CORE_TOKEN": token})
        assert (envelope["code"], "rec_6b" in json.dumps(envelope)) == ("not_found", False)


def test_allowing_a_request_needs_eight_characters_of_its_id(apart):
    agent = Client(home=apart.home, token=apart.client().agent_token("asker").token)
    with listening(apart):
        refused("approval_required", agent.rec_list)
        [whole] = [each.approval_id for each in apart.client().approval_list().items]
        assert "too short" in apart.envelope("approvals", "allow", whole[-7:])[1]["message"]
        assert [each.approval_id for each in apart.client().approval_list().items] == [whole]
        apart.data("approvals", "allow", whole[-8:])
    assert agent.approval_wait(whole).state == "allowed"


def test_an_issues_id_can_be_shortened_too(apart):
    whole = apart.data("issues", "report", "It broke")["issue_id"]
    assert apart.client().issue_resolve(whole[:10]).issue_id == whole
