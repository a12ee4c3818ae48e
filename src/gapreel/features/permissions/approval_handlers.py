"""Reading and answering the questions that agents' calls have raised."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from datetime import datetime

from gapreel.consent.pending_calls import control_stopped
from gapreel.consent.scopes import expand
from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.permissions.granting import Granting, term_of
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError


@handles(o.APPROVAL_LIST)
async def listing(_: a.Nothing, approvals: s.Approvals) -> r.Approvals:
    return r.Approvals(
        items=[request.view() for request in approvals.pending()],
        denied=[request.view() for request in approvals.denied()],
    )


@handles(o.APPROVAL_WAIT)
async def wait(
    asked: a.ApprovalWait, caller: s.Caller, approvals: s.Approvals, consent: s.Gate
) -> r.Approval:
    if consent.is_stopped(caller):
        plea = approvals.current(caller, "resume")
        if not plea or plea.asked.approval_id != asked.approval_id:
            raise control_stopped()
    request = approvals.find(asked.approval_id, caller)
    with suppress(TimeoutError):
        await asyncio.wait_for(request.answered.wait(), asked.wait_ms / 1000)
    return request.view()


@handles(o.APPROVAL_DECIDE)
async def decide(
    asked: a.ApprovalDecide, caller: s.Caller, approvals: s.Approvals, granting: Granting
) -> r.Approval:
    async with approvals.deciding:
        request = approvals.find(asked.approval_id, caller)
        question = request.asked
        if question.state != "pending":
            raise GapreelError(
                "approval_expired" if question.state == "expired" else "invalid_request",
                f"{question.approval_id} has already been settled: {question.state}.",
                "Change what the agent holds with `gapreel grants`, or let it ask again.",
                "never",
            )
        scopes = _chosen(question, asked.scopes) if asked.allow else []
        sites = [question.site] if question.site and asked.allow and asked.always else []
        term = term_of(asked)
        if scopes and question.kind == "resume":
            if term:
                raise GapreelError(
                    "invalid_request",
                    "A grant is resumed with the time limits that it had.",
                    "Name no time here, and change it afterwards with `gapreel grants add`.",
                )
            await granting.restore({question.agent: set(scopes)})
        elif scopes or sites:
            until = datetime.fromisoformat(question.until) if question.until else None
            await granting.give(question.agent, scopes, sites, term or until)
        approvals.settle(request, "allowed" if asked.allow else "denied", scopes + sites)
        if scopes or sites:
            approvals.use(request)
            granting.settle_satisfied(question.agent)
        return request.view()


@handles(o.APPROVAL_LIFT)
async def lift(asked: a.ApprovalLift, caller: s.Caller, approvals: s.Approvals) -> r.Approval:
    request = approvals.find(asked.approval_id, caller)
    if request.asked.state != "denied":
        raise GapreelError(
            "invalid_request",
            f"{asked.approval_id} is {request.asked.state}, not denied.",
            "`gapreel approvals list` shows the denials that hold.",
            "never",
        )
    approvals.lift(request)
    return request.view()


def _chosen(question: r.Approval, named: list[str] | None) -> list[str]:
    if not named:
        # One plain yes to a long list must not hand over a shell.
        cautious = question.kind == "access"
        return [each.scope for each in question.scopes if not (cautious and each.dangerous)]
    scopes = expand(named)
    if unasked := sorted({*scopes} - {each.scope for each in question.scopes}):
        raise GapreelError(
            "invalid_request",
            f"{question.approval_id} does not ask for {', '.join(unasked)}.",
            "Leave those out, or give them with `gapreel grants add`.",
        )
    return scopes
