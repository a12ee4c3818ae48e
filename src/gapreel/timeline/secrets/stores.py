"""Stores of secrets fail closed: every value in one is hidden, but for evident settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from gapreel.timeline.secrets import Evidence, Finding, Span
from gapreel.timeline.secrets.literals import (
    HASH,
    is_password_like,
    is_placeholder,
    is_setting,
    is_wordy,
)
from gapreel.timeline.secrets.names import is_secret_name, is_vague, words_of
from gapreel.timeline.secrets.passage import Keywords, Passage, indent_of
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.reading import REST_OF_LINE, Value, quoted, value_at

_NAME = r"(?P<name>[A-Za-z_/@][\w./@-]{0,100}+)"
_LEAD = r"[ \t]*+(?:[#;│|⎿└] *+|- )?(?:export |declare -\w++ |set )?"
_VARIABLE = re.compile(rf"{_LEAD}{_NAME}=(?!=*+\s*+$)")
_FIELD = re.compile(
    rf"{_LEAD}[\"']?{_NAME}(?P<more>(?: \w{{1,20}}+){{0,3}}?)[\"']?"
    r"(?:[ \t]*+=(?!=*+\s*+$)|=(?=\s*+$)|:(?=\s|$)| *+[│|] |\t|  )[ \t]*+"
)
_JSON_VALUE = re.compile(
    r'(?:"(?P<name>[^"\\]{0,100}+)"\s*+:\s*+)?"(?:(?!"\s*+:)[^"\\]|\\.)*+"(?!\s*+:)'
)
_IS_JSON = re.compile(r'\s*+(?:[\[{]\s*+)*+"(?:[^"\\]|\\.)*+"\s*+[:,\]]')
_PGPASS = re.compile(r"[\w.*/-]{1,200}+:(?:\d{1,5}|\*):[\w*-]{1,80}+:[\w.@*-]{1,80}+:(?=\S)")
_USER_AND_HASH = re.compile(r"[a-z_][\w.@-]{0,60}+:(?=[^\s/])")
_NETRC = re.compile(r"\s*+(?:machine|default|login|account)\b|\s*+password (?=\S)")
_WORD = re.compile(r"""[^\s"'`,|]++""")
_FRAME = re.compile(
    r"[\s{}\[\](),|>+:=─-╿-]*|\s*\[[\w ./:\"-]+\]\s*|@@ .*|=+ [\w /-]+ =+|\\ No newline.*"
)
_MESSAGE = re.compile(
    r"(?i)no such file|not (?:found|set|logged|exist)|denied|\berror\b|\bwarning\b|exit code"
    r"|unable to|cannot|could not|no (?:matches|output|content)|</?system-reminder>|^\s*(?:#|//)"
)
# A name that says what kind of thing its value is, when that value reads as words.
_DESCRIBES = re.compile(
    "env|environment|mode|level|region|host|hostname|port|name|namespace|kind|type|version|lang"
    "|term|shell|user|username|logname|tz|timezone|locale|driver|provider|format|output|model"
    "|path|dir|home|status|protocol|database|bucket|editor|pager|stages|arn"
    "|project|app|service|title|queue|topic|table|schema|branch|profile|theme"
)

_MANIFEST = Keywords(["stringdata", "kind: secret", '"kind": "secret"', '"kind":"secret"'])
_DATA = re.compile(
    r'(?m)^(?P<indent>[ \t]*+)"?(?:stringD|d)ata"?: *+\{?\r?$|"(?:stringD|d)ata":\{[^}]*+'
)
_NEXT_DOCUMENT = re.compile(r"\n(?:---|- apiVersion|diff )")


def in_stores(passage: Passage) -> Iterator[Finding]:
    for (start, provenance), (end, _) in pairwise([*passage.parts, (len(passage.text), None)]):
        if provenance is not None and provenance >= Provenance.ASKED_FOR:
            yield from _in_store(passage, (start, end), provenance)
    yield from _in_manifests(passage)


def _in_manifests(passage: Passage) -> Iterator[Finding]:
    """A Kubernetes Secret's `data` may come before its `kind`, and a diff may show neither."""
    found = passage.find(_MANIFEST)
    if not found:
        return
    text = passage.text
    edges = [0, *(edge.start() for edge in _NEXT_DOCUMENT.finditer(passage.raw)), len(text)]
    kinds = iter(
        start for index, start, end in found if index and not text[end : end + 1].isalpha()
    )
    kind = next(kinds, len(text))
    for start, end in pairwise(edges):
        while kind < start:
            kind = next(kinds, len(text))
        while data := _DATA.search(text, start, end):
            inline = data["indent"] is None
            first, start = data.span() if inline else passage.block(data.end(), len(data["indent"]))
            if inline and kind < end:
                yield from _in_json(text, (first + data[0].index("{"), start), Evidence.BOTH)
            elif kind < end or "stringData" in data[0]:
                for each in _in_store(passage, (first, start), Provenance.STORE):
                    yield each._replace(evidence=max(each.evidence, Evidence.NAME))
            start = max(start, data.end())


def _in_store(passage: Passage, part: Span, provenance: Provenance) -> Iterator[Finding]:
    text, done = passage.text, 0
    for line in passage.lines(*part):
        if line.start() < done or _FRAME.fullmatch(line[0][:400]):
            continue
        for finding in _in_line(text, line, provenance):
            done = max(done, finding.end)
            yield finding


def _in_line(text: str, line: re.Match[str], provenance: Provenance) -> Iterator[Finding]:
    start, end = line.span()
    words = line[0].split()
    if provenance is Provenance.ASKED_FOR:
        word = words[-1].strip("\"'")
        is_commit = len(word) == 40 and HASH.fullmatch(word)
        is_labelled = 1 < len(words) < 6 and words[-2].endswith(":") and not HASH.fullmatch(word)
        if (len(words) == 1 or is_labelled) and not (is_commit or re.search(r"[=:]\w", word)):
            yield from _password_like(line)
        return
    is_sure = provenance >= Provenance.STORE
    field = (_FIELD if is_sure else _VARIABLE).match(text, start, end)
    if field and not is_wordy(re.sub(r"\d+", "", field["name"]).strip("/@") or "0"):
        field = field if field["name"].isupper() and "_" in field["name"] else None
    if is_sure and not (field and "=" in field[0]) and _MESSAGE.search(line[0][:400]):
        yield from _password_like(line)
    elif _IS_JSON.match(line[0]) and (is_sure or line[0].lstrip().startswith("{")):
        yield from _in_json(text, line.span(), Evidence.PLACE)
    elif provenance is Provenance.SECRET and not (field and field[0].endswith((" ", "\t"))):
        if not (len(words) == 1 and is_placeholder(words[0])):
            # Several words are a message as likely as a passphrase, so they are not learnt.
            evidence = Evidence.NAME if len(words) == 1 else Evidence.LOOKS
            yield Finding(start + indent_of(line[0]), start + len(line[0].rstrip()), evidence)
            if field:
                yield Finding(field.end(), end, Evidence.PLACE)
    elif lead := _PGPASS.match(text, start, end):
        yield Finding(lead.end(), end, Evidence.BOTH)
    elif is_sure and _NETRC.match(line[0]) and not field:
        for password in re.finditer(r"\b(?:password|account) +(\S+)", line[0]):
            yield Finding(start + password.start(1), start + password.end(1), Evidence.BOTH)
    elif field:
        yield from _field(
            field["name"] + (field.groupdict().get("more") or ""), _value(text, field)
        )
        if not HASH.fullmatch(text, field.end(), end):
            yield from _password_like(line)
    elif not is_sure or len(words) > 7:
        yield from _password_like(line, announced=len(words) == 1)
    else:
        lead = _USER_AND_HASH.match(text, start, end)
        first = lead.end() if lead else end - len(line[0].lstrip(" \t-"))
        value = text[first:end].rstrip()
        if not (is_setting(value) or is_placeholder(value)):
            yield Finding(first, first + len(value), Evidence.PLACE)


def _value(text: str, field: re.Match[str]) -> Value:
    value = value_at(text, field.end(), REST_OF_LINE)
    value = value._replace(end=value.true_end(text))
    if not value.is_quoted and "│" in value.text:
        return value._replace(
            text=(cell := value.text.partition("│")[0].rstrip()), end=value.start + len(cell)
        )
    return value


def _in_json(text: str, part: Span, evidence: Evidence) -> Iterator[Finding]:
    position, end = part
    while position < end and (quote := text.find('"', position, end)) >= 0:
        if not (member := _JSON_VALUE.match(text, quote, end)):
            position = (
                quoted(text, quote + 1, '"').true_end(text) + 1
            )  # The name of an object or a number.
            continue
        position = member.end()
        first = text.index('"', member.end("name") + 1) if member["name"] is not None else quote
        value = Value(first + 1, position - 1, text[first + 1 : position - 1], is_quoted=True)
        for finding in _field(member["name"] or "", value):
            yield finding._replace(evidence=max(evidence, finding.evidence))


def _field(name: str, value: Value) -> Iterator[Finding]:
    text = value.text
    is_stand_in = is_placeholder(text) and not re.match(r"\$[a-z]", text)
    if not text or is_stand_in or _FRAME.fullmatch(text[:400]):
        return
    if is_secret_name(name):
        yield Finding(value.start, value.end, Evidence.PLACE if is_vague(name) else Evidence.BOTH)
        return
    words = words_of(name)
    if words[-1:] in (["sha"], ["commit"], ["digest"], ["revision"]) and HASH.fullmatch(text):
        return
    described = words and _DESCRIBES.fullmatch(words[-1]) and not is_password_like(text)
    is_heading = (name.lower(), text.lower()) in (("key", "value"), ("name", "value"))
    if not (is_setting(text) or is_heading or (described and re.fullmatch(r"[\w .:/-]+", text))):
        yield Finding(value.start, value.end, Evidence.PLACE)


def _password_like(line: re.Match[str], *, announced: bool = False) -> Iterator[Finding]:
    for word in _WORD.finditer(line[0]):
        name = re.match(r"[A-Za-z_][\w.-]*+[=:](?!=*$)", word[0])
        skipped = name.end() if name and is_wordy(re.sub(r"\d+", "", name[0][:-1])) else 0
        value = word[0][skipped:]
        if is_password_like(value, announced=announced):
            start = line.start() + word.start() + skipped
            yield Finding(start, start + len(value), Evidence.PLACE)
