"""Asking Codex which hooks it trusts. Only the user grants that, in Codex's own review prompt."""

from __future__ import annotations

import json
import queue
import subprocess
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from gapreel.setup.client import PATIENCE_S, Client, Hook, dig, is_our_plugin
from gapreel_sdk.version import __version__

_WORDS = ("app-server",)


def judge(codex: Client, hooks: list[Hook]) -> tuple[list[Hook], list[str]]:
    """The hooks, each with its trust, and Codex's warnings about them."""
    answer = _converse(codex)
    try:
        [found] = answer["result"]["data"]
        listed = {}
        for each in found["hooks"]:
            event = each["eventName"][:1].upper() + each["eventName"][1:]
            path = None if is_our_plugin(each.get("pluginId") or "") else str(each["sourcePath"])
            listed[_key(event, path, each.get("command") or "")] = each
        judged = [_judged(h, listed.get(_key(h.event, h.path, h.command))) for h in hooks]
        errors = [dig(error, "message") or error for error in found.get("errors", ())]
        return judged, [str(each) for each in (*found.get("warnings", ()), *errors)]
    except (KeyError, TypeError, ValueError, AttributeError):
        why = dig(answer, "error", "message") or "its list of hooks has an unknown form"
        raise codex.failure(_WORDS, str(why)) from None


def _key(event: str, path: str | None, command: str | None) -> tuple[object, ...]:
    """The plugin's hooks have no path, and only one command."""
    return (event, Path(path).resolve(), command) if path else (event,)


def _judged(hook: Hook, listed: dict[str, Any] | None) -> Hook:
    if not listed:
        cause = ", as in a folder that it does not trust" if hook.source == "project" else ""
        return replace(hook, trust="untrusted", detail=f"not loaded by Codex{cause}")
    if not listed["enabled"]:
        return replace(hook, trust="untrusted", detail="disabled in Codex's /hooks")
    if (status := listed["trustStatus"]) in ("trusted", "managed"):
        return replace(hook, trust="trusted")
    if why := {"untrusted": "not reviewed yet", "modified": "changed since the review"}.get(status):
        return replace(hook, trust="untrusted", detail=why)
    return replace(hook, trust="unknown", detail=f"Codex says {status}")


def _converse(codex: Client) -> Any:
    hello = {"clientInfo": {"name": "gapreel", "version": __version__}}
    requests = (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(codex.user.project)]}},
    )
    process = subprocess.Popen(
        [codex.binary or codex.program, *_WORDS],
        env=codex.user.environment,
        cwd=codex.user.project,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    assert process.stdin and process.stdout
    answers = queue.SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(process.stdout, answers), daemon=True).start()
    try:
        with suppress(BrokenPipeError):
            process.stdin.write("".join(json.dumps(each) + "\n" for each in requests).encode())
            process.stdin.flush()
        # Its input stays open until it has answered, because it exits at the end of input.
        answer = answers.get(timeout=PATIENCE_S)
    except queue.Empty:
        raise codex.failure(_WORDS, f"no answer in {PATIENCE_S} s") from None
    finally:
        with suppress(BrokenPipeError):
            process.stdin.close()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
    if answer is None:
        raise codex.failure(_WORDS, f"it exited with code {process.returncode}, unanswered")
    return answer


def _listen(output: IO[bytes], answers: queue.SimpleQueue[Any]) -> None:
    with output:
        for line in output:
            with suppress(ValueError):
                message = json.loads(line)
                if dig(message, "id") == 2 and "method" not in message:
                    answers.put(message)
    answers.put(None)
