"""A program that is run as `claude` or `codex`, and costs a fraction of either.

It carries out the steps in the file `$STAND_IN_SCRIPT` and prints the client's JSON stream. Like
the client, it cuts long output short, and Codex's stream does not show what an edit was.
"""

import difflib
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

THINKING_S = 0.05
_printing = threading.Lock()
_groups = []


def emit(**line):
    with _printing:
        print(json.dumps(line, separators=(",", ":"), ensure_ascii=False), flush=True)


def execute(command):
    """The exit code and the output. Whatever the command leaves running is not waited for."""
    with tempfile.TemporaryFile() as output:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        shell = subprocess.Popen(["/bin/bash", "-c", command], process_group=0, **pipes)
        _groups.append(shell.pid)
        code = shell.wait()
        output.seek(0)
        return code, output.read().decode(errors="replace")


def store(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def edited(step):
    """The file's text before and after. A script whose edit does not fit is a faulty script."""
    before = Path(step["path"]).read_text()
    assert before.count(step["old"]) == 1, f"{step['old']!r} is not in {step['path']} just once"
    return before, before.replace(step["old"], step["new"])


def hunks(before, after):
    found = []
    for line in list(difflib.unified_diff(before.splitlines(), after.splitlines()))[2:]:
        if head := re.match(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", line):
            numbers = (int(number or 1) for number in head.groups())
            names = ("oldStart", "oldLines", "newStart", "newLines")
            found.append({**dict(zip(names, numbers, strict=True)), "lines": []})
        else:
            found[-1]["lines"].append(line)
    return found


class Claude:
    """Each tool's method is a generator, which pauses between the call and its work."""

    def __init__(self):
        self.session = str(uuid.uuid4())
        self.numbers = itertools.count()
        tools = ["Bash", "Edit", "Read", "TodoWrite", "Write"]
        about = {"tools": tools, "model": "claude", "apiKeySource": "none"}
        self.line("system", subtype="init", cwd=str(Path.cwd()), **about)

    def line(self, kind, **fields):
        emit(type=kind, **fields, session_id=self.session, uuid=str(uuid.uuid4()))

    def answer(self, block):
        message = {"id": f"msg_{next(self.numbers)}", "type": "message", "role": "assistant"}
        message |= {"content": [block], "usage": {"input_tokens": 10, "output_tokens": 5}}
        self.line("assistant", message=message, parent_tool_use_id=None)

    def call(self, name, **arguments):
        call_id = f"toolu_{next(self.numbers)}"
        self.answer({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        return call_id

    def result(self, call_id, content, details=None):
        """A result without details is an error."""
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content}
        message = {"role": "user", "content": [block | {"is_error": details is None}]}
        details = details or f"Error: {content}"
        self.line("user", message=message, parent_tool_use_id=None, tool_use_result=details)

    def shell(self, step):
        call_id = self.call("Bash", command=step["command"])
        yield
        code, whole = execute(step["command"])
        text = whole.rstrip()[:30_000]
        details = {"stdout": text, "stderr": "", "interrupted": False, "isImage": False}
        found_nothing = code == 1 and re.search(r"(^|[|;])\s*grep [^|;&]*$", step["command"])
        if code and not found_nothing:
            text = f"Exit code {code}\n{text}".rstrip()
            if (over := len(text) - 10_000) > 0:
                text = f"{text[:5000]}\n\n... [{over} characters truncated] ...\n\n{text[-5000:]}"
            details = None
        elif len(whole) > 30_000:
            folder = re.sub(r"\W|_", "-", str(Path.cwd()))
            saved = Path.home() / ".claude/projects" / folder / self.session / "tool-results"
            saved /= f"{call_id}.txt"
            store(saved, whole)
            details |= {"persistedOutputPath": str(saved), "persistedOutputSize": len(whole)}
            text = (
                f"<persisted-output>\nOutput too large ({len(whole) / 2**20:.1f}MB). "
                f"Full output saved to: {saved}\n\nPreview (first 2KB):\n{text[:2000]}\n...\n"
                "</persisted-output>"
            )
        self.result(call_id, text or "(Bash completed with no output)", details)

    def edit(self, step):
        path, old, new = Path(step["path"]).absolute(), step["old"], step["new"]
        call_id = self.call(
            "Edit", replace_all=False, file_path=str(path), old_string=old, new_string=new
        )
        yield
        before, after = edited(step)
        store(path, after)
        details = {"filePath": str(path), "oldString": old, "newString": new}
        details |= {"originalFile": before, "structuredPatch": hunks(before, after)}
        self.result(call_id, f"The file {path} has been updated successfully.", details)

    def write(self, step):
        path, content = Path(step["path"]).absolute(), step["content"]
        call_id = self.call("Write", file_path=str(path), content=content)
        yield
        before = path.read_text() if path.exists() else None
        store(path, content)
        details = {"filePath": str(path), "content": content, "originalFile": before}
        if before is None:
            details |= {"type": "create", "structuredPatch": []}
            self.result(call_id, f"File created successfully at: {path}", details)
        else:
            details |= {"type": "update", "structuredPatch": hunks(before, content)}
            self.result(call_id, f"The file {path} has been updated successfully.", details)

    def read(self, step):
        path = Path(step["path"]).absolute()
        call_id = self.call("Read", file_path=str(path))
        yield
        if not path.exists():
            self.result(call_id, "File does not exist.")
            return
        text = path.read_text()
        numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(text.split("\n"), 1))
        details = {"type": "text", "file": {"filePath": str(path), "content": text}}
        self.result(call_id, numbered, details)

    def todo(self, step):
        todos = [{"content": step["text"], "status": "completed", "activeForm": step["text"]}]
        call_id = self.call("TodoWrite", todos=todos)
        yield
        if step["rejected"]:
            error = "Error: No such tool available: TodoWrite."
            self.result(call_id, f"<tool_use_error>{error}</tool_use_error>")
        else:
            details = {"oldTodos": [], "newTodos": todos}
            self.result(call_id, "Todos have been modified successfully.", details)

    def end(self, words, failed=False):
        self.answer({"type": "text", "text": words})
        totals = {"total_cost_usd": 0.002, "usage": {"input_tokens": 100, "output_tokens": 50}}
        self.line("result", subtype="success", is_error=failed, result=words, **totals)


class Codex:
    def __init__(self):
        self.numbers = itertools.count()
        self.plans = []
        emit(type="thread.started", thread_id=str(uuid.uuid4()))
        emit(type="turn.started")

    def begin(self, kind, **fields):
        item = {"id": f"item_{next(self.numbers)}", "type": kind, **fields}
        emit(type="item.started", item=item)
        return item

    def shell(self, step):
        command = shlex.join(["/bin/bash", "-lc", step["command"]])
        unfinished = {"aggregated_output": "", "exit_code": None, "status": "in_progress"}
        item = self.begin("command_execution", command=command, **unfinished)
        yield
        code, text = execute(step["command"])
        if (over := len(text) - 2**20) > 0:
            text = f"{text[: 2**19]}\n... {over} bytes omitted ...\n{text[-(2**19) :]}"
        item |= {"aggregated_output": text, "exit_code": code}
        emit(type="item.completed", item=item | {"status": "failed" if code else "completed"})

    def edit(self, step):
        return self.write(step | {"content": edited(step)[1]})

    def write(self, step):
        path = Path(step["path"]).absolute()
        change = {"path": str(path), "kind": "update" if path.exists() else "add"}
        item = self.begin("file_change", changes=[change], status="in_progress")
        yield
        store(path, step["content"])
        emit(type="item.completed", item=item | {"status": "completed"})

    def read(self, step):
        return self.shell({"command": shlex.join(["sed", "-n", "1,200p", step["path"]])})

    def todo(self, step):
        if not step["rejected"]:
            items = [{"text": step["text"], "completed": True}]
            self.plans.append(self.begin("todo_list", items=items))
        yield

    def end(self, words, failed=False):
        if failed:
            emit(type="error", message=words)
            emit(type="turn.failed", error={"message": words})
            return
        message = {"id": f"item_{next(self.numbers)}", "type": "agent_message", "text": words}
        for item in (message, *self.plans):
            emit(type="item.completed", item=item)
        usage = {"input_tokens": 100, "cached_input_tokens": 0, "output_tokens": 50}
        emit(type="turn.completed", usage=usage)


def main(client):
    script = json.loads(Path(os.environ.pop("STAND_IN_SCRIPT")).read_text())
    agent = {"claude": Claude, "codex": Codex}[client]()
    with ThreadPoolExecutor() as pool:
        for answer in script["answers"]:
            time.sleep(THINKING_S)
            if answer[0]["tool"] == "crash":
                agent.end("API Error: 400 scripted failure", failed=True)
                return 1
            calls = [getattr(agent, step["tool"])(step) for step in answer]
            for call in calls:
                next(call)
            list(pool.map(list, calls))
    agent.end(script["says"])
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1]))
    finally:
        for group in _groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
