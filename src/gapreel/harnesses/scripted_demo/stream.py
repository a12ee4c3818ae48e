"""What `gapreel.cli.demo_script` prints."""

from __future__ import annotations

from collections.abc import Iterator

from gapreel.harnesses.base.events import HarnessEvent, Prompted, Said
from gapreel.harnesses.base.stream import Stream
from gapreel.timeline.json_node import Node


class DemoStream(Stream):
    clues = (b'"gapreel_demo_type"',)

    def claims(self, line: Node) -> bool:
        return bool(line["gapreel_demo_type"].text)

    def read(self, line: Node) -> Iterator[HarnessEvent]:
        step_id, text = line["id"].text, line["text"].text
        match line["gapreel_demo_type"].text:
            case "asked":
                yield Prompted(text)
            case "call":
                yield from self.steps.begin(step_id, line["tool"].text, line["input"])
            case "result":
                code = line["exit_code"].integer
                yield from self.steps.end(step_id, "failed" if code else "ok", text, code)
            case "said":
                yield Said(text)
