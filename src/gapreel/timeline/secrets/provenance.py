"""What a text is, going by the tool, file or command that it came from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from pydantic import JsonValue

from gapreel.timeline.secrets.names import Claim, claim, is_secret_name


class Provenance(IntEnum):
    """Ordered so that, of two that apply, the greater hides more."""

    LOCK_FILE = 0
    """Full of hashes, and of names such as `js-tokens` beside versions."""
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


_LONGEST_COMMAND = 20_000
_DATA = r"(?:ya?ml|json|toml|ini|cfg|conf|properties|txt|xml|csv|tfvars|env)"
_FILES = [
    (provenance, re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE))
    for provenance, pattern in (
        (
            Provenance.LOCK_FILE,
            r"[^/]*[.-]lock(?:\.json|\.ya?ml|file)?|go\.sum|npm-shrinkwrap\.json",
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

_QUOTED = re.compile(
    r"""(?P<script>(?:-l?[ce]|\bssh [^'"]{1,80}+|--) ?)?('[^']*+'|"(?:[^"\\]|\\.)*+")"""
)
_SELECTS = re.compile(r"(?i)\bselect\s([\w\s,.]{1,300}?)\sfrom\b")
_STATEMENT = re.compile(r"&&|\|\||[;\n]")
_SILENT = re.compile(
    r"\s*(?:$|(?:cd|export|set|source|\.|true|mkdir|chmod|touch)\b(?!\s*(?:-p|$)))"
)
_PRINTS_FILES = re.compile(
    r"(?<![\w.-])(?:cat|bat|head|tail|less|more|nl|tac|sort|uniq|[ef]?grep|rg|ag|sed|g?awk|cut|tr"
    r"|strings|[jy]q|diff|show|base64|xxd|od|tee|sops|type|Get-Content)\s"
    r"""((?:"[^"]*+"|'[^']*+'|[^|>])*+)"""
)
_TAKES_PATTERN = re.compile(r"(?:[ef]?grep|rg|ag|sed|g?awk|[jy]q)\s")
_ARGUMENT = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\S)++""")
_NAMES_ONLY = re.compile(r"\|\s*(?:wc|sha\d+sum|md5sum|cut -d ?[\"']?=[\"']? -f ?1(?![-,\d]))")
_GAP = r"\b[^|]{0,200}?\b"
_STORE_COMMAND = re.compile(
    r"(?:^\s*|[\"'(]|\s--\s+|\bsudo\s+|\b(?:exec|run|ssh)\s[^|]{1,100}?\s|\brun\s)"
    r"(?:printenv|env|export -p|declare -[px]+|(?:gci|dir|Get-ChildItem) [Ee]nv:)"
    r"\s*(?:$|[|\"')]|2>)|^\s*(?:set|export)\s*(?:$|\|)"
    rf"|\b(?:kubectl|oc|k){_GAP}get\s+(?:-\S+\s+\S+\s+)?secrets?{_GAP}(?:yaml|json|template)"
    r"|\b(?:vault|bao)\s+(?:kv\s+get|read|operator\s+init|token\s+create|login|write\s+-f)"
    r"|\bget-secret-value|\bget-parameters?\b[^|]*--with-decryption|\bkeyvault\s+secret\s+show"
    r"|\b(?:create-access-key|get-session-token|assume-role|export-credentials|keys\s+list)\b"
    r"|\b(?:heroku\s+config|doppler\s+secrets|infisical\s+(?:secrets|export)|railway\s+variables"
    r"|netlify\s+env:list|chamber\s+(?:read|env|export)|op\s+item\s+get|bw\s+get\s+item"
    r"|sops\s+(?:-d|--decrypt|decrypt)|ansible-vault\s+(?:view|decrypt)|credentials:show"
    r"|(?:terraform|tofu)\s+output\s+-json|--show-secrets"
    r"|user-secrets\s+list|git\s+credential\s+fill|appsettings\s+list)(?![:\w]|\s+set\b)"
)
_SECRET_COMMAND = re.compile(
    r"\b(?:gh\s+auth\s+token|print-(?:access|identity)-token|get-login-password|create\s+token"
    r"|secrets\s+versions\s+access|op\s+read|(?:go)?pass\s+show|bw\s+get\s+(?:password|totp)"
    r"|secret-tool\s+lookup|find-(?:generic|internet)-password|keyring\s+get|config:get|env:get"
    r"|openssl\s+rand|pwgen|wg\s+gen(?:key|psk)|rails\s+secret|token_(?:hex|urlsafe)|generate_key"
    r"|get_random_secret_key|randomBytes)\b"
)
_PICKS_ONE = re.compile(
    r"base64\s+(?:-[dD]|--decode)|-field[= ]|--plain|jsonpath|jq\s+-r|\|\s*(?:cut|awk)\b|--query\b"
)
_PRINTS_VARIABLE = re.compile(r"\b(?:printenv\s+|(?:echo|printf)\b[^|>$]{0,80}\$(?:env:|\{)?)(\w+)")
_REDIRECTED = re.compile(r"(?<![2&])>\s*[^&\s]|=\"?\$\(")
_NAME = re.compile(r"(?<![\w-])[\w-]++(?!/|\.\w{1,4}(?:\s|$))")

_PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "absolutePath", "filename")
_CHANGES_FILE = re.compile("edit|write|patch|replace|create", re.IGNORECASE)


@lru_cache(maxsize=256)
def of_file(path: str) -> Provenance:
    path = path[-300:].replace("\\", "/")
    return next((kind for kind, name in _FILES if name.search(path)), Provenance.UNKNOWN)


def of_command(command: str) -> Provenance:
    """That of a shell line's output."""
    if any(map(_speaks_of_a_secret, _SELECTS.findall(command[:_LONGEST_COMMAND]))):
        return Provenance.PARTLY_STORE
    command = _QUOTED.sub(_unless_words, command[:_LONGEST_COMMAND].replace("\\\n", " "))
    statements = _STATEMENT.split(command)
    found = [kind for each in statements if not _SILENT.match(each) for kind in _printed_by(each)]
    most = max(found, default=Provenance.UNKNOWN)
    if most >= Provenance.STORE and min(found) < Provenance.STORE:
        return Provenance.PARTLY_STORE
    return most


def of_input(arguments: JsonValue) -> Provenance:
    """That of what a tool call writes to a file."""
    path = _field(arguments, *_PATH_FIELDS)
    return of_file(path) if path else Provenance.UNKNOWN


def of_output(tool: str, arguments: JsonValue) -> Provenance:
    """That of a tool call's result."""
    if command := _field(arguments, "command", "cmd"):
        return of_command(command)
    of_path = max(of_input(arguments), of_file(_field(arguments, "glob") or "x.lock"))
    if of_path >= Provenance.STORE and _CHANGES_FILE.search(tool):
        return Provenance.PARTLY_STORE  # The tool's own words, and some lines of the file.
    if tool.startswith("mcp__") and _speaks_of_a_secret(tool):
        return max(of_path, Provenance.PARTLY_STORE)
    return of_path


def _unless_words(quoted: re.Match[str]) -> str:
    """A prompt or a commit's message may speak of `cat .env` without running it."""
    return quoted[0] if quoted["script"] or "$" in quoted[0] or " " not in quoted[0] else "''"


def _printed_by(statement: str) -> list[Provenance]:
    if _NAMES_ONLY.search(statement) or _REDIRECTED.search(statement):
        return [Provenance.UNKNOWN]
    variables = _PRINTS_VARIABLE.findall(statement)
    if _SECRET_COMMAND.search(statement):
        return [Provenance.SECRET]
    if variables and "printenv" in statement:
        return [Provenance.SECRET if any(map(claim, variables)) else Provenance.STORE]
    if any(map(is_secret_name, variables)):
        alone = re.search(r"(?:echo|printf)\s+(?:-n\s+)?[\"']*\$[^|]*$", statement)
        return [Provenance.SECRET if alone else Provenance.PARTLY_STORE]
    files = [of_file(each) for each in _files_read_by(statement)]
    if _STORE_COMMAND.search(statement) or Provenance.STORE in files:
        files.append(Provenance.SECRET if _PICKS_ONE.search(statement) else Provenance.STORE)
    named: list[Provenance] = [kind for kind in files if kind is not Provenance.UNKNOWN]
    if max(files, default=0) <= Provenance.CONFIG and re.search(r"\b[jy]q\s", statement):
        named = []  # What it picks out says more than the file does.
    return named or [Provenance.ASKED_FOR if _speaks_of_a_secret(statement) else Provenance.UNKNOWN]


def _files_read_by(statement: str) -> Iterator[str]:
    for printer in _PRINTS_FILES.finditer(statement):
        words = [word for word in _ARGUMENT.findall(printer[1]) if not re.match(r"-|\d+$", word)]
        # What is searched for is no file, even if it is `process.env` or `token`.
        for word in words[bool(_TAKES_PATTERN.match(printer[0])) :]:
            yield word.strip("\"'<()").rpartition(":")[2]


def _speaks_of_a_secret(text: str) -> bool:
    return any(claim(name) is not Claim.NONE for name in _NAME.findall(text))


def _field(arguments: JsonValue, *names: str) -> str:
    values = map(arguments.get, names) if isinstance(arguments, dict) else ()
    value = next(filter(None, values), "")
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)
