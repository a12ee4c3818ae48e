"""Scrubbing a JSON value while fitting it to a size."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from pydantic import JsonValue

from gapreel.timeline.secrets import REDACTED, Finding
from gapreel.timeline.secrets.learning import hidden_values
from gapreel.timeline.secrets.literals import is_password_like
from gapreel.timeline.secrets.names import LONGEST_NAME, Claim, claim, is_secret_name
from gapreel.timeline.secrets.provenance import Provenance, of_input

DROPPED = "[data left out]"
MORE = "…"

_DEEPEST = 12
_LONGEST_KEY = 200
# An entry that would get less room than this is left out, so that the others stay readable.
_LEAST_ROOM = 80
_PUNCTUATION = 4

_BASE64_IMAGE = re.compile(r"(?:iVBORw0KGgo|/9j/|R0lGOD[dl]h|UklGR)[A-Za-z0-9+/]{16}")
_DATA_URL = re.compile(r"data:(?:[\w.+-]{1,40}/[\w.+-]{1,80})?(?:;[\w=.-]{1,40}){0,4},[^\s\"')]++")
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
_NAME = re.compile(r"[\w.-]+")
_USER_FLAGS = ("-u", "--user", "--proxy-user")
_ABOUT_A_FIELD = re.compile(r"(?i)(?<![a-z_])(?:field|input|text ?box|box|for|of|in|on)\b|[\[\]=(]")

# A list of headers, variables or a form's fields says in one member what another one holds.
_SAYS_WHAT = ("name", "key", "Name", "Key", "element", "selector", "label", "field", "locator")
_HOLDS_IT = ("value", "Value", "text", "keys")
_FILE_TEXT = re.compile("content|(?:old|new)_?(?:str|string|text|source)|file_text|edits", re.I)

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_Entry = tuple[str | None, JsonValue]


@dataclass(frozen=True)
class Fitter:
    """`excerpt` scrubs and caps one string, and `learn` hears of those that are hidden whole."""

    excerpt: Callable[[str, int, Provenance], str]
    learn: Callable[[Iterable[str]], None]
    file: Provenance = Provenance.UNKNOWN
    """That of the file whose text is being fitted."""

    def fit(self, value: JsonValue, room: int, depth: int = 0) -> JsonValue:
        if isinstance(value, str):
            return self._string(value, room)
        if isinstance(value, dict | list):
            return MORE if depth >= _DEEPEST else self._container(value, room, depth)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if isinstance(value, int) and value.bit_length() > 128:
            return MORE
        digits = str(value)
        return value if self._plain(digits, len(digits)) == digits else REDACTED

    def _string(self, text: str, room: int) -> str:
        if _BASE64_IMAGE.match(text):
            return DROPPED
        text = _DATA_URL.sub(DROPPED, text)
        room = max(room - 2, len(REDACTED))
        fitted = self.excerpt(text, room, self.file)
        if (size := _size(fitted) - 2) > room:  # JSON's escapes made it longer.
            fitted = self.excerpt(text, len(fitted) * room // size, self.file)
        return fitted

    def _container(
        self, value: dict[str, JsonValue] | list[JsonValue], room: int, depth: int
    ) -> JsonValue:
        keys: list[str] = []
        items: list[JsonValue] = []
        needs: list[int] = []
        reserved = 0
        for key, item in self._members(value) if isinstance(value, dict) else self._elements(value):
            name = "" if key is None else self._plain(key, min(_LONGEST_KEY, max(room, 20)))
            frame = 2 if key is None else _size(name) + _PUNCTUATION
            need = _need(item, room)
            if reserved + frame + min(need, _LEAST_ROOM) > room and (items or frame > room):
                break
            room -= frame
            reserved += min(need, _LEAST_ROOM)
            keys.append(name)
            items.append(item)
            needs.append(need)
        # Smallest first: a file's path stays whole, and its content gets the room that is left.
        for done, index in enumerate(sorted(range(len(items)), key=needs.__getitem__)):
            share = max(room // (len(items) - done), min(needs[index], _LEAST_ROOM, room))
            fitter = self
            if _FILE_TEXT.fullmatch(keys[index]) and self.file is Provenance.UNKNOWN:
                fitter = replace(self, file=of_input(value))
            items[index] = fitter.fit(items[index], share, depth + 1)
            room -= _size(items[index])
        if left_out := len(value) - len(items):
            keys.append(MORE)
            items.append(f"[{left_out:,} more left out]")
        return dict(zip(keys, items, strict=True)) if isinstance(value, dict) else items

    def _plain(self, text: str, limit: int) -> str:
        return self.excerpt(text, limit, Provenance.UNKNOWN)

    def _members(self, members: dict[str, JsonValue]) -> Iterator[_Entry]:
        told = max(_claim_in(members.get(key)) for key in _SAYS_WHAT)
        told = Claim.SECRET if members.get("type") == "password" else told
        binary = members.get("type") in ("base64", "image", "audio")
        for key, item in members.items():
            claimed = max(claim(key), told if key in _HOLDS_IT else Claim.NONE)
            # What answers a dialog, or takes the place of `YOUR_API_KEY`, may be a secret.
            if key == "promptText" or (
                key == "new_string" and _claim_in(members.get("old_string"))
            ):
                claimed = Claim.MAYBE
            if claimed is Claim.SECRET or (
                claimed and isinstance(item, str) and is_password_like(item) and key != "session"
            ):
                yield key, self._hidden(item)
            else:
                yield key, DROPPED if binary and key == "data" else item

    def _elements(self, elements: list[JsonValue]) -> Iterator[_Entry]:
        for previous, item in zip(chain([None], elements), elements, strict=False):
            is_pair = len(elements) == 2
            takes_secret = _is_name(previous) and (_FLAG.fullmatch(str(previous)) or is_pair)
            if takes_secret and not (isinstance(item, str) and item.startswith("--")):
                yield None, self._hidden(item)
            elif previous in _USER_FLAGS and isinstance(item, str) and ":" in item:
                user, _, password = item.partition(":")
                hidden = f"{user}:{self._hidden(password)}" if password else self._hidden(user)
                yield None, item if user.isdigit() and password.isdigit() else hidden
            else:
                yield None, item

    def _hidden(self, value: JsonValue) -> JsonValue:
        if isinstance(value, str):
            self.learn(hidden_values(value, [Finding(0, len(value))]))
        return value if value is None or value == "" or isinstance(value, bool) else REDACTED


def _is_name(value: JsonValue) -> bool:
    if not isinstance(value, str) or len(value) > LONGEST_NAME:
        return False
    return bool(_NAME.fullmatch(value)) and is_secret_name(value)


def _claim_in(description: JsonValue) -> Claim:
    """Of a name, or of words such as "Password field" or `input[name=api_key]`."""
    if not isinstance(description, str) or len(description) > LONGEST_NAME:
        return Claim.NONE
    return max(map(claim, _ABOUT_A_FIELD.split(description)))


def _size(value: JsonValue) -> int:
    return len(_as_json(value))


def _need(value: JsonValue, enough: int) -> int:
    """About how long the value is as JSON. Counting stops at `enough`."""
    total = 0
    waiting = [value]
    while waiting and total < enough:
        item = waiting.pop()
        if isinstance(item, dict | list):
            total += 2 + 2 * len(item)
            if total < enough:
                waiting += chain(item, item.values()) if isinstance(item, dict) else item
        else:
            total += len(item) + _PUNCTUATION if isinstance(item, str) else 8
    return total
