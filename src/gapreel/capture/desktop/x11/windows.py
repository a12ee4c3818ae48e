"""The windows that programs have open, with a window manager or without one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gapreel.capture.desktop.x11 import protocol as p
from gapreel.capture.desktop.x11.connection import Connection
from gapreel.capture.desktop.x11.xcb import XError
from gapreel.media.picture import Size

REMAPPING = (p.Kind.DESTROY, p.Kind.MAP, p.Kind.REPARENT, p.Kind.UNMAP)
_REARRANGING = (*REMAPPING, p.Kind.CONFIGURE, p.Kind.CIRCULATE, p.Kind.PROPERTY)


class Window(NamedTuple):
    id: int
    size: Size
    viewable: bool
    is_popup: bool
    app: str | None
    dialog_of: int | None


def describe(x: Connection, window: int) -> Window | None:
    """None unless it is a program's window with pixels in it. Any may close at any moment."""
    try:
        attributes = x.ask(p.GET_WINDOW_ATTRIBUTES, window)
        geometry = x.ask(p.GET_GEOMETRY, window)
        names = x.property(window, "WM_CLASS").decode("latin-1").split("\0")
        dialog_of = next(iter(_ids(x, window, "WM_TRANSIENT_FOR")), None)
    except XError:
        return None
    if window == x.root or geometry.depth not in (24, 32):
        return None
    return Window(
        id=window,
        size=Size(geometry.width, geometry.height),
        viewable=attributes.map_state == p.VIEWABLE,
        is_popup=attributes.override_redirect,
        app=names[1] if len(names) > 1 and names[1] else None,
        dialog_of=dialog_of,
    )


def on_screen(x: Connection) -> list[Window]:
    """The topmost first, without menus and tooltips."""
    ids = _ids(x, x.root, "_NET_CLIENT_LIST_STACKING") if _follows_ewmh(x) else list(_in_tree(x))
    found = (describe(x, window) for window in reversed(ids))
    return [each for each in found if each and each.viewable and not each.is_popup]


def active(x: Connection) -> Window | None:
    """The topmost window stands in where none is marked active."""
    found = on_screen(x)
    marked = _ids(x, x.root, "_NET_ACTIVE_WINDOW")
    return next((each for each in found if each.id in marked), found[0] if found else None)


def title(x: Connection, window: int) -> str:
    try:
        name = x.property(window, "_NET_WM_NAME").decode(errors="replace")
        return name or x.property(window, "WM_NAME").decode("latin-1")
    except XError:
        return ""


def position(x: Connection, window: int) -> tuple[int, int]:
    """Where its first pixel inside the border is on the root."""
    reply = x.ask(p.TRANSLATE_COORDINATES, window, x.root, 0, 0)
    return reply.x, reply.y


def children(x: Connection, window: int) -> list[int]:
    """The lowest first."""
    return list(x.ask(p.QUERY_TREE, window).rest.cast("I"))


def watch_top_level(x: Connection) -> None:
    x.listen(x.root, p.SUBSTRUCTURE_EVENTS | p.PROPERTY_EVENTS)


def watch(x: Connection, window: int) -> None:
    x.listen(window, p.STRUCTURE_EVENTS)


def rearranges(event: p.Event) -> bool:
    """Whether a window may have come, gone or changed places."""
    return event.kind in _REARRANGING


def _ids(x: Connection, window: int, name: str) -> list[int]:
    value = x.property(window, name)
    return memoryview(value[: len(value) // 4 * 4]).cast("I").tolist()


def _follows_ewmh(x: Connection) -> bool:
    """A window manager that crashed leaves its lists behind, but not its check window."""
    check = _ids(x, x.root, "_NET_SUPPORTING_WM_CHECK")
    try:
        return bool(check) and _ids(x, check[0], "_NET_SUPPORTING_WM_CHECK") == check
    except XError:
        return False


def _in_tree(x: Connection) -> Iterator[int]:
    """The root's children, or for one that is an older window manager's frame, what it holds."""
    for top_level in children(x, x.root):
        with suppress(XError):
            held = children(x, top_level)
            yield next((child for child in held if x.property(child, "WM_STATE")), top_level)
