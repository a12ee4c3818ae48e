"""What in a recorded step deserves a second look, and which scripts only looked."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel.features.replay.spec import model as m

_VOLATILE = re.compile(
    r"""(?ix)
      \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b\d{4}-\d\d-\d\d | \b\d\d?[/.]\d\d?[/.]\d{4}\b | \b\d\d?:\d\d\b
    | (?<![a-z0-9])(?=[a-f]{0,40}\d)(?=\d{0,40}[a-f])[0-9a-f]{6,}(?![a-z0-9])
    | (?<![a-z0-9])(?=(?:[a-z]{0,40}\d){2})[a-z0-9]{10,}
    | (?<![\d$€£¥.,])\d{4,}+(?![.,]\d)
    | \#\d+
    """
)
_NUMBERED = re.compile(r"(?<=[/=])\d+(?=$|[/?&#])")
_GENERATED = re.compile(r"\\:r\w+\\:|«r\w+»|\b_r_\w+_")
_HOST = re.compile(r"[a-z]+://[^/?#\"]*")
_BY_PLACE = ":nth-of-type("

_STRING = re.compile(r"'(?:[^'\\]|\\.)*+'|\"(?:[^\"\\]|\\.)*+\"")
_MAY_CHANGE = re.compile(
    r"[`/'\"\\]|\+\+|--|<<|>>|(?<![=!<>])=(?![=>])|\b(delete|new|await|throw)\b|[)\].]\s*\("
)
_CALLED = re.compile(r"(?<![\w$])([\w$]++)\s*+\(")
_READERS = frozenset({
    "querySelector", "querySelectorAll", "getElementById", "getAttribute", "getComputedStyle",
    "getBoundingClientRect", "getItem", "stringify", "trim", "includes", "slice",
})  # fmt: skip


def only_reads(expression: str) -> bool:
    """True only where that is plain to see. Any other script is kept, for review."""
    code = _STRING.sub("0", expression)
    return not _MAY_CHANGE.search(code) and _READERS.issuperset(_CALLED.findall(code))


class Doubts:
    def __init__(self) -> None:
        self.has_written = False
        """Whether the flow has sent the server anything, which may have got a number since."""
        self._typed: set[str] = set()

    def about(self, step: m.Step, base_url: str | None) -> Iterator[str]:
        """To be asked of each step in turn."""
        if isinstance(step, m.Fill) and step.value:
            self._typed.update(_VOLATILE.findall(step.value))
        if element := getattr(step, "element", None):
            yield from self._about_element(element)
        for url in filter(None, (getattr(step, name, None) for name in ("url", "url_pattern"))):
            if url.startswith("file:"):
                yield "It names a file on this machine."
            elif found := self._volatile(_HOST.sub("", url), numbered=self.has_written):
                yield f"The URL holds {found}, which may differ in another run."
        match step:
            case m.Expect(text=str(text)) | m.Dialog(message=str(text)):
                if found := self._volatile(text):
                    yield f"The text holds {found}, which may differ in another run."
            case m.Evaluate():
                yield "It runs raw JavaScript."
        host = (base_url or "").partition("://")[2]
        tied = (getattr(step, name, None) for name in ("url_pattern", "expression"))
        if host and any(host in (each or "") for each in (*tied, element and element.selector)):
            yield f"It names {host}, which --base-url does not change here."

    def _about_element(self, element: m.Element) -> Iterator[str]:
        selector = element.selector or ""
        is_named = element.text and element.nth is None
        if not is_named and (_BY_PLACE in selector or not selector):
            tells = f"and “{element.near}” beside it tell" if element.near else "tells"
            yield f"Only its position {tells} it from others. Give it a selector of its own."
        if any(_BY_PLACE in frame for frame in element.frames):
            yield "Only its position tells this element's frame from others."
        known_by = (selector.replace("#", " "), element.text, element.near)
        words = _HOST.sub("", " ".join(filter(None, known_by)))
        if found := next(iter(_GENERATED.findall(selector)), None) or self._volatile(words):
            yield f"The element is known by {found}, which may differ in another run."

    def _volatile(self, text: str, *, numbered: bool = False) -> str | None:
        """What the flow typed itself comes back the same."""
        found: list[str] = _VOLATILE.findall(text) + _NUMBERED.findall(text) * numbered
        return next((each[:40] for each in found if each not in self._typed), None)
