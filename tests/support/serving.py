"""Running a test's own server."""

import threading
from contextlib import contextmanager


@contextmanager
def serving(server):
    with server:
        # Shutting down waits for the next poll.
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
