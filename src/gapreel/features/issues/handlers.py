"""Reporting a problem to the owner, and the owner's list of them."""

from __future__ import annotations

import asyncio

from gapreel.features.core import Core, handles
from gapreel.recording.caller import Caller
from gapreel.storage import in_turn
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REPORT_ISSUE)
async def report(core: Core, caller: Caller, asked: a.ReportIssue) -> r.Reported:
    issue = await in_turn(
        core.reports.report, caller.name, asked, Scrubber.of_all(core.open_recordings.scrubbers())
    )
    core.announcer.tell_owner("issue.reported", id=issue.issue_id)
    return r.Reported(
        reported=True,
        issue_id=issue.issue_id,
        duplicate=issue.count > 1,
        count=issue.count,
        next="It is saved for the user, on this machine. Go on with your work.",
    )


@handles(o.ISSUE_LIST)
async def listing(core: Core, caller: Caller, asked: a.IssueList) -> r.Issues:
    issues = await asyncio.to_thread(core.reports.all)
    return r.Issues(items=[issue for issue in issues if asked.all or issue.state == "open"])


@handles(o.ISSUE_RESOLVE)
async def resolve(core: Core, caller: Caller, asked: a.IssueResolve) -> r.Issue:
    issue = await in_turn(core.reports.set_state, asked.issue_id, "resolved")
    core.announcer.tell_owner("issue.resolved", id=issue.issue_id)
    return issue


@handles(o.ISSUE_REOPEN)
async def reopen(core: Core, caller: Caller, asked: a.IssueReopen) -> r.Issue:
    issue = await in_turn(core.reports.set_state, asked.issue_id, "open")
    core.announcer.tell_owner("issue.reopened", id=issue.issue_id)
    return issue
