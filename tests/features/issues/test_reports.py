import re

import pytest

from gapreel.features.issues.reports import Reports
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import ReportIssue
from gapreel_sdk.home import Home
from tests.support.refusals import refused


@pytest.mark.long
def test_a_repeat_raises_the_count_and_reopens_a_resolved_issue(fresh):
    client = fresh.start().client()
    first = client.report_issue("slow", "Export is slow", "with API_KEY=sesame-open-up")
    assert re.fullmatch(r"iss_[0-9a-f]{16}", first.issue_id)
    assert (first.reported, first.duplicate, first.count) == (True, False, 1)
    assert client.report_issue("bug", "Export is slow").issue_id != first.issue_id
    fresh.data("issues", "resolve", first.issue_id)
    assert first.issue_id not in fresh.cli("issues", "list").out
    fresh.data("daemon", "stop")
    again = fresh.start().data("issues", "report", "export  is SLOW", "--kind", "slow")
    assert (again["issue_id"], again["duplicate"], again["count"]) == (first.issue_id, True, 2)
    issue = next(each for each in client.issue_list().items if each.kind == "slow")
    assert issue.details == "with API_KEY=[redacted]"
    refused("invalid_request", client.report_issue, "bug", "x" * 201)
    refused("not_found", client.issue_resolve, "../token")
    refused("not_found", client.issue_reopen, "../token")


def test_each_caller_may_report_thirty_times_an_hour(tmp_path):
    now = [0.0]
    reports = Reports(Home(tmp_path), lambda: now[0])
    asked = (ReportIssue("ux", "Again"), Scrubber())
    for _ in range(30):
        reports.report("one", *asked)
    refused("issue_rate_limited", reports.report, "one", *asked)
    assert reports.report("another", *asked).count == 31
    now[0] = 3600
    assert reports.report("one", *asked).count == 32
