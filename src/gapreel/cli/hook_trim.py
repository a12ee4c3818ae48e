"""Fitting a hook's payload into one request. The daemon would keep only its ends anyway."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from itertools import islice

# Characters kept at each end of a string, and members kept of a container, until it fits.
_STAGES = ((100_000, 1000), (40_000, 200), (5000, 100), (5000, 20), (300, 20), (100, 4))
_DEEPEST = 16
_PATCHED_FILE = re.compile(r"\n\*\*\* (?:Add|Update|Delete) File: .{1,1000}")
_MOST_OF_IMAGES = 7_000_000
"""Characters of a tool's images that are sent beside the room, since part of one is of no use."""
_IMAGE = re.compile(
    r"(?:iVBORw0KGg|/9j/|R0lGOD|UklGR|data:image/\w{1,10};base64,)[\w+/=]++", re.ASCII
)
_IMAGE_KEYS = ("data", "base64", "image_url")


class _Image:
    """It stays whole, and takes no room."""

    def __init__(self, data: str) -> None:
        self.data = data


def trimmed(payload: bytes, room: int) -> bytes:
    whole = json.loads(
        payload.decode(errors="replace"),
        strict=False,
        parse_int=lambda digits: int(digits) if len(digits) < 100 else None,
    )
    _set_images_apart(whole.get("tool_response"))
    for reach, members in _STAGES:
        fields = {name: _trim(value, reach, members, _DEEPEST) for name, value in whole.items()}
        if len(_json(fields, lambda image: "")) <= room:
            return _json(fields, lambda image: image.data)
    raise OverflowError


def _json(fields: object, of_image: Callable[[_Image], str]) -> bytes:
    return json.dumps(fields, ensure_ascii=False, default=of_image).encode(errors="replace")


def _set_images_apart(value: object, left: int = _MOST_OF_IMAGES, depth: int = _DEEPEST) -> int:
    """Gives the characters that are left for more."""
    if depth and isinstance(value, dict):
        for name in _IMAGE_KEYS:
            data = value.get(name)
            if isinstance(data, str) and len(data) <= left and _IMAGE.fullmatch(data):
                value[name], left = _Image(data), left - len(data)
        value = list(value.values())
    for item in value[: _STAGES[0][1]] if depth and isinstance(value, list) else ():
        left = _set_images_apart(item, left, depth - 1)
    return left


def _trim(value: object, reach: int, members: int, depth: int) -> object:
    if isinstance(value, str):
        return _ends(value, reach, members)
    if isinstance(value, list):
        return [_trim(item, reach, members, depth - 1) for item in value[: members * (depth > 0)]]
    if isinstance(value, dict):
        return {
            _ends(name, reach, 0): _trim(item, reach, members, depth - 1)
            for name, item in islice(value.items(), members * (depth > 0))
        }
    return value


def _ends(text: str, reach: int, files: int) -> str:
    if len(text) <= 2 * reach:
        return text
    head, tail = text[:reach], text[-reach:]
    # Half of a secret is no longer recognised, so cut between lines or words where there are any.
    head = head[: next((at for gap in "\n " if (at := head.rfind(gap, reach // 2)) > 0), reach)]
    tail = tail[next((at for gap in "\n " if (at := tail.find(gap, 0, reach // 2)) > 0), 0) :]
    # A patch is labelled by all of its files.
    named = islice(_PATCHED_FILE.finditer(text, len(head), len(text) - len(tail)), files)
    return "".join([head, *(match[0] for match in named), "\n[...]\n", tail])
