"""The process that draws one demo reel. It answers with its progress, then a size or an error."""

from __future__ import annotations

import os
import pickle
import sys
import threading
import traceback

from gapreel_sdk.errors import GapreelError


def _tell(news: object) -> None:
    pickle.dump(news, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _end_with_the_daemon() -> None:
    """At once: the next daemon may already be drawing the same reel to the same path."""
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    folder, timeline, plan, path = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":  # There a read that waits can block the loading of a library.
        threading.Thread(target=_end_with_the_daemon, daemon=True).start()
    from gapreel.features.reels.demo.drawing import draw_demo

    try:
        _tell(draw_demo(folder, timeline, plan, path, _tell))
    except Exception as error:
        traceback.print_exc()
        _tell(GapreelError.from_exception(error))


if __name__ == "__main__":
    main()
