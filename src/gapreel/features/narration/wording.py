"""A label as someone would say it aloud."""

from __future__ import annotations

import re
import unicodedata
from itertools import dropwhile, takewhile

from gapreel.timeline.scrub import REDACTED

MOST_WORDS = 12
MOST_CHARACTERS = 100

_LOOKED_AT = 400
_LONGEST_WORD = 24
_VERBS = {
    "Edit": "Edit",
    "Write": "Write",
    "Read": "Read",
    "Delete": "Delete",
    "Fetch": "Fetch",
    "Search": "Search for",
    "Agent": "Ask an agent:",
}
_QUOTES = "\"'`“”‘’()<>,;"
_WRAPPER = re.compile(r"^(\S*/)?(ba|z)?sh -l?c ")
_PREPARATIONS = {"cd", "export", "set", "source", "."}
_TAG = re.compile(r"</?[A-Za-z|][^<>]*>|\x1b\[[0-9;]*[A-Za-z]")
_ADDRESS = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*://)?([^/@]*@)?(www\.)?"
    r"(?P<host>localhost|[\w-]+(\.[\w-]+)*|\[[0-9a-f:]+\])?(?P<port>:\d+)?(?P<path>/[^?#]*)?",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"(?<![^\W_])(?=[a-f-]*\d)(?=[\d-]*[a-f])[0-9a-f][0-9a-f-]{6,}\b", re.I)
_PATH = re.compile(r"^[/.~]|\\|/$|/.*\.[^\W\d]|(/.*){3}")
_SIGNS = {
    r"(?<!\S)[-−](?=\d)": "minus ",
    r" <(?= \d)": " less than",
    r" >(?= \d)": " more than",
    r"(?<=\w)@(?=\w)": " at ",
    r"(?<=[^\W\d_]{2})\.(?=[^\W\d_])|(?<=[^\W\d_])\.(?=[^\W\d_]{2})": " dot ",
}
_UNITS = "%$€£"
_UNSPACED = ("W", "F")


def said(label: str, *, latin_only: bool = False, most_words: int = MOST_WORDS) -> str:
    """A few words with no closing stop, or nothing. Only plain prose is left for an engine."""
    most_characters = MOST_CHARACTERS * most_words // MOST_WORDS
    text = unicodedata.normalize("NFKC", label[:_LOOKED_AT])
    tool, colon, subject = text.partition(": ")
    if colon and tool == "Shell":
        text = f"Run {_command(subject) or 'a command'}"
    elif colon and tool in _VERBS:
        text = f"{_VERBS[tool]} {subject}"
    text = _TAG.sub(" ", text).replace(REDACTED, " a hidden value ").replace("&&", " and ")
    text = " ".join("and" if word == "&" else _shortened(word) for word in text.split())
    text = _IDENTIFIER.sub(" ", text)
    for sign, spoken in _SIGNS.items():
        text = re.sub(sign, spoken, text)
    text = "".join(c if _is_prose(c, latin_only) else " " for c in text.replace("’", "'"))
    text = re.sub(r" +([,.:?!])(?= |$)", r"\1", text)
    words = [word.strip("'-").lstrip(".,:?!") for word in text.split()]
    words = [word for word in words if _is_sayable(word)][:most_words]
    while len(words) > 1 and len(" ".join(words)) > most_characters:
        words.pop()
    return " ".join(words)[:most_characters].rstrip(".,:?!")


def _command(line: str) -> str:
    """The first program that does something, and at most two words that say what."""
    for part in re.split(r"&&|\|\||[;|\n]", _WRAPPER.sub("", line).lstrip("'\"")):
        words = list(dropwhile(lambda word: re.match(r"\w+=|sudo$|env$", word), part.split()))
        if words[1:2] == ["-m"]:
            words = words[2:]
        if words and words[0] not in _PREPARATIONS:
            plain = takewhile(lambda word: re.match(r"[\w./~]+[^\s<>]*$", word), words[1:3])
            return " ".join([re.split(r"[/\\]", words[0])[-1], *plain])
    return ""


def _shortened(word: str) -> str:
    """An address is its site, or its page if it is local. A path is its last part."""
    bare = word.strip(_QUOTES).rstrip(".:")
    address = _ADDRESS.match(bare)
    assert address
    host, path = address["host"] or "", address["path"] or ""
    is_local = re.fullmatch(r"localhost|\d+(\.\d+){3}|\[.*\]", host)
    if is_local and (address["scheme"] or address["port"] or path):
        page = path.rstrip("/").rpartition("/")[2].partition(".")[0]
        return f"the {page} page" if page.replace("-", "").isalpha() else "a local page"
    if host and (address["scheme"] or (path and "." in host)):
        return host
    if re.fullmatch(r"\d+/\d+", bare):
        return word.replace("/", " of ")
    return re.split(r"[/\\]", word.rstrip("/\\"))[-1] if _PATH.search(bare) else word


def _is_prose(character: str, latin_only: bool) -> bool:
    if character in ".,:?!'-" + _UNITS:
        return True
    name = unicodedata.name(character, "")
    if latin_only:
        return character.isalnum() and (character.isascii() or name.startswith("LATIN"))
    is_accent = unicodedata.category(character) in ("Mn", "Mc") and "VARIATION" not in name
    return character.isalnum() or is_accent


def _is_sayable(word: str) -> bool:
    """A very long word is a key or an id, unless its script is written without spaces."""
    if not any(map(str.isalnum, word)):
        return len(word) == 1 and word in _UNITS
    return len(word) <= _LONGEST_WORD or unicodedata.east_asian_width(word[0]) in _UNSPACED
