"""How long `--always` hooks wait for a daemon that is slow to start, or that fails to."""

import subprocess

import pytest

from gapreel.cli import hook_start

EVENTS = [b"SessionStart", b"UserPromptSubmit", b"PreToolUse", b"UserPromptSubmit"]


@pytest.mark.parametrize(("code", "expected"), [(None, [8, 8]), (1, [8])], ids=["slow", "failed"])
def test_the_first_prompt_waits_for_a_start_that_is_under_way(
    tmp_path, monkeypatch, code, expected
):
    waits, now = [], [hook_start.time.time()]

    class Starter:
        returncode = code

        def __init__(self, *_, **__):
            pass

        def wait(self, seconds):
            waits.append(seconds)
            now[0] += seconds

    monkeypatch.setattr(subprocess, "Popen", Starter)
    monkeypatch.setattr(hook_start.time, "time", lambda: now[0])
    for event in EVENTS:
        hook_start.start_daemon(str(tmp_path), event)
    assert waits == expected
