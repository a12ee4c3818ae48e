"""Long made-up sessions in the shapes of the real clients' transcripts.

They read and change real source, which is taken from this machine's Python and npm, and no two
calls are alike. Each kind is an endless series of lines, in which a None follows each call.
"""

import base64
import difflib
import json
import random
import re
import shutil
import sysconfig
import uuid
from itertools import count, cycle
from pathlib import Path
from pydoc_data.topics import topics

from tests.ingest.importing import making as m

_SENTENCES = re.findall(r"[A-Z][^.]{30,200}\.", " ".join(" ".join(topics.values()).split()))
_WORDS = sorted(set(re.findall(r"\b[a-z]{4,10}\b", " ".join(_SENTENCES))))
_CWD = "/home/ada/shop"


def python_files():
    roots = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
    found = ((root, path) for root in roots for path in root.rglob("*.py"))
    return [
        (root, path) for root, path in found if "site-packages" not in path.relative_to(root).parts
    ]


def node_files():
    root = Path(shutil.which("npm")).resolve().parents[1]
    return [(root, path) for kind in ("js", "json", "md") for path in root.rglob(f"*.{kind}")]


class _Work:
    """What an agent does, apart from how its client writes that down."""

    def __init__(self, files):
        self.random = random.Random(17)
        files = sorted(each for each in files if 800 < each[1].stat().st_size < 60_000)
        self.random.shuffle(files)
        self._files = cycle(files)
        self._seconds = 0
        self.open()

    def open(self):
        root, path = next(self._files)
        self.name = "src/" + str(path.relative_to(root)).replace("node_modules/", "")
        self.path = f"{_CWD}/{self.name}"
        self.lines = path.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)

    def now(self):
        self._seconds += self.random.uniform(0.1, 4)
        return self._seconds

    def prose(self, least, most):
        return " ".join(self.random.choices(_SENTENCES, k=self.random.randint(least, most)))

    def words(self, number, between="_"):
        return between.join(self.random.choices(_WORDS, k=number))

    def blob(self, size):
        return base64.b64encode(self.random.randbytes(size)).decode()

    def id(self, prefix=""):
        plain = str(uuid.UUID(int=self.random.getrandbits(128), version=4))
        return prefix + re.sub(r"\W", "x", self.blob(18)) if prefix else plain

    def edit(self):
        """The text before, the old and new passages, and the hunks."""
        before, at = list(self.lines), self.random.randrange(len(self.lines))
        old = before[at : at + self.random.randint(2, 12)]
        new = old[1:] + self.random.choices(before, k=self.random.randint(1, 8))
        self.lines[at : at + len(old)] = new
        diff = list(difflib.unified_diff(before, self.lines))[2:]
        return "".join(before), "".join(old), "".join(new), diff

    def search(self):
        word = self.random.choice(["return", "import", "if ", "name", "const"])
        found = (f"{self.name}:{n}:{line}" for n, line in enumerate(self.lines, 1) if word in line)
        return word, "".join(list(found)[:60])

    def history(self):
        entries = (
            f"commit {self.random.randbytes(20).hex()}\nAuthor: Ada <ada@example.com>\n\n"
            f"    {self.words(6, ' ')}\n"
            for _ in range(self.random.randint(2, 8))
        )
        return f"git log -8 -- {self.name}", "\n".join(entries), 0

    def pytest(self):
        file, total = f"tests/test_{self.words(1)}.py", self.random.randint(3, 60)
        lines = [" test session starts ".center(80, "="), f"collected {total} items", ""]
        lines += [
            f"{file}::test_{self.words(4)} PASSED [{n * 100 // total:3}%]" for n in range(total)
        ]
        summary = f"{total} passed"
        if failed := self.random.random() < 0.3:
            lines += [" FAILURES ".center(80, "="), "".join(self.lines[-30:]), "E   assert 3 == 4"]
            lines.append(f"FAILED {file}::test_{self.words(3)} - assert 3 == 4")
            summary = f"1 failed, {summary}"
        lines.append(f" {summary} in {self.random.uniform(0.1, 9):.2f}s ".center(80, "="))
        return f"python -m pytest {file} -v 2>&1 | tail -120", "\n".join(lines), int(failed)

    def jest(self):
        name, total = self.words(1), self.random.randint(3, 40)
        lines = ["", "> shop@1.0.0 test", "> jest --verbose", "", f"PASS test/{name}.test.js"]
        lines += [
            f"  ✓ {self.words(6, ' ')} ({self.random.randint(1, 90)} ms)" for _ in range(total)
        ]
        lines += [
            "",
            "Test Suites: 1 passed, 1 total",
            f"Tests:       {total} passed, {total} total",
        ]
        return f"cd {_CWD} && npm test -- {name}", "\n".join(lines), 0

    def look(self):
        first = self.random.randint(1, max(1, len(self.lines) // 2))
        last = first + self.random.randint(20, 200)
        return f"sed -n '{first},{last}p' {self.name}", "".join(self.lines[first - 1 : last]), 0

    def grep(self):
        word, found = self.search()
        return f"rg -n '{word}' {self.name} | head -60", found, 0


def _read(work):
    work.open()
    numbered = "".join(f"{n:6}\t{line}" for n, line in enumerate(work.lines, 1))
    file = {"filePath": work.path, "content": "".join(work.lines), "numLines": len(work.lines)}
    file |= {"startLine": 1, "totalLines": len(work.lines)}
    return "Read", {"file_path": work.path}, numbered, {"type": "text", "file": file}


def _edit(work):
    before, old, new, diff = work.edit()
    hunk = {"oldStart": 1, "oldLines": 9, "newStart": 1, "newLines": 9}
    outcome = {"filePath": work.path, "oldString": old, "newString": new, "originalFile": before}
    outcome |= {"structuredPatch": [hunk | {"lines": [line.rstrip("\n") for line in diff[1:]]}]}
    outcome |= {"userModified": False, "replaceAll": False}
    given = {"file_path": work.path, "old_string": old, "new_string": new}
    return "Edit", given, f"The file {work.path} has been updated successfully.", outcome


def _write(work):
    work.open()
    del work.lines[150:]
    given = {"file_path": work.path, "content": "".join(work.lines)}
    outcome = {"type": "create", "filePath": work.path, "content": given["content"]}
    outcome |= {"structuredPatch": [], "originalFile": None}
    return "Write", given, f"File created successfully at: {work.path}", outcome


def _grep(work):
    word, found = work.search()
    outcome = {"mode": "content", "numFiles": 0, "filenames": [], "content": found, "numLines": 9}
    return "Grep", {"pattern": word, "path": work.path, "output_mode": "content"}, found, outcome


def _todos(work):
    todos = [
        {"content": work.words(6, " "), "status": "pending", "activeForm": work.words(6, " ")}
        for _ in range(work.random.randint(2, 6))
    ]
    outcome = {"oldTodos": todos, "newTodos": todos}
    return "TodoWrite", {"todos": todos}, "Todos have been modified successfully.", outcome


def _shell(what):
    def call(work):
        command, output, code = what(work)
        given = {"command": command, "description": work.words(4, " ")}
        if code:
            return "Bash", given, f"Exit code {code}\n{output}", f"Error: Exit code 1\n{output}"
        outcome = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        return "Bash", given, output, outcome

    return call


def _claude(work, weights):
    common = {"isSidechain": False, "userType": "external", "cwd": _CWD, "sessionId": work.id()}
    common |= {"version": "2.1.358", "gitBranch": "main", "uuid": None}

    def line(role, content, message=(), **fields):
        common.update(parentUuid=common["uuid"], uuid=work.id())
        made = m.message(role, work.now(), content, **common, **fields)
        made["message"].update(message)
        return made

    def answer(blocks, stop_reason):
        usage = {"input_tokens": 4, "cache_creation_input_tokens": work.random.randint(90, 9000)}
        usage |= {"cache_read_input_tokens": work.random.randint(9000, 150_000)}
        usage |= {"output_tokens": work.random.randint(30, 900), "service_tier": "standard"}
        message = {"id": work.id("msg_01"), "type": "message", "model": "claude-opus-5-6"}
        message |= {"stop_reason": stop_reason, "stop_sequence": None, "usage": usage}
        request = work.id("req_01")
        return [line("assistant", [block], message, requestId=request) for block in blocks]

    while True:
        yield line("user", work.prose(1, 4))
        for _ in range(work.random.randint(5, 60)):
            (what,) = work.random.choices(list(weights), list(weights.values()))
            (tool, given, output, outcome), call_id, blocks = what(work), work.id("toolu_01"), []
            if work.random.random() < 0.4:
                thought = work.prose(1, 12)
                signature = work.blob(len(thought) + 200)
                blocks.append({"type": "thinking", "thinking": thought, "signature": signature})
            if work.random.random() < 0.5:
                blocks.append({"type": "text", "text": work.prose(1, 2)})
            blocks.append({"type": "tool_use", "id": call_id, "name": tool, "input": given})
            yield from answer(blocks, "tool_use")
            result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
            result["is_error"] = isinstance(outcome, str)
            yield line("user", [result], toolUseResult=outcome)
            yield None
        yield from answer([{"type": "text", "text": work.prose(3, 12)}], "end_turn")


def claude_on_python():
    """Mostly reads and edits of whole files."""
    weights = {_read: 30, _edit: 25, _write: 4, _grep: 12, _todos: 5}
    weights |= {_shell(_Work.pytest): 16, _shell(_Work.look): 5, _shell(_Work.history): 3}
    return _claude(_Work(python_files()), weights)


def claude_on_node():
    """Mostly short commands, so it has several times the calls."""
    weights = {_read: 12, _edit: 10, _write: 5, _todos: 8, _shell(_Work.jest): 25}
    weights |= {_shell(_Work.look): 15, _shell(_Work.grep): 15, _shell(_Work.history): 10}
    return _claude(_Work(node_files()), weights)


def codex_on_python():
    work = _Work(python_files())

    def completed(kind, **item):
        return m.event(work.now(), "item_completed", item={"type": kind, "id": work.id()} | item)

    def asked(**item):
        return m.rollout(work.now(), "response_item", **item)

    def said(role, kind, text):
        yield asked(type="message", role=role, content=[{"type": "output_text", "text": text}])
        yield completed(kind, content=[{"type": "Text", "text": text}])

    def patch(call_id):
        hunk = "".join(work.edit()[3])
        body = hunk.partition("\n")[2]
        text = f"*** Begin Patch\n*** Update File: {work.name}\n@@\n{body}*** End Patch\n"
        yield asked(type="custom_tool_call", call_id=call_id, name="apply_patch", input=text)
        changes = {work.path: {"type": "update", "unified_diff": hunk, "move_path": None}}
        yield completed("FileChange", id=call_id, status="completed", changes=changes)
        output = f"Exit code: 0\nOutput:\nSuccess. Updated the following files:\nM {work.name}\n"
        yield asked(type="custom_tool_call_output", call_id=call_id, output=output)

    def command(call_id):
        work.open()
        kinds = (work.look, work.grep, work.pytest, work.history)
        line, output, code = work.random.choices(kinds, (50, 25, 20, 5))[0]()
        yield m.asks(work.now(), call_id, "exec_command", cmd=line)
        item = {"command": ["/bin/bash", "-lc", line], "cwd": f"file://{_CWD}", "exit_code": code}
        item |= {"status": "failed" if code else "completed", "aggregated_output": output}
        yield completed("CommandExecution", id=call_id, **item)
        yield m.answers(work.now(), call_id, f"Process exited with code {code}\nOutput:\n{output}")

    yield m.codex_opening(id=work.id(), cwd=_CWD, history_mode="paginated")
    calls = count(1)
    while True:
        yield m.event(work.now(), "task_started")
        yield from said("user", "UserMessage", work.prose(1, 4))
        for _ in range(work.random.randint(5, 60)):
            summary = [{"type": "summary_text", "text": work.prose(1, 3)}]
            thought = work.blob(work.random.randint(500, 2500))
            yield asked(type="reasoning", summary=summary, encrypted_content=thought)
            yield from (patch if work.random.random() < 0.25 else command)(work.id("call_"))
            last, number = {"input_tokens": 50_000, "output_tokens": 300}, next(calls)
            total = {name: tokens * number for name, tokens in last.items()}
            info = {"total_token_usage": total, "last_token_usage": last}
            yield m.event(work.now(), "token_count", info=info)
            yield None
        yield from said("assistant", "AgentMessage", work.prose(3, 12))
        yield m.event(work.now(), "task_complete")


def write(path, lines, size):
    """Gives the number of calls."""
    calls = 0
    with path.open("wb") as file:
        for line in lines:
            if line:
                file.write(
                    json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
                )
            else:
                calls += 1
                if file.tell() >= size:
                    break
    return calls
