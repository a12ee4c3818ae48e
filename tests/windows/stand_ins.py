"""Programs for Windows' Python that play the other side: `python stand_ins.py NAME`."""

import asyncio
import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path


def browser():
    """Takes its pipe from the flag, as Chromium does, and answers each command with its name."""
    import msvcrt

    handles = sys.argv[-1].removeprefix("--remote-debugging-io-pipes=").split(",")
    commands, answers = (msvcrt.open_osfhandle(int(each), os.O_BINARY) for each in handles)
    heard = b""
    while chunk := os.read(commands, 1 << 16):
        *messages, heard = (heard + chunk).split(b"\0")
        for message in map(json.loads, messages):
            if message["method"] == "Browser.close":
                return
            answer = {"id": message["id"], "result": message["params"]}
            os.write(answers, json.dumps(answer).encode() + b"\0")


def driver():
    """Finds the browser that is installed, and talks to the stand-in in its place."""
    from gapreel.browser import launch
    from gapreel_sdk.home import Home

    async def talk(home):
        process = await launch.Process.start(home, 1, None)
        echo = await process.connection.root.send("Echo", {"text": "é" * 200_000})
        process.started()
        await process.stop()
        print(len(echo["text"]), (home.path / "browser.out").exists())

    print(launch.find_browser(Home()))
    launch.find_browser = lambda _: sys._base_executable
    launch._FLAGS = (__file__, "browser")
    asyncio.run(talk(Home()))


def player():
    """Holds a file open while a command runs."""
    with Path(sys.argv[2]).open("rb"):
        sys.exit(subprocess.call(sys.argv[3:]))


def window():
    """Films a window that changes, is minimised and is closed. Wine reads no other process's."""
    import threading

    import win32api
    import win32con
    import win32gui

    from gapreel.capture.desktop import Desktop, list_targets, open_source, take_still

    desktop, seen = Desktop(None, None, wayland=False), []
    style = win32con.WS_POPUP | win32con.WS_VISIBLE
    card = win32gui.CreateWindow(
        "STATIC", "café", style | win32con.SS_WHITERECT, 20, 40, 200, 120, 0, 0, 0, None
    )

    def looks(pixels):
        height, width, _ = pixels.shape
        return [width, height, int(pixels[height // 2, width // 2, 1])]

    class Screening:
        def takes_bands(self, size):
            return False

        def show(self, picture, taken_at):
            if seen[-1:] != [now := looks(picture.pixels)]:
                seen.append(now)

        def lose(self, reason):
            seen.append(reason)

    def then(message, *arguments):
        before, deadline = len(seen), time.monotonic() + 20
        message(card, *arguments)
        while len(seen) == before and time.monotonic() < deadline:
            time.sleep(0.05)

    def film():
        target = next(each for each in list_targets(desktop) if each.title == "café")
        of_app = looks(take_still("app", target.app, desktop))
        source = open_source("window", target.ref, desktop)
        source.start(Screening())
        user32 = ctypes.windll.user32  # It lets go of the interpreter while the window answers.
        then(user32.SetWindowLongW, win32con.GWL_STYLE, style | win32con.SS_GRAYRECT)
        then(user32.MoveWindow, 20, 40, 300, 100, True)
        then(user32.ShowWindow, win32con.SW_HIDE)
        then(user32.PostMessageW, win32con.WM_CLOSE, 0, 0)
        source.stop()
        grey = win32api.GetSysColor(win32con.COLOR_3DSHADOW) >> 8 & 255
        print(json.dumps([target.app, of_app, grey, seen]), flush=True)

    def film_and_quit(pump):
        try:
            film()
        finally:
            win32api.PostThreadMessage(pump, win32con.WM_QUIT, 0, 0)

    threading.Thread(target=film_and_quit, args=[win32api.GetCurrentThreadId()]).start()
    win32gui.PumpMessages()


def store_app():
    """Lists a Store app's frame before and after the app's own window is put in it."""
    import win32con
    import win32gui

    from gapreel.capture.desktop.win32 import kit

    def window(name, style, parent):
        kind = win32gui.WNDCLASS()
        kind.lpszClassName, kind.lpfnWndProc = name, {}
        win32gui.RegisterClass(kind)
        style |= win32con.WS_VISIBLE
        return win32gui.CreateWindow(name, "Sums", style, 0, 0, 90, 90, parent, 0, 0, None)

    frame = window("ApplicationFrameWindow", win32con.WS_POPUP, 0)
    before = kit.windows()
    window("Windows.UI.Core.CoreWindow", win32con.WS_CHILD, frame)
    print(json.dumps([each.app for each in before + kit.windows() if each.id == frame]))


def pseudoconsole():
    """Runs a command on this console, with a script for pywinpty, whose ConPTY Wine cannot make."""
    import queue

    import win32console

    from gapreel.cli.child import run_child
    from gapreel.cli.child.win32 import console, pseudoconsole

    seen, printed = {"typed": "", "recorded": "", "sizes": []}, queue.Queue()

    class Script:
        def __init__(self, *size, backend):
            seen["sizes"].append(size)

        def spawn(self, program, rest, env):
            seen.update(line=[Path(program).exists(), rest], env=env, during=modes())
            printed.put("\x1b[c\x1b[?9001h")
            printed.put("\x1b[?1004hprêt ✓\r\n")

        def write(self, keys):
            seen["typed"] += keys
            console.size = lambda: (70, 20)  # Wine does not follow its terminal's size.
            if seen["typed"] == "aé":  # Nor does it take Ctrl-C from there as a key.
                key = win32console.PyINPUT_RECORDType(win32console.KEY_EVENT)
                key.Char, key.KeyDown, key.RepeatCount = "\x03", True, 1
                console._buffer(0).WriteConsoleInput([key])

        def set_size(self, *size):
            seen["sizes"].append(size)

        def isalive(self):
            return "\x03" not in seen["typed"]

        def read(self, blocking):
            return printed.get()

        def get_exitstatus(self):
            return 1

        def cancel_io(self):
            printed.put("")

    class Watcher:
        def output(self, stream, data):
            seen["recorded"] += data.decode()

        def resized(self, *size):
            seen["sizes"].append(size)

    def modes():
        return [console._buffer(fd).GetConsoleMode() for fd in (0, 1)]

    pseudoconsole.PTY, seen["before"] = Script, modes()
    ending = run_child([sys.executable, "a b"], {"A": "é"}, Watcher())
    seen.update(after=modes(), ending=[ending.code, ending.was_interrupted])
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
