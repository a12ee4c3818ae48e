"""What keeps generated text away from hosts, shells and paths. The daemon that it is sent to has
no display, no browser, no programs on its PATH and no endpoint in its settings.
"""

import json
import zlib

LEFT_OUT = {
    "go to a page, or act beyond it": (
        *("browser_tab_new", "browser_navigate", "browser_evaluate", "browser_upload"),
        *("browser_launch", "spec_replay"),
    ),
    "send, share or download": ("rec_otlp_send", "share_create", "share_revoke", "voice_download"),
    "run a program": ("agent_run", "setup_status", "setup_change", "pr_comment"),
    "read any path": (
        "pr_draft",
        "rec_import",
        "rec_import_all",
    ),
    "would end the test": ("daemon_stop",),
}
SENT = (
    "pr_preflight",
    *("gapreel_status", "capture_targets", "events_poll", "library_overview", "catalog_reindex"),
    *("rec_start", "rec_action_begin", "rec_action_end", "rec_mark", "rec_screenshot"),
    *("rec_status", "rec_stop", "rec_attach", "rec_list", "rec_get", "rec_frames", "rec_context"),
    *("rec_evidence", "rec_export", "rec_pack", "rec_delete", "rec_playback", "rec_transpile"),
    *("export_get", "export_cancel", "sess_otlp", "share_list", "rec_redact"),
    *("rec_review", "rec_output", "rec_step"),
    *("narrate_preflight", "narrate_timeline"),
    *("list_tapes", "inspect_tape", "fork_run", "save_regression", "check_run"),
    *("skill_distill", "skill_list", "skill_outcome", "skill_bench", "skill_suggest"),
    *("skill_diff", "skill_parametrize"),
    *("browser_tab_list", "browser_tab_claim", "browser_tab_close", "browser_snapshot"),
    *("browser_screenshot", "browser_click", "browser_fill", "browser_select", "browser_press"),
    *("browser_hover", "browser_scroll", "browser_dialog", "browser_clear_cookies"),
    *("browser_wait_for_request", "browser_expect", "browser_console", "browser_requests"),
    *("browser_stop", "secret_set", "secret_list", "secret_delete"),
    *("pairing_begin", "pairing_list", "pairing_revoke"),
    *("shot_take", "shot_text", "clip_get", "clip_set", "clip_history"),
    *("report_issue", "issue_list", "issue_resolve", "issue_reopen"),
    *("agent_token", "grant_list", "grant_add", "grant_revoke", "control_stop", "audit_list"),
    *("token_mint", "token_list", "token_revoke"),
    *("approval_list", "approval_decide", "approval_wait", "approval_lift", "control_resume"),
    *("window_link", "window_sign_out", "setting_list", "setting_set"),
)
_SKILL = {"name": ["fuzzed"]}
REPLACED = {
    "rec_transpile": {"path": [None]},
    "save_regression": {"name": ["fuzzed"]},
    "shot_text": {"language": ["eng"]},
    "setting_set": {"name": ["capture.deny_tools", "consent.request_s", "narrate.budget_usd"]},
    "skill_distill": _SKILL | {"text": [None], "auto": [False]},
    "skill_parametrize": _SKILL,
    "skill_list": {"name": [None, "fuzzed"]},
    "skill_bench": {"name": [None, "fuzzed"]},
    "skill_outcome": _SKILL,
}
"""Arguments that name a file, a program's option or an endpoint, and what is sent instead."""
_LONGEST_WAIT_MS = 20


def fenced(operation, body, known):
    """Ids are mostly replaced by `known` ones, or few calls would get past `not_found`."""
    assert operation in SENT
    if isinstance(body, str | bytes) and operation in REPLACED:
        # It might go out as it is, and be JSON.
        return []
    if not isinstance(body, dict):
        return body
    body, dice = dict(body), zlib.crc32(json.dumps(body, default=repr).encode())
    for name, choices in ((known if dice % 5 else {}) | REPLACED.get(operation, {})).items():
        dice = zlib.crc32(name.encode(), dice)
        body[name] = choices[dice % len(choices)]
    if type(body.get("wait_ms")) in (int, float) and 0 <= body["wait_ms"] <= 600_000:
        body["wait_ms"] = min(body["wait_ms"], _LONGEST_WAIT_MS)
    return body
