"""Taking this machine's folders out of the words that a package carries to others."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from gapreel.recording.folder import Folder
from gapreel.timeline.events import Header
from gapreel.timeline.model import Timeline
from gapreel_sdk.results import Review

# Not in the middle of another path or a URL; but after `-I`, a `\n` inside quoted JSON,
# the `-` of a diff's removed line, or a shell's `:-`.
_START = r"(?:(?<![\w.-])|(?<=\\[nrt])|(?<=\s-[A-Za-z])|(?<=^-)|(?<=:-))"
_END = r"(?![\w-]|\.\w)"
_SHORTENED = "Paths of folders were shortened in the diff, so it differs from the real files there."


class Places:
    """The working folder becomes `.`, the home folder `~`, and the data folder its variable."""

    def __init__(self, folder: Folder, header: Header) -> None:
        short = {str(folder.path.parent.parent): "$GAPREEL_HOME", header.cwd or "": "."}
        # A folder such as /app could as well be a URL's path, and names nobody.
        short = {place: name for place, name in short.items() if len(PurePath(place).parts) > 2}
        if (home := Path("~").expanduser()).name:
            short[str(home)] = "~"
        quoted = {
            json.dumps(place, ensure_ascii=False)[1:-1]: name for place, name in short.items()
        }
        # Text that was shortened may end in the middle of one.
        cut = {f"{place[:end]}…": "…" for place in short for end in range(2, len(place))}
        self._short = short | quoted | cut
        either = "|".join(map(re.escape, sorted(self._short, key=len, reverse=True))) or "(?!)"
        self._place = re.compile(f"{_START}(?:{either}){_END}", re.MULTILINE)
        # Few texts name one, and a pattern that begins by looking behind is tried at every letter.
        self._names_one = re.compile(either).search

    def out_of(self, timeline: Timeline) -> Timeline:
        header, shorten = timeline.header, self._shorten
        names = {"label": header.label, "project": header.project}
        return replace(
            timeline,
            header=header.model_copy(update=self.out_of_value(names)),
            steps=[
                replace(step, label=shorten(step.label)) if self._names_one(step.label) else step
                for step in timeline.steps
            ],
            views=[
                line.model_copy(update={"title": shorten(line.title)}) for line in timeline.views
            ],
            hide=self.out_of_value,
            holes=[hole._replace(reason=shorten(hole.reason)) for hole in timeline.holes],
            diagnostics=[
                line.model_copy(
                    update=self.out_of_value({"message": line.message, "url": line.url})
                )
                for line in timeline.diagnostics
            ],
        )

    def out_of_review(self, review: Review) -> Review:
        short = Review.model_validate(self.out_of_value(review.model_dump()))
        files = zip(review.changes.files, short.changes.files, strict=True)
        if any(real.patch != shown.patch for real, shown in files):
            short.changes.notices.append(_SHORTENED)
        return short

    def out_of_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._shorten(key): self.out_of_value(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.out_of_value(each) for each in value]
        return self._shorten(value) if isinstance(value, str) else value

    def _shorten(self, text: str) -> str:
        if not self._names_one(text):
            return text
        return self._place.sub(lambda found: self._short[found[0]], text)
