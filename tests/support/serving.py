"""Running a test's own server."""

import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager


@contextmanager
def serving(server):
    with server:
        # Shutting down waits for the next poll.
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(command, folder, environment, log):
    """The process. Its `require_alive()` fails with the end of the log, once it has ended."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )

    def require_alive():
        assert process.poll() is None, log.read_text()[-2000:]

    process.require_alive = require_alive
    try:
        yield process
    finally:
        process.kill()
        process.wait()
