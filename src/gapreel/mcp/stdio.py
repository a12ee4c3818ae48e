"""Stdin and stdout, on which a session's opening is answered while the `mcp` package loads."""

from __future__ import annotations

import json
import os
import threading
from contextlib import suppress
from queue import SimpleQueue

from gapreel.mcp.manifest import Offer
from gapreel.mcp.opening import Data, greeting, listing


class Stdio:
    """To the package it is a file, with the lines that a thread here has passed on."""

    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._lines = SimpleQueue[str]()
        self._writing = threading.Lock()
        self._greeted_id: str | int | None = None
        # Nothing else may read or write the protocol. On Windows, a library would also hang as it
        # loads, for as long as a thread waits on the standard input.
        self._input = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
        with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
            os.dup2(nothing.fileno(), 1)
        threading.Thread(target=self._read, daemon=True).start()

    def readline(self) -> str:
        return self._lines.get()

    def write(self, line: str) -> None:
        if self._greeted_id is not None and json.loads(line).get("id") == self._greeted_id:
            self._greeted_id = None
        else:
            self._send(line)

    def flush(self) -> None:
        """Each line has been."""

    def _read(self) -> None:
        try:
            with suppress(OSError):
                self._open_session()
                for line in self._input:
                    self._lines.put(line)
        finally:
            self._lines.put("")

    def _open_session(self) -> None:
        """The package is given the greeting too, so that it knows the client and the version."""
        greeted_by = None
        for line in self._input:
            if not (request := _request(line)):
                self._lines.put(line)
                continue
            id, method, params = request
            if greeted_by and method == "tools/list":
                if result := listing(self._offer, greeted_by, params):
                    self._answer(id, result)
                    return
            elif not greeted_by and (result := greeting(self._offer, method, params)):
                greeted_by, self._greeted_id = method, id
                self._answer(id, result)
            elif not greeted_by or method == "initialize":
                self._lines.put(line)
                return
            self._lines.put(line)

    def _answer(self, id: str | int, result: Data) -> None:
        answer = {"jsonrpc": "2.0", "id": id, "result": result}
        self._send(json.dumps(answer, separators=(",", ":")) + "\n")

    def _send(self, line: str) -> None:
        with self._writing:
            self._output.write(line)
            self._output.flush()


def _request(line: str) -> tuple[str | int, str, Data] | None:
    """Its id, method and parameters. None for a notification, and for what is malformed."""
    with suppress(ValueError, RecursionError):
        match json.loads(line):
            case {"jsonrpc": "2.0", "id": id, "method": str(method), **rest}:
                params = {} if rest.get("params") is None else rest["params"]
                if type(id) in (str, int) and isinstance(params, dict):
                    return id, method, params
    return None
