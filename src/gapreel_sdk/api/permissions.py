"""Grants, approvals and tokens. Moments are in RFC 3339."""

from typing import Annotated

from pydantic import Field, JsonValue

from gapreel_sdk.api.common import Arguments, Limit, Name, Nothing, Result, Wait
from gapreel_sdk.api.table import OWNER, Operation, Verb

Scopes = Annotated[list[Name], Field(min_length=1, max_length=100)]
Lifetime = Annotated[int, Field(ge=1, le=10 * 366 * 86_400)]


class AgentToken(Arguments):
    client: Name
    """The name that the MCP client gave."""


class GrantAdd(Arguments):
    agent: Name
    """Such as claude-code or codex, or script:NAME for a script token."""
    scopes: Scopes | None = None
    """Each a scope, or a family such as rec:*."""
    expires_in_s: Lifetime | None = None
    """Default: each keeps the limit that it has or had when it was switched off, if any."""
    sites: Scopes | None = None
    """That its tabs may show: example.com, *.example.com, localhost:3000, localhost:* or *."""
    until_revoked: bool = False
    """Remove their time limits."""


class GrantRevoke(Arguments):
    agent: Name
    scopes: Scopes | None = None
    """With no scopes and no sites: all of both."""
    sites: Scopes | None = None


class TokenMint(Arguments):
    name: Name
    scopes: Scopes
    expires_in_s: Lifetime | None = None


class TokenRevoke(Arguments):
    name: Name


class ApprovalDecide(Arguments):
    approval_id: Name
    allow: bool
    scopes: Scopes | None = None
    """Of those asked for. Default: of a first request, all that are not dangerous; else all."""
    expires_in_s: Lifetime | None = None
    """How long the scopes last. Default: as the request's `until` says."""
    always: bool = False
    """Of a site: grant it, instead of allowing this visit only."""
    until_revoked: bool = False
    """Set no time limit, even if the caller's other scopes have one."""


class ApprovalLift(Arguments):
    approval_id: Name


class ControlResume(Arguments):
    agent: Name | None = None
    """Such as claude-code or script:NAME. Default: all that are stopped."""


class ApprovalWait(Arguments):
    approval_id: Name
    wait_ms: Wait = 0


class AuditList(Arguments):
    limit: Limit = 50


class ScopeTerms(Result):
    scope: str
    allows: str
    data: str
    """Where the data goes."""
    dangerous: bool


class HeldScope(Result):
    scope: str
    expires_at: str | None


class Grant(Result):
    agent: str
    kind: str
    """agent or script."""
    since: str
    scopes: list[HeldScope]
    sites: list[str] = []
    sites_expire_at: dict[str, str] = {}
    """For each site that has a time limit."""
    suspended: list[HeldScope] = []
    """The scopes that Stop has set aside until the owner resumes this caller."""
    switched_off: dict[str, str] = {}
    """The time limits that scopes and sites get back if they are granted again."""


class Grants(Result):
    items: list[Grant]
    scopes: list[ScopeTerms]
    """Every scope there is."""


class AgentIdentity(Result):
    agent: str
    token: str


class ScriptToken(Result):
    name: str
    created_at: str
    expires_at: str | None
    scopes: list[str]
    suspended: list[str] = []


class MintedToken(ScriptToken):
    token: str
    """Given this once; only its hash is kept."""


class ScriptTokens(Result):
    items: list[ScriptToken]


class ShownText(Result):
    title: str
    text: str


class Approval(Result):
    approval_id: str
    kind: str
    """access (a new agent), scope (a missing one), resume (after Stop), site or once (one call)."""
    state: str
    """pending, allowed, denied, lifted, expired or withdrawn."""
    agent: str
    project: str | None
    operation: str
    """The call that raised the question."""
    cause: str
    arguments: JsonValue = None
    """Of a call that is confirmed once."""
    needs: str | None = None
    """The scope that the call needs."""
    site: str | None = None
    scopes: list[ScopeTerms]
    expires_in_s: int
    purpose: str | None = None
    """What the call would film, open or start."""
    texts: list[ShownText] = []
    """What the owner reads in place of `arguments`, such as a skill's files."""
    until: str | None = None
    """When a scope or site would end if the answer names no time. None is until revoked."""
    stopped: list[str] = []
    """Of a new agent: those who are stopped, since it may be one of them under another name."""
    cooldown_s: int | None = None
    """Of a denial: how much longer its caller cannot ask this again."""


class Approvals(Result):
    items: list[Approval]
    denied: list[Approval] = []
    """The denials whose cooldown runs."""


class Halted(Result):
    agents: list[str]
    recording_ids: list[str]
    """Those that were stopped."""


class Resumed(Result):
    agents: list[str]


class Decision(Result):
    at: str
    event: str
    agent: str | None = None
    scopes: list[str] | None = None
    cause: str | None = None


class Decisions(Result):
    items: list[Decision]


_SITE = "--site HOST  Such as example.com, '*.example.com' or 'localhost:*'."

# fmt: off
AGENT_TOKEN = Operation(
    "agent_token", AgentToken, AgentIdentity, OWNER, "reads",
    "The token under which an MCP client acts. It holds no scope by itself.", begins_work=True,
)
GRANT_LIST = Operation(
    "grant_list", Nothing, Grants, OWNER, "reads",
    "Who holds which scopes, and what each scope allows.", begins_work=True,
    verbs=[Verb("grants list", "Show who holds which scopes.")],
)
GRANT_ADD = Operation(
    "grant_add", GrantAdd, Grant, OWNER, "writes",
    "Give an agent scopes without its asking.", begins_work=True,
    verbs=[Verb("grants add AGENT", without="expires_in_s until_revoked", sites=_SITE)],
)
GRANT_REVOKE = Operation(
    "grant_revoke", GrantRevoke, Halted, OWNER, "destroys",
    "Take scopes away, and stop what depended on them.", begins_work=True,
    verbs=[Verb(
        "grants revoke AGENT", agent="Such as claude-code, codex or script:NAME.", sites=_SITE,
    )],
)
TOKEN_MINT = Operation(
    "token_mint", TokenMint, MintedToken, OWNER, "writes",
    "Make a token for a script, with these scopes.", begins_work=True,
    verbs=[Verb(
        "tokens mint NAME", without="expires_in_s",
        name="What the token is for, such as nightly.",
    )],
)
TOKEN_LIST = Operation(
    "token_list", Nothing, ScriptTokens, OWNER, "reads",
    "The script tokens, without their values.", begins_work=True,
    verbs=[Verb("tokens list")],
)
TOKEN_REVOKE = Operation(
    "token_revoke", TokenRevoke, Halted, OWNER, "destroys",
    "End a script token, and stop its recordings.", begins_work=True,
    verbs=[Verb("tokens revoke NAME", name="From `gapreel tokens list`.")],
)
APPROVAL_LIST = Operation(
    "approval_list", Nothing, Approvals, OWNER, "reads",
    "The questions that wait for an answer, oldest first, and the denials that hold.",
    verbs=[Verb("approvals list")],
)
APPROVAL_DECIDE = Operation(
    "approval_decide", ApprovalDecide, Approval, OWNER, "writes",
    "Allow or deny a request.",
    verbs=[
        Verb(
            "approvals allow APPROVAL_ID",
            "Allow a request. A first request gets the scopes that are not dangerous, "
            "or those named.",
            without="expires_in_s until_revoked", fixed={"allow": True}, prints="{state}",
        ),
        Verb(
            "approvals deny APPROVAL_ID", "Deny a request.",
            without="scopes expires_in_s always until_revoked", fixed={"allow": False},
            prints="{state}",
        ),
    ],
)
APPROVAL_LIFT = Operation(
    "approval_lift", ApprovalLift, Approval, OWNER, "writes",
    "Take a denial back, so that its caller may ask again at once.",
    verbs=[Verb("approvals lift APPROVAL_ID", prints="{state}")],
)
APPROVAL_WAIT = Operation(
    "approval_wait", ApprovalWait, Approval, None, "reads",
    "The state of the caller's own request, once it is answered or the wait is over.",
    unlisted=True,
)
CONTROL_STOP = Operation(
    "control_stop", Nothing, Halted, OWNER, "destroys",
    "Stop all control: end agents' recordings, calls and tabs, and suspend all that they hold.",
    begins_work=True,
    verbs=[Verb("stop-all")],
)
CONTROL_RESUME = Operation(
    "control_resume", ControlResume, Resumed, OWNER, "writes",
    "Give a stopped agent or script, or all of them, its grant back as it was.", begins_work=True,
    verbs=[Verb("resume [AGENT]")],
)
AUDIT_LIST = Operation(
    "audit_list", AuditList, Decisions, OWNER, "reads",
    "The latest requests and decisions, newest first.", begins_work=True,
    verbs=[Verb("grants log")],
)
# fmt: on
