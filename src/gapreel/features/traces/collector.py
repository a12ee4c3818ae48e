"""One OTLP/HTTP request, its headers, and what its answer means.

The SDK's exporter would not do: it says only whether it succeeded, and takes settings from OTEL_*.
"""

from __future__ import annotations

import asyncio
import ipaddress
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.version import __version__

_PATH = "/v1/traces"
_PROTOBUF = "application/x-protobuf"
_MOST_ANSWER_BYTES = 65_536
_BUSY = (429, 502, 503, 504)
_GRPC_PORT = 4317
VARIABLE = "GAPREEL_OTLP_HEADERS"
"""They go to the collector and nowhere else."""

_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_VALUE = re.compile(r"[\t -~]*")
_FRAMING = {"content-type", "content-length", "content-encoding", "transfer-encoding"}
_TELLING_RUN = 5
_LONGEST_QUOTE = 300


class Receipt(NamedTuple):
    rejected: int = 0
    remark: str = ""


class Busy(GapreelError):
    """An answer after which OTLP has a client send the same request again."""

    wait_s: float | None = None
    """How long the collector asked to be left alone."""


def traces_url(endpoint: str) -> str:
    return endpoint.rstrip("/").removesuffix(_PATH) + _PATH


class Collector:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        """Blocks, to load certificates."""
        self._url = url
        self._headers = headers
        own = {"user-agent": f"gapreel/{__version__}", **headers}
        own |= {"content-type": _PROTOBUF, "accept-encoding": "identity"}
        try:
            address = httpx.URL(url)
            if not address.host or (address.port or 0) > 65_535:
                raise httpx.InvalidURL(url)
        except (httpx.InvalidURL, ValueError):
            raise GapreelError(
                "invalid_request", f"{url} has no valid host and port.", "Correct `otlp.endpoint`."
            ) from None
        self._check = "Check that `otlp.endpoint` is a running collector's OTLP/HTTP address."
        if address.port == _GRPC_PORT:
            self._check += f" {_GRPC_PORT} is gRPC's port; HTTP's is usually 4318."
        try:
            # A client that is given its transport takes no proxy from the environment.
            transport = httpx.AsyncHTTPTransport() if _is_loopback(address.host) else None
            self._http = httpx.AsyncClient(headers=own, timeout=None, transport=transport)
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            raise GapreelError(
                "invalid_request",
                "The daemon's SSL_CERT_FILE cannot be read, or its proxy is not an HTTP one.",
                "Check SSL_CERT_FILE, ALL_PROXY, HTTPS_PROXY and HTTP_PROXY; restart the daemon.",
            ) from None

    async def aclose(self) -> None:
        await self._http.aclose()

    async def post(self, request: bytes, patience_s: float) -> Receipt:
        """`patience_s` is for the whole exchange, so that a trickle cannot outlast it."""
        body = b""
        try:
            async with (
                asyncio.timeout(patience_s),
                self._http.stream("POST", self._url, content=request) as answer,
            ):
                async for chunk in answer.aiter_raw():
                    if len(body := body + chunk) > _MOST_ANSWER_BYTES:
                        break
        except TimeoutError:
            raise GapreelError(
                "remote_timeout",
                f"{self._url} did not answer in {patience_s:.3g} s; it may have kept the spans.",
                "Look in the collector, then send again or raise `otlp.timeout_s`.",
            ) from None
        except httpx.HTTPError as error:
            never = isinstance(error, httpx.ConnectError | httpx.ProxyError)
            what = "could not be reached" if never else "gave no whole HTTP answer"
            raise GapreelError(
                "remote_unreachable", f"{self._url} {what}{self._quote(str(error))}", self._check
            ) from None
        if not answer.is_success:
            raise self._refusal(answer, body)
        return self._receipt(answer, body)

    def _receipt(self, answer: httpx.Response, body: bytes) -> Receipt:
        response = ExportTraceServiceResponse()
        if body and not _read(answer, body, response):
            # A web application often answers any path with its page.
            raise GapreelError(
                "remote_refused",
                f"{self._url} answered {answer.status_code}, but not in OTLP, so nothing shows "
                "that it took the spans.",
                self._check,
                details={"http_status": answer.status_code},
            )
        partial = response.partial_success
        remark = _quotable(partial.error_message, self._headers)
        return Receipt(max(0, partial.rejected_spans), remark)

    def _refusal(self, answer: httpx.Response, body: bytes) -> GapreelError:
        code, status, step = answer.status_code, Status(), self._check
        if _kind(answer) == "text/plain":
            status.message = body.decode(errors="replace")
        elif not _read(answer, body, status):
            status.Clear()
        said = status.message
        if 300 <= code < 400:
            said = answer.headers.get("location", "").partition("?")[0]
            step = "Redirects are not followed. Set `otlp.endpoint` to the final address."
        elif code in (401, 403):
            # It may name the key in a form that is not recognised, such as decoded.
            said = "" if self._headers else said
            step = (
                f"Set {VARIABLE} to the collector's key, not percent-encoded, then run "
                "`gapreel daemon stop` and `gapreel daemon start` in that shell."
            )
        message = f"{self._url} answered {code} {httpx.codes.get_reason_phrase(code)}".strip()
        message += self._quote(said)
        if code not in _BUSY:
            return GapreelError("remote_refused", message, step, details={"http_status": code})
        wait_s, when = _retry_after(answer.headers.get("retry-after", ""))
        busy = Busy("remote_refused", message, f"Send again {when}.", "safe", {"http_status": code})
        busy.wait_s = wait_s
        return busy

    def _quote(self, said: str) -> str:
        line = _quotable(said, self._headers).rstrip(".")
        return f": {line}." if line else "."


def _retry_after(header: str) -> tuple[float | None, str]:
    """In seconds from now, and in words. The header is either a number of seconds or a date."""
    if header.isdecimal():
        return float(header), f"in {header} s" if len(header) < 7 else "later"
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(header)
        date = date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
        return (date - datetime.now(UTC)).total_seconds(), f"after {date:%Y-%m-%d %H:%M:%S} UTC"
    return None, "later"


def _kind(answer: httpx.Response) -> str:
    return str(answer.headers.get("content-type", _PROTOBUF)).partition(";")[0].strip().lower()


def _read(answer: httpx.Response, body: bytes, into: Message) -> bool:
    """OTLP asks for an answer in the request's encoding, but some collectors give JSON."""
    with suppress(DecodeError, json_format.ParseError, UnicodeDecodeError):
        if _kind(answer) == "application/json":
            json_format.Parse(body, into, ignore_unknown_fields=True)
        else:
            into.ParseFromString(body)
        return not _kind(answer).startswith("text/")
    return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def parse_headers(text: str) -> dict[str, str]:
    """A fault is named by its place, since any part of a mistyped entry may be the key."""
    headers = {}
    for place, entry in enumerate(text.removeprefix("\ufeff").split(","), 1):
        if not entry.strip():
            continue
        name, equals, value = (part.strip() for part in entry.partition("="))
        if not (equals and _NAME.fullmatch(name)):
            raise _mistyped(place, "is not name=value")
        if not _VALUE.fullmatch(value):
            raise _mistyped(place, "has a line break or a character outside ASCII in its value")
        if name.lower() in _FRAMING:
            raise _mistyped(place, "describes the request's body, which Gapreel does itself")
        headers[name.lower()] = value
    return headers


def _quotable(said: str, headers: Mapping[str, str]) -> str:
    """What a collector said, unless it repeats part of a value, as some do with a wrong key."""
    line = Scrubber().excerpt(" ".join(said.split()), _LONGEST_QUOTE)
    if any(_repeats(line.lower(), value.lower()) for value in headers.values() if value):
        return f"(left out, because it repeats part of {VARIABLE})"
    return line


def _repeats(line: str, value: str) -> bool:
    if len(value) < _TELLING_RUN:
        return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", line))
    starts = range(len(value) - _TELLING_RUN + 1)
    return any(value[start : start + _TELLING_RUN] in line for start in starts)


def _mistyped(place: int, fault: str) -> GapreelError:
    return GapreelError(
        "invalid_request",
        f"Entry {place} of {VARIABLE} {fault}.",
        "Write it as key=value,key2=value2, then run `gapreel daemon stop` and "
        "`gapreel daemon start` in that shell.",
    )
