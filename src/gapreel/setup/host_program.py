"""The native messaging host: tells the extension where the daemon is, and how to know it.

The browser starts it for one question. It reads `daemon.json`, connects to nothing, starts
nothing, and gives away no secret: only what the daemon will answer to the extension's nonce.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import struct
import sys
import threading
from pathlib import Path

HOST_VERSION = 1
_LENGTH = struct.Struct("=I")
_LONGEST_QUESTION = 4096
_LOOK_EVERY_S = 1
_MOST_LOOKS = 60


def describe(address: Path, nonce: str) -> dict[str, object]:
    try:
        found = json.loads(address.read_bytes())
        port, key = int(found["port"]), str(found["key"]).encode()
        # The SDK's `Home.identity`. A copy of a folder has the address of the original's daemon.
        facts = address.parent.stat()
        own = f"{facts.st_dev % 2**32}:{facts.st_ino % 2**64}"
        if found.get("folder", own) != own:
            return {"daemon": None}
    except (OSError, ValueError, KeyError, TypeError):
        return {"daemon": None}
    # The SDK's `identity_proof`, whose module takes longer to import than all of this to run.
    proof = hmac.new(key, f"{nonce}:{port}".encode(), "sha256").hexdigest()
    return {"daemon": hashlib.sha256(key).hexdigest()[:16], "port": port, "proof": proof}


def main(address: Path) -> None:
    """With `unless`, the answer waits for another daemon than that one, or for a minute."""
    try:
        (length,) = _LENGTH.unpack(sys.stdin.buffer.read(_LENGTH.size))
        question = json.loads(sys.stdin.buffer.read(min(length, _LONGEST_QUESTION)))
        nonce = str(question["nonce"])
    except (struct.error, ValueError, KeyError, TypeError):
        sys.exit("This is Gapreel's native messaging host, which only its extension can talk to.")
    hung_up = threading.Event()

    def notice_the_end() -> None:
        os.read(0, 1)
        hung_up.set()

    threading.Thread(target=notice_the_end, daemon=True).start()
    for _ in range(_MOST_LOOKS):
        answer = describe(address, nonce)
        if "unless" not in question or answer["daemon"] not in (None, question["unless"]):
            break
        if hung_up.wait(_LOOK_EVERY_S):
            return
    body = json.dumps({"version": HOST_VERSION, **answer}).encode()
    sys.stdout.buffer.write(_LENGTH.pack(len(body)) + body)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
