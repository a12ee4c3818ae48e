import json
import re

import pytest

from gapreel.mcp import prompts
from gapreel.mcp.instructions import instructions
from gapreel.mcp.schema import compact
from gapreel.mcp.tools import Toolset
from gapreel_sdk.operations import PROFILES
from tests.benchmarks.mcp import MOST_EVIDENCE_BYTES
from tests.support.mcp import DISCOVERED, TASKS, McpClient, ProtocolError

EVERYWHERE = {"gapreel_status", "rec_list", "rec_get", "rec_context", "report_issue"}
FILMING = {"rec_start", "rec_mark", "rec_status", "rec_stop", "rec_attach", "rec_export"}
EVIDENCE = {
    *("capture_targets", "rec_action_begin", "rec_action_end", "rec_screenshot", "rec_frames"),
    *("rec_delete", "export_get", "export_cancel", "events_poll", "shot_take"),
    *("rec_evidence", "sess_otlp", "rec_otlp_send", "narrate_preflight", "narrate_timeline"),
    *("share_create", "share_revoke", "rec_review"),
}
REUSE = {
    *("rec_transpile", "spec_replay", "list_tapes", "inspect_tape", "fork_run", "save_regression"),
    *("check_run", "skill_distill", "skill_suggest"),
}
LOOKING = {
    *("browser_tab_list", "browser_snapshot", "browser_screenshot", "browser_expect"),
    *("browser_wait_for_request", "browser_console", "browser_requests"),
}
BROWSER = LOOKING | {
    *("browser_tab_new", "browser_tab_claim", "browser_tab_close", "browser_navigate"),
    *("browser_click", "browser_fill", "browser_select", "browser_press", "browser_hover"),
    *("browser_scroll", "browser_upload", "browser_dialog", "browser_evaluate"),
    "browser_clear_cookies",
}
IN_NO_PROFILE = {
    "rec_output",
    "rec_step",
    "rec_pack",
    "shot_text",
    "clip_get",
    "clip_set",
    "clip_history",
    "agent_run",
    "share_list",
    "pr_comment",
}
LISTS = {
    "evidence": EVERYWHERE | FILMING | EVIDENCE,
    "browser": EVERYWHERE | FILMING | BROWSER,
    "reuse": EVERYWHERE | REUSE,
    None: EVERYWHERE | FILMING | EVIDENCE | BROWSER | REUSE | IN_NO_PROFILE,
}


def listed(profile=None):
    return {tool["name"]: tool for tool in Toolset(profile).described}


@pytest.mark.parametrize("profile", [*PROFILES, None])
def test_each_profile_lists_exactly_its_tools(profile):
    assert set(listed(profile)) == LISTS[profile]


@pytest.mark.parametrize("version", [DISCOVERED, "2025-06-18"])
def test_either_handshake_lists_everything_without_a_daemon(fresh, version):
    with McpClient(fresh, "--profile", "evidence", version=version) as client:
        tools = client.request("tools/list")["tools"]
        offered = client.request("prompts/list")["prompts"]
        templates = client.request("resources/templates/list")["resourceTemplates"]
        assert client.request("resources/list")["resources"] == []
        with pytest.raises(ProtocolError, match="no tool 'clip_get'") as unknown:
            client.call("clip_get")
        assert (unknown.value.code, unknown.value.data["code"]) == (-32602, "not_found")
        assert client.error("rec_start")["code"] == "invalid_request"
    assert not fresh.home.exists()
    assert {tool["name"] for tool in tools} == LISTS["evidence"]
    assert len(json.dumps(tools, separators=(",", ":"))) < MOST_EVIDENCE_BYTES
    assert [prompt["name"] for prompt in offered] == ["record-test-run", "export-demo"]
    assert {template["uriTemplate"] for template in templates} == {
        "gapreel://recordings/{recording_id}/context",
        "gapreel://recordings/{recording_id}/timeline",
    }
    assert "rec_start" in client.greeting["instructions"]
    extensions = client.greeting["capabilities"].get("extensions", {})
    assert (TASKS in extensions) == (version == DISCOVERED)


def test_an_unknown_profile_is_refused_with_the_known_ones(fresh):
    done = fresh.cli("mcp", "--profile", "all")
    assert (done.returncode, done.out) == (2, "")
    assert all(profile in done.err for profile in PROFILES)


def test_annotations_say_what_a_tool_can_do():
    # With the protocol's defaults, as a client reads them.
    unsaid = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
    hints = {name: unsaid | tool["annotations"] for name, tool in listed().items()}
    writers = {name for name in hints if not hints[name]["readOnlyHint"]}
    assert set(hints) - writers == LOOKING | {
        *("gapreel_status", "capture_targets", "rec_status", "rec_list", "rec_get", "rec_frames"),
        *("rec_output", "rec_step"),
        *("rec_context", "export_get", "events_poll", "shot_text", "clip_get", "clip_history"),
        *("rec_evidence", "sess_otlp", "narrate_preflight", "share_list", "rec_review"),
        *("list_tapes", "inspect_tape", "fork_run", "check_run", "skill_suggest"),
    }
    destructive = {name for name in writers if hints[name]["destructiveHint"]}
    assert destructive == {
        "rec_delete",
        "clip_set",
        "agent_run",
        "browser_tab_close",
        "browser_evaluate",
        "browser_clear_cookies",
        "share_revoke",
    }
    local = {"browser_tab_list", "browser_tab_claim", "browser_tab_close", "browser_clear_cookies"}
    reaching = {name for name in hints if hints[name]["openWorldHint"]}
    sending = {"pr_comment", "rec_otlp_send", "narrate_timeline", "share_create", "share_revoke"}
    assert reaching == {"agent_run", "spec_replay"} | sending | BROWSER - local


def test_schemas_are_plain_and_offer_nothing_that_is_always_refused():
    schemas = {name: tool["inputSchema"] for name, tool in listed().items()}
    assert not re.search(r'"(\$ref|\$defs|anyOf|title|const)"|null', json.dumps(schemas))
    export = schemas["rec_export"]["properties"]
    assert set(export) == {
        *("recording_id", "profile", "purpose", "format", "range", "package", "narrate"),
        *("max_bytes", "wait_ms", "stills", "details", "turn", "max_seconds"),
    }
    assert set(export["range"]["properties"]) == {"from_action", "to_action"}
    kinds = schemas["shot_take"]["properties"]["target"]["properties"]["kind"]["enum"]
    assert kinds == ["screen", "window", "app"]
    assert schemas["rec_start"]["required"] == ["target"]
    assert schemas["rec_get"]["properties"]["details"]["default"] is False


def test_compacting_keeps_arguments_named_like_keywords_and_real_unions():
    either = [{"type": "string"}, {"type": "integer"}]
    fields = {
        "title": {"type": "array", "title": "Title", "items": {"$ref": "#/$defs/Item"}},
        "default": {"anyOf": [*either, {"type": "null"}], "default": None},
        "kind": {"const": "only"},
    }
    item = {"type": "integer", "title": "Item"}
    schema = {"$defs": {"Item": item}, "properties": fields, "required": ["kind"]}
    assert compact(schema)["properties"] == {
        "title": {"type": "array", "items": {"type": "integer"}},
        "default": {"anyOf": either},
        "kind": {"const": "only"},
    }


@pytest.mark.parametrize("profile", PROFILES)
def test_instructions_and_prompts_name_only_tools_that_are_listed(profile):
    tools = Toolset(profile)
    texts = [instructions(tools)]
    for prompt in prompts.described(tools):
        texts.append(prompts.filled(tools, prompt.name, {}).messages[0].content.text)
    named = set(re.findall(r"\b(?:rec_|browser_(?!tab\b))\w+", " ".join(texts)))
    assert named and named <= LISTS[profile]


def test_a_prompt_takes_its_argument_and_an_unknown_one_is_refused(stranger):
    asked = {"name": "record-test-run", "arguments": {"command": "make {check}"}}
    [message] = stranger.request("prompts/get", asked)["messages"]
    assert "make {check}" in message["content"]["text"]
    with pytest.raises(ProtocolError, match="export-demo"):
        stranger.request("prompts/get", {"name": "nothing"})
