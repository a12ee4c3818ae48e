"""Reporting a problem to the owner, and the owner's list of them."""

from __future__ import annotations

import asyncio

from gapreel.features import services as s
from gapreel.features.handlers import handles
from gapreel.features.issues.reports import Reports
from gapreel.storage import in_turn
from gapreel_sdk import arguments as a
from gapreel_sdk import operations as o
from gapreel_sdk import results as r


@handles(o.REPORT_ISSUE)
async def report(
    asked: a.ReportIssue,
    caller: s.Caller,
    announcer: s.Announcer,
    recordings: s.OpenRecordings,
    reports: Reports,
) -> r.Reported:
    issue = await in_turn(reports.report, caller.name, asked, recordings.scrubber())
    announcer.tell_owner("issue.reported", id=issue.issue_id)
    return r.Reported(
        reported=True,
        issue_id=issue.issue_id,
        duplicate=issue.count > 1,
        count=issue.count,
        next="It is saved for the user, on this machine. Go on with your work.",
    )


@handles(o.ISSUE_LIST)
async def listing(asked: a.IssueList, reports: Reports) -> r.Issues:
    issues = await asyncio.to_thread(reports.all)
    return r.Issues(items=[issue for issue in issues if asked.all or issue.state == "open"])


@handles(o.ISSUE_RESOLVE)
async def resolve(asked: a.IssueResolve, announcer: s.Announcer, reports: Reports) -> r.Issue:
    issue = await in_turn(reports.set_state, asked.issue_id, "resolved")
    announcer.tell_owner("issue.resolved", id=issue.issue_id)
    return issue


@handles(o.ISSUE_REOPEN)
async def reopen(asked: a.IssueReopen, announcer: s.Announcer, reports: Reports) -> r.Issue:
    issue = await in_turn(reports.set_state, asked.issue_id, "open")
    announcer.tell_owner("issue.reopened", id=issue.issue_id)
    return issue
