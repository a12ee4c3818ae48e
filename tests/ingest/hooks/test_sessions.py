"""`--always` recordings, and what becomes of a recording whose agent has gone."""

import asyncio
import shlex
import shutil
import subprocess
import sys
import weakref

import pytest

from gapreel.ingest.hooks import MOST_LOGS
from gapreel.ingest.hooks.sessions import GRACE_S, SILENCE_S
from gapreel_sdk.arguments import RecList
from gapreel_sdk.errors import GapreelError
from tests.ingest.hooks.rig import call, event


def test_always_keeps_a_timeline_from_a_sessions_start_to_its_end(rig):
    prompts = (event("UserPromptSubmit", prompt=text) for text in ("Fix the\ncart", "Thanks"))
    rig.hear(event("SessionStart"), *prompts, call("PostToolUse"), always=True)
    (log,) = rig.logs
    rig.hear(event("SessionEnd"), event("SessionEnd"), always=True)

    (listed,) = rig.library.search(RecList(query="cart")).items
    assert (listed.label, listed.project) == ("Claude Code: Fix the cart", "project")
    assert (listed.state, listed.target, listed.actions) == ("stopped", "none", 1)
    assert (listed.agent, rig.holes(log), rig.open_recordings.open) == ("claude-code", [], {})


@pytest.mark.parametrize(
    "own", [{"prompt": "<task-notification>"}, {"prompt": "Go on", "source": "system"}]
)
def test_a_prompt_that_claude_code_gives_itself_is_no_title(rig, own):
    asked = event("UserPromptSubmit", prompt="Fix the cart", source="user")
    rig.hear(event("UserPromptSubmit", **own), asked, event("SessionEnd"), always=True)
    (listed,) = rig.library.search(RecList()).items
    assert listed.label == "Claude Code: Fix the cart"


def test_without_always_nothing_is_opened(rig):
    rig.hear(event("SessionStart"), call("PreToolUse"))
    assert not rig.open_recordings.open


def test_a_timeline_that_began_late_says_so(rig):
    rig.hear(call("PreToolUse"), always=True)
    assert rig.holes(rig.logs[0]) == ["the agent's session began before this recording"]


def test_the_session_can_start_or_join_another_recording_beside_its_timeline(rig):
    rig.hear(event("SessionStart"), always=True)
    own = rig.start("s", "claude-code")
    rig.hear(call("PostToolUse", "a"), always=True)
    rig.wait(rig.open_recordings.stop(own))
    run = rig.run()
    rig.attach("s", run.recording)
    rig.hear(call("PostToolUse", "b"), always=True)

    assert [len(rig.actions(each)) for each in (own, run.recording, *rig.logs)] == [1, 1, 2]
    with pytest.raises(GapreelError, match="kept by `--always` hooks"):
        rig.attach("other", rig.logs[0])


def test_a_timeline_that_the_owner_stopped_stays_off_for_that_session(rig):
    rig.hear(event("SessionStart"), always=True)
    rig.wait(rig.open_recordings.stop(rig.logs[0]))
    rig.hear(call("PreToolUse"), always=True)
    assert not rig.logs


@pytest.mark.skipif(sys.platform != "linux", reason="Codex's process is found through /proc")
@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_what_a_killed_agent_left_open_is_closed(rig, tmp_path, client):
    (tmp_path / client).symlink_to(shutil.which("sh"))
    with subprocess.Popen([tmp_path / client, "-c", "read line"], stdin=subprocess.PIPE) as agent:
        where = {"parent": agent.pid, "CLAUDE_PID": agent.pid}
        rig.hear(event("SessionStart"), call("PreToolUse"), client=client, always=True, **where)
        (log,), own = rig.logs, rig.start("s", client)
        rig.pass_time(2 * SILENCE_S)
        assert log.is_open
        agent.kill()
    rig.pass_time(0)
    assert (rig.timeline(log).state, own.is_open) == ("interrupted", True)
    assert rig.steps(log) == [("Shell: ls", "unfinished")]
    rig.pass_time(GRACE_S)
    assert not own.is_open


def test_a_silent_sessions_timeline_closes_and_its_next_event_opens_another(rig):
    rig.hear(event("SessionStart"), always=True)
    (first,) = rig.logs
    rig.pass_time(SILENCE_S - 1)
    assert first.is_open
    rig.pass_time(1)
    rig.hear(call("PostToolUse"), always=True)
    assert rig.timeline(first).state == "stopped"
    assert rig.steps(rig.logs[0]) == [("Shell: ls", "ok")]


def test_timelines_give_way_from_the_longest_silent_and_leave_room_for_recordings(rig):
    for number in range(MOST_LOGS + 2):
        rig.hear(event("SessionStart", f"s{number}"), event("Stop", "s0"), always=True)
    kept = {log.header.session for log in rig.logs}
    assert kept == {f"s{number}" for number in range(MOST_LOGS + 2)} - {"s1", "s2"}
    assert rig.start("owner's").is_open


@pytest.mark.parametrize("named", [{}, {"GAPREEL_SESSION": "job"}])
def test_a_recording_that_an_agent_left_open_is_stopped_after_a_grace(rig, named):
    recording = rig.start(named.get("GAPREEL_SESSION", "s"), "claude-code")
    rig.hear(event("SessionEnd"), **named)
    rig.pass_time(GRACE_S - 1)
    assert recording.is_open
    rig.pass_time(1)
    assert rig.holes(recording) == ["its agent left it open and did not come back"]


@pytest.mark.parametrize("session", ["s", "restarted"])
def test_a_recording_that_is_taken_back_lasts_as_long_as_its_new_session(rig, session):
    recording = rig.start("s", "claude-code")
    rig.hear(event("SessionEnd"), event("SessionStart", session))
    rig.attach(session, recording)
    rig.pass_time(2 * GRACE_S)
    rig.hear(call("PostToolUse", session=session), event("SessionEnd", session))
    assert rig.steps(recording) == [("Shell: ls", "ok")]
    rig.pass_time(GRACE_S)
    assert not recording.is_open


def test_a_scripts_recording_and_a_runs_outlast_the_agents_in_them(rig):
    scripts, runs = rig.start("job"), rig.run().recording
    rig.hear(event("SessionEnd", "one"), GAPREEL_SESSION="job")
    rig.hear(event("SessionEnd", "two"), GAPREEL_SESSION="run-1")
    rig.pass_time(2 * SILENCE_S)
    assert (scripts.is_open, runs.is_open, "two" in runs.sessions) == (True, True, True)


def test_another_agents_recording_under_the_sessions_key_gets_none_of_its_calls(rig):
    theirs = rig.start("s", "muse")
    rig.hear(call("PostToolUse"))
    assert rig.steps(theirs) == []


@pytest.mark.skipif(sys.platform != "linux", reason="the agent is told by its pid alone elsewhere")
def test_after_clear_calls_reach_the_recording_of_the_server_that_kept_the_old_id(rig):
    server = shlex.join(["sh", "-c", "echo; read line", "mcp"])
    script = f"CLAUDE_CODE_SESSION_ID=old {server}; true"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", script], **pipes) as claude:
        claude.stdout.readline()
        where = {"parent": claude.pid, "CLAUDE_PID": claude.pid}
        neighbours, before = rig.start("other", "claude-code"), rig.start("old", "claude-code")
        rig.hear(event("SessionEnd", "old"), event("SessionStart", "new"), **where)
        rig.pass_time(2 * GRACE_S)
        rig.hear(call("PostToolUse", "a", session="new"), **where)
        rig.wait(rig.open_recordings.stop(before))
        after = rig.start("old", "claude-code")
        rig.hear(call("PostToolUse", "b", session="new"), **where)
    assert [len(rig.actions(each)) for each in (before, after, neighbours)] == [1, 1, 0]
    assert rig.timeline(before).state == "stopped"


def test_a_recording_is_in_use_until_its_session_ends(rig):
    recording = rig.start("s", "claude-code")
    assert not rig.hooks.is_in_use(recording)
    rig.hear(event("SessionStart"))
    assert rig.hooks.is_in_use(recording)
    rig.hear(event("SessionEnd"))
    assert not rig.hooks.is_in_use(recording)


def test_sessions_are_watched_only_while_a_recording_is_open(rig, monkeypatch):
    monkeypatch.setattr("gapreel.ingest.hooks._TENDING_S", 0)

    async def tasks_left():
        for _ in range(10):
            await asyncio.sleep(0)
        return len(asyncio.all_tasks()) - 1

    rig.hear(event("SessionStart"), event("SessionEnd"))
    assert rig.wait(tasks_left()) == 0
    own = rig.start("s", "claude-code")
    assert rig.wait(tasks_left()) > 0
    rig.now += GRACE_S
    rig.wait(tasks_left())
    assert not own.is_open


def test_a_recording_that_has_ended_is_not_held_on_to(rig):
    recording = rig.start()
    rig.hear(call("PostToolUse"))
    calls = weakref.ref(rig.hooks.calls(recording))
    rig.wait(rig.open_recordings.stop(recording))
    assert calls() is None
