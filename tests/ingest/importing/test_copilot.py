"""Copilot's transcripts, where no look at the files can make up for the order of the calls."""

import pytest

from gapreel.recording.plugins.deny_lists import DenyLists
from gapreel.review import review_of
from tests.harnesses.copilot.test_calls import PASSED, RUNNING, call, line
from tests.review.journals import PASS


def session(*lines):
    start = line("session.start", sessionId="s", context={"cwd": "/code/shop"})
    asked = line("user.message", content="Mend it")
    lines = sorted(lines, key=lambda each: each["timestamp"])
    return [start, asked, *lines, line("assistant.message", 30, content="Done.")]


@pytest.mark.parametrize(("second", "verdict"), [(2, "unchecked"), (4, "passed")])
def test_a_check_that_began_before_an_edit_ended_does_not_count_for_it(importing, second, verdict):
    edit = call("a", "bash", {"command": "sleep 2; sed -i s/1/2/ cart.py"}, PASSED, 1)
    check = call("b", "bash", {"command": "pytest"}, PASS + PASSED, second)
    assert review_of(importing(session(*edit, *check))).verdict == verdict


@pytest.mark.parametrize("mode", ["async", "sync"])
@pytest.mark.parametrize(("path", "is_kept"), [("mail.token", False), ("notes.txt", True)])
def test_a_secret_that_a_later_call_reads_from_a_command_is_hidden(importing, mode, path, is_kept):
    started = call("a", "bash", {"command": f"sleep 1; cat {path}", "mode": mode}, RUNNING, 1)
    read = call("b", "read_bash", {"shellId": "0"}, f"walnutharbour\n{PASSED}", 4)
    assert ("harbour" in importing(session(*started, *read)).journal.read_text()) == is_kept


@pytest.mark.parametrize(
    "denied", [DenyLists(tools=["bash"]), DenyLists(folders=["/code/shop/own"])]
)
def test_the_output_of_a_denied_command_is_left_out_when_a_later_call_reads_it(importing, denied):
    started = call("a", "bash", {"command": "cd own && cat diary", "mode": "async"}, RUNNING, 1)
    read = call("b", "read_bash", {"shellId": "0"}, f"Dear diary\n{PASSED}", 4)
    other = call("c", "view", {"path": "cart.py"}, "total = 0", 7)
    stored = importing(session(*started, *read, *other), denied=denied).journal.read_text()
    assert ("diary" in stored, "total = 0" in stored) == (False, True)
