"""Where a Mac differs from Linux outside capture, with that difference put on."""

import os
import sys
import threading

import pytest

from gapreel.browser.launch import find_browser
from gapreel.cli.child import output
from gapreel.cli.child.terminal import Terminal
from gapreel.recording.denied_folders import may_be_inside
from gapreel_sdk.home import Home


def test_a_browser_in_the_users_own_applications_is_found(tmp_path, monkeypatch):
    program = tmp_path / "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    program.parent.mkdir(parents=True)
    program.touch(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("shutil.which", lambda name: name if name == str(program) else None)
    assert find_browser(Home(tmp_path)) == str(program)


@pytest.mark.parametrize(("platform", "is_denied"), [("darwin", True), ("linux", False)])
@pytest.mark.parametrize("cwd", ["/work/CAF\u00c9/app", "/work/cafe\u0301"])
def test_a_denied_folder_is_denied_in_each_spelling_that_leads_to_it(
    monkeypatch, platform, is_denied, cwd
):
    monkeypatch.setattr(sys, "platform", platform)
    assert may_be_inside(cwd, "/work/caf\u00e9") == is_denied


def test_output_flows_while_the_pty_is_being_closed(monkeypatch):
    """The last close of a pty waits 0.6 s for its output to be read, and then drops the rest."""
    ends, close, flowed = os.openpty(), os.close, []
    terminal = Terminal(ends[1])

    def close_once_drained(fd):
        reader = threading.Thread(target=terminal.for_display, args=[b"last words"])
        reader.start()
        reader.join(10)
        flowed.append(not reader.is_alive())
        close(fd)

    with monkeypatch.context() as patch:
        patch.setattr(os, "close", close_once_drained)
        terminal.end_input()
    terminal.close()
    for fd in ends:
        close(fd)
    assert flowed == [True]


def test_a_named_pipe_is_not_watched_for_its_readers_leaving(tmp_path, monkeypatch):
    """It would seem to have left as soon as anything had been written."""
    os.mkfifo(path := tmp_path / "pipe")
    with path.open("r+b", 0), path.open("wb") as pipe:
        os.set_inheritable(pipe.fileno(), True)
        assert output._turns_readable_without_reader(pipe.fileno()) == (sys.platform == "linux")
        monkeypatch.setattr(sys, "platform", "darwin")
        assert not output._turns_readable_without_reader(pipe.fileno())
