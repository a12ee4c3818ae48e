"""Spans in OTLP's two encodings."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan

BATCH_SPANS = 500
BATCH_BYTES = 1_000_000
"""Just under what nginx, which often stands before a collector, takes by default."""


class Batch(NamedTuple):
    spans: int
    body: bytes


def to_json(spans: Sequence[ReadableSpan]) -> dict[str, Any]:
    """OTLP/JSON departs from protobuf's mapping: enums are numbers, and ids are hex."""
    request = MessageToDict(encode_spans(spans), use_integers_for_enums=True)
    for resource in request.setdefault("resourceSpans", []):
        for scope in resource["scopeSpans"]:
            for span in scope["spans"]:
                for name in {"traceId", "spanId", "parentSpanId"} & span.keys():
                    span[name] = base64.b64decode(span[name]).hex()
    return dict(request)


def to_batches(spans: Sequence[ReadableSpan]) -> list[Batch]:
    """Protobuf requests, none of them over `BATCH_BYTES` unless one span alone is."""
    starts = range(0, len(spans), BATCH_SPANS)
    return [batch for start in starts for batch in _halved(spans[start : start + BATCH_SPANS])]


def _halved(spans: Sequence[ReadableSpan]) -> list[Batch]:
    body = encode_spans(spans).SerializeToString()
    if len(body) <= BATCH_BYTES or len(spans) == 1:
        return [Batch(len(spans), body)]
    half = len(spans) // 2
    return _halved(spans[:half]) + _halved(spans[half:])
