"""The requests and events of X11 that Gapreel uses. The numbers and layouts are xcb-proto's."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

COMPOSITE, DAMAGE, FIXES, RANDR = "Composite", "DAMAGE", "XFIXES", "RANDR"
INPUT, SHM = "XInputExtension", "MIT-SHM"

ALL_PLANES, Z_PIXMAP, VIEWABLE = 0xFFFFFFFF, 2, 2
STRUCTURE_EVENTS, SUBSTRUCTURE_EVENTS, PROPERTY_EVENTS = 1 << 17, 1 << 19, 1 << 22


class Request(NamedTuple):
    extension: str | None
    opcode: int
    takes: str
    """A `struct` format, of what follows the header."""
    gives: str = ""
    """A `struct` format, of the reply from its first byte."""
    fields: str = ""
    """The names of what it gives."""
    detail: int = 0
    """A core request's second byte."""


# The window and its parent, the rectangle, border, class, visual, and a mask with two values.
CREATE_WINDOW = Request(None, 1, "II hhHH HHI III")
CHANGE_WINDOW_ATTRIBUTES = Request(None, 2, "III")
GET_WINDOW_ATTRIBUTES = Request(None, 3, "I", "26x B?", "map_state override_redirect")
DESTROY_WINDOW = Request(None, 4, "I")
MAP_WINDOW = Request(None, 8, "I")
GET_GEOMETRY = Request(None, 14, "I", "xB10x hhHHH", "depth x y width height border")
QUERY_TREE = Request(None, 15, "I", "12x I", "parent")
INTERN_ATOM = Request(None, 16, "H2x", "8x I", "atom")
GET_ATOM_NAME = Request(None, 17, "I", "8x H", "length")
GET_PROPERTY = Request(None, 20, "IIIII", "xB14x I", "bits count")
QUERY_POINTER = Request(None, 38, "I", "x?10x Ihh", "same_screen child x y")
TRANSLATE_COORDINATES = Request(None, 40, "IIhh", "12x hh", "x y")
GET_INPUT_FOCUS = Request(None, 43, "")
FREE_PIXMAP = Request(None, 54, "I")
GET_IMAGE = Request(None, 73, "I hhHH I", detail=Z_PIXMAP)
QUERY_EXTENSION = Request(None, 98, "H2x", "8x ?BB", "present opcode first_event")

REDIRECT_WINDOW = Request(COMPOSITE, 1, "I4x")  # Updated automatically.
UNREDIRECT_WINDOW = Request(COMPOSITE, 3, "I4x")
NAME_WINDOW_PIXMAP = Request(COMPOSITE, 6, "II")

CREATE_DAMAGE = Request(DAMAGE, 1, "IIB")
DESTROY_DAMAGE = Request(DAMAGE, 2, "I")
SUBTRACT_DAMAGE = Request(DAMAGE, 3, "III")

SELECT_SELECTION_INPUT = Request(FIXES, 2, "III")
SELECT_CURSOR_INPUT = Request(FIXES, 3, "II")
GET_CURSOR_IMAGE = Request(FIXES, 4, "", "12x HHHH", "width height tip_x tip_y")
CREATE_REGION = Request(FIXES, 5, "I")
DESTROY_REGION = Request(FIXES, 10, "I")
FETCH_REGION = Request(FIXES, 19, "I")

GET_OUTPUT_INFO = Request(RANDR, 9, "I4x")
GET_SCREEN_RESOURCES = Request(RANDR, 25, "I", "16x HH", "crtcs outputs")
GET_MONITORS = Request(RANDR, 42, "I?", "12x I", "count")

# The window, a count of masks, and for the one mask its device, length and bits.
SELECT_INPUT_EVENTS = Request(INPUT, 46, "IH2x HHI")

GET_SHARED_IMAGE = Request(SHM, 4, "I hhHH I B3x II")
DETACH_MEMORY = Request(SHM, 2, "I")
ATTACH_MEMORY = Request(SHM, 6, "I4x")

VERSIONS = {
    COMPOSITE: (Request(COMPOSITE, 0, "II", "8x II", "major minor"), (0, 4)),
    DAMAGE: (Request(DAMAGE, 0, "II", "8x II", "major minor"), (1, 1)),
    FIXES: (Request(FIXES, 0, "II", "8x II", "major minor"), (4, 0)),
    RANDR: (Request(RANDR, 0, "II", "8x II", "major minor"), (1, 5)),
    INPUT: (Request(INPUT, 47, "HH", "8x HH", "major minor"), (2, 1)),
    SHM: (Request(SHM, 0, "", "8x HH", "major minor"), (1, 2)),
}
"""How each extension is asked for its version, and the least that will do."""


class Kind(Enum):
    """An event's extension, and its number there."""

    DESTROY = None, 17
    UNMAP = None, 18
    MAP = None, 19
    REPARENT = None, 21
    CONFIGURE = None, 22
    CIRCULATE = None, 26
    PROPERTY = None, 28
    SELECTION = FIXES, 0
    CURSOR = FIXES, 1


class Event(NamedTuple):
    kind: Kind | None
    """None for one that only wakes its reader, such as damage."""
    is_from_a_client: bool
    window: int
    """Of `DESTROY` to `CIRCULATE`."""
    shape: tuple[int, ...]
    """Of `CONFIGURE`: width, height and border."""
