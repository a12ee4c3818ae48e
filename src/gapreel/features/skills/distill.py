"""One recording's draft, with the replay spec of its browser flow."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from gapreel.features.replay import spec_text, transpile
from gapreel.features.skills.draft import SPEC_FILE, Draft, drafted
from gapreel.features.skills.folders import HOME
from gapreel.features.skills.runs import Run
from gapreel.timeline.model import read_timeline
from gapreel_sdk.errors import GapreelError


def distilled(run: Run, journal: Path, name: str | None) -> tuple[Draft, list[str]]:
    """And what its user should know of it. Blocks."""
    draft = drafted(run, name=name)
    notices = draft.notices
    if run.failure:
        notices.append(f"This may not be a good run: {run.failure}.")
    if any(step.kind == "browser" for step in run.steps):
        timeline, folder = read_timeline(journal), Path(run.header.cwd or journal.parent)
        timeline.header = run.header
        try:
            spec, _ = transpile(timeline, journal, folder, folder)
        except GapreelError as error:
            return draft, [*notices, f"The skill has no replay spec. {error.message}"]
        assets = {SPEC_FILE: HOME.sub("~", spec_text(spec))}
        draft = replace(draft, assets=assets, spec_params=list(spec.params))
        reviews = enumerate((step.review for step in spec.steps), 1)
        notices += [f"Review step {n} of {SPEC_FILE}: {why}" for n, why in reviews if why]
    return draft, notices
