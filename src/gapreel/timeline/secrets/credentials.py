"""The credentials inside a URL, a connection string or a bearer header."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.timeline.secrets import Evidence, Finding
from gapreel.timeline.secrets.literals import echoes, is_password_like, is_placeholder, is_wordy

_BEARER = re.compile(r"earer(?<=[Bb]earer) +((?=[A-Za-z]{0,19}+[\w~+/])[\w.~+/-]{12,}+=*)")
_BEARER_SO_FAR = re.compile(r"earer(?<=Bearer) ([\w.~+/-]++)\Z")
_WEBHOOK = re.compile(
    r"(?:[\w-]{1,60}+\.){0,3}?(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/"
    r"|api\.telegram\.org/bot|hooks\.zapier\.com/hooks/catch/|webhook\.office\.com/webhookb2/"
    r"|hc-ping\.com/|infura\.io/v3/|quiknode\.pro/)([^\s\"'<>?)]++)"
)
# Whoever has such a link may do what it says.
_GRANTING_PATH = re.compile(
    r"(?:/[\w.-]{1,60}+){0,6}?/(?:[\w-]{0,20}(?:hook|reset|invit|magic|verif|confirm|activat|token"
    r"|key|secret|login|share|ping|push|trigger|ingest|rpc)[\w-]{0,20}+(?:/[\w-]{1,11}+){0,2}"
    r"|v\d(?=/\w{32}+(?![\w/])))/([^\s/?#\"'<>)\\]{12,300}+)"
)
_AUTHORITY = re.compile(r":(?://|\\/\\/)([^\s/\"<>\\]++)")
# Unescaped, a slash in a password is invalid, but generated passwords have them all the same.
_PASSWORD_WITH_SLASH = re.compile(r"[\w.-]*+:(?!\d*+[/?#])([^\s@\"<>]{1,128}+)@")
_HOST_AND_PORT = re.compile(r"(?:localhost|[\w-]++\.[\w.-]++):\d{1,5}")
_TOKEN_AS_USER = re.compile(r"(?=\D*+\d)[\w%-]{20,}+")
# Go's `user:password@tcp(host)/db`, and Oracle's `thin:user/password@host`.
_NO_SCHEME = re.compile(r"@(?:tcp|unix)\(")
_BEFORE_NO_SCHEME = re.compile(r"[\w.-]:([^\s:\"'`]\S*)\Z")
_ORACLE = re.compile(r":thin:\w{1,40}+/([^\s@]{1,128}+)@")


def in_addresses(text: str, *, unfinished: bool) -> Iterator[Finding]:
    for finding in _in_addresses(text, unfinished):
        value = text[finding.start : finding.end]
        if not (is_placeholder(value) or echoes("", value)):
            yield finding


def _in_addresses(text: str, unfinished: bool) -> Iterator[Finding]:
    for match in _AUTHORITY.finditer(text):
        yield from _in_authority(match, is_cut=unfinished and match.end() == len(text))
        if slashed := _PASSWORD_WITH_SLASH.match(text, match.start(1)):
            yield Finding(*slashed.span(1), Evidence.BOTH)
        if hook := _WEBHOOK.match(text, match.start(1)):
            yield Finding(*hook.span(1))
        elif (link := _GRANTING_PATH.match(text, match.end())) and is_password_like(link[1]):
            yield Finding(*link.span(1))
    for match in _NO_SCHEME.finditer(text):
        if password := _BEFORE_NO_SCHEME.search(text, max(0, match.start() - 160), match.start()):
            yield Finding(*password.span(1), Evidence.BOTH)
    for match in _ORACLE.finditer(text):
        yield Finding(*match.span(1), Evidence.BOTH)
    for match in _BEARER.finditer(text):
        if not is_wordy(match[1]):
            yield Finding(*match.span(1))
    if unfinished and (tail := _BEARER_SO_FAR.search(text)):
        yield Finding(*tail.span(1))


def _in_authority(authority: re.Match[str], *, is_cut: bool) -> Iterator[Finding]:
    start = authority.start(1)
    credentials, at, _ = authority[1].rpartition("@")
    if not at:
        if not is_cut or authority[1].startswith("["):
            return
        credentials = authority[1]
    user, _, password = credentials.partition(":")
    if not at and (not password or _HOST_AND_PORT.fullmatch(credentials)):
        return
    is_token = _TOKEN_AS_USER.fullmatch(user) or (len(user) >= 12 and is_password_like(user))
    if is_token and password in ("", "x-oauth-basic"):
        yield Finding(start, start + len(user))
    elif password:
        yield Finding(start + len(user) + 1, start + len(credentials), Evidence.BOTH)
