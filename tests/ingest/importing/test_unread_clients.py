"""What another client wrote is refused by its name."""

import pytest

from tests.harnesses.reading import jsonl
from tests.harnesses.samples import LOOK_ALIKES, STREAMS
from tests.ingest.importing import making as m
from tests.support.refusals import refused

LIKE_CLAUDE = jsonl(m.prompt(0), m.said(1))
CASES = [
    ("Qwen Code", "a.jsonl", jsonl(m.prompt(0) | {"message": {"parts": [{"text": "Hi"}]}})),
    ("Qwen Code", ".qwen/tmp/1/chats/a.json", b'{"sessionId": "s", "messages": []}'),
    ("Cursor", "a.jsonl", jsonl({"role": "user", "message": {"content": [{"text": "Hi"}]}})),
    ("Cursor", ".cursor/chats/1/2/store.db", b"SQLite format 3\0"),
    ("Pi", "a.jsonl", jsonl({"type": "session", "version": 3, "cwd": "/src"})),
    ("Kiro", "a.jsonl", jsonl({"version": "v1", "kind": "Prompt", "data": {}})),
    ("iFlow", ".iflow/projects/shop/a.jsonl", LIKE_CLAUDE),
    ("printed stream of Cursor", "a.jsonl", STREAMS["cursor"]),
    ("printed stream of Gemini CLI", "a.jsonl", STREAMS["gemini"]),
    ("printed stream of Command Code", "a.jsonl", STREAMS["command-code"]),
    *((f"stream of {name}", "a.jsonl", data) for name, data in LOOK_ALIKES.items()),
]


@pytest.mark.parametrize(("words", "name", "data"), CASES, ids=[case[0] for case in CASES])
def test_the_refusal_names_the_client_and_the_next_step(importing, tmp_path, words, name, data):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    error = refused("invalid_request", importing, path)
    assert f"{words}," in error.message
    assert "gapreel run" in error.next
