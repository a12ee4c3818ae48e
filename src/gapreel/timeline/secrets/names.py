"""Which names of fields, flags and variables announce a secret."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

LONGEST_NAME = 100

# Every secret name holds one of these, so a search for them finds every candidate in a text.
STEMS = (
    *("pass", "pw", "psk", "pat", "pin", "secret", "token", "key", "auth", "cred", "cookie"),
    *("sess", "sig", "jwt", "bearer", "dsn", "webhook", "otp", "code", "salt", "pepper", "seed"),
    *("mnemonic", "phrase", "hmac", "licen", "community", "cvv", "cvc"),
)


class Claim(IntEnum):
    """What a name says of its value."""

    NONE = 0
    MAYBE = 1
    """`key`, `session`, `salt`: it is a secret if it looks like one."""
    SECRET = 2


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Endings, because names run words together: PGPASSWORD, csrftoken.
_SECRET_ENDING = re.compile(
    r"(?:pass(?:words?|wd|phrase|code)|secrets?|token|credentials?|authorization|cookies?"
    r"|(?:api|access|secret|private|auth|master|preshared)keys?|sess(?:ion)?id|mnemonic"
    r"|(?:ssh|require|store|key|db|user|root|admin|bind|smtp|ftp)(?:pass|pwd?)|masterauth)$"
)
_SECRET_WHEN_LAST = re.compile("pass|pwd?|psk|creds|jwt|bearer|t?otp|pepper|cv[vc]")
_SECRET_IN_VARIABLES = re.compile("key|pat|pin|salt|auth|dsn|webhook")
_MAYBE = re.compile(
    "keys?|tokens|auth|cred|pass|pwd?|pat|pin|salt|seed|session|sig|signature|hmac|licen[cs]e"
    "|webhook|dsn|(?:r[ow])?community|[a-z]{2,}key"
)
_KINDS = {
    "key": "api|access|secret|private|priv|auth|app|application|account|admin|client|consumer"
    "|deploy|encryption|hmac|licen[cs]e|master|refresh|service|session|shared|signing|ssh"
    "|subscription|unseal|recovery|write|ingest|integration|routing|root|jwt|crypto|cipher|aes",
    "tokens": "api|access|auth|refresh",
    "code": "recovery|backup|auth|authorization|access|verification|unlock|security|pin|otp",
    "phrase": "pass|seed|recovery|secret",
    "pin": "card|sim|user|security|unlock",
}
_KINDS |= {"keys": _KINDS["key"], "codes": _KINDS["code"]}
# A word before the secret one that makes the name a switch, a quantity or a plain key.
_HARMLESS_BEFORE = re.compile(
    "max|min|num|total|has|is|no|use|ask|skip|public|pub|publishable|primary|foreign|sort"
    "|partition|cache|idempotency|thinking|text|host|page|cancel|cancellation|show|hide|allow|require|needs"
)
# A word after the secret one that makes the name about the secret: its place, size or kind.
_HARMLESS_AFTER = re.compile(
    "(?:file|filename|path|dir|directory|url|uri|endpoint|host|port|sock|socket|name|id|arn|ref"
    "|type|kind|mode|method|format|provider|helper|command|cmd|stdin|fd|env|var|store|backend"
    "|count|length|len|size|limit|budget|usage|used|ttl|timeout|expiry|expire|expiration|at"
    "|lifetime|age|enabled|required|policy|prompt|field|label|source|scope|domain|error"
    "|exception|status|user|username|jar|fingerprint|version|algorithm|prefix|pattern|regex"
    "|message|title|hint|placeholder|description|manager|input|selector|owner|issuer|audience"
    "|encoding|samesite|secure|httponly|partitioned)s?"
)
# Any other word after it leaves room for doubt, but for these.
_STILL_SECRET_AFTER = re.compile(
    "key|keys|base|value|string|text|data|plain|hash|b|hex|confirm|confirmation|again|new|old"
    "|prod|production|live|test|dev|staging|local|primary|secondary|admin|root|v|access"
)
_WORKING_FOLDER = ("PWD", "OLDPWD")
_SECRET_PARAMETER = re.compile(r"key|sig|(?:.*[-_])?signature|session|pat|auth", re.IGNORECASE)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def claim(name: str) -> Claim:
    return _claim(name[-LONGEST_NAME:])


def is_secret_name(name: str) -> bool:
    return claim(name) is Claim.SECRET


def is_vague(name: str) -> bool:
    """`STRIPE_KEY` holds a secret and `STORAGE_KEY` a name, and only the value tells which."""
    return name.isupper() and claim(name.lower()) is not Claim.SECRET


def is_secret_parameter(name: str) -> bool:
    """In a URL's query, a few more names are secret than elsewhere."""
    return bool(_SECRET_PARAMETER.fullmatch(name)) or is_secret_name(name)


@lru_cache(maxsize=4096)
def _claim(name: str) -> Claim:
    if name in _WORKING_FOLDER:
        return Claim.NONE
    words = words_of(name)
    if words[-2:] == ["secret", "id"]:  # Vault's, unlike any other id, is the secret itself.
        return Claim.MAYBE
    found, plain_after = Claim.NONE, True
    for index in reversed(range(len(words))):
        word, before = words[index], words[index - 1] if index else ""
        if _HARMLESS_AFTER.fullmatch(word):
            break
        if not _HARMLESS_BEFORE.fullmatch(before):
            if (
                _SECRET_ENDING.search(word)
                or (word in _KINDS and re.fullmatch(_KINDS[word], before))
                or (index == len(words) - 1 and _SECRET_WHEN_LAST.fullmatch(word))
                or (before and name.isupper() and _SECRET_IN_VARIABLES.fullmatch(word))
            ):
                return Claim.SECRET if plain_after or name.isupper() else Claim.MAYBE
            if _MAYBE.fullmatch(word):
                found = Claim.MAYBE
        plain_after = plain_after and bool(_STILL_SECRET_AFTER.fullmatch(word))
    return found
