"""A made-up agent for `gapreel run`: `agent.py STEPS SEED [PAGE]`.

It really edits its repository, prints to its terminal, reports each step as Claude Code's hooks do,
and scrolls that page now and then. It works in short turns, and its outputs are long.
"""

import http.client
import json
import os
import random
import sys
from pathlib import Path
from pydoc_data.topics import topics

from gapreel_sdk import Client

OWN_WORD = "zzownword"
"""Each copy of a recording has another word here, so that no cache flatters a figure."""
PROSE = [line for text in topics.values() for line in text.splitlines() if len(line) > 40]
_WORDS = sorted({word for line in PROSE for word in line.split() if word.isalpha()})
_COMMANDS = [
    "rg -n '{word}' {path} | head -{n}",
    "git log --oneline -{n} -- {path}",
    "cd crates && cargo build -p {word} 2>&1 | tail -{n}; cd ..",
    "for f in $(ls crates | head -{n}); do wc -l crates/$f/*.rs | grep {word}; done",
    "psql -c 'select * from {word} limit {n}'",
    "python - <<'EOF'\nimport {word}\nprint({word}.load({n}))\nEOF",
    "docker compose logs --tail {n} {word}",
    "cargo sqlx prepare && sqlx migrate add {word} && sqlx migrate run",
]


def _text(chance, most):
    """Mostly a tenth of that many lines, and at times all of them."""
    at, lines = chance.randrange(len(PROSE)), int(most * chance.random() ** 4) + 1
    return "\n".join(PROSE[at : at + lines]) + "\n"


def _call(chance, files):
    """A tool, its input, its output and whether it failed."""
    path, kind = Path(f"crates/part{chance.randrange(files)}.rs").resolve(), chance.random()
    word = f"{chance.choice(_WORDS)}_{OWN_WORD}"
    if kind < 0.25:
        before, new = path.read_text() if path.exists() else "", _text(chance, 60)
        path.write_text(before + new)
        if not before:
            return "Write", {"file_path": str(path), "content": new}, "Created.", False
        edit = {"old_string": before[-80:], "new_string": before[-80:] + new}
        return "Edit", {"file_path": str(path), **edit}, "Updated.", False
    if kind < 0.45:
        return "Read", {"file_path": str(path)}, _text(chance, 400), False
    if kind < 0.5:
        return "mcp__tracker__search", {"query": word}, _text(chance, 100), False
    if kind < 0.62:
        return _test(chance, f" {word}", chance.random() < 0.2)
    line = chance.choice(_COMMANDS).format(word=word, path=path.name, n=chance.randrange(5, 200))
    return "Bash", {"command": line}, _text(chance, 300), chance.random() < 0.03


def _test(chance, which="", fails=False):
    names = chance.sample(_WORDS, chance.randrange(3, 80))
    output = f"running {len(names)} tests\n" + "".join(f"test {each} ... ok\n" for each in names)
    counts = f"{len(names) - fails} passed; {fails:d} failed; 0 ignored; 0 measured; 0 filtered out"
    output += f"\ntest result: {'FAILED' if fails else 'ok'}. {counts}; finished in 0.31s\n"
    return "Bash", {"command": f"cargo test{which}"}, output, fails


def main(steps, seed, page=None):
    steps, chance, home = int(steps), random.Random(seed), Path(os.environ["GAPREEL_HOME"])
    port = json.loads((home / "daemon.json").read_text())["port"]
    daemon, client = http.client.HTTPConnection("127.0.0.1", port), Client()
    headers = {"Authorization": f"Bearer {(home / 'token').read_text()}"}
    session = f"GAPREEL_SESSION={os.environ['GAPREEL_SESSION']}"

    def tell(event, **fields):
        body = {"session_id": f"survey-{seed}", "cwd": str(Path.cwd()), "hook_event_name": event}
        address = f"/hooks/claude-code?environment={len(session)}&parent={os.getpid()}&always=0"
        daemon.request("POST", address, session + json.dumps(body | fields), headers)
        answer = daemon.getresponse()
        assert answer.status < 300, answer.read()
        answer.read()

    for n in range(steps):
        if n % 25 == 0:
            tell("UserPromptSubmit", prompt=f"Mend {OWN_WORD}. {_text(chance, 20)}")
        if page and n % 250 == 3:
            client.browser_tab_new(page)
            client.browser_fill("gift", selector="#note1")
            for _ in range(3):
                client.browser_scroll(300)
            client.browser_tab_close()
            daemon.close()  # The daemon may have hung up meanwhile. The next request reconnects.
        ends_turn = n % 25 == 24 or n == steps - 1
        tool, given, output, failed = _test(chance) if ends_turn else _call(chance, steps // 8 + 2)
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{seed}_{n}"}
        tell("PreToolUse", **call)
        print(f"\x1b[1m● {tool}\x1b[0m", *output.splitlines()[:3], sep="\n  ", flush=True)
        if failed:
            tell("PostToolUseFailure", **call, error=f"Exit code 101\n{output}")
        else:
            tell("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        if ends_turn:
            tell("Stop", last_assistant_message=_text(chance, 30))


if __name__ == "__main__":
    main(*sys.argv[1:])
