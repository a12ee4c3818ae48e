"""Secrets with no name: tokens of a vendor's shape, and words that only a generator makes."""

from __future__ import annotations

import base64
import re
import string
from bisect import bisect_right
from collections.abc import Iterator

from ahocorasick_rs import BytesAhoCorasick

from gapreel.timeline.secrets import Evidence, Finding, Span, catalogue
from gapreel.timeline.secrets.literals import HASH, is_wordy
from gapreel.timeline.secrets.passage import Keywords, Passage
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.randomness import is_random, surprise
from gapreel.timeline.spans import merged

# The catalogue knows a token only once it is whole. These few, the commonest in an agent's
# work, are also known while they are being typed, or when they were cut short.
_PREFIXES = {
    "gpa_ gpo_ gpr_ gpw_": 16,  # Gapreel
    "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat-": 20,
    "AKIA ASIA": 16,
    "sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_": 16,
    "xoxa- xoxb- xoxp- xoxr- xoxs- xapp-": 10,
    "AIza GOCSPX- ya29. npm_ pypi-Ag hf_ eyJ": 20,
}
_LEAST = {prefix: least for prefixes, least in _PREFIXES.items() for prefix in prefixes.split()}
_STARTS = Keywords(prefix.lower() for prefix in _LEAST)
_PREFIX = list(_LEAST)
# An escape such as \n or %20 ends in a letter or digit and still separates words.
_SEPARATED = re.compile(r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})\Z")
_BODY = re.compile(r"[\w-]*+", re.ASCII)
_DOTTED_BODY = re.compile(r"[\w-]*+(?:\.[\w-]++)*+", re.ASCII)
_CRYPT = re.compile(r"\$(?:2[aby]|argon2\w{1,2}|apr1|[156y])\$[\w./$=,+]{20,}+")

_SHORTEST = 20
_IN_WORD = (string.ascii_letters + string.digits + "_+/-").encode()
_WORD_MASK = bytes(b"w"[0] if byte in _IN_WORD else b" "[0] for byte in range(256))
_LONG_WORD = re.compile(b"w" * _SHORTEST + b"w*+")
# Names, paths and the hashes in them. Few generated words are made of such long pieces alone.
_PLAIN = re.compile(
    r"(?:[_/+-]++(?:(?<=/)[0-9a-f]{40}(?!\w)|[a-z]?\d{1,6}(?![A-Za-z0-9])|[A-Za-z]{1,2}(?![A-Za-z0-9]))?"
    r"|[A-Z]?[a-z]{3,13}+(?![a-z])|[A-Z]{3,13}+(?![A-Za-z])|(?<=[a-z])[A-Z](?:[a-z]{2}|[A-Z]{1,3}\b))++"
)
_AFTER_ESCAPE = re.compile(r"(?<=\\)[nrt]|(?<=%)[0-9A-F]{2}")
# What a vendor's token has and Gapreel's own ids lack, or every daemon would load the catalogue.
_TOKEN_BODY = re.compile(r"[A-Za-z0-9]{20}|^[^/]{0,30}[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}")
_LABEL_ENDS = " \t:=,\"'"
_PARTS = re.compile(r"[^/]++")
_RUNS = re.compile(r"[A-Za-z0-9]{20,}+")
# Random, and no secret: a checksum, a public key, or the id of something.
_LABELLED = re.compile(
    r"(?i)(?:(?:sha\d{1,3}|md5|h1|hash|checksum|digest|integrity|etag|fingerprint|cursor|nonce"
    r"|revision|version|(?:\b|_|(?-i:(?<=[a-z])(?=I)))u?ids?|public[ _-]?key|pubkey|base64"
    r"|authority-data|certificate-data)\\?[\"']?\s*[:=,]+\s*\\?[\"']?"
    r"|(?:ssh-(?:rsa|ed25519|dss)|nistp\d+) )\Z"
)
_ID = re.compile(
    r"sha\d{1,3}-|(?:srv)?toolu_|(?:call|msg|req|resp|fc|rs|run|thread|asst|file|chatcmpl|cus|sub"
    r"|ch|in|evt|pm|price|prod|acct|txn|dpl|prj|team|org|user|pk_live|pk_test)[_-]\w++\Z"
    r"|pi_[A-Za-z0-9]++\Z|0[0-9A-HJKMNP-TV-Z]{25}\Z|c[a-z0-9]{24}\Z|0x|age1|"
    r"[0-9a-f]{1,6}-[A-Za-z0-9+/]{27}\Z|"
    r"(?:/private)?/var/folders/|/nix/store/|iVBORw0KGgo|/9j/|R0lGOD|AGFzbQ|H4sIA"
)
_PUBLIC_BLOCK = re.compile(
    r"-----BEGIN (?:CERTIFICATE|[A-Z ]{0,20}(?:PUBLIC KEY|SIGNATURE))-----(?:[^-]|(?<=\n)-(?!-))*+"
    # A certificate with no armour. A private key goes on with `IBA` after its length.
    r"|MII[A-Za-z0-9+/]{2}[CDGHSTWXijmnyz2367]CC(?:[A-Za-z0-9+/]++|\r?\n(?=[A-Za-z0-9+/]{60}))*+"
)
_CLASSES = bytes(
    ord("a" if c.islower() else "A" if c.isupper() else "0" if c.isdigit() else " ")
    if c.isascii()
    else 32
    for c in map(chr, range(256))
)
# Runs of small letters, capitals and digits that names seldom have.
_JUMBLE = BytesAhoCorasick([b"aAAa", b"aAaA", b"0aA", b"A0a", b"a0A", b"0AA", b"aA0", b"0a0A"])
_QUOTED_PASSWORD = re.compile(
    r"""["'=]((?=[\w!@#$%^&*]{10})[A-Za-z_!@#$%^&*]{0,18}+\d[\w!@#$%^&*]{0,18}+)(?![^\s"';\\])""",
    re.ASCII,
)
_LIKE_A_PASSWORD = re.compile(r"(?=.*[a-z]{2})(?=.*[A-Z])(?=.*[!@#$&*^])[A-Za-z][^%]*")
_ASSIGNED = re.compile(r"[:=(,]\s*+[\"']?\Z")


def by_shape(passage: Passage, *, unfinished: bool) -> Iterator[Finding]:
    yield from _prefixed(passage, unfinished)
    for crypt in _CRYPT.finditer(passage.raw):
        yield Finding(*crypt.span(), Evidence.LOOKS)
    yield from _short_literals(passage)
    doubtful: list[Span] = []
    for start, word, before in _odd_words(passage):
        end = start + len(word)
        padding = len(passage.raw[end : end + 2]) - len(passage.raw[end : end + 2].lstrip("="))
        for first, last in _random_parts(word, is_in_name=before.endswith((".", "@"))):
            yield Finding(
                start + first, start + last + padding * (last == len(word)), Evidence.LOOKS
            )
        if _TOKEN_BODY.search(word) and (not HASH.fullmatch(word) or _ASSIGNED.search(before)):
            doubtful.append((start, end))
    if doubtful:
        yield from _listed(passage, doubtful)


def _short_literals(passage: Passage) -> Iterator[Finding]:
    """Words too short for the test of long ones: a jumble of both cases, or a quoted password."""
    text, done = passage.raw, 0
    classes = passage.ascii.translate(_CLASSES) + b" "
    for _, start, end in _JUMBLE.find_matches_as_indexes(classes):
        if start < done:
            continue
        start = classes.rfind(b" ", done, start) + 1
        done = classes.find(b" ", end)
        is_joined = text.endswith(tuple("/.-_+\\%"), 0, start) or text.startswith(
            tuple("/-_+("), done
        )
        is_short = 12 <= done - start < _SHORTEST and not is_joined
        word = text[start:done] if is_short else ""
        if not word or is_wordy(word) or not is_random(word) or _is_harmless(passage, start):
            continue
        if not (word.isalpha() and passage.likely_provenance_at(start) is Provenance.CODE):
            yield Finding(start, done, Evidence.LOOKS)
    for literal in _QUOTED_PASSWORD.finditer(text):
        if _LIKE_A_PASSWORD.fullmatch(literal[1]) and not _is_harmless(passage, literal.start(1)):
            yield Finding(*literal.span(1), Evidence.LOOKS)


def _is_harmless(passage: Passage, start: int) -> bool:
    is_labelled = _LABELLED.search(passage.raw, max(0, start - 32), start)
    return bool(is_labelled) or passage.provenance_at(start) is Provenance.LOCK_FILE


def _odd_words(passage: Passage) -> Iterator[tuple[int, str, str]]:
    """Long words that are no names, and that nothing calls harmless; and what precedes each."""
    text = passage.raw
    public: list[int] | None = None
    for long_word in _LONG_WORD.finditer(passage.ascii.translate(_WORD_MASK)):
        start, end = long_word.span()
        if _PLAIN.fullmatch(text, start, end):
            continue
        word, before = text[start:end], text[max(0, start - 32) : start]
        if escape := _AFTER_ESCAPE.match(text, start):
            start, word = escape.end(), text[escape.end() : end]
        if (
            _ID.match(word)
            or _is_encoded_prose(word)
            or (before[-1:] in _LABEL_ENDS and _LABELLED.search(before))
            or is_wordy(word)
        ):
            continue
        if public is None:
            public = [edge for block in _PUBLIC_BLOCK.finditer(text) for edge in block.span()]
        is_public = bisect_right(public, start) % 2
        if not (is_public or passage.provenance_at(start) is Provenance.LOCK_FILE):
            yield start, word, before


def _is_encoded_prose(word: str) -> bool:
    if not word[:200].isalnum():
        return False
    try:
        plain = base64.b64decode(word[: min(len(word), 200) // 4 * 4]).decode("ascii")
    except UnicodeDecodeError:
        return False
    return len(word) <= 200 and " " in plain and ":" not in plain and is_wordy(plain)


def _prefixed(passage: Passage, unfinished: bool) -> Iterator[Finding]:
    text, done = passage.raw, 0
    for index, start, end in passage.find(_STARTS):
        prefix = _PREFIX[index]
        if start < done or not text.startswith(prefix, start):
            continue
        body = (_DOTTED_BODY if prefix in ("eyJ", "ya29.", "glpat-") else _BODY).match(text, end)
        assert body
        is_whole = len(body[0]) >= _LEAST[prefix]
        is_unmistakable = prefix[0] == "g" and re.match("[A-Za-z0-9]{30}", body[0])
        if not (is_unmistakable or _SEPARATED.search(text[max(0, start - 3) : start])):
            continue
        done = body.end()
        if is_whole and (not is_wordy(body[0]) or body[0].isalnum()):
            yield Finding(start, done)
        elif unfinished and not text[done : done + 2].strip("."):
            yield Finding(start, len(text), Evidence.LOOKS)


def _random_parts(word: str, *, is_in_name: bool) -> Iterator[Span]:
    """A word with slashes is base64 if it is random throughout, and otherwise a path."""
    parts = list(_PARTS.finditer(word))
    is_path = is_in_name or any(
        len(part[0]) > 2 and is_wordy(part[0]) and part[0].islower() for part in parts[:20]
    )
    if len(parts) > 1 and not is_path and _is_token(word):
        yield 0, len(word)
        return
    for part in parts:
        if _is_token(part[0]):
            yield part.span()
        else:  # A vendor's prefix may be longer than the random part that follows it.
            yield from (
                (part.start() + run.start(), part.start() + run.end())
                for run in _RUNS.finditer(part[0])
                if len(run[0]) < len(part[0]) and _is_token(run[0])
            )


def _is_token(word: str) -> bool:
    if len(word) < _SHORTEST or _ID.match(word):
        return False
    unhashed = re.sub(r"(?i)(?<![a-z0-9])[0-9a-f]{4,}+(?![a-z0-9])", "", word[:200])
    # In one case, words with dashes are the names of pods, branches and temporary files.
    if unhashed in (unhashed.lower(), unhashed.upper()):
        unhashed = max(re.split("[-_/+]", unhashed), key=len)
    return len(unhashed) >= _SHORTEST - 4 and is_random(unhashed) and surprise(word) > 0


def _listed(passage: Passage, words: list[Span]) -> Iterator[Finding]:
    """The catalogue's findings among these words, each seen with what is around it."""
    windows = merged((max(0, start - 100), end + 100) for start, end in words)
    ends = [end for _, end in words]
    for start, end in windows:
        for first, last in catalogue.listed(passage.ascii[start:end]):
            nearest = bisect_right(ends, start + first)
            is_address = "://" in passage.raw[start + first : start + last]
            if nearest < len(words) and words[nearest][0] < start + last and not is_address:
                yield Finding(start + first, start + last)
