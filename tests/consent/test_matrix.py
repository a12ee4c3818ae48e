"""Every operation for every kind of caller, against expectations that the source cannot reach."""

import asyncio

import httpx
import pytest

from gapreel.consent.approvals import Approvals
from gapreel.consent.identity import Tokens
from gapreel.consent.ledger import Ledger
from gapreel.daemon.app import build_app
from gapreel.daemon.assembly import assemble
from gapreel.features.handlers import HANDLERS
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS
from gapreel_sdk.results import Result

SCOPES = """browser:browse browser:act browser:observe browser:user_tabs browser:js browser:cdp
rec:read rec:write rec:delete rec:send shot:take clip:read clip:write narrate:spend share:create
agent:run files:write""".split()  # noqa: SIM905
ANYONE, OWNER = "anyone", "owner"
NEEDS = {
    ANYONE: "gapreel_status report_issue approval_wait",
    "rec:read": """rec_transpile skill_distill
        skill_suggest skill_diff skill_parametrize
        list_tapes inspect_tape fork_run save_regression check_run
        capture_targets rec_status rec_list rec_get rec_frames rec_context rec_export
        rec_output rec_step
        export_get events_poll rec_evidence sess_otlp narrate_preflight narrate_timeline
        rec_pack rec_review pr_draft""",
    "rec:write": """rec_start rec_action_begin rec_action_end rec_mark rec_screenshot rec_stop
        rec_attach export_cancel""",
    "rec:delete": "rec_delete",
    "rec:send": "rec_otlp_send",
    "share:create": "share_create share_list share_revoke pr_comment pr_preflight",
    "shot:take": "shot_take shot_text",
    "clip:read": "clip_get clip_history",
    "clip:write": "clip_set",
    "agent:run": "agent_run",
    "browser:browse": """browser_tab_new browser_tab_list browser_tab_claim browser_tab_close
        browser_navigate spec_replay""",
    "browser:observe": """browser_snapshot browser_screenshot browser_wait_for_request
        browser_expect browser_console browser_requests""",
    "browser:act": """browser_click browser_fill browser_select browser_press browser_hover
        browser_scroll browser_upload browser_dialog browser_evaluate browser_clear_cookies""",
    OWNER: """rec_import rec_import_all rec_redact
        agent_token grant_list grant_add grant_revoke token_mint token_list token_revoke
        approval_list approval_decide control_stop audit_list issue_list issue_resolve
        approval_lift control_resume issue_reopen
        skill_list skill_outcome skill_bench
        catalog_reindex daemon_stop window_link window_sign_out rec_playback library_overview
        setting_list setting_set setup_status setup_change browser_launch browser_stop secret_set
        secret_list secret_delete pairing_begin pairing_list pairing_revoke voice_download""",
}
EXPECTED = {name: need for need, names in NEEDS.items() for name in names.split()}
ARGUMENTS = {
    "report_issue": {"kind": "bug", "summary": "x"},
    "approval_wait": {"approval_id": "x"},
    "export_get": {"export_id": "x"},
    "export_cancel": {"export_id": "x"},
    "rec_start": {"target": {"kind": "none"}},
    "rec_action_begin": {"label": "x"},
    "rec_mark": {"note": "x"},
    "rec_delete": {"recording_id": "x"},
    "rec_redact": {"recording_id": "x", "value": "xxxx"},
    "rec_playback": {"recording_id": "x"},
    "setting_set": {"name": "x", "value": "x"},
    "skill_diff": {"a": "x", "b": "y"},
    "skill_parametrize": {"a": "x", "b": "y"},
    "setup_change": {"part": "skill"},
    "browser_tab_claim": {"tab": "x"},
    "browser_navigate": {"url": "x"},
    "browser_wait_for_request": {"url_pattern": "x"},
    "browser_expect": {"text": "x"},
    "browser_click": {"ref": "x"},
    "browser_hover": {"ref": "x"},
    "browser_fill": {"ref": "x", "value": "x"},
    "browser_select": {"ref": "x", "values": ["x"]},
    "browser_press": {"key": "x"},
    "browser_upload": {"ref": "x", "paths": ["x"]},
    "browser_evaluate": {"expression": "x"},
    "browser_clear_cookies": {"patterns": ["x"]},
    "secret_set": {"name": "x", "site": "x", "value": "xxxx"},
    "secret_delete": {"name": "x"},
    "pairing_revoke": {"browser": "x"},
    "pr_draft": {"cwd": "/"},
    "share_revoke": {"share_id": "x"},
    "spec_replay": {"paths": ["x"]},
    "check_run": {"assertions": ["x"], "recording_id": "x"},
    "skill_outcome": {"name": "x"},
    "clip_set": {"text": "x"},
    "agent_run": {"client": "codex", "prompt": "x", "cwd": "/"},
    "agent_token": {"client": "x"},
    "grant_add": {"agent": "x", "scopes": ["x"]},
    "grant_revoke": {"agent": "x"},
    "token_mint": {"name": "x", "scopes": ["x"]},
    "token_revoke": {"name": "x"},
    "approval_decide": {"approval_id": "x", "allow": True},
    "issue_resolve": {"issue_id": "x"},
    "issue_reopen": {"issue_id": "x"},
    "approval_lift": {"approval_id": "x"},
}


@pytest.fixture
def services(tmp_path):
    services = assemble(Home(tmp_path), 1, [], "owner-token")
    yield services
    services[Library].close()


async def tokens(services, scope):
    """A token for each kind of caller, where `scope` is the one in question."""
    found = {"owner": "owner-token", "stranger": "gpr_" + "0" * 64}
    holdings = {"only it": [scope], "all others": [each for each in SCOPES if each != scope]}
    for number, (holding, scopes) in enumerate(holdings.items()):
        await services[Ledger].add(f"a{number}", scopes, None)
        found[f"agent, {holding}"] = services[Tokens].for_agent(f"a{number}")
        found[f"script, {holding}"] = await services[Ledger].mint(f"script:s{number}", scopes, None)
    found["new agent"] = services[Tokens].for_agent("new")
    found["forged agent"] = found["new agent"].replace(".new", ".a0")
    return found


def outcomes(need):
    """What each caller is answered; `ran` if the handler was reached."""
    holders = ["agent, only it", "script, only it"]
    others = ["agent, all others", "script, all others"]
    strangers = {"stranger": "unauthorized", "forged agent": "unauthorized"}
    return (
        strangers
        | dict.fromkeys(holders, "scope_denied" if need == OWNER else "ran")
        | dict.fromkeys(others, "ran" if need == ANYONE else "scope_denied")
        | {"new agent": {ANYONE: "ran", OWNER: "scope_denied"}.get(need, "approval_required")}
        | {"owner": "ran"}
    )


def test_the_expectations_cover_every_operation():
    assert set(EXPECTED) == set(OPERATIONS)


@pytest.mark.parametrize("name", EXPECTED)
def test_nothing_runs_without_its_scope(services, monkeypatch, name):
    ran = []

    async def handler(arguments, caller: Caller):
        ran.append(caller)
        return Result()

    async def call(token):
        ran.clear()
        transport = httpx.ASGITransport(build_app(services, "key"))
        headers = {"Authorization": f"Bearer {token}"}
        async with httpx.AsyncClient(transport=transport, headers=headers) as http:
            url = f"http://127.0.0.1:1/tools/{name}"
            answer = (await http.post(url, json=ARGUMENTS.get(name, {}))).json()
        assert bool(ran) == answer["ok"]
        return "ran" if ran else answer["code"]

    async def everyone():
        with services[Approvals].listening():
            return {
                who: await call(token)
                for who, token in (await tokens(services, EXPECTED[name])).items()
            }

    monkeypatch.setitem(HANDLERS, name, handler)
    assert asyncio.run(everyone()) == outcomes(EXPECTED[name])


def test_the_scopes_are_the_published_ones(shared):
    assert sorted(each.scope for each in shared.client().grant_list().scopes) == sorted(SCOPES)
