"""Parts, streams and databases as OpenCode writes them."""

import json
import sqlite3
from itertools import count

from tests.harnesses.reading import PROJECT, jsonl

START_MS = 1_790_000_000_000
PASSED = "# tests 2\n# pass 2\n# fail 0\n"
_IDS = count()


def part(kind, **fields):
    return {"id": f"prt_{next(_IDS):06}", "type": kind, **fields}


def tool(name, arguments, start=10, end=20, status="completed", output="", **facts):
    time = {"start": START_MS + start} | ({"end": START_MS + end} if end else {})
    state = {"status": status, "input": arguments, "metadata": facts, "time": time}
    state["error" if status == "error" else "output"] = output
    return part("tool", tool=name, callID="call_0", state=state)


def check(start=10, end=20, **fields):
    return tool("bash", {"command": "node --test"}, start, end, output=PASSED, **fields)


def stream(*parts, is_whole=True):
    kinds = {"tool": "tool_use", "step-start": "step_start", "step-finish": "step_finish"}
    parts = [part("step-start"), *parts, *[part("step-finish")] * is_whole]
    head = {"timestamp": START_MS + 9000, "sessionID": "ses_1"}
    return jsonl(*({"type": kinds.get(p["type"], p["type"]), **head, "part": p} for p in parts))


def prompt(text, at=0):
    info = {"role": "user", "time": {"created": START_MS + at}}
    return {"info": info, "parts": [part("text", text=text)]}


def answer(*parts, at=5, **fields):
    time = {"created": START_MS + at, "completed": START_MS + at + 1}
    return {"info": {"role": "assistant", "time": time, "finish": "stop"} | fields, "parts": parts}


class Database:
    """It stays open, with its newest rows still in the write-ahead log."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.connection = path, sqlite3.connect(path, isolation_level=None)
        self.connection.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, time_created, time_updated, revert);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);""")

    def session(self, key, *messages, parent=None, folder=PROJECT, changed=0, revert=None):
        self._insert("session", key, parent, str(folder), START_MS, START_MS + changed, revert)
        self.add(key, *messages)
        return self.path / key

    def add(self, key, *messages):
        for each in messages:
            name, info = f"msg_{next(_IDS):06}", each["info"]
            self._insert("message", name, key, info["time"]["created"], json.dumps(info))
            for data in each["parts"]:
                self._insert("part", data["id"], name, json.dumps(data | {"id": None}))

    def _insert(self, table, *values):
        self.connection.execute(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values
        )
