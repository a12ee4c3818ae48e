"""What a text is, going by the file that it came from."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

from pydantic import JsonValue


class Provenance(IntEnum):
    """Ordered so that, of two that apply, the greater hides more."""

    LOCK_FILE = 0
    """Full of names such as `js-tokens` beside versions and hashes. Translations are alike."""
    CODE = 1
    """Only what is quoted can be a secret."""
    UNKNOWN = 2
    CONFIG = 3
    """What is not quoted is a literal too."""
    ASKED_FOR = 4
    """The answer to a command that speaks of a secret."""
    PARTLY_STORE = 5
    """A store of secrets among other output."""
    STORE = 6
    """Names and their secrets."""
    SECRET = 7
    """Nothing but a secret."""


_NAMES_FILE = re.compile("(?i)(?:path|file|filename|glob)s?$")
_DATA = r"(?:ya?ml|json|toml|ini|cfg|conf|properties|txt|xml|csv|env)"
_FILES = [
    (provenance, re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE))
    for provenance, pattern in (
        (
            Provenance.LOCK_FILE,
            r"[^/]*[.-]lock(?:\.json|\.ya?ml|file)?|go\.sum|npm-shrinkwrap\.json"
            r"|(?:locales?|i18n|translations?)/.*",
        ),
        (
            Provenance.CODE,
            r"[^/]*\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|rb|php|cs|swift|dart|[ch](?:pp)?|cc"
            r"|exs?|lua|pl|vue|svelte|tf|proto|graphql|css|scss)",
        ),
        (Provenance.UNKNOWN, r"[^/]*\.(?:pub|md|rst|html?|crt|schema\.json)"),
        (
            Provenance.STORE,
            r"\.env[^/]*|[^/]*\.env|\.dev\.vars|[._]netrc|\.?pgpass(?:\.conf)?|\.?htpasswd"
            r"|\.(?:npm|pypi|yarn)rc|\.my\.cnf|\.s3cfg|\.boto|rclone\.conf|etc/g?shadow"
            r"|[^/]*\.tfstate(?:\.backup)?|userlist\.txt|\.bundle/config|auth\.json"
            r"|\.flaskenv|env\.(?:prod|dev|stag|local|test)\w*|[^/]*\.tfvars|etc/environment"
            r"|[^/]*[.-]secrets|auth\.txt|[^/]*tokens\.csv"
            rf"|(?:[^/]*[._-])?(?:secrets?|credentials?|creds|passwords)(?:[._-][\w.-]*)?\.{_DATA}"
            r"|\.?(?:git-)?credentials|\.secrets|proc/\w+/environ",
        ),
        (
            Provenance.SECRET,
            r"[^/]*\.(?:key|secret|token|p8|pass|pwd)|id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*"
            r"|(?:[^/]*[._-])?(?:token|password|passwd|pass|secret|key|apikey|pat)(?:\.txt)?"
            r"(?<!etc/passwd)|\.?secrets/(?:[\w.-]+/)*[\w-]+(?:\.txt)?",
        ),
        (Provenance.CONFIG, rf"[^/]*\.(?:{_DATA}|cnf|sh|bash|zsh)|\.\w+rc|Dockerfile|Makefile"),
    )
]

_ONLY_A_WORD = re.compile(r"(?:.*/)?[\w-]+")


@lru_cache(maxsize=256)
def of_file(path: str, *, may_be_folder: bool = False) -> Provenance:
    """What is searched or compared may be a folder or a branch, such as `fix/refresh-token`."""
    path = path[-300:].replace("\\", "/")
    if may_be_folder and _ONLY_A_WORD.fullmatch(path) and not path.endswith("credentials"):
        return Provenance.UNKNOWN
    return next((kind for kind, name in _FILES if name.search(path)), Provenance.UNKNOWN)


def of_input(arguments: JsonValue, *, may_be_folder: bool = False) -> Provenance:
    """That of the files which a tool's arguments name, whatever the tool calls them."""
    named = arguments.items() if isinstance(arguments, dict) else ()
    given = (value for name, value in named if _NAMES_FILE.search(name))
    paths = (path for value in given for path in (value if isinstance(value, list) else [value]))
    kinds = (of_file(path, may_be_folder=may_be_folder) for path in paths if isinstance(path, str))
    return max(kinds, default=Provenance.UNKNOWN)
