"""`python -m gapreel.daemon.trial.card_window [--on-top]`: the card in a window.

Each line of input names a turn, and is answered once that is drawn. The first comes before the
filming. It ends with its input.
"""

import sys
import threading
import tkinter
from queue import SimpleQueue

from gapreel.daemon.trial.card import TITLE, hex_at

_LOOK_MS = 5


def main() -> None:
    root = tkinter.Tk(className="gapreel-card")
    root.title(TITLE)
    root.geometry("480x320+80+80")
    quarters = [tkinter.Frame(root) for _ in range(4)]
    for place, quarter in enumerate(quarters):
        quarter.place(relx=place % 2 / 2, rely=place // 2 / 2, relwidth=0.5, relheight=0.5)
    root.wait_visibility()
    root.lift()
    asked: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        while line := sys.stdin.readline():
            asked.put(line)
        asked.put("")

    def look(is_filmed: bool) -> None:
        if not asked.empty():
            if not (line := asked.get()):
                root.destroy()
                return
            if is_filmed and "--on-top" in sys.argv:
                # Not before, when it would cover the desktop's question about sharing.
                root.attributes("-topmost", True)
            for quarter, colour in zip(quarters, hex_at(int(line)), strict=True):
                quarter.configure(background=colour)
            root.update()
            print(flush=True)
            is_filmed = True
        root.after(_LOOK_MS, look, is_filmed)

    threading.Thread(target=listen, daemon=True).start()
    look(False)
    root.mainloop()


if __name__ == "__main__":
    main()
