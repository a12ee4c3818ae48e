"""One recorded act as one step. What the recording does not hold becomes a parameter."""

from __future__ import annotations

import os
import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import Any

from gapreel.features.replay.spec import model as m
from gapreel.timeline import events as e
from gapreel.timeline.scrub import REDACTED
from gapreel_sdk import arguments as a

_LOST = re.compile(rf"{re.escape(REDACTED)}| … \[[\d,]+ characters left out\] … ")
_SITE = re.compile(r"(?i)(https?://)(?:[^/?#]*@)?([^/?#]+)")
_KINDS = {"tab_new": "new_tab", "tab_close": "close_tab", "wait_for_request": "expect_request"}
_USUAL_TIMEOUTS = {
    "expect": a.BrowserExpect.timeout_ms,
    "expect_request": a.BrowserWaitForRequest.timeout_ms,
}


def kind_of(act: e.BrowserAct) -> str:
    name = act.operation.removeprefix("browser_")
    return _KINDS.get(name, name)


def origin_of(url: str) -> str | None:
    found = _SITE.match(url)
    return found and (found[1] + found[2]).lower()


class StepMaker:
    def __init__(self, folder: Path, root: Path) -> None:
        """The spec will lie in `folder`, in a project that reaches as far as `root`."""
        self.base_url: str | None = None
        self.params: dict[str, m.Param] = {}
        self._folder, self._root = folder, root
        self._stored: dict[str, str] = {}

    def make(self, kind: str, act: e.BrowserAct, doubts: list[str]) -> m.Step:
        """It adds to `doubts` what could not be carried over."""
        model = m.KINDS[kind]
        given: dict[str, Any] = {k: v for k, v in act.arguments.items() if k in model.model_fields}
        if given.get("timeout_ms", 0) <= _USUAL_TIMEOUTS.get(kind, 0):
            given.pop("timeout_ms", None)
        if act.element and "element" in model.model_fields:
            given["element"] = _element(act.element, doubts)
        if url := given.get("url"):
            site = origin_of(url)
            if site and not _LOST.search(site):
                self.base_url = self.base_url or site
            given["url"] = url if _LOST.search(url) else self._relative(url)
        if pattern := given.get("url_pattern"):
            given["url_pattern"] = self._relative(_LOST.sub("*", pattern))
            if _LOST.search(pattern):
                doubts.append("A secret in the pattern was replaced by *.")
        if kind == "dialog" and act.dialog and not _LOST.search(act.dialog.message):
            given["message"] = act.dialog.message.strip() or None
        if kind == "upload":
            given["paths"] = [self._path(Path(each), doubts) for each in given["paths"]]
        if kind == "click" and given.get("checked") is not None:
            given |= {"button": "left", "double": False}
        if any(_LOST.search(each) for each in given.get("patterns", ())):
            given["patterns"] = [_LOST.sub(".*", each) for each in given["patterns"]]
            doubts.append("A secret in a pattern was replaced by .*.")
        if main := next(iter(m.EXCLUSIVE.get(model, ())), None):
            if secret := act.arguments.get("secret"):
                given["param"] = self._stored_secret(str(secret))
            elif act.withheld or _LOST.search(str(given.get(main))):
                given["param"] = self._unknown(main, given.pop(main, None), act, doubts)
        step: m.Step = model.model_validate(given)  # type: ignore[assignment]
        return step

    def _relative(self, url: str) -> str:
        found = _SITE.match(url)
        if not found or found[0].lower() != self.base_url:
            return url
        rest = url[found.end() :]
        return url if rest.startswith("//") else "/" + rest.removeprefix("/")

    def _path(self, path: Path, doubts: list[str]) -> str:
        if path.is_relative_to(self._root) and self._folder.is_relative_to(self._root):
            return Path(os.path.relpath(path, self._folder)).as_posix()
        if path.is_relative_to(self._folder):
            return path.relative_to(self._folder).as_posix()
        doubts.append(f"{path.name} lies outside the project. Put a copy beside the spec.")
        return str(path)

    def _stored_secret(self, name: str) -> str:
        if name not in self._stored:
            self._stored[name] = self._declare(_slug(name) or "secret", f"The secret {name}.")
        return self._stored[name]

    def _unknown(self, field: str, left: object, act: e.BrowserAct, doubts: list[str]) -> str:
        """Each gets a name of its own, as nothing says whether two were the same."""
        found = act.element
        title = found and (found.name or found.label)
        if found:
            words = (title, found.test_id, "password" * (found.type == "password"))
            name = next(filter(None, (_slug(_LOST.sub("", each or "")) for each in words)), field)
            about = f"For “{title}”." if title else f"For {found.css}."
        elif act.dialog and kind_of(act) == "dialog":
            name, about = "answer", f"The answer to “{act.dialog.message[:200]}”."
        else:
            name, about = field, f"The whole {field}" + (f", once {left}"[:300] if left else ".")
            doubts.append(f"The {field} held a secret, so all of it is a parameter.")
        if name in self.params:
            doubts.append(f"If the value is that of {name}, use that parameter here too.")
        return self._declare(name, about)

    def _declare(self, wanted: str, about: str) -> str:
        names = (wanted if n == 1 else f"{wanted}_{n}" for n in count(1))
        name = next(name for name in names if name not in self.params)
        self.params[name] = m.Param(about=about)
        return name


def _element(found: e.Locators, doubts: list[str]) -> m.Element:
    selector: str | None = found.css
    text = found.name if found.role else found.label or found.text
    nth, near = found.nth, None if _LOST.search(found.near or "") else found.near
    if _LOST.search(found.css):
        selector = None
    if _LOST.search(text or ""):
        text = nth = near = None
    frames = [frame.css for frame in found.frames]
    if any(map(_LOST.search, frames)):
        frames = ["iframe" if _LOST.search(frame) else frame for frame in frames]
        doubts.append("A frame's selector held a secret. Give it another.")
    return m.Element(
        selector=selector,
        role=found.role,
        text=text,
        nth=nth,
        near=near,
        tag=found.tag,
        rect=found.box,
        frames=frames,
    )


def _slug(words: str) -> str:
    letters = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall(r"[a-z0-9]+", letters)).lstrip("0123456789_")[:40].rstrip("_")
