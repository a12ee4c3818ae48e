"""What a value is, by its look alone: a stand-in, a setting, words, or something to hide."""

from __future__ import annotations

import re

from gapreel.timeline.secrets import Evidence
from gapreel.timeline.secrets.names import claim, words_of
from gapreel.timeline.secrets.randomness import PIECE, surprise

_LONGEST_JUDGED = 300

# What stands where a secret would: nothing, a type, or a reference to the real thing.
_PLACEHOLDER = re.compile(
    r"""(?x)(?:
      (?i:true|false|yes|no|on|off|read|write|inherit|latest|workspace:.*
         |null|none|nil|undefined|empty|unset|required|optional|hidden
         |str|string|bytes|int|bool|boolean|number|any|object|text|varchar|include|same-origin|omit
         |redacted|masked|sensitive|filtered|todo|tbd|n/a|placeholder|bearer|basic|token)
      (?:\ \|\ None|\ )?
    | \$(?:[A-Z_]+\d{0,3}[A-Z_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]{2,})+|\d|env:\w+)
    | (?:[A-Za-z]+[ :])?(?:[$\#]?\{[\w.!\[\]'"()\ ]*(?::?\?[^}]*|:?-)?\}?
                       |%\(\w+\)s|%[-+\#\d.]*[a-z])
      (?:[:\ ]?(?:[$\#]?\{[\w.]*\}|%[a-z]|\\n))*
    | \$?\{\{(?:[^}]*|.*\}\}) | \{%.* | <%.*
    | \$\([a-zA-Z<].* | `[a-z]+\ .* | %[A-Z_]+% | \$\{?[\w.]+\(.*
    | <[\w\ .:/-]*>? | <[a-z][\w\ '.-]*>(?:\ .*)?
    | [\[(][A-Za-z]+(?:[\ _-][A-Za-z]+)*[\])] | ![A-Z]\w+\ .* | !vault.*
    | (?:[\w-]{0,12}[-_])?(?:[*•█.…]{3,}|[xX]{3,}(?:-[xX]+)*)
    | (?i:(?:[a-z]{1,4}[-_])?(?:your|insert|enter|replace)(?:[-_\ ][a-z]+)+)
    | (?:op|vault|ssm|secretref|env|file|arn):[/\w-]*[/:][\w/:.\ -]+
    | [^\w\s]{0,3}
    )[,;:)}\]]*"""
)
HASH = re.compile(r"[0-9a-f]{16,}|[0-9A-F]{16,}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_NUMBER = re.compile(
    r"0x[0-9A-Fa-f]{1,8}|[a-z@/.-]*@\d+\.\d+\.[\w.-]+|(?:[-+~^v]|[<>]=?)?\d{1,5}"
    r"(?:\.[\dx]\d*|_\d{3}| <\d+)*(?:[-+](?:[a-z]+\.?\d*))?(?:%|[mun]?s|[mhd]|[kKMGT]i?[bB]?|px)?"
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[-+][\d:]+)?)?|\d\d?:\d\d(?::[\d.]+)?"
    r"|(?:\d{1,3}\.){3}\d{1,3}(?::\d{1,5}|/\d\d?)?"
)
_PLACE = re.compile(
    r"(?:[a-z][a-z0-9+:]*://|[\w.+-]+@)?(?:localhost|[\w-]+(?:\.[\w-]+)*\.(?:[a-z]{2,5}|internal|example)|[\d.]{5,12}\.\d+)"
    r"(?::\d{1,5})?(?:/[\w./~-]*)?"
    r"|[a-z][a-z0-9+:]*://[\w.-]*(?::\d{1,5})?(?:/[\w./~-]*)?|[a-z][\w-]*:\d{2,5}"
    r"|(?:~|\.{1,2}|[A-Z]:)?[/\\][\w.@ /\\:~-]+|[\w.@-]+(?:/[\w.@-]+)*\.[a-z]{1,5}(?::\d+){0,2}"
)
_USUAL_WORDS = re.compile(
    r"(?i:true|false|yes|no|on|off|null|none|enabled|disabled|auto|always|never|default|local"
    r"|dev|development|prod|production|staging|test|testing|debug|trace|info|warn|warning|error"
    r"|json|text|https?|utf-?8|utc|(?:us|eu|ap|ca|sa|me|af)-[a-z]+-?\d)"
    r"|(?:[a-z]{2}_[A-Z]{2}|C)(?:\.UTF-8)?"
)
# Passwords that software ships with are also the names of its images, users and databases.
_STOCK_PASSWORD = re.compile(
    r"(?i:password|secret|changeme|changeit|example|postgres(?:ql)?|mariadb|mongodb|rabbitmq"
    r"|minioadmin|elastic|grafana|keycloak|docker|django|laravel|wordpress|vagrant|ubuntu|admin"
    r"|required|optional|include|[a-z]{1,5}|\d{1,5})"
)
_NAME = re.compile(r"[\w.$/ -]+")
_VOCABULARY = re.compile(
    "x|api|access|refresh|id|client|new|old|current|confirm|user|private|header|www|proxy|set"
    "|csrf|xsrf|oauth|app|authenticate|name|value|field|type|one|time|password|passwd|pass|pwd"
    "|secret|token|key|apikey|auth|authorization|cookie|credentials?|session|bearer|jwt"
)
_FILLED_IN = re.compile(
    r"\$?\{\{[^{}]*+\}\}|[$#]\{[^{}:]*+\}|(?<![^\W_])\{[a-z_][\w.$()]*+\}|%\(\w++\)s|%s\b|%7B[\w.]++%7D"
)
_DUMMY = re.compile(
    r"(?i)(?:[\W_]|test|foo|bar|baz|dummy|fake|mock|stub|example|sample|development|invalid|config"
    r"|bearer|basic|my|wrong|cookie|some|other|value|token|key|secret|pass(?:word)?|user|abc|def|ghi|xyz|0?123(?:45?6?)?|456|789|(?<=[a-z])\d(?!\d)"
    r"|(?<![^\W_])(?:[a-z]{1,3}|\d)(?![^\W_]))++|(.)\1++"
)
# Weak, but what people really choose: `Password1`, `secret123`, `test!`, `cat-dog-fox`.
_CHOSEN = re.compile(
    r"[A-Z][a-z]+\d|(?:pass(?:word)?|secret)\d\d|\w[!@#$%^&*]|^(?=.{6})\w{1,3}(?:\W\w{1,3})+$"
)
_SENTENCE = re.compile(
    r"^[A-Z][a-z]+ (?:.* )?(?:is|are|be|to|for|your|with|password|token|key|secret)s?\b"
    r"|\b(?i:invalid|missing|required|expired|failed|must|not|cannot|error)\b| %[a-z]| [$#]?\{"
    r"|[a-z]{2} [a-z]{2,}[.:?]$"
)
# Calls, indexes, format codes, a bundler's `name$1`, and `owner/project#12`.
_SYNTAX = re.compile(
    r"\w[(\[]|^[(\[%]|[a-z]\$\d\b|\$\w+\$|/[\w.-]+#\d+$|^#\d+$|\\[nt]|u00[0-7]\w{1,4}$|^\d+\*[a-z]+\.|^:|&#x?\w+|/[\w.-]*+\*|%\[\d|\(\?"
)
_PLAIN_WORD = re.compile(
    r"(?:[A-Z]?(?:[b-df-hj-np-tv-xz]{0,3}+[aeiouy]{1,2}+)++[b-df-hj-np-tv-xz]{0,3}+[ _.-]?){1,2}"
)
_DIGIT = re.compile("[0-9]")
_SYMBOL = re.compile(r"[!@#$%^&*?~]")
_TERM = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:sha|md|aes|rsa|[hre]s|base|u?int|float|utf|ed|x|oauth|pbkdf|argon|pkcs|tls|ssl|rfc"
    r"|iso|cve|ipv|https?|python|win|arm|amd|ec|s|k|v|p|ecdsa|nistp|poly|chacha|curve|scram)"
    r"\d{1,5}(?!\d)"
)
_WORD_AND_NUMBER = re.compile(r"[A-Za-z][A-Za-z_-]{2,}[-_.]?\d+[A-Za-z0-9]{0,12}[!?.*#$@]*")


def is_placeholder(value: str) -> bool:
    return len(value) <= _LONGEST_JUDGED and bool(_PLACEHOLDER.fullmatch(value))


def is_template(value: str) -> bool:
    """Such as `${name}=${value}`: whatever is secret in it is filled in later."""
    rest, count = _FILLED_IN.subn(" ", value[:_LONGEST_JUDGED])
    return count > 0 and not has_password_like(rest)


def has_password_like(text: str) -> bool:
    words = re.split(r"[\s=;,:\"'\\]+", text[:_LONGEST_JUDGED])
    return any(is_password_like(word, announced=True) and not is_dummy(word) for word in words)


def is_dummy(value: str) -> bool:
    """What a programmer writes in a test where any value would do, such as `test-token-1`."""
    return len(value) <= 40 and bool(_DUMMY.fullmatch(value)) and not _CHOSEN.search(value)


def is_place(value: str) -> bool:
    """A host, an address or a path, with nothing generated in it."""
    return (
        len(value) <= _LONGEST_JUDGED
        and bool(_PLACE.fullmatch(value))
        and not any(len(part) >= 10 and is_generated(part) for part in re.split(r"[/\\.:@]", value))
        and surprise(value) < 0.5 * len(value)
    )


def is_setting(value: str) -> bool:
    """Evidently no secret: a number, a switch, a version, a date or a place."""
    return bool(_USUAL_WORDS.fullmatch(value) or _NUMBER.fullmatch(value)) or is_place(value)


def is_wordy(value: str) -> bool:
    """Whether it reads as a name or as words, such as `apiKey`, `self.token` or `try again`."""
    if not _NAME.fullmatch(value):
        return False
    if len(value) <= 4 and value.isalpha():
        return True
    plain = _TERM.sub("", value) if _DIGIT.search(value) else value
    return not _DIGIT.search(plain) and surprise(plain) < 4 + 0.1 * len(plain)


def is_generated(value: str) -> bool:
    return bool(HASH.fullmatch(value)) or surprise(value) >= 4 + 0.1 * len(value)


def is_password_like(value: str, *, announced: bool = False) -> bool:
    """Whether a word could be a password or a token, and is no name, setting or stand-in.

    One that is `announced` as a password may be as plain as `hunter2`.
    """
    value = value[: _LONGEST_JUDGED + 1]
    if len(value) < (6 if announced else 8) or _PLAIN_WORD.fullmatch(value):
        return False
    if is_placeholder(value) or is_setting(value):
        return False
    if len(value.split()) != 1 or "://" in value or not value.isascii():
        return False
    if value.isdigit():
        return announced
    if re.fullmatch(r"[a-z_]+\d", value) and claim(value):  # A form's `password2`.
        return False
    if _SYNTAX.search(value) and surprise(value) < 0.8 * len(value):
        return False
    plain = _TERM.sub("", value) if _NAME.fullmatch(value) and len(value) < 16 else value
    has_digit = _DIGIT.search(plain)
    if _SYMBOL.search(value) and has_digit and len(PIECE.findall(value)) > 1:
        return True
    if announced and (_WORD_AND_NUMBER.fullmatch(plain) or _SYMBOL.search(value[1:])):
        return True
    short_hash = len(value) < 16 and re.fullmatch("[0-9a-f]+", value)
    return is_generated(plain) and (announced or not short_hash)


def echoes(name: str, value: str) -> bool:
    """Whether the value only names a secret, as in `TOKEN_HEADER = "X-Api-Token"`."""
    if len(value) > 60 or not is_wordy(value):
        return False
    words, own = words_of(value), words_of(name)
    if value.isupper() and "_" in value and claim(value):
        return True
    return bool(words) and all(w in own or _VOCABULARY.fullmatch(w) for w in words)


def names_a_session(name: str, value: str) -> bool:
    """An agent's session has a UUID, which is no credential as a site's session is."""
    return words_of(name)[-1:] == ["session"] and bool(re.match(r"[0-9a-f]{8}-(?:\w{4}-|$)", value))


def is_sentence(value: str) -> bool:
    """A message, as against a passphrase, which is neither capitalised nor about a fault."""
    words = value[:_LONGEST_JUDGED].split()
    if len(words) < 2 or not _SENTENCE.search(" ".join(words)) or "=" in value:
        return False
    return not any(is_password_like(word.strip(".,;:?!()\"'"), announced=True) for word in words)


def is_worth_learning(value: str, evidence: Evidence) -> bool:
    """Whether to hide it everywhere. A plain word would take the text around it along."""
    if evidence is Evidence.LOOKS or len(value) < 6 or is_placeholder(value) or is_setting(value):
        return False
    if evidence is Evidence.BOTH:
        return not is_stock_password(value)
    if is_dummy(value) or (_SYNTAX.search(value) and not is_generated(value)):
        return False
    if evidence is Evidence.PLACE:
        return is_password_like(value) or bool(re.fullmatch(r"[A-Za-z]{4,}\d{3,}", value))
    if not is_wordy(value):
        return not (value.isdigit() and len(value) < 8)
    words = words_of(value)
    return len(value) >= 14 and "_" not in value and not any(map(claim, words))


def is_stock_password(value: str) -> bool:
    return bool(_STOCK_PASSWORD.fullmatch(value))
