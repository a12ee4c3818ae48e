"""`gapreel otlp`: a recording as OpenTelemetry spans."""

from __future__ import annotations

import json

from gapreel.cli.door import Data, presents, printable


@presents("sess_otlp")
def _show_spans(data: Data) -> None:
    print(json.dumps({"resourceSpans": data["resourceSpans"]}))


@presents("rec_otlp_send")
def _show_sent(data: Data) -> None:
    tally = f"{data['accepted_spans']:,} of {data['spans']:,} spans"
    print(printable(f"{data['status']}: {data['endpoint']} took {tally}"))
    for trace_id in data["trace_ids"]:
        print(f"trace {trace_id}")
