"""Secrets that stand near their name but not beside it: in prose, a call, or the next field."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from gapreel.timeline.secrets.fields import is_literal
from gapreel.timeline.secrets.literals import HASH, is_generated, is_password_like, is_wordy
from gapreel.timeline.secrets.mentions import Mention
from gapreel.timeline.secrets.names import Claim, claim, words_of
from gapreel.timeline.secrets.passage import REACH, Passage, indent_of
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.reading import QUOTE, REST_OF_LINE, WORD, Value, value_at

# The name is itself a value, and the secret is in a field after it: Kubernetes' and ECS's
# name and value, XML's attributes, a property list, Terraform's default, a form's field.
_IS_LABEL = re.compile(
    rf"(?i:\b(?:name|key|id|type|label|variable|output|parameterkey)(?:{QUOTE})?\s*+[:=>]?\s*+"
    rf"|add_argument\(|option\()(?:{QUOTE})?(?:[\w/.-]*+/)?\Z"
)
_VALUE_FIELD = re.compile(
    rf"(?:(?!\b(?i:name|key|variable)(?:{QUOTE})? ?[:=\"]|[}}]|/>|<input|- \w)[^\0]){{1,160}}?"
    rf"(?:(?<!\w)(?:[Vv]alue|[Dd]efault|ParameterValue)(?:{QUOTE})?[ \t]*+[:=][ \t]*+"
    r"|<(?:string|value)>)"
)
_VALUE_BEFORE = re.compile(r'"[Vv]alue": ?"([^"\n]++)",\s*+"(?:[Nn]ame|[Kk]ey)": ?"\Z')
# A default: getenv("KEY", "…"), env.KEY || "…", ENV.fetch("KEY") { "…" }.
_DEFAULT = re.compile(rf"(?:{QUOTE})?[\])]?\s*+(?:\|\||\?\?|\?:|or\b|\{{(?= ))\s*+(?={QUOTE})")
_NEXT_STRING = re.compile(rf"{QUOTE}\]?(?:{QUOTE})?\s*+,\s*+(?:default=)?(?={QUOTE})")
_SETS = re.compile(
    r"(?i:env|environ\.\w+|header|headers\.\w+|define|set|put|property|fetch|fill|type|config)"
    rf"\(\s*+{QUOTE}[^\"']{{0,30}}\Z"
)
# What a browser test types into the field that it has just found, or a snapshot shows in it.
_TYPES_INTO = re.compile(
    rf"[^\n;]{{0,60}}?\.(?:fill|type|send_?[kK]eys|pressSequentially|setValue)\((?={QUOTE})"
    r'|[^"\n]{0,30}+"(?: \[[\w=]{1,20}\]){0,4}: (?=\S)'
)
_IS_FIELD = re.compile(r"(?:\(|textbox \")[^()]*\Z")
_SETTER = re.compile(rf"\(\s*+(?={QUOTE}[^\n]{{1,200}}?{QUOTE}\s*+\))")
_SQL = re.compile(r""" +(?='|"[^"\n]{6,}+")""")

_QUOTE_AHEAD = re.compile(r"[^\n\"'`]{0,100}+[\"'`]")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/?\*+) ")
_WORDS = re.compile(r"""[^\s"'`=,;()\[\]{}<>|\\]++(?:=++(?![^\s"'`,]))?""")
_STRINGS = re.compile(r"""["'`]([^\s"'`]{6,200}+)(?=["'`])""")
_STRING_BEFORE = re.compile(r"""["']([\w+/=-]{16,}+)["'], (?:\w{1,30}+: )?["']\Z""")
_ANNOUNCES = re.compile(
    r"(?i)(?:^|\b(?:is|was|be|to|now|as|use|try)\b|[:=→]|->)[\s\"'`*(\[]*+\Z",
)
_NAMES_SOMETHING_ELSE = re.compile(
    r"(?i)(?:id|commit|sha\d*|hash|digest|fingerprint|version|revision|request|trace|name|user"
    r"|username|login|account|branch|pod|checksum|etag|in|at)[\s\"'`:=(#]*+\Z"
)
_FOLLOWS = re.compile(
    r"(?i)(?<!\S)(\S{6,200}?)[\"'`]? (?:as|is|for) (?:the|your|my|its|a) (?:\w+ ){0,2}\Z"
)
_ENDS_CLAUSE = re.compile(" (?:as|is|for) ")
_PASSPHRASE = re.compile(r"(?!(?:non|auto|re|case|self|one|hard|url)-)[a-z]{3,}(?:-[a-z]{3,})+\.?")
# As password managers make them: `Walnut-91-zebra`. The name of a cipher is not one.
_NUMBERED_PASSPHRASE = re.compile(
    r"(?i)(?!.*\b(?:sha|md|aes|rsa|base|utf|pbkdf|argon|hmac|rfc|iso)-?\d)"
    r"(?=[a-z-]*+\d)[a-z]{2,}\d*(?:-[a-z\d]+)+-[a-z\d]+"
)
_WORDS_AWAY = 14
LINES_AWAY = 4
_MOST_ITEMS = 200


def near(passage: Passage, mention: Mention, until: int) -> Iterator[Value]:
    """`until` is where the next name stands, which answers for the words after it."""
    provenance = passage.likely_provenance_at(mention.end)
    is_code = provenance is Provenance.CODE and not _COMMENT.search(mention.before)
    if is_code and not _QUOTE_AHEAD.match(passage.text, mention.end):
        return
    if value := _in_next_field(passage, mention):
        if is_literal(mention.name, mention.claim, value.text, provenance):
            yield value
    elif is_code:
        yield from _strings(passage, mention, until)
    elif provenance is not Provenance.LOCK_FILE and not _is_in_path(passage, mention):
        yield from _in_prose(passage, mention, until)


def _in_next_field(passage: Passage, mention: Mention) -> Value | None:
    text, end, before = passage.text, mention.end, mention.before[-60:]
    if _IS_LABEL.search(before) and (gap := _VALUE_FIELD.match(text, end)):
        in_yaml = gap[0].rstrip().endswith("alue:") and "\n" in gap[0]
        if text.startswith(("|", ">"), gap.end()) and in_yaml:
            start, last = passage.block(gap.end(), indent_of(passage.line_before(gap.end())))
            body = text[start:last].lstrip()
            return Value(last - len(body), last, body, is_quoted=True)
        value = value_at(text, gap.end(), REST_OF_LINE if in_yaml else WORD)
        is_code = passage.likely_provenance_at(gap.end()) is Provenance.CODE or not in_yaml
        in_code = is_code and not value.is_quoted and not gap[0].endswith(">")
        return None if in_code and not is_password_like(value.text, announced=True) else value
    if _IS_LABEL.search(before) and (
        earlier := _VALUE_BEFORE.search(text, max(0, mention.start - 400), mention.start)
    ):
        return Value(*earlier.span(1), earlier[1], is_quoted=True)
    is_password = mention.name.lower().endswith(("password", "passphrase", "psk"))
    follows = (
        _DEFAULT.match(text, end)
        or (_SETS.search(before) and _NEXT_STRING.match(text, end))
        or (_IS_FIELD.search(before) and _TYPES_INTO.match(text, end))
        or (is_password and _SQL.match(text, end))
        or (_is_setter(mention) and _SETTER.match(text, end))
    )
    return value_at(text, follows.end(), REST_OF_LINE) if follows else None


def _is_setter(mention: Mention) -> bool:
    """As in `setPassword("…")` or `.apiKey("…")`, and not `getToken("github.com")`."""
    first, *rest = words_of(mention.name.rpartition(".")[2]) or [""]
    return first in ("set", "with") or (mention.name[0] == "." and bool(claim(first) or rest))


def _is_in_path(passage: Passage, mention: Mention) -> bool:
    after = passage.text[mention.end : mention.end + 2]
    return bool(re.match(r"/|\.\w|::", after)) or mention.before.endswith(("/", "::"))


def _strings(passage: Passage, mention: Mention, until: int) -> Iterator[Value]:
    """Code that wraps its secret: `token = Token("…")`, `password = decode('…')`."""
    if mention.claim is Claim.SECRET and (earlier := _STRING_BEFORE.search(mention.before[-160:])):
        start = mention.start - len(earlier[0]) + 1
        if is_generated(earlier[1]):
            yield Value(start, start + len(earlier[1]), earlier[1], is_quoted=True)
    for string in islice(_STRINGS.finditer(line := passage.line_after(mention.end)), 3):
        if string.start() > min(60, until - mention.end):
            break
        is_near = not _NAMES_SOMETHING_ELSE.search(line[: string.start()][-24:])
        is_hash = HASH.fullmatch(string[1]) and mention.claim is not Claim.SECRET
        if is_near and not is_hash and len(string[1]) >= 12 and is_password_like(string[1]):
            yield Value(mention.end + string.start(1), mention.end + string.end(1), string[1], True)


def _in_prose(passage: Passage, mention: Mention, until: int) -> Iterator[Value]:
    is_sure = mention.claim is Claim.SECRET and mention.name.lower() != "pass"  # A verb, too.
    line = passage.line_after(mention.end)
    if line.startswith("%3"):
        return
    done = 0
    for word in islice(_WORDS.finditer(line), _WORDS_AWAY if is_sure else 5):
        if mention.end + word.start() > until:
            break
        if word[0].isalpha() and word[0].islower() and len(word[0]) < 12:
            continue
        between = line[: word.start()]
        announced = bool(_ANNOUNCES.search(between[-24:]))
        value = _trimmed(passage, mention.end + word.start(), announced=announced)
        if _NAMES_SOMETHING_ELSE.search(between[-24:]) and not between.endswith(": "):
            continue
        if word.start() < done or (HASH.fullmatch(value.text) and not (announced or is_sure)):
            continue
        # Only a password is ever as plain as a word and a number.
        plain = announced and is_sure and bool(re.search("(?i)pass|pw|pin|otp|code", mention.name))
        is_passphrase = plain and any(
            each.fullmatch(value.text) for each in (_PASSPHRASE, _NUMBERED_PASSPHRASE)
        )
        if (is_passphrase or is_password_like(value.text, announced=plain)) and not _is_expression(
            value.text
        ):
            done = value.end - mention.end
            yield value
    if (
        is_sure
        and _ENDS_CLAUSE.search(mention.before[-50:])
        and (earlier := _FOLLOWS.search(mention.before))
    ):
        value = _trimmed(passage, mention.start - len(mention.before) + earlier.start(1))
        if is_password_like(value.text, announced=True) or not is_wordy(value.text):
            yield value
    if not done and len(line) < 120:
        yield from _below(passage, mention, mention.end + len(line))


def _below(passage: Passage, mention: Mention, start: int) -> Iterator[Value]:
    """Words that stand alone under a line such as "Your new token:", or in a list of keys."""
    others = 0
    is_heading = passage.text[mention.end : start].rstrip().endswith((":", "[", "("))
    lines = passage.lines(start, start + 100 * _MOST_ITEMS)
    for line in islice(lines, _MOST_ITEMS):
        item = len(line[0].split(maxsplit=3)) < 4 and re.fullmatch(
            r"[\s*>│|`\"'-]*+(?:\d{1,2}[.)] +)?(\S{6,}?)[\s│|`\"',]*+", line[0][:2000]
        )
        is_sure = mention.claim is Claim.SECRET or (is_heading and mention.name.lower() == "key")
        is_hash = item and HASH.fullmatch(item[1]) and not is_sure
        announced = is_heading and mention.claim is Claim.SECRET and not others
        if item and not is_hash and _is_alone(item[1], announced=announced):
            yield Value(line.start() + item.start(1), line.start() + item.end(1), item[1], False)
        elif any(map(str.isalnum, line[0][:80])):
            others += 1
            if others >= (LINES_AWAY if mention.claim is Claim.SECRET else 1) or claim(line[0]):
                break


def _is_alone(word: str, *, announced: bool) -> bool:
    is_field = re.match(r"""[\w.-]++["']?[=:](?!=*$)""", word)
    return not (is_field or _is_expression(word)) and is_password_like(word, announced=announced)


def _trimmed(passage: Passage, start: int, *, announced: bool = False) -> Value:
    """The word there, without the sentence's punctuation."""
    text = passage.text
    if start and text[start - 1] in "\"'`":
        return value_at(text, start - 1)
    word = (WORD if announced else _WORDS).match(text, start, start + 2 * REACH)
    value = word[0].rstrip(".,:;)]*") if word else ""
    lead = len(value) - len(value.lstrip("*\"'`"))
    goes_on = WORD if len(value) > REACH else None
    return Value(start + lead, start + len(value), value[lead:], False, goes_on)


def _is_expression(word: str) -> bool:
    call = re.match(r"[-&*!@$#(\[{]*+([A-Za-z_][\w.]*+)[(\[=:]", word)
    return bool(call and is_wordy(call[1].rstrip("0123456789")))
