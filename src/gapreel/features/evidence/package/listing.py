"""Writing timeline.json and index.html an item at a time, since both list every step."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic_core import to_json

from gapreel.features.evidence.package.contents import TIMELINE, Contents, index_html


def write_with_lists(
    package: Path, contents: Contents, lists: Mapping[str, Iterable[object]]
) -> None:
    """`lists` has the items of those that are empty in `contents`, by name and in their order."""
    text = contents.model_dump_json(indent=1, exclude_unset=True).encode() + b"\n"
    html = index_html(contents).encode()
    with (package / TIMELINE).open("wb") as timeline, (package / "index.html").open("wb") as page:
        for name, items in lists.items():
            # A quote in anyone's words is escaped, so only the list itself looks like this.
            opening = f'"{name}": ['.encode()
            head, text = text.split(opening + b"]", 1)
            html_head, html = html.split(opening + b"]", 1)
            timeline.write(head + opening)
            page.write(html_head + opening)
            margin, comma = head[head.rindex(b"\n") :], b""
            for item in items:
                lines = b"\n" + to_json(item, indent=1, inf_nan_mode="null")
                timeline.write(comma + lines.replace(b"\n", margin + b" "))
                carried = json.dumps(item).replace("<", "\\u003c").encode()
                page.write(b", " + carried if comma else carried)
                comma = b","
            timeline.write(margin + b"]" if comma else b"]")
            page.write(b"]")
        timeline.write(text)
        page.write(html)
