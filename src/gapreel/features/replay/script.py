"""A spec's steps as they are to be played: with their parameters, and on the right site."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from gapreel.browser.acts.pages import full_url
from gapreel.features.replay.miss import Miss
from gapreel.features.replay.spec import model as m

_MAY_BE_BLANK = (m.Fill, m.Select, m.Dialog)


@dataclass
class Script:
    steps: list[m.Step]
    private: set[int]
    """The steps that hold a secret."""
    secrets: set[str]


def script_of(spec: m.Spec, base_url: str | None, values: Mapping[str, str]) -> Script:
    """Each parameter has a value. It raises before anything is done, if any step cannot be."""
    script = Script([], set(), set())
    for index, step in enumerate(spec.steps):
        changes: dict[str, str | list[str]] = {}
        if name := getattr(step, "param", None):
            value = values[name]
            # A check for no text at all would pass on any page.
            is_blank = not (value if isinstance(step, m.Press) else value.strip())
            if is_blank and not isinstance(step, _MAY_BE_BLANK):
                found = f"The value of {name} is blank, and `{step.do}` needs one."
                raise Miss("invalid_request", f"a value for {name}", found, index)
            given = m.EXCLUSIVE[type(step)][0]
            changes[given] = [value] if isinstance(step, m.Select) else value
            if spec.params[name].default is None:
                script.private.add(index)
                script.secrets.add(value)
        if url := changes.get("url") or getattr(step, "url", None):
            changes["url"] = placed = _rebased(str(url), spec.base_url, base_url)
            if placed.startswith("/"):
                if not (base := base_url or spec.base_url):
                    found = "The spec has no base_url, and none was given."
                    raise Miss("invalid_request", "a site for the step's path", found, index)
                placed = base.rstrip("/") + placed
            changes["url"] = full_url(placed)
            if index in script.private:
                script.secrets.add(full_url(placed))
        if pattern := getattr(step, "url_pattern", None):
            changes["url_pattern"] = _rebased(pattern, spec.base_url, base_url)
            if base_url and pattern.startswith("/"):
                old, new = (urlsplit(each).path for each in (spec.base_url or "", base_url))
                changes["url_pattern"] = _moved(pattern, old, new)
        script.steps.append(step.model_copy(update=changes))
    script.secrets.discard("")
    return script


def _rebased(url: str, old: str | None, new: str | None) -> str:
    """A whole URL on the spec's own site moves with it, lest a test of staging touch production."""
    if not (old and new):
        return url
    return _moved(url, full_url(old), full_url(new))


def _moved(url: str, old: str, new: str) -> str:
    old, new = old.rstrip("/"), new.rstrip("/")
    rest = url.removeprefix(old)
    return new + rest if url.startswith(old) and rest[:1] in "/?#" else url
