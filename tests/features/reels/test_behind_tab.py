"""A step that is over before a filmed tab makes way for it still has a picture of its own."""

from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.timeline import events as e
from gapreel.timeline.activity import after, view_at
from gapreel.timeline.model import read_timeline
from tests.capture.terminal.viewer import all_text
from tests.review.journals import Written


def test_a_quick_shell_step_is_drawn_and_those_that_drove_the_tab_are_not(tmp_path):
    run = Written(tmp_path)
    run.add(e.WentOnAir, target="terminal", masking="text", stored="text")
    run.add(e.WentOnAir, at_ms=50, target="browser_tab", masking="fields")
    run.end(run.begin("browser", "browser_click", {}, "browser"))
    run.shell("cat total", "total is 42", took_ms=20, source="hook")
    driving = run.begin("shell", "Bash", {"command": "gapreel browser click e1"}, "hook")
    run.end(run.begin("browser", "browser_click", {}, "browser")).end(driving)
    run.end(run.begin("browser", "mcp__gapreel__browser_snapshot", {}, "hook")).close()
    timeline = read_timeline(run.path)
    views = [view_at(timeline, after(timeline, at)) for at in range(5)]
    assert views == ["video", "transcript", "video", "video", "video"]
    with Footage(Folder(tmp_path), timeline) as footage:
        assert "total is 42" in all_text(footage.scenes.at(after(timeline, 1)))
        assert footage.result_of(1).size == footage.size
