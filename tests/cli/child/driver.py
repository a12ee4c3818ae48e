"""Runs its arguments through run_child, and writes what the watcher saw under $SEEN."""

import importlib
import os
import sys
import threading
from pathlib import Path

from gapreel.cli.child.ending import die_of


class Watcher:
    def output(self, stream, data):
        if folder := os.environ.get("SEEN"):
            with Path(folder, stream).open("ab") as file:
                file.write(data)

    def resized(self, columns, rows):
        self.output("sizes", f"{columns}x{rows}\n".encode())


if __name__ == "__main__":
    child = importlib.import_module(os.environ.get("RUNNER", "gapreel.cli.child"))
    # As in `gapreel run`: another thread that may be handed signals, and an open descriptor.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    connection = os.open(os.devnull, os.O_RDWR)
    watcher = Watcher()
    if size := child.terminal_size():
        watcher.resized(*size)
    ending = child.run_child(sys.argv[1:], os.environ, watcher)
    if ending.signal:
        die_of(ending.signal)
    sys.exit(ending.code)
