import re
import shlex
import subprocess

from tests.support.components import require_program
from tests.support.install import eventually


def test_without_a_terminal_it_names_the_verbs_to_use(fresh):
    done = fresh.cli("tui")
    assert (done.returncode, done.out) == (2, "")
    assert "needs a terminal" in done.err
    assert "gapreel rec list" in done.err
    assert not (fresh.home / "daemon.json").exists()


def test_it_is_driven_in_tmux_without_colour_and_leaves_the_terminal_as_it_was(user, tmp_path):
    command = [require_program("tmux"), "-u", "-f", "/dev/null", "-S", tmp_path / "socket"]

    def tmux(*words):
        done = subprocess.run([*command, *words], env=user.env, capture_output=True, check=True)
        return done.stdout.decode()

    def after(keys, *texts):
        if keys:
            tmux("send-keys", *keys.split())
        eventually(lambda: all(text in tmux("capture-pane", "-p") for text in texts))

    line = f"echo before; NO_COLOR=1 {shlex.quote(user.program)} tui; echo left with $?; read _"
    tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", line)
    try:
        after("", "✓ passed", "! doubtful", "? keys")
        drawn = tmux("capture-pane", "-p", "-e")
        codes = {code for each in re.findall(r"\x1b\[([\d;]*)m", drawn) for code in each.split(";")}
        assert "7" in codes
        assert codes <= {"", "0", "1", "2", "7", "39", "49"}
        after("/ cheated Enter", "1 of 1", "DOUBTFUL")
        after("Enter 3", "3 Steps", "evt-001")
        after("Escape", "1 Recordings")
        after("Escape", "1 of 3")
        after("v G Enter", "passed · 1 of 1")
        after("v g Enter", "1 of 3")
        after("G", "3 of 3", "UNCHECKED", "[bold red]a[/]")
        after("Enter", "1 Review", "[/nothing]")
        assert tmux("display-message", "-p", "#{pane_title}").strip() != "c"
        after("o", "No browser could be opened here.")
        after("p", "No player could be opened here. The reel is")
        after("?", "Follow a live run's newest step")
        after("q", "1 Review")
        tmux("resize-window", "-x", "200", "-y", "50")
        after("3", user.ids["tricky"], "│ evt-001")
        after("q", "before\nleft with 0")
    finally:
        tmux("kill-server")
