"""Every operation, with its arguments and the time that a person would accept, or its excuse.

A budget is in seconds, for the small input and the large one. Arguments that are a function of the
world are made afresh for each call, outside its time. The rows run in this order.
"""

from typing import NamedTuple

from tests.benchmarks.survey.agent import PROSE

AT_ONCE, LOOK, MAKE, RENDER = (0.3, 0.3), (0.3, 1), (1, 3), (3, 10)


class Row(NamedTuple):
    name: str
    """The operation's, and then any words that tell this row from its others."""
    budget: tuple[float, float]
    arguments: object = None


def of_run(**more):
    return lambda w: {"recording_id": w.run, **more}


def in_tab(**more):
    return lambda w: w.tab() | more


def when_live(**more):
    return lambda w: w.live() | more


def _begun(w):
    w.live()
    return {"id": w.me.rec_action_begin("Pay").id}


def _open_recording(w):
    w.live()
    return {"recording_id": w.me.rec_status().recording_id}


def _two_runs(w):
    """At most 1,000 steps are aligned."""
    return {"a": w.run, "b": w.other, "range_a": {"to_action": f"evt-{min(w.steps, 900):03}"}}


def _export(w):
    return {"export_id": w.me.rec_export(w.run, wait_ms=600_000).export_id}


def _pack(w):
    """Opened before, it would only be recognised."""
    path = w.owner.rec_pack(w.run, unmasked=True).path
    for copy in getattr(w, "copies", lambda: ())():
        w.owner.rec_delete(copy)
    before = set(w.user.home.glob("recordings/rec_*"))
    w.copies = lambda: [p.name for p in set(w.user.home.glob("recordings/rec_*")) - before]
    return {"path": path}


def _minted(w):
    return {"name": w.owner.token_mint(w.name(), ["rec:read"]).name}


def _granted(w):
    w.owner.grant_add(name := w.name(), ["rec:read"])
    return {"agent": name}


def _secret(w):
    return {"name": w.name(), "site": "example.com", "value": "kT4-vm29-Qx7e"}


def _resolved(w):
    return {"issue_id": w.owner.issue_resolve(w.issue()).issue_id}


_WAIT = {"wait_ms": 600_000}
# fmt: off
ROWS = [
    Row("catalog_reindex", RENDER),
    *(Row(name, AT_ONCE) for name in (
        "gapreel_status", "rec_list", "rec_status", "capture_targets", "setting_list", "grant_list",
        "token_list", "approval_list", "audit_list", "issue_list", "secret_list", "pairing_list",
        "pairing_begin", "window_sign_out", "share_list", "clip_history", "pr_preflight",
    )),
    *(Row(name, LOOK) for name in (
        "library_overview", "setup_status", "list_tapes", "skill_list", "skill_bench",
    )),
    Row("rec_list, a search", AT_ONCE, {"query": "sqlx migrate"}),
    Row("events_poll", AT_ONCE, {"wait_ms": 0}),
    *(Row(name, LOOK, of_run()) for name in (
        "rec_review", "rec_get", "rec_step", "rec_output", "rec_evidence", "inspect_tape",
        "fork_run", "sess_otlp",
    )),
    Row("rec_review, one turn with its patch", LOOK, of_run(turn=1, patch=True)),
    Row("check_run", LOOK, of_run(assertions=["verdict=passed"])),
    *(Row(name, MAKE, of_run()) for name in (
        "rec_context", "narrate_preflight", "rec_otlp_send", "rec_transpile",
    )),
    Row("rec_frames", MAKE, of_run(action_id="evt-020")),
    Row("save_regression", MAKE, lambda w: {"recording_id": w.run, "name": w.name()}),
    Row("skill_distill", MAKE, lambda w: {"recording_id": w.other, "draft": True}),
    Row("skill_diff", MAKE, _two_runs),
    Row("skill_parametrize", MAKE, lambda w: {"a": w.other, "b": f"rec_{0:016x}", "draft": True}),
    Row("skill_suggest", MAKE),
    Row("skill_outcome", AT_ONCE, {"name": "s1", "outcome": "success"}),
    Row("pr_draft", MAKE, lambda w: {"cwd": str(w.user.cwd), "reel": False}),
    Row("pr_comment", MAKE, {"dry_run": True, "reel": False}),
    Row("rec_export", MAKE, of_run(**_WAIT)),
    Row("rec_export, a package", RENDER, of_run(package=True, details=True, **_WAIT)),
    Row("rec_export, a GIF", RENDER, of_run(format="gif", **_WAIT)),
    Row("rec_playback", MAKE, of_run()),
    Row("export_get", AT_ONCE, _export),
    Row("export_cancel", AT_ONCE, _export),
    Row("narrate_timeline", (10, 10), of_run(**_WAIT)),
    Row("share_create", RENDER, of_run(**_WAIT)),
    Row("share_revoke", MAKE, lambda w: {"share_id": w.me.share_create(w.other).share_id}),
    Row("rec_pack", MAKE, of_run(unmasked=True)),
    Row("rec_import, a pack", MAKE, _pack),
    Row("window_link", AT_ONCE),
    Row("setting_set", AT_ONCE, {"name": "otlp.timeout_s", "value": "20"}),
    Row("report_issue", AT_ONCE, lambda w: {"kind": "bug", "summary": w.name()}),
    Row("issue_resolve", AT_ONCE, lambda w: {"issue_id": w.issue()}),
    Row("issue_reopen", AT_ONCE, _resolved),
    Row("agent_token", AT_ONCE, {"client": "codex"}),
    Row("grant_add", AT_ONCE, lambda w: {"agent": w.name(), "scopes": ["rec:read"]}),
    Row("grant_revoke", AT_ONCE, _granted),
    Row("token_mint", AT_ONCE, lambda w: {"name": w.name(), "scopes": ["rec:read"]}),
    Row("token_revoke", AT_ONCE, _minted),
    Row("secret_set", AT_ONCE, _secret),
    Row("secret_delete", AT_ONCE, lambda w: {"name": w.owner.secret_set(**_secret(w)).name}),
    Row("clip_set", AT_ONCE, lambda w: {"text": "\n".join(PROSE[: w.steps // 5])}),
    Row("clip_get", AT_ONCE),
    Row("shot_take", AT_ONCE),
    Row("shot_text", (1, 1)),
    Row("rec_start", AT_ONCE, lambda w: w.idle() | {"target": {"kind": "terminal"}}),
    Row("rec_action_begin", AT_ONCE, when_live(label="Pay")),
    Row("rec_action_end", AT_ONCE, _begun),
    Row("rec_mark", AT_ONCE, when_live(note="Paid")),
    Row("rec_screenshot", AT_ONCE, when_live()),
    Row("rec_attach", AT_ONCE, _open_recording),
    Row("rec_stop", AT_ONCE, when_live()),
    Row("browser_tab_new", (1, 1), lambda w: {"url": w.page}),
    Row("browser_tab_close", AT_ONCE, in_tab()),
    Row("browser_navigate", (1, 1), lambda w: w.tab() | {"url": w.page}),
    *(Row(f"browser_{name}", LOOK, in_tab(**arguments)) for name, arguments in {
        "snapshot": {}, "screenshot": {}, "console": {}, "requests": {}, "scroll": {"dy": 200},
        "click": {"selector": "#pay1"}, "hover": {"selector": "#pay2"}, "press": {"key": "Tab"},
        "fill": {"selector": "#note1", "value": "gift"}, "expect": {"text": "Order 2"},
        "select": {"selector": "#size1", "values": ["M"]}, "evaluate": {"expression": "1 + 1"},
        "clear_cookies": {"patterns": ["^session"]},
    }.items()),
    Row("browser_tab_list", AT_ONCE),
]
LAST_ROWS = [
    Row("rec_redact", MAKE, lambda w: {"recording_id": w.run, "value": w.next_value()}),
    Row("rec_delete", AT_ONCE, lambda w: {"recording_id": w.record(3)}),
    Row("control_stop", AT_ONCE),
    Row("control_resume", AT_ONCE, lambda w: w.owner.control_stop() and {}),
]
"""They spoil what the others need, so they come after the window and the terminal UI."""

EXCUSED = {
    "the `import` benchmark times it beside its peer": ("rec_import_all",),
    "the `replay` benchmark times it beside its peer": ("spec_replay",),
    "it waits for a person": (
        "approval_wait", "approval_decide", "approval_lift", "browser_dialog",
    ),
    "it needs a paired everyday browser": ("browser_tab_claim", "pairing_revoke"),
    "it takes as long as the page, the agent, the network or the client's installer does": (
        "browser_wait_for_request", "browser_upload", "agent_run", "voice_download", "setup_change",
    ),
    "it starts or ends a process that the survey needs": (
        "browser_launch", "browser_stop", "daemon_stop",
    ),
}
# fmt: on
