"""Of grants, approvals and tokens. Moments are in RFC 3339."""

from pydantic import JsonValue

from gapreel_sdk.results.common import Result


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
