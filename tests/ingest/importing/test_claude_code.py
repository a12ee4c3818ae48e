"""The shapes in which Claude Code's releases and systems write a session."""

import pytest

from tests.ingest.importing import making as m
from tests.ingest.importing.test_reading import steps


@pytest.mark.parametrize(
    ("cwd", "path", "shown"),
    [
        (r"D:\code\atlas", r"D:\code\atlas\lib\map.ts", "lib/map.ts"),
        (r"d:\code\atlas", "D:/Code/atlas/lib/../map.ts", "map.ts"),
        (r"\\nas\home\atlas", r"\\nas\home\atlas\lib\map.ts", "lib/map.ts"),
        (r"D:\code\atlas", r"E:\code\atlas\map.ts", r"E:\code\atlas\map.ts"),
    ],
)
def test_a_session_from_windows_has_its_project_and_short_paths(importing, cwd, path, shown):
    read = m.call(1, "a", tool="Read", given={"file_path": path}, cwd=cwd)
    timeline = importing([m.prompt(0, cwd=cwd), read, m.result(2, "a", cwd=cwd)])
    assert (timeline.header.project, steps(timeline)) == ("atlas", [(f"Read: {shown}", "ok")])
