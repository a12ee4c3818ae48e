"""Whether a call may run, and what its caller is told if not.

A `next` here is read by an agent. It says to ask the user, and never how access is granted.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from gapreel.consent.approvals import Approvals, Request
from gapreel.consent.identity import SCRIPT
from gapreel.consent.ledger import Ledger
from gapreel.consent.pending_calls import control_stopped
from gapreel.consent.scopes import SCOPES
from gapreel.consent.sites import covers
from gapreel.consent.wording import readable
from gapreel.recording.account import rfc3339
from gapreel.recording.caller import Caller
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.operations import OWNER, Operation

_NOBODY = "Ask your user to open Gapreel or to allow this beforehand, then repeat the call."
_ASKED = "Ask your user to answer the request in Gapreel, then repeat the call."
_RESUME = "resume"


def owner_only(what: str) -> GapreelError:
    return GapreelError(
        "scope_denied", f"{what} is for the user alone.", "Ask your user to do it.", "never"
    )


class Gate:
    def __init__(self, ledger: Ledger, approvals: Approvals) -> None:
        self._ledger = ledger
        self._approvals = approvals

    def holds(self, caller: Caller, scope: str) -> bool:
        return caller.is_owner or scope in self._ledger.scopes(caller.name)

    def is_stopped(self, caller: Caller) -> bool:
        """Whether all that it holds is suspended."""
        ledger, name = self._ledger, caller.name
        return not caller.is_owner and bool(ledger.suspended(name)) and not ledger.scopes(name)

    def require(
        self,
        caller: Caller,
        operation: Operation[..., Any, Any],
        scope: str | None = None,
        purpose: str | None = None,
    ) -> None:
        """Raise unless the caller holds `scope`, which by default is the operation's own.

        `purpose` tells the owner what the call would do, if they have to be asked.
        """
        scope = scope or operation.scope
        if scope is None or caller.is_owner:
            return
        if scope == OWNER:
            raise owner_only(operation.name)
        ledger, name = self._ledger, caller.name
        if scope in (held := ledger.scopes(name)):
            return
        suspended = ledger.suspended(name)
        if scope in suspended or self.is_stopped(caller):
            request = self._ask_for(caller, _RESUME, suspended, operation, scope, purpose)
            raise GapreelError(
                "control_stopped",
                f"The user has stopped all control, and has not let {name} go on.",
                "Do not repeat it. Ask your user whether they want to resume you in Gapreel.",
                details=_pointer_to(request) if request else None,
            )
        if caller.kind == "agent" and not held:
            request = self._ask_for(caller, "access", set(SCOPES), operation, scope, purpose)
            raise _unanswered(request, f"The user has not yet allowed {name} to use Gapreel")
        request = self._ask_for(caller, "scope", {scope}, operation, scope, purpose)
        raise GapreelError(
            "scope_denied",
            f"{operation.name} needs the scope {scope}, which {name} does not hold.",
            _ASKED if request else _NOBODY,
            details={"scope": scope, **(_pointer_to(request) if request else {})},
        )

    def confirm(
        self,
        caller: Caller,
        operation: Operation[..., Any, Any],
        arguments: JsonValue,
        cause: str,
        texts: Mapping[str, str] | None = None,
    ) -> None:
        """Raise unless the owner has allowed this very call, which then uses the answer up.

        `texts`, by title, are shown in place of arguments that a person could not read as JSON.
        """
        if caller.is_owner:
            return
        call = json.dumps([operation.name, caller.session, arguments], sort_keys=True)
        subject = hashlib.sha256(call.encode()).hexdigest()
        lack = f"The user has to confirm each {operation.name}"
        self._once(
            caller,
            subject,
            lack,
            kind="once",
            operation=operation.name,
            cause=cause,
            arguments=arguments,
            texts=readable(texts or {}),
        )

    def covers(self, caller: Caller, site: str) -> bool:
        return caller.is_owner or covers(self._ledger.sites(caller.name), site)

    def confirm_site(
        self, caller: Caller, operation: Operation[..., Any, Any], site: str, cause: str
    ) -> None:
        """Raise unless the owner has allowed one visit, which is then used up."""
        subject = f"{caller.session} {site}"
        lack = f"The user has not allowed {caller.name} to visit {site}"
        self._once(
            caller,
            subject,
            lack,
            kind="site",
            operation=operation.name,
            cause=cause,
            site=site,
            until=self._until(caller, site),
        )

    async def answer_to(self, refusal: GapreelError, caller: Caller) -> str:
        """The state of the question that a refusal points to, once it is settled."""
        request = self._approvals.find(refusal.details["approval"]["approval_id"], caller)
        await request.answered.wait()
        return request.asked.state

    def _ask_for(
        self,
        caller: Caller,
        kind: str,
        scopes: set[str],
        operation: Operation[..., Any, Any],
        needs: str,
        purpose: str | None,
    ) -> Request | None:
        """The waiting question of that kind, which is put now if there is none."""
        subject = needs if kind == "scope" else kind
        summary = f"{operation.summary.partition('. ')[0].rstrip('.')}."
        call = {
            "operation": operation.name,
            "cause": f"{operation.name}: {purpose or summary}",
            "purpose": purpose,
            "needs": needs,
        }
        request = self._standing(caller, subject)
        if request and request.asked.state == "pending":
            # An agent often lists what there is before it asks to film any of it.
            if purpose and not request.asked.purpose:
                self._approvals.reword(request, **call)
            return request
        stopped_agents = [name for name in self._ledger.stopped() if not name.startswith(SCRIPT)]
        return self._approvals.ask(
            caller,
            subject,
            kind=kind,
            scopes=[terms for scope, terms in SCOPES.items() if scope in scopes],
            until=None if kind == _RESUME else self._until(caller, needs),
            stopped=stopped_agents if kind == "access" else [],
            **call,
        )

    def _until(self, caller: Caller, wanted: str) -> str | None:
        """A yes to one thing more does not outlast the time that the owner gave the caller."""
        until = self._ledger.limit(caller.name, wanted) or self._ledger.end(caller.name)
        return rfc3339(until) if until else None

    def _once(self, caller: Caller, subject: str, lack: str, **question: Any) -> None:
        """Use up the owner's yes, or else put the question and raise."""
        if self.is_stopped(caller):
            raise control_stopped()
        request = self._standing(caller, subject) or self._approvals.ask(
            caller, subject, scopes=[], **question
        )
        if not request or request.asked.state != "allowed":
            raise _unanswered(request, lack)

    def _standing(self, caller: Caller, subject: str) -> Request | None:
        """The request that is pending, or has been allowed. Any answer but no counts once."""
        request = self._approvals.current(caller, subject)
        if not request or request.asked.state == "pending":
            return request
        if request.asked.state == "denied":
            raise GapreelError(
                "approval_denied",
                "The user has denied this.",
                "Do not repeat it. Go on without it, or ask your user what they want.",
                details={"cooldown_until_ms": int(request.ends_at * 1000)},
            )
        self._approvals.use(request)
        if request.asked.state == "expired":
            raise GapreelError(
                "approval_expired",
                "The user did not answer the request in time.",
                "Tell your user, and repeat the call to ask again.",
            )
        return request


def _unanswered(request: Request | None, lack: str) -> GapreelError:
    if not request:
        return GapreelError(
            "confirmation_unavailable", f"{lack}, and nobody is there to be asked.", _NOBODY
        )
    return GapreelError("approval_required", f"{lack}.", _ASKED, details=_pointer_to(request))


def _pointer_to(request: Request) -> dict[str, Any]:
    return {"approval": request.view().model_dump(include={"approval_id", "expires_in_s"})}
