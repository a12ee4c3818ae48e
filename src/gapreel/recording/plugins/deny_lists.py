"""The built-in gate: `capture.deny_tools` and `capture.deny_cwd_prefixes`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gapreel.harnesses.base.events import StepBegan
from gapreel.harnesses.base.folders import files_changed, folders_entered
from gapreel.harnesses.base.harness import every_harness
from gapreel.recording.denied_folders import may_be_inside
from gapreel.recording.plugins.journal_events import ShapedCall
from gapreel.timeline.tool_call import OWN_PREFIXES
from gapreel_sdk.plugins import Event
from gapreel_sdk.settings import DENY_CWD_PREFIXES, DENY_TOOLS

_PUNCTUATION = re.compile(r"(?:_|[^\w*?\[\]])+")


@dataclass(frozen=True)
class DenyLists:
    tools: Sequence[str] = ()
    folders: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.tools or self.folders)

    def denies_folder(self, cwd: str) -> bool:
        return any(may_be_inside(cwd, folder) for folder in self.folders)

    def setting_against(self, event: Event) -> str | None:
        """The name of the setting that denies it, if one does."""
        if self.tools and any(_fits(name, each) for name in _names(event) for each in self.tools):
            return DENY_TOOLS.name
        if self.folders and any(map(self.denies_folder, _places(event))):
            return DENY_CWD_PREFIXES.name
        return None


def _names(event: Event) -> set[str]:
    """All that the tool of a call or of a mark is known by."""
    if not event.tool or event.kind == "result":
        return set()
    names = {event.tool, *(event.tool.removeprefix(prefix) for prefix in OWN_PREFIXES)}
    if isinstance(event, ShapedCall) and event.alias:
        names.add(event.alias)
    if event.source == "browser":
        names.update(prefix + event.tool for prefix in OWN_PREFIXES)
    synonyms = (same for each in every_harness().values() for same in each.synonyms)
    return names.union(*(same for same in synonyms if same & names))


def _places(event: Event) -> Iterator[str]:
    """A changed file keeps its name, and the work tree withholds what a denied one holds."""
    if isinstance(event, ShapedCall) and event.kind == "call" and event.tool:
        step = StepBegan("", "", event.tool, event.input, cwd=event.cwd or "", shape=event.shape)
        yield from folders_entered(step)
        yield from folders_entered(step, scripts=True)
        yield from files_changed(step)
    elif event.cwd is not None and event.kind != "change":
        yield event.cwd


def _fits(name: str, pattern: str) -> bool:
    """An agent may have _ for the punctuation in a server's name, or not tell where that ends."""
    plain_name, plain_pattern = (_PUNCTUATION.sub("_", each) for each in (name, pattern))
    return fnmatchcase(name, pattern) or fnmatchcase(plain_name, plain_pattern)
