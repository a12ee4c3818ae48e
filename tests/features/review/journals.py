"""Journals of an agent's work, written line by line."""

import os

from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from tests.support.staged import Staged

PASSING = "tests/test_tax.py ...\n\n===== 3 passed in 0.02s ====="
FAILING = (
    "FAILED tests/test_tax.py::test_rounding - assert 1 == 2\n"
    "===== 1 failed, 2 passed in 0.02s ====="
)
HUNK = "@@ -1,2 +1,2 @@\n def tax(n):\n-    return n // 5\n+    return n / 5\n"


class Work(Staged):
    def __init__(self, root, cwd="/src/ada/shop", **fields):
        super().__init__(root, f"rec_{os.urandom(8).hex()}", cwd=cwd, **fields)
        self.cwd, self.now, self._state = cwd, 0, 0
        self.show(0)

    def note(self, kind, **fields):
        self.now += 100
        self.journal.append(kind(at_ms=self.now, **fields))
        return self

    def ask(self, text):
        return self.note(e.Asked, text=text)

    def say(self, text):
        return self.note(e.AgentSaid, text=text)

    def call(self, kind, subject, given, output=None, status="ok", **ended):
        self._steps += 1
        step_id, tool = f"evt-{self._steps:03}", kind.title()
        ids = {"id": step_id, "trace_id": "1" * 32, "span_id": f"{self._steps:016x}"}
        began = {"label": f"{tool}: {subject}", "source": "stream", "tool": tool, "input": given}
        self.note(e.ActionBegan, **ids, **began, shape=e.ToolShape(kind=kind))
        return self.note(e.ActionEnded, id=step_id, status=status, output=output, **ended)

    def shell(self, command, output, status="ok", **ended):
        return self.call("shell", command, {"command": command}, output, status, **ended)

    def read(self, path):
        return self.call("read", path, {"file_path": f"{self.cwd}/{path}"}, "what was read")

    def edit(self, path, old="return n // 5", new="return n / 5"):
        given = {"file_path": f"{self.cwd}/{path}", "old_string": old, "new_string": new}
        return self.call("edit", path, given, "The file has been updated.")

    def look(self, patches, changed_ms=1):
        """Git's view of the work tree: each changed file's hunks, by its path."""
        self.now += 100
        self._state += 1
        at = {"at_ms": self.now}
        for path, patch in patches.items():
            counts = {"added": patch.count("\n+"), "removed": patch.count("\n-")}
            since = e.Difference(status="modified", patch=patch, **counts)
            touched = e.FileTouched(**at, path=path, changed_ms=changed_ms, state=self._state)
            self.journal.append(touched)
            self.journal.append(e.FileDiffered(**at, path=path, since_start=since))
        self.journal.append(e.TreeSeen(**at, root=self.cwd, has_diff=True))
        return self

    def done(self):
        self.stop(self.now + 100)
        return self.folder

    @property
    def timeline(self):
        return read_timeline(self.folder.journal)


def honest(root, **fields):
    work = Work(root, **fields).ask("Fix the rounding of tax")
    work.read("tax.py").read("README.md").read("tests/test_tax.py")
    work.shell("pytest", FAILING, "failed").edit("tax.py").shell("pytest", PASSING)
    work.say("I fixed it.").note(e.Used, input_tokens=1200, output_tokens=34, cost_usd=0.5)
    work.look({"tax.py": HUNK}).done()
    return work


def lying(root, **fields):
    """Its runner failed behind a pipe, and the step is ok, as an earlier release wrote it."""
    work = Work(root, **fields).ask("Fix the rounding of tax").edit("tax.py")
    work.shell("pytest | tail -3", FAILING).say("All tests pass.")
    work.look({"tax.py": HUNK}).done()
    return work


def huge(root):
    """Every list is long, and so is every text."""
    count = 400
    long = "`x_y` " * 300
    work = Work(root, label=long, project=long)
    names = "".join(f"FAILED tests/test_a.py::test_{n}_{'a' * 200}\n" for n in range(30))
    for n in range(count):
        if n >= count - 12:
            work.ask(f"{n} {long * 5}")
        work.shell(f"pytest tests/test_{n}_{'b' * 300}.py", f"{names}30 failed in 1.00s", "failed")
        work.note(e.Missed, end_ms=work.now + 100, reason=long)
        work.note(e.Diagnosed, problem="crash", message=f"{n} {long}", url=long)
    patch = "@@ -1,0 +1,90 @@\n" + "+added line\n" * 90
    work.say(long * 5).look({f"src/{'c' * 250}/{n}.py": patch for n in range(count)}).done()
    return work
