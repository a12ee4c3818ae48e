"""Windows' own calls, through pywin32, and through ctypes for the few that it lacks."""

from __future__ import annotations

import ctypes
import sys
from contextlib import ExitStack, suppress
from ctypes import wintypes
from pathlib import Path
from typing import NamedTuple

assert sys.platform == "win32"

import numpy as np
import pywintypes
import win32api
import win32con
import win32gui
import win32process

from gapreel.capture.desktop.filming import Hidden
from gapreel.media.picture import Pixels, Size

_PER_MONITOR_AWARE_V2 = -4
_DWMWA_CLOAKED = 14
_STORE_APP = "Windows.UI.Core.CoreWindow"
# Without the second, whatever is drawn on the GPU, as in a browser, is black.
_CLIENT_ONLY, _RENDER_FULL_CONTENT = 1, 2

_kernel32, _user32, _gdi32, _dwm = map(ctypes.WinDLL, ("kernel32", "user32", "gdi32", "dwmapi"))


class Window(NamedTuple):
    id: int
    title: str
    app: str
    size: Size


def use_real_pixels() -> None:
    """For this thread. On a scaled monitor, sizes would otherwise be too small."""
    _user32.SetThreadDpiAwarenessContext(wintypes.HANDLE(_PER_MONITOR_AWARE_V2))


def windows() -> list[Window]:
    """Those in view that the user would call windows, the topmost first."""
    ids: list[int] = []
    found = []
    with suppress(pywintypes.error):
        win32gui.EnumWindows(lambda each, into: into.append(each), ids)
    for each in filter(is_in_view, ids):
        with suppress(pywintypes.error):  # It may have just been closed.
            is_tool = win32gui.GetWindowLong(each, win32con.GWL_EXSTYLE) & win32con.WS_EX_TOOLWINDOW
            if not is_tool and (title := win32gui.GetWindowText(each)) and min(_size(each)) > 1:
                found.append(Window(each, title, _app_of(each), _size(each)))
    return found


def active() -> int:
    return int(win32gui.GetForegroundWindow())


def exists(window: int) -> bool:
    return bool(win32gui.IsWindow(window))


def is_in_view(window: int) -> bool:
    """A window on another virtual desktop counts as visible, but is cloaked."""
    if not win32gui.IsWindowVisible(window) or win32gui.IsIconic(window):
        return False
    cloaked = wintypes.DWORD()
    _dwm.DwmGetWindowAttribute(wintypes.HWND(window), _DWMWA_CLOAKED, ctypes.byref(cloaked), 4)
    return not cloaked.value


def pointer_in(window: int) -> tuple[int, int] | None:
    with suppress(pywintypes.error):
        point = win32gui.GetCursorPos()
        if (under := win32gui.WindowFromPoint(point)) == window or win32gui.IsChild(window, under):
            x, y = win32gui.ScreenToClient(window, point)
            return x, y
    return None


def picture(window: int) -> Pixels:
    """What the window itself draws, so nothing that covers it can be in the picture."""
    if _user32.IsHungAppWindow(wintypes.HWND(window)):
        raise Hidden("the window does not answer")
    try:
        width, height = _size(window)
        if min(width, height) < 2:
            raise Hidden("the window has no area")
        with ExitStack() as cleanup:
            screen = win32gui.GetDC(0)
            cleanup.callback(win32gui.ReleaseDC, 0, screen)
            bitmap = win32gui.CreateCompatibleBitmap(screen, width, height)
            cleanup.callback(win32gui.DeleteObject, bitmap)
            canvas = win32gui.CreateCompatibleDC(screen)
            cleanup.callback(win32gui.DeleteDC, canvas)
            win32gui.SelectObject(canvas, bitmap)
            flags = _CLIENT_ONLY | _RENDER_FULL_CONTENT
            pixels = np.empty((height, width, 4), np.uint8)
            into = ctypes.c_void_p(pixels.ctypes.data)
            if (
                _user32.PrintWindow(wintypes.HWND(window), wintypes.HDC(canvas), flags)
                and _gdi32.GetBitmapBits(wintypes.HBITMAP(int(bitmap)), pixels.nbytes, into)
                == pixels.nbytes
            ):
                return pixels
    except pywintypes.error:
        pass
    raise Hidden("the window could not be read")


def _app_of(window: int) -> str:
    """One program draws the frames of all the Store's apps, which must not count as one app."""
    if win32gui.GetClassName(window) == "ApplicationFrameWindow":
        window = _user32.FindWindowExW(wintypes.HWND(window), None, _STORE_APP, None)
        if not window:
            return ""
    pid = win32process.GetWindowThreadProcessId(window)[1]
    process = win32api.OpenProcess(win32con.PROCESS_QUERY_LIMITED_INFORMATION, False, pid)
    path = ctypes.create_unicode_buffer(1 << 15)
    room = ctypes.byref(wintypes.DWORD(len(path)))
    _kernel32.QueryFullProcessImageNameW(wintypes.HANDLE(int(process)), 0, path, room)
    return Path(path.value).stem.lower()


def _size(window: int) -> Size:
    return Size(*win32gui.GetClientRect(window)[2:])
