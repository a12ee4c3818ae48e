"""What an installed hook runs: hand the payload to the daemon, and never be in the agent's way.

It runs several times for each tool call, and `json`, `socket`, `pathlib`, `typing` and the SDK
each cost about as much as starting Python. So it imports none of them, and repeats the little
that it needs of `gapreel_sdk.home` and `gapreel_sdk.wire`. The launcher runs it without `site`,
so it and the modules that it loads can count on nothing but the standard library.
"""
# ruff: noqa: PTH110, PTH111, PTH116, PTH117, PTH118, PTH123

import _socket
import _thread
import os
import sys
import time

from gapreel.harnesses import names_with

MOST_BODY_BYTES = 1 << 20
MISSES_FILE = "missed-hooks"
MOST_MISSES_BYTES = 256 << 10

_PATIENCE_S = 0.8  # An agent may give its SessionEnd hook one second.
_READING_S = 2.0
_ANSWERING_S = 4.0  # Under `run --fault`, a hook that gives up lets the real call through.
_GRACE_S = 5.0
_SLOWEST_BYTES_PER_S = 4 << 20
_MOST_PAYLOAD_BYTES = 256 << 20
_MOST_ENVIRONMENT_BYTES = 256 << 10


def run_hook(words: list[str]) -> None:
    """End the process with 0, since an agent takes 2 to mean that its call is refused.

    It prints nothing but a fault that `run --fault` has for the call.
    """
    try:
        if sys.platform == "win32":  # It has no `env` to set a run's variables with.
            settings = (word.partition("=") for word in words if word.startswith("GAPREEL_"))
            os.environ.update({name: value for name, _, value in settings})
        if client := next((word for word in words if word in names_with("hooks")), None):
            _Hook(client, always="--always" in words, patient="--patient" in words).run()
    finally:
        os._exit(0)


def data_folder() -> str:
    chosen = os.environ.get("GAPREEL_HOME")
    if not chosen:
        if sys.platform == "win32":
            base = os.environ.get("LOCALAPPDATA", "~/AppData/Local")
        elif not os.path.isabs(base := os.environ.get("XDG_DATA_HOME", "")):
            base = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
        chosen = os.path.join(base, "gapreel")
    return os.path.expanduser(chosen)


class _Hook:
    def __init__(self, client: str, always: bool, patient: bool) -> None:
        """A `patient` hook is one that the agent does not wait for."""
        self._grace_s = _GRACE_S * patient
        self._client = client
        self._always = always
        self._home = data_folder()
        self._payload = bytearray()
        self._least_s = 0.0
        self._began_ms = int(time.time() * 1000)
        self._deadline = time.monotonic() + _READING_S
        self._leaving = _thread.allocate_lock()

    def run(self) -> None:
        _thread.start_new_thread(self._watch, ())
        missed = True
        try:
            # Read even if nobody will hear it, or the agent would write to a closed pipe.
            self._read()
            if self._always or os.path.exists(os.path.join(self._home, "daemon.json")):
                self._deliver()
            missed = False
        finally:
            self._leave(missed)

    def _watch(self) -> None:
        """One deadline for all that can hang: stdin, a file, a daemon, or a stranger's port."""
        while time.monotonic() < self._deadline + self._grace_s:
            time.sleep(0.05)
        self._leave(missed=True)

    def _allow(self, seconds: float, size: int = 0) -> None:
        seconds = max(seconds, self._least_s)
        self._deadline = time.monotonic() + seconds + size / _SLOWEST_BYTES_PER_S

    def _leave(self, missed: bool) -> None:
        self._leaving.acquire(timeout=_PATIENCE_S)
        try:
            if missed:
                self._note_miss()
        finally:
            os._exit(0)

    def _read(self) -> None:
        while chunk := os.read(0, 1 << 20):
            self._payload += chunk
            self._deadline += len(chunk) / _SLOWEST_BYTES_PER_S
            if len(self._payload) > _MOST_PAYLOAD_BYTES:
                raise OverflowError

    def _deliver(self) -> None:
        environment, payload = _environment(), bytes(self._payload)
        if len(environment) + len(payload) > MOST_BODY_BYTES:
            self._allow(_READING_S, len(payload))
            from gapreel.cli.hook_trim import trimmed

            payload = trimmed(payload, MOST_BODY_BYTES - len(environment))
        event = _field(self._payload, b"hook_event_name")
        ending = event == b"SessionEnd"
        if may_answer := event == b"PreToolUse" and "GAPREEL_FAULTS" in os.environ:
            self._least_s = _ANSWERING_S
        try:
            connection, host = self._greet()
        except OSError:
            if ending or not self._always:
                raise
            self._allow(_READING_S)
            from gapreel.cli.hook_start import LONG_WAIT_S, start_daemon

            self._allow(LONG_WAIT_S + _PATIENCE_S)
            start_daemon(self._home, event)
            connection, host = self._greet()
        if not ending:  # A daemon that has just answered is at worst busy.
            self._allow(_READING_S)
        query = f"environment={len(environment)}&parent={os.getppid()}&always={self._always:d}"
        head = (
            f"POST /hooks/{self._client}?{query} HTTP/1.1\r\nHost: {host}\r\n"
            f"Authorization: Bearer {self._token()}\r\n"
            f"Content-Length: {len(environment) + len(payload)}\r\n\r\n"
        )
        # The answer is awaited so that the event is in the journal before the agent goes on.
        answer = _exchange(connection, head.encode() + environment + payload)
        if may_answer and answer.startswith(b'{"hookSpecificOutput"'):
            os.write(1, answer)

    def _greet(self) -> tuple[_socket.socket, str]:
        """A connection on which the daemon has proved itself, and its host."""
        self._allow(_PATIENCE_S)
        address = _content(os.path.join(self._home, "daemon.json"))
        port, key = _field(address, b"port"), _field(address, b"key")
        # A copy of a data folder has the address of the original's daemon.
        facts = os.stat(self._home)
        own = b"%d:%d" % (facts.st_dev % 2**32, facts.st_ino % 2**64)
        if not (port.isdigit() and key) or _field(address, b"folder") not in (own, b""):
            raise ConnectionError
        host, nonce = f"127.0.0.1:{int(port)}", os.urandom(16).hex()
        connection = _socket.socket()
        # As bytes, since a string would load the IDNA codec.
        connection.connect((b"127.0.0.1", int(port)))
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        request = f"GET /hello?nonce={nonce}&hook=1 HTTP/1.1\r\nHost: {host}\r\n\r\n"
        proof = _field(_exchange(connection, request.encode()), b"proof")
        if proof != _signature(key, f"{nonce}:{int(port)}".encode()):
            raise ConnectionError
        return connection, host

    def _token(self) -> str:
        path = os.environ.get("GAPREEL_CORE_TOKEN_PATH") or os.path.join(self._home, "token")
        token = os.fsencode(os.environ.get("GAPREEL_CORE_TOKEN", "").strip())
        token = token or _token_in(os.path.expanduser(path))
        # That one is for the agent's own calls. Hooks speak for the owner, who installed them.
        if token.startswith(b"gpr_"):
            token = _token_in(os.path.join(self._home, "token"))
        return "".join(f"%{byte:02X}" for byte in token)

    def _note_miss(self) -> None:
        """Leave the time and digests of the session's keys for `ingest.hooks.misses`."""
        named = os.fsencode(os.environ.get("GAPREEL_SESSION", "").strip())
        keys = [key for key in (named, _field(self._payload, b"session_id")) if key]
        if not keys:
            return
        if _field(self._payload, b"hook_event_name") == b"SessionStart":
            keys.append(b"SessionStart")
        path = os.path.join(self._home, MISSES_FILE)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0)
        descriptor = os.open(path, flags, 0o600)
        if os.fstat(descriptor).st_size >= MOST_MISSES_BYTES:
            os.utime(path)
            return
        digests = b" ".join(_signature(key, b"missed")[:16] for key in keys)
        os.write(descriptor, b"%d %d %s\n" % (self._began_ms, time.time() * 1000, digests))


def _environment() -> bytes:
    """Only so that the daemon learns the session and which values are secret."""
    entries = [os.fsencode(f"{name}={value}") for name, value in os.environ.items()]
    entries.sort(key=len)
    return b"\0".join(entries)[:_MOST_ENVIRONMENT_BYTES]


def _signature(key: bytes, message: bytes) -> bytes:
    """HMAC-SHA256, as RFC 2104 has it. `hmac` loads OpenSSL, which takes a quarter of a hook."""
    try:
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:  # Python can be built without its own hashes.
        from hashlib import sha256
    key = (sha256(key).digest() if len(key) > 64 else key).ljust(64, b"\0")
    inner, outer = (bytes(byte ^ pad for byte in key) for pad in (0x36, 0x5C))
    return bytes(sha256(outer + sha256(inner + message).digest()).hexdigest(), "ascii")


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(4096)


def _token_in(path: str) -> bytes:
    return _content(path).removeprefix(b"\xef\xbb\xbf").strip()


def _field(json: bytes | bytearray, name: bytes) -> bytes:
    """The first member of that name, if it is a number or a string without escapes."""
    at = json.find(b'"%s"' % name)
    if at < 0:
        return b""
    value = bytes(json[at + len(name) + 2 : at + 400]).lstrip(b": \t\r\n")
    if value.startswith(b'"'):
        return value[1:].partition(b'"')[0]
    return value[: len(value) - len(value.lstrip(b"0123456789"))]


def _exchange(connection: _socket.socket, request: bytes) -> bytes:
    """The body of a successful answer."""
    connection.sendall(request)
    answer = b""
    while len(answer) < 65_536 and (chunk := connection.recv(4096)):
        answer += chunk
        head, whole, body = answer.partition(b"\r\n\r\n")
        length = head.lower().partition(b"\r\ncontent-length:")[2].partition(b"\r\n")[0].strip()
        if whole and len(body) >= (int(length) if length.isdigit() else 0):
            if head.startswith(b"HTTP/1.1 2"):
                return body
            break
    raise ConnectionError
