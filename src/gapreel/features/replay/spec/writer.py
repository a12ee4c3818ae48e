"""A spec as YAML that means the same to every parser, whichever version of YAML it follows."""

from __future__ import annotations

import io
import re
import sys
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import (
    DoubleQuotedScalarString,
    LiteralScalarString,
    SingleQuotedScalarString,
)

from gapreel.features.replay.spec.model import Spec, Step

_ONE_LINE = 100
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)(/|[^\W\d_])[^:#,?\[\]{}]*(?<! )")
_PLAIN_URL = re.compile(r"https?://[\w./:-]*[\w/]")


def spec_text(spec: Spec) -> str:
    head = written(spec)
    del head["steps"]
    steps = "\n".join(
        _dumped({"steps": [_laid_out(step)]}).partition("\n")[2] for step in spec.steps
    )
    return f"{_dumped(_styled(head))}\nsteps:\n{steps}"


def written(part: BaseModel) -> dict[str, Any]:
    """What a file has to say of it."""
    return part.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def inline(value: Any) -> str:
    """On one line, and safe inside brackets."""
    return _dumped(_styled({"a": value}, flow=True)).removeprefix("{a: ").removesuffix("}\n")


def _laid_out(step: Step) -> CommentedMap:
    fields = {"do": step.do, **written(step)}
    for last in ("timeout_ms", "_review"):
        if last in fields:
            fields[last] = fields.pop(last)
    laid_out: CommentedMap = _styled(fields)
    if "element" in fields and len(f"    element: {inline(fields['element'])}") <= _ONE_LINE:
        laid_out["element"] = _styled(fields["element"], flow=True)
    return laid_out


def _styled(value: Any, *, flow: bool = False) -> Any:
    if isinstance(value, str):
        return _quoted(value, flow)
    styled: CommentedMap | CommentedSeq
    if isinstance(value, dict):
        styled = CommentedMap(
            (key if key == "_review" else _quoted(key, True), _styled(each, flow=flow))
            for key, each in value.items()
        )
    elif isinstance(value, list):
        styled, flow = CommentedSeq(_styled(each, flow=True) for each in value), True
    else:
        return value
    if flow:
        styled.fa.set_flow_style()
    return styled


def _quoted(text: str, flow: bool) -> Any:
    if text.isprintable():
        is_plain = _PLAIN.fullmatch(text) or (not flow and _PLAIN_URL.fullmatch(text))
        return text if is_plain else SingleQuotedScalarString(text)
    # Blanks at the end of a line would not survive an editor.
    is_tidy = text == text.strip() and " \n" not in text
    if not flow and is_tidy and text.replace("\n", "").isprintable():
        return LiteralScalarString(text)
    return DoubleQuotedScalarString(text)


def _dumped(data: Any) -> str:
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(data, text)
    return text.getvalue()
