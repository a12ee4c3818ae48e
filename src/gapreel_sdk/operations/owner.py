"""What is the owner's: reports, consent, the window and the daemon."""

from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.operations.table import OWNER, Operation

# fmt: off
ISSUE_LIST = Operation(
    "issue_list", a.IssueList, r.Issues, OWNER, "reads",
    "The problems that have been reported, the latest first.",
)
ISSUE_RESOLVE = Operation(
    "issue_resolve", a.IssueResolve, r.Issue, OWNER, "writes",
    "Mark a reported problem as dealt with.",
)
ISSUE_REOPEN = Operation(
    "issue_reopen", a.IssueReopen, r.Issue, OWNER, "writes",
    "Mark a resolved problem as open again.",
)
AGENT_TOKEN = Operation(
    "agent_token", a.AgentToken, r.AgentIdentity, OWNER, "reads",
    "The token under which an MCP client acts. It holds no scope by itself.", begins_work=True,
)
GRANT_LIST = Operation(
    "grant_list", a.Nothing, r.Grants, OWNER, "reads",
    "Who holds which scopes, and what each scope allows.", begins_work=True,
)
GRANT_ADD = Operation(
    "grant_add", a.GrantAdd, r.Grant, OWNER, "writes",
    "Give an agent scopes without its asking.", begins_work=True,
)
GRANT_REVOKE = Operation(
    "grant_revoke", a.GrantRevoke, r.Halted, OWNER, "destroys",
    "Take scopes away, and stop what depended on them.", begins_work=True,
)
TOKEN_MINT = Operation(
    "token_mint", a.TokenMint, r.MintedToken, OWNER, "writes",
    "Make a token for a script, with these scopes.", begins_work=True,
)
TOKEN_LIST = Operation(
    "token_list", a.Nothing, r.ScriptTokens, OWNER, "reads",
    "The script tokens, without their values.", begins_work=True,
)
TOKEN_REVOKE = Operation(
    "token_revoke", a.TokenRevoke, r.Halted, OWNER, "destroys",
    "End a script token, and stop its recordings.", begins_work=True,
)
APPROVAL_LIST = Operation(
    "approval_list", a.Nothing, r.Approvals, OWNER, "reads",
    "The questions that wait for an answer, oldest first, and the denials that hold.",
)
APPROVAL_DECIDE = Operation(
    "approval_decide", a.ApprovalDecide, r.Approval, OWNER, "writes",
    "Allow or deny a request.",
)
APPROVAL_LIFT = Operation(
    "approval_lift", a.ApprovalLift, r.Approval, OWNER, "writes",
    "Take a denial back, so that its caller may ask again at once.",
)
APPROVAL_WAIT = Operation(
    "approval_wait", a.ApprovalWait, r.Approval, None, "reads",
    "The state of the caller's own request, once it is answered or the wait is over.",
    unlisted=True,
)
CONTROL_STOP = Operation(
    "control_stop", a.Nothing, r.Halted, OWNER, "destroys",
    "Stop all control: end agents' recordings, calls and tabs, and suspend all that they hold.",
    begins_work=True,
)
CONTROL_RESUME = Operation(
    "control_resume", a.ControlResume, r.Resumed, OWNER, "writes",
    "Give a stopped agent or script, or all of them, its grant back as it was.", begins_work=True,
)
AUDIT_LIST = Operation(
    "audit_list", a.AuditList, r.Decisions, OWNER, "reads",
    "The latest requests and decisions, newest first.", begins_work=True,
)
WINDOW_LINK = Operation(
    "window_link", a.OneRecording, r.WindowLink, OWNER, "writes",
    "A link that signs a browser in to the window, once.", begins_work=True,
)
WINDOW_SIGN_OUT = Operation(
    "window_sign_out", a.Nothing, r.Result, OWNER, "destroys",
    "Sign every window out.", begins_work=True,
)
REC_PLAYBACK = Operation(
    "rec_playback", a.RecPlayback, r.Playback, OWNER, "writes",
    "Make a reel, and give its short-lived URL and how its time maps to the recording's.",
)
LIBRARY_OVERVIEW = Operation(
    "library_overview", a.Nothing, r.Overview, OWNER, "reads",
    "The library's disk use, projects and agents.",
)
SETTING_LIST = Operation(
    "setting_list", a.Nothing, r.SettingValues, OWNER, "reads",
    "Every setting and its value.",
)
SETTING_SET = Operation(
    "setting_set", a.SettingSet, r.SettingValue, OWNER, "writes",
    "Store a setting.",
)
SETUP_STATUS = Operation(
    "setup_status", a.Nothing, r.SetupParts, OWNER, "reads",
    "The state of each client's MCP entry and user hooks, the skill and the launcher.",
)
SETUP_CHANGE = Operation(
    "setup_change", a.SetupChange, r.Result, OWNER, "writes",
    "Install one of those for the daemon's user, or remove it.",
)
CATALOG_REINDEX = Operation(
    "catalog_reindex", a.Nothing, r.Reindexed, OWNER, "writes",
    "Rebuild the catalog from the journals, and skills' evaluations and outcomes from their logs.",
)
DAEMON_STOP = Operation(
    "daemon_stop", a.Nothing, r.DaemonStopping, OWNER, "writes",
    "Close open recordings and end the daemon.",
)
# fmt: on
