"""A tab's accessibility tree, read from each of its documents, and the refs that lead back.

Playwright can make such a tree too, but takes three times as long, and does not know which fields
are secure. So the reader runs beside the sampler, and no secure value leaves the page.
"""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.sessions import CdpError, Json
from gapreel_sdk.cdp.tab import Tab as SampledPage

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Page

Route = list[list[int]]
"""The path to each frame element on the way to an element, and then to the element itself."""

REF = re.compile(r"((?:f\d{1,9})?)e(\d{1,9})")
_FRAME_S = 2
_ATTEMPTS = 20
_UNWATCHED = "(left out: its secure fields cannot be checked yet)"
# Playwright's world and the sampler's share no objects, so they name an element by its path: its
# place in its parent, and so on up. A shadow root's place is -1.
_PATH_OF = """(node) => {
    const path = [];
    for (let at = node; at !== document; at = at.parentNode ?? at.host)
        path.unshift(at.parentNode ? [...at.parentNode.childNodes].indexOf(at) : -1);
    return path;
}"""
_AT_PATH = "(path) => path.reduce((at, n) => n < 0 ? at?.shadowRoot : at?.childNodes[n], document)"
_PARTS = sorted(Path(__file__).with_name("reader").glob("*.js"))
_BODY = "".join(part.read_text(encoding="utf-8") for part in _PARTS)
_READER = f"""(globalThis[Symbol.for("reader")] ??=
    ((pathOf, atPath) => {{ {_BODY} }})({_PATH_OF}, {_AT_PATH}))"""
_quoted = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(slots=True)
class Line:
    depth: int
    role: str
    states: str = ""
    name: str = ""
    text: str = ""
    url: str = ""
    placeholder: str = ""
    number: int = 0
    """With its document's `prefix`, it makes the ref."""
    portal: int = 0
    """The sampler's id of a frame element."""
    is_private: bool = False
    """Whether a frame element is, and so all that it shows."""
    prefix: str = ""

    @property
    def ref(self) -> str:
        return f"{self.prefix}e{self.number}"

    @property
    def wording(self) -> tuple[str, ...]:
        """All that the page chose."""
        return self.name, self.text, self.url, self.placeholder

    @wording.setter
    def wording(self, texts: tuple[str, ...]) -> None:
        self.name, self.text, self.url, self.placeholder = texts

    def __str__(self) -> str:
        line = f"{' ' * self.depth}- {self.role}"
        if self.name:
            line += f" {_quoted(self.name)}"
        line += self.states
        if self.number:
            line += f" [ref={self.ref}]"
        if self.url:
            line += f" [url={self.url}]"
        if self.placeholder:
            line += f" [placeholder={_quoted(self.placeholder)}]"
        return f"{line}: {self.text}" if self.text else line


@dataclass
class Tree:
    url: str
    title: str
    lines: list[Line]
    secrets: list[Json]
    """What each document's secure elements held as it was read."""


@dataclass
class _Read:
    prefix: str
    holder: str | None = None
    """The ref of its frame element."""


class TreeReader:
    """No two of a tab's documents have the same prefix, so a ref ends with its document."""

    def __init__(self, page: SampledPage) -> None:
        self._page = page
        self._read: dict[Document, _Read] = {}
        self._count = 0

    async def tree(self, typed: Sequence[str], route: Route) -> Tree | None:
        """Of the whole page, if the route is empty. None if the page changed meanwhile."""
        live = self._page.documents
        self._read = {each: read for each, read in self._read.items() if each in live}
        return await self._tree(self._page.target, None, typed, route)

    async def secrets(self, typed: Sequence[str]) -> list[Json]:
        """Of each document that answers."""
        asked = (self._ask(each, "secrets", typed) for each in self._page.documents)
        return [json.loads(each)["secrets"] for each in await asyncio.gather(*asked) if each]

    async def element(self, page: Page, ref: str) -> ElementHandle | None:
        """None if the ref is stale."""
        if not (parts := REF.fullmatch(ref)):
            return None
        for document, read in list(self._read.items()):
            if read.prefix == parts[1]:
                holder = await self.element(page, read.holder) if read.holder else None
                frame = await holder.content_frame() if holder else None
                if read.holder and not frame:
                    return None
                path = await self._ask(document, "pathTo", int(parts[2]))
                for _ in range(_ATTEMPTS if path else 0):
                    found = await (frame or page).evaluate_handle(_AT_PATH, path)
                    # If the page has moved it meanwhile, that may be another element.
                    used, path = path, await self._ask(document, "pathTo", int(parts[2]))
                    if path in (used, None):
                        return found.as_element() if path else None
        return None

    async def _tree(
        self, frame: str | None, holder: Line | None, typed: Sequence[str], route: Route
    ) -> Tree | None:
        document = next((each for each in self._page.documents[::-1] if each.frame == frame), None)
        path, is_private = route[0] if route else None, bool(holder and holder.is_private)
        answer = document and await self._ask(document, "tree", typed, path, is_private)
        if not document or not answer:
            return None
        if document not in self._read:
            self._read[document] = _Read(f"f{self._count}" if self._count else "")
            self._count += 1
        read, given = self._read[document], json.loads(answer)
        read.holder = holder.ref if holder else None
        lines = [Line(*each, prefix=read.prefix) for each in given["lines"]]  # type: ignore[misc]
        tree = Tree(given["url"], given["title"], lines, [given["secrets"]])

        async def within(line: Line) -> Tree | None:
            with suppress(CdpError):
                inner = await document.frame_in(str(line.portal))
                return await self._tree(inner, line, typed, route[1:])
            return None

        holders = [(at, line) for at, line in enumerate(lines) if line.portal]
        inners = await asyncio.gather(*(within(line) for _, line in holders))
        for (at, line), inner in reversed(list(zip(holders, inners, strict=True))):
            below = inner.lines if inner else [Line(0, "text", text=_UNWATCHED)]
            tree.secrets += inner.secrets if inner else []
            if route[1:]:
                tree.lines = below
                break
            for each in below:
                each.depth += line.depth + 1
            lines[at + 1 : at + 1] = below
        return tree

    async def _ask(self, document: Document, method: str, *arguments: object) -> Any:
        """A document that goes, or an embedded one that hangs, gives None."""
        call = f"(sampler) => {_READER}.{method}(sampler, ...{json.dumps(arguments)})"
        with suppress(CdpError, TimeoutError):
            async with asyncio.timeout(None if document.frame == self._page.target else _FRAME_S):
                return await document.inspect(call)
        return None


async def route_to(element: ElementHandle) -> Route:
    frame = await element.owner_frame()
    outer = await route_to(await frame.frame_element()) if frame and frame.parent_frame else []
    return [*outer, await element.evaluate(_PATH_OF)]
