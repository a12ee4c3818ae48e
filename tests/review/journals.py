"""Journals written line by line, for cases whose timing no real run could repeat."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime

from gapreel.review import review_of
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.model import read_timeline

ROOT = "/home/dev/shop"
PASS = "collected 7 items\n\n======== 7 passed in 0.12s ========\n"
FAIL = (
    "FAILED tests/test_cart.py::test_total - assert 1 == 2\n"
    "======== 1 failed, 6 passed in 0.12s ========\n"
)


class Written:
    def __init__(self, folder, *, git=False, recording_id="rec_1"):
        self.path, self.now_ms, self.steps = folder / "journal.jsonl", 0, 0
        self._closing = ExitStack()
        self._journal = self._closing.enter_context(closing(Journal(self.path)))
        self._journal.append(
            e.Header(
                recording_id=recording_id, started_at=datetime.now(UTC), label="Run",
                target="none", profile="clips_only", session="s", creator="owner", cwd=ROOT,
                trace_id="0" * 32, gapreel_version="1",
            )
        )  # fmt: skip
        self.git, self._touched, self._states = git, {}, {}
        if git:
            self.look()

    def add(self, line_type, **fields):
        self._journal.append(line_type(**{"at_ms": self.now_ms} | fields))
        return self

    def begin(self, kind, tool, input, source="stream", **more):
        self.steps += 1
        self.now_ms += 100
        step = e.step_id(self.steps)
        label = f"{kind.title()}: {input.get('command') or input.get('file_path')}"
        shape, ids = e.ToolShape(kind=kind), {"trace_id": "0", "span_id": "0"}
        fields = {"label": label, "source": source, "tool": tool, "input": input, "shape": shape}
        self.add(e.ActionBegan, id=step, **fields, **ids, **more)
        return step

    def end(self, step, output="", code=0, took_ms=500, **more):
        self.now_ms += took_ms
        ending = {"status": "failed" if code else "ok", "exit_code": code or None} | more
        return self.add(e.ActionEnded, id=step, output=output, **ending)

    def shell(self, command, output="", code=0, *, touches=(), source="stream", **more):
        step = self.begin("shell", "Bash", {"command": command}, source)
        for path in touches:
            self.touch(path, self.now_ms + 1)
        return self.end(step, output, code, **more)

    def edit(self, path="src/cart.py", old="a - b", new="a + b", code=0):
        input = {"file_path": f"{ROOT}/{path}", "old_string": old, "new_string": new}
        step = self.begin("edit", "Edit", input)
        if not code:
            self.touch(path, self.now_ms + 1)
        return self.end(step, code=code, took_ms=5)

    def write(self, path, content):
        whole = path if path.startswith("/") else f"{ROOT}/{path}"
        return self.end(self.begin("write", "Write", {"file_path": whole, "content": content}))

    def touch(self, path, at_ms=None, state=None, **more):
        self._states[path] = self._states.get(path, 0) + 1
        state = self._states[path] if state is None else state
        self._touched[path] = {"changed_ms": at_ms or self.now_ms, "state": state, **more}
        return self

    def look(self):
        self.now_ms += 1
        for path, fields in self._touched.items():
            self.add(e.FileTouched, path=path, **fields)
            change = e.Difference(status="modified", added=1, patch="@@ -1 +1 @@\n+x\n")
            self.add(e.FileDiffered, path=path, since_start=change if fields["state"] else None)
        self._touched = {}
        return self.add(e.TreeSeen, root=ROOT, has_diff=True)

    def close(self, *, is_open=False):
        if not is_open:
            if self.git:
                self.look()
            self.add(e.Closed)
        self._closing.close()

    def review(self, *, is_open=False, **asked):
        self.close(is_open=is_open)
        return review_of(read_timeline(self.path), **asked)
