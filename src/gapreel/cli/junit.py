"""JUnit XML, as CI services read it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from gapreel_sdk.errors import GapreelError

# XML 1.0 cannot hold these, even escaped.
_ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Fault(NamedTuple):
    kind: Literal["failure", "error"]
    """A failure ran and found something wrong. An error could not run."""
    type: str
    message: str
    details: str = ""


class Case(NamedTuple):
    name: str
    classname: str
    time_ms: int = 0
    fault: Fault | None = None
    file: str | None = None
    line: int | None = None
    output: Sequence[str] = ()
    attachments: Sequence[str] = ()


def prepare(path: Path) -> Path:
    """Find out now that the report cannot go there, and leave no earlier one to pass for it."""
    path = path.expanduser()
    if path.is_dir() or path.suffix.lower() in (".yaml", ".yml", ".tape"):
        raise GapreelError(
            "invalid_request",
            f"{path} is not a name for a JUnit report.",
            "Give --junit a file name such as junit.xml.",
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"")
    return path


def report(suite: str, cases: Sequence[Case]) -> bytes:
    kinds = [case.fault.kind for case in cases if case.fault]
    totals = {
        "name": suite,
        "tests": len(cases),
        "failures": kinds.count("failure"),
        "errors": kinds.count("error"),
        "time": _seconds(sum(case.time_ms for case in cases)),
    }
    root = Element("testsuites", {name: _legal(value) for name, value in totals.items()})
    parent = _add(root, "testsuite", "", **totals, skipped=0)
    for case in cases:
        where = {"classname": case.classname, "file": case.file, "line": case.line}
        node = _add(parent, "testcase", "", name=case.name, **where, time=_seconds(case.time_ms))
        if fault := case.fault:
            _add(node, fault.kind, fault.details, type=fault.type, message=fault.message)
        # Jenkins and GitLab publish the file that such a line names, so no other text may be one.
        output = [line.replace("[[ATTACHMENT|", "[[ATTACHMENT |") for line in case.output]
        if output := output + [f"[[ATTACHMENT|{path}]]" for path in case.attachments]:
            _add(node, "system-out", "\n".join(output))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _add(parent: Element, tag: str, text: str, /, **attributes: object) -> Element:
    given = {name: _legal(value) for name, value in attributes.items() if value is not None}
    node = ElementTree.SubElement(parent, tag, given)
    node.text = _legal(text) or None
    return node


def _legal(value: object) -> str:
    return _ILLEGAL.sub("\ufffd", str(value))


def _seconds(ms: int) -> str:
    return f"{ms / 1000:.3f}"
