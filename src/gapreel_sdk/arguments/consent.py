"""Of grants, approvals and tokens."""

from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from gapreel_sdk.arguments.common import EXACT, Limit, Name, Wait

Scopes = Annotated[list[Name], Field(min_length=1, max_length=100)]
Lifetime = Annotated[int, Field(ge=1, le=10 * 366 * 86_400)]


@dataclass(config=EXACT)
class AgentToken:
    client: Name
    """The name that the MCP client gave."""


@dataclass(config=EXACT)
class GrantAdd:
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


@dataclass(config=EXACT)
class GrantRevoke:
    agent: Name
    scopes: Scopes | None = None
    """With no scopes and no sites: all of both."""
    sites: Scopes | None = None


@dataclass(config=EXACT)
class TokenMint:
    name: Name
    scopes: Scopes
    expires_in_s: Lifetime | None = None


@dataclass(config=EXACT)
class TokenRevoke:
    name: Name


@dataclass(config=EXACT)
class ApprovalDecide:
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


@dataclass(config=EXACT)
class ApprovalLift:
    approval_id: Name


@dataclass(config=EXACT)
class ControlResume:
    agent: Name | None = None
    """Such as claude-code or script:NAME. Default: all that are stopped."""


@dataclass(config=EXACT)
class ApprovalWait:
    approval_id: Name
    wait_ms: Wait = 0


@dataclass(config=EXACT)
class AuditList:
    limit: Limit = 50
