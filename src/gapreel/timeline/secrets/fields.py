"""Secrets that stand right after their name: a field, header, variable, parameter or flag."""

from __future__ import annotations

import re

from gapreel.timeline.secrets.literals import (
    echoes,
    has_password_like,
    is_dummy,
    is_generated,
    is_password_like,
    is_place,
    is_placeholder,
    is_sentence,
    is_setting,
    is_stock_password,
    is_template,
    is_wordy,
)
from gapreel.timeline.secrets.mentions import Mention
from gapreel.timeline.secrets.names import Claim, claim, is_secret_parameter, is_vague, words_of
from gapreel.timeline.secrets.passage import Passage, indent_of
from gapreel.timeline.secrets.provenance import Provenance
from gapreel.timeline.secrets.reading import (
    OPENING_QUOTE,
    PARAMETER,
    QUOTE,
    REST_OF_LINE,
    WORD,
    Value,
    quoted,
    value_at,
)

_ASSIGNS = re.compile(
    rf"(?:{QUOTE}|\*\*)?\]?[ \t]*+"
    r"(?::[ \t]?[A-Za-z&][\w\[\]|&' ]{0,30}(?<= )=(?= )|(?<= )string =|=>|:=|[?|]\|?="
    r"|[=!]==?(?= ?[\"'])|=(?![=~])|:-(?=\S)|:(?!:)(?:\*\*)?|%3[Dd])[ \t]*+"
)
_NEXT_ARGUMENT = re.compile(
    rf"(?:{QUOTE}(?:,\s*+|\n\s*+- )(?={QUOTE}(?!-))|\n\s*+- (?!-)"
    r"|[ \t]++(?:\\\r?\n\s*+)?(?![-<>|&;]))"
)
# `npm config set NAME VALUE`, a Dockerfile's `ENV NAME VALUE`, `#define`, and .netrc.
_SETS_NEXT_WORD = re.compile(
    r"(?:\b(?:(?:config|configure|secrets?|env) (?:set |--global )(?:\S*:)?|setenv |setx |set -\w+ "
    r"|ENV |SetEnv |define )|\b(?:login|machine) \S+\s+|(?:^|\s)\d+\s+)\Z"
)
_DIRECTIVE = re.compile(
    r"[ \t]++(?=\S++[ \t]*+(?:[\r\n]|\Z)|\"[^\"\n]{1,200}+\";?[ \t]*+(?:[\r\n]|\Z))"
)
# A quoted value or a single word, indented on the next line; not the first of nested fields.
_ON_NEXT_LINE = re.compile(
    r"""\(?\r?\n++[ \t]++(?=(["'])[^"'\r\n]{1,999}+\1[,;]?\r?$|[^\s:"'#\[{-][^\s:(]{5,999}+\r?$)""",
    re.MULTILINE,
)
_WORD_DIFF = re.compile(r"(?:\[-[^\n]{1,200}?-\])?\{\+[^\n]{1,200}?\+\}")
_DUMPED = re.compile(r'\s*+string\(\d++\) (?=")')  # PHP's var_dump.
_ELEMENT_TEXT = re.compile(r"(?: [^<>\n]{0,100}+)?>(?:<!\[CDATA\[)?([^<\r\n]+?)(?:\]\]>)?(?=</)")
_LAST_QUOTE = re.compile(rf"{QUOTE}\Z")
_BLOCK_SCALAR = re.compile(r"[|>][+-]?[ \t]*+\r?\n")
_SCHEME = re.compile(r"(?:bearer|basic|token|digest|negotiate|ntlm|apikey|bot) +", re.IGNORECASE)
_TEST_RESULT = re.compile(r"PASS:.*|(?:pass|Pass|PASS) ?[:=] ?\d{1,4}\b.*")
_LIST = re.compile(r"""\[(?:"[^"]*+"|'[^']*+'|[, ])++\]""")

_OPERAND = r"(?:[A-Za-z_$@][\w$]*+|\d++)"
# A call, an index, a member or a keyword, which no password begins as.
_EXPRESSION = re.compile(
    rf"[-&*!(\[{{:.]*+(?:(?:await|new|typeof|async|function|func|lambda|not|yield|if|mut) "
    rf"|(?P<name>{_OPERAND}(?:(?:[?!]?\.|::|->){_OPERAND})*+)(?P<after>!?[(\[<{{]|))"
)
_CODE_FOLLOWS = re.compile(
    r"\s*+(?:[,;)}\]{(]|\|\|?|&&|\?\??|[-+*/%<>=!]=? |(?:or|and|if|as|in|is) )"
)
_NEXT_FIELD = re.compile(r"[;,][\w ]{1,30}=|;\s*+[\"']")
_TYPE = re.compile(r"(?:[A-Z][a-z]+){2,}|[A-Z][a-z]+(?:\[.*|<.*| \|.*)")
_GRAMMAR = re.compile(
    r"(?:to|is|or|and|in|for|with|the|an?|when|if|was|must|flag|option|string)\W?"
)
_STATUS = re.compile(
    r"(?i)(?:in)?(?:valid|correct)|\w+(?:ed|ing)|ok|wrong|unknown|mismatch|set|not|none|success|error"
)


def beside(passage: Passage, mention: Mention) -> Value | None:
    """The value that follows the name, if it is a secret."""
    text, end, name, before = passage.text, mention.end, mention.name, mention.before
    if before.endswith(("?", "&", "&amp;", "#")) and text.startswith("=", end):
        value = value_at(text, end + 1, PARAMETER)
        is_secret = len(value.text) >= 16 if name == "code" else is_secret_parameter(name)
        mention = mention._replace(claim=Claim.SECRET) if is_secret else mention
        return value if mention.claim and _is_literal(passage, mention, value) else None
    if not mention.claim:
        return None
    if assigns := _ASSIGNS.match(text, end):
        return _assigned(passage, mention, assigns)
    if before.endswith("<") and (element := _ELEMENT_TEXT.match(text, end)):
        value = Value(*element.span(1), element[1], is_quoted=True)
        return value if _is_literal(passage, mention, value) else None
    is_flag = name.startswith("-") and not before[-1:].isalnum()
    if (is_flag or _SETS_NEXT_WORD.search(before)) and (gap := _NEXT_ARGUMENT.match(text, end)):
        value = value_at(text, gap.end())
        # "Give --token to sign in" goes on in words, and a usage line in capitals.
        in_prose = not value.is_quoted and (
            _GRAMMAR.fullmatch(value.text) or (value.text.isupper() and is_wordy(value.text))
        )
        plain = not is_flag and before.rstrip()[-1:].isdigit() and is_wordy(value.text)
        return None if in_prose or plain or not _is_literal(passage, mention, value) else value
    if not before.strip() and (gap := _DIRECTIVE.match(text, end)):  # As in redis.conf.
        value = value_at(text, gap.end())
        is_config = passage.provenance_at(end) >= Provenance.CONFIG or name == "requirepass"
        is_secret = is_config or value.is_quoted or is_password_like(value.text, announced=True)
        return value if is_secret and _is_literal(passage, mention, value) else None
    return None


def _assigned(passage: Passage, mention: Mention, assigns: re.Match[str]) -> Value | None:
    text, name, line = passage.text, mention.name, mention.before
    start, sign = assigns.end(), assigns[0]
    if line.endswith("/") and sign.startswith(":"):  # A path, or the user in a URL.
        return None
    if sign[0] == '"' and re.search(r'"\w+:\Z', line):  # A package's script: "gen:token".
        return None
    if text.startswith("\\n", start) or _TEST_RESULT.fullmatch(
        name + sign + passage.line_after(start)[:40]
    ):
        return None
    unclosed = next((quote for quote in "\"'`" if line.count(quote) % 2), None)
    if (
        unclosed
        and sign[0] not in "\"'`\\"
        and re.match(rf"{unclosed}(?!\w)", text[start : start + 2])
    ):
        return None  # The end of a prompt, as in input("Password: ").
    if _BLOCK_SCALAR.match(text, start):
        first, last = passage.block(start, indent_of(line.replace("- ", "  ") + name))
        body = text[first:last].lstrip()
        is_secret = mention.claim is Claim.SECRET or is_password_like(body)
        return Value(last - len(body), last, body, True) if body and is_secret else None
    if added := _WORD_DIFF.match(text, start):
        return Value(start, added.end(), added[0], is_quoted=False)
    if gap := _ON_NEXT_LINE.match(text, start) or _DUMPED.match(text, start):
        value = value_at(text, gap.end())
    elif name.lower().endswith(("authorization", "cookie")) and sign.rstrip().endswith(":"):
        is_quoted_name = sign[0] != ":"
        value = _header(text, start, *(("", None) if is_quoted_name else (line, unclosed)))
        is_text = value.is_quoted or passage.provenance_at(start) > Provenance.CODE
        is_code = _is_code(passage, mention, sign, value) and text[value.start - 2] == ":"
        is_secret = is_text and not is_code and _is_literal(passage, mention, value)
        return value if is_secret else None
    elif sign == "=" and name.isupper() and unclosed and line.endswith(unclosed):
        value = _to_closing_quote(text, start, unclosed)
    else:
        scheme = _SCHEME.match(text, start) if not sign.endswith("= ") else None
        # In YAML and INI files a value runs to the end of its line, spaces and all.
        starts_line = not line.strip(" \t-") or line.strip() == "export"
        whole_line = starts_line and sign.endswith(" ")
        value = value_at(
            text, scheme.end() if scheme else start, REST_OF_LINE if whole_line else WORD
        )
    if not _is_literal(passage, mention, value):
        return None
    if value.is_quoted:
        return value
    in_string = bool(unclosed) and sign == "="
    is_in_code = passage.likely_provenance_at(start) <= Provenance.CODE and not in_string
    if is_in_code and not _is_literal_in_code(passage, value):
        return None
    return None if _is_code(passage, mention, sign, value) else value


def _is_literal_in_code(passage: Passage, value: Value) -> bool:
    """Unquoted, it can be one only in a comment, or in a string of many lines."""
    is_operand = _CODE_FOLLOWS.match(passage.line_after(value.end)) and value.text.isidentifier()
    return is_password_like(value.text, announced=not is_operand)


def _to_closing_quote(text: str, start: int, quote: str) -> Value:
    """`"NAME=two words"` is one value, but `"NAME=word more=1"` and a line of a script are not."""
    value = quoted(text, start, quote)
    is_one = text.startswith(quote, value.end) and re.fullmatch(r"[\w!?.,' ]+", value.text)
    return value if is_one else value_at(text, start)


def _header(text: str, start: int, line: str, unclosed: str | None) -> Value:
    if OPENING_QUOTE.match(text, start):
        return value_at(text, start)
    scheme = _SCHEME.match(text, start)
    start = scheme.end() if scheme else start
    quote = match[0] if (match := _LAST_QUOTE.search(line)) else unclosed
    return quoted(text, start, quote) if quote else value_at(text, start, REST_OF_LINE)


def is_literal(name: str, claimed: Claim, value: str, provenance: Provenance) -> bool:
    """Whether a value under this name is the secret, and not a stand-in or a word about it."""
    if not value or is_placeholder(value) or echoes(name, value) or is_sentence(value):
        return False
    if is_template(value) or (provenance is Provenance.CODE and is_dummy(value)):
        return False
    if provenance is Provenance.CODE and "cookie" in name.lower():
        return has_password_like(value)
    if claimed is not Claim.SECRET or provenance is Provenance.LOCK_FILE:
        return is_password_like(value)
    if "pass" in name.lower() or "pw" in name.lower():
        return not ("/" in value and is_place(value))
    if is_setting(value) and not value.isdigit():
        return False
    if provenance is Provenance.CODE and is_stock_password(value):
        return False
    if provenance is Provenance.CODE and is_vague(name):
        return is_password_like(value)
    # To a lexer a token is a word.
    is_bare = words_of(name)[-1:] in (["token"], ["credentials"], ["secrets"])
    return not (
        provenance is Provenance.CODE and is_bare and not is_password_like(value, announced=True)
    )


def _is_literal(passage: Passage, mention: Mention, value: Value) -> bool:
    provenance = passage.likely_provenance_at(value.start)
    return is_literal(mention.name, mention.claim, value.text, provenance)


def _is_code(passage: Passage, mention: Mention, sign: str, value: Value) -> bool:
    """Whether what follows the name, unquoted, is an expression or prose and no literal."""
    if not value.text or _LIST.fullmatch(value.text) or re.match(r"\{\{\w+\}\}\w", value.text):
        return False
    if value.text.startswith(("[", "{", "(", "/^", "->")):
        return not is_generated(value.text) or '"' in value.text
    expression = _EXPRESSION.match(value.text + " ")
    if not expression or not (operand := expression["name"]):
        return bool(expression)
    if operand.isdigit():
        return is_setting(value.text) and (len(value.text) < 4 or not value.text.isdigit())
    if expression["after"]:
        return not is_generated(operand)
    # A name of several words may be numbered, where one word and a number is a password.
    numbered = (
        r"|(?<=[a-z$])\d\b" if re.search(r"[a-z][._$A-Z]", operand) and sign[-1] == " " else ""
    )
    if not is_wordy(re.sub(f"[:>?!@]{numbered}", "", operand)):
        return False
    if any(map(str.isdigit, operand)) and "." not in operand:
        return bool(_CODE_FOLLOWS.match(passage.line_after(value.start + len(operand))))
    is_whole = expression.end() >= len(value.text)
    if (mention.name.isupper() and sign == "=") or mention.name[0] == "-" or sign[0] == "%":
        return value.text == mention.name
    if passage.provenance_at(value.start) >= Provenance.CONFIG or sign.startswith(":-"):
        return False
    rest = value.text[expression.end() :] + passage.line_after(value.end)
    if sign.strip() in (":=", "=>") or (_CODE_FOLLOWS.match(rest) and not _NEXT_FIELD.match(rest)):
        return True
    if _TYPE.fullmatch(value.text) and sign.endswith(" "):
        return True
    if is_whole and not re.fullmatch("[a-z-]+", operand) and (sign[-2:] == "= " or claim(operand)):
        return True
    if ":" in sign and re.search(r"\w \Z", mention.before):  # "Expired token: try again"
        is_alone = not passage.line_after(value.end).strip() and "pass" in mention.name.lower()
        return is_wordy(value.text) and not (is_alone and not _STATUS.fullmatch(value.text))
    return sign.endswith("= ") and len(value.text) < 8 and is_wordy(value.text)
