"""Secrets that only a certain program or function says are secrets, by where it takes them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.timeline.secrets import Evidence, Finding
from gapreel.timeline.secrets.literals import (
    echoes,
    is_password_like,
    is_placeholder,
    is_sentence,
    is_setting,
    is_template,
)
from gapreel.timeline.secrets.passage import Keywords, Passage
from gapreel.timeline.secrets.provenance import Provenance, of_file
from gapreel.timeline.secrets.reading import QUOTE, quoted, value_at

_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_ARGUMENT = r" ++[^\s|;&-][^\s|;&]{0,200}+"
_FLAGS = r"(?: ++-[\w-]++(?: \d++)?)*+"
_STRING = r"""\s*+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[$\w.]{1,60}+|\{[^{}]{0,200}+\})\s*+,"""


def _flag(flags: str) -> str:
    return rf"{_SAME_COMMAND} (?:{flags})(?:=| ++)"


def _after_strings(count: int) -> str:
    return rf"\w*+\s*+[(=]\s*+\(?(?:{_STRING}){{{count}}}\s*+(?={QUOTE})"


# The words that begin a command or a call, and what lies between them and the secret.
_TAKES_SECRET = {
    "mysql, mariadb": rf"{_SAME_COMMAND} -p(?=\S)",
    "7z, unrar, rar a": rf"{_SAME_COMMAND} -h?p(?=\S)",
    "sshpass": " -p ?",
    "docker login, podman login, registry login, az login, oc login, cf login, oras login, "
    "skopeo login, mongo, cqlsh, cypher-shell, twine, rabbitmqadmin, couchbase-cli": _flag("-p"),
    "useradd, usermod": _flag("-p"),
    "doctl": _flag("-t"),
    "net user": rf"{_ARGUMENT} ++(?![/*])",
    "expect ": r"[^\n]{0,60}?assword[^\n]{0,20}+\s++send (?:-- )?",
    "log in, login, sign in": r"[^\n]{0,60}? (?:with|as) \S{1,60}+ / ",
    "mysqladmin": rf"{_SAME_COMMAND} (?:password |-p(?=\S))",
    "stats auth": r" [^\s:]{1,60}+:",
    "http-basic.": rf"\S{{1,60}}+{_ARGUMENT} ++",
    "net use ": r"(?:\w: )?\\\\\S{1,200}+ (?![/*])",
    "wifi.begin": _after_strings(1),
    "-keychain": _flag("-p"),
    "sqlcmd, bcp, mosquitto_, zip, unzip, ipmitool": _flag("-P"),
    "redis-cli, valkey-cli": rf"{_SAME_COMMAND} (?:-a|(?i:auth)) ",
    "ldapsearch, ldapadd, ldapmodify, ldapwhoami, ldapdelete, -generic-password": _flag("-w"),
    "ssh-keygen": _flag("-N|-P"),
    "snmpwalk, snmpget": _flag("-c|-A|-X"),
    "openssl": rf"{_SAME_COMMAND} (?:-[kK] |-hmac |[\"']?pass:|passwd(?: -\w++)*+ )",
    "curl": _flag("-b"),
    "smbclient, rpcclient": rf"{_SAME_COMMAND} -U ?[\"']?[^\s%]{{1,80}}+%",
    "lftp": rf"{_SAME_COMMAND} -u [\"']?[^\s,]{{1,80}}+,",
    "sqlplus, expdp, impdp": rf"{_FLAGS} \w{{1,40}}+/(?=[^\s@]{{1,80}}+@)",
    "htpasswd": rf" -\w*b\w*+{_FLAGS}(?:{_ARGUMENT}){{1,2}} ++(?=\S++[ \t]*+(?:$|[\n|;&>]))",
    "add_user, change_password, wpa_passphrase, mosquitto_passwd -b": rf"{_ARGUMENT} ++",
    "mc alias set": rf"(?:{_ARGUMENT}){{3}} ++",
    "vault login, operator unseal, add-authtoken, cargo login": rf"{_FLAGS} ++(?![-\w]++=|-)",
    "secret set, secrets set, put-parameter, variable set, env add": _flag("-b|--body|--value"),
    "identified by, identified with": r" (?:\w++ (?i:by) )?(?=[\"'\\]|\S++;)",
    "basicauth, digestauth, basic_auth, networkcredential, passwordauthentication, "
    "passwordcredentials, auth=, auth =, signinwithemail": _after_strings(1),
    ".login, .authenticate": rf"{_after_strings(1)}(?=.[^\"'\n]{{1,200}}+.\s*+\))",
    "jwt.sign, jwt.verify, jwt.encode, jwt.decode, createhmac, basicauthentication": _after_strings(
        1
    ),
    "getconnection, new pdo, mysqli, mysql_connect, new sequelize": _after_strings(2),
    "accounts:, accounts =, wallet(": r"\s*+\[?\s*+(?=[\"']0x[0-9a-fA-F]{64})",
    "appid=": r"(?=[0-9a-f]{32}\b)",
    "convertto-securestring": r" (?:-String )?(?=[\"'])",
}
_RULES = {
    word: re.compile(pattern)
    for words, pattern in _TAKES_SECRET.items()
    for word in words.split(", ")
}
_PROGRAMS = Keywords(_RULES)

_USER_FLAG = re.compile(
    rf"-(?<![^\s\"']-)(?:[A-Za-z]{{0,4}}u|U|a(?= )|-user|-proxy-user|-auth|-creds)"
    rf"(?:[ =]|{QUOTE}, ?)?"
    rf"(?P<quote>{QUOTE})?(?!\d+:\d+\b)(?P<user>[\w.@${{}}/-]{{0,100}}+):(?!//)"
)
_STORES_PAIRS = Keywords(
    ["create secret generic", "kv put", "kv patch", "secrets set", "config:set"]
)
_NEXT_PAIR = re.compile(
    rf"{_SAME_COMMAND} (?:--from-literal[= ])?(?P<quote>[\"'])?[A-Za-z_][\w.-]{{0,100}}+="
)
_PRINTERS = Keywords(["echo ", "printf ", "<<<"])
_PRINTED = re.compile(r"""(?:-[neE]++ ++|["']?%s(?:\\n)?["']? ++| )*+""")
_READS_SECRET = re.compile(
    r"--?(?:password-stdin|with-token|passphrase-fd|stdin)|\bsudo\b[^|]* -S|passwd\b|\blogin\b"
    r"|\bsecrets? (?:put|set|create|versions add)|\benv add|\bkinit\b|\bcryptsetup\b|\bpass insert"
)
_PIPED_INTO = re.compile(
    r"[\"']? *+(?:\\\n *+)?(?:\|(?!\|)([^\n;&]{1,200}+)|>>? *+([^\s;&|]{1,200}+))"
)


def in_commands(passage: Passage) -> Iterator[Finding]:
    text, done = passage.text, 0
    for index, start, end in passage.find(_PROGRAMS):
        word = _PROGRAMS.words[index]
        is_inside_word = (
            word[0].isalpha() and text[start - 1 : start].islower() and text[start].islower()
        )
        if start >= done and not is_inside_word and (gap := _RULES[word].match(text, end)):
            quote = text[gap.end() - 6] if gap[0].endswith(('"pass:', "'pass:")) else None
            value = quoted(text, gap.end(), quote) if quote else value_at(text, gap.end())
            done = value.true_end(text)
            if _is_secret(value.text):
                yield Finding(value.start, done)
    yield from _pairs(passage)
    yield from _with_user(text)
    yield from _piped(passage)


def _is_secret(value: str) -> bool:
    return not (
        is_placeholder(value) or is_template(value) or echoes("", value) or is_sentence(value)
    )


def _pairs(passage: Passage) -> Iterator[Finding]:
    """Every `name=value` that a command puts into a store of secrets."""
    text, place = passage.text, 0
    for _, _, end in passage.find(_STORES_PAIRS):
        place = max(place, end)
        while pair := _NEXT_PAIR.match(text, place):
            quote = pair["quote"]
            value = quoted(text, pair.end(), quote) if quote else value_at(text, pair.end())
            place = (last := value.true_end(text)) + value.is_quoted
            if _is_secret(value.text) and not (is_setting(value.text) or value.text[0] == "@"):
                yield Finding(value.start, last, Evidence.PLACE)


def _with_user(text: str) -> Iterator[Finding]:
    position = 0
    while flag := _USER_FLAG.search(text, position):
        quote = flag["quote"]
        value = quoted(text, flag.end(), quote) if quote else value_at(text, flag.end())
        position = value.true_end(text)
        if not value.text:  # With no password, the user is an API key.
            if _is_secret(flag["user"]) and flag["user"] and flag[0][1:3] != "a ":
                yield Finding(*flag.span("user"))
        elif _is_secret(value.text) and (
            flag[0][1:3] != "a " or is_password_like(value.text, announced=True)
        ):
            yield Finding(value.start, position)


def _piped(passage: Passage) -> Iterator[Finding]:
    """What is echoed to a program that reads a password, or into a file of secrets."""
    text, done = passage.text, 0
    for index, start, end in passage.find(_PRINTERS):
        if start < done:
            continue
        lead = _PRINTED.match(text, end)
        value = value_at(text, lead.end() if lead else end)
        done = value.true_end(text)
        piped = _PIPED_INTO.match(text, done)
        reader = passage.line_before(start) if _PRINTERS.words[index] == "<<<" else ""
        reader = reader or (piped and piped[1]) or ""
        kept = of_file(piped[2]) if piped and piped[2] else Provenance.UNKNOWN
        first = value.start
        if kept is Provenance.STORE:
            name, _, rest = value.text.partition("=")
            if not rest or is_setting(rest):
                continue
            first += len(name) + 1
        elif "chpasswd" in reader:
            first += value.text.find(":") + 1
        elif not (kept is Provenance.SECRET or _READS_SECRET.search(reader)):
            encoded = "base64" in reader and is_password_like(value.text, announced=True)
            if not encoded:
                continue
        if _is_secret(text[first:done]):
            yield Finding(first, done)
