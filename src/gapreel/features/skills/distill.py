"""One recording's skill: its draft, and that draft once an agent or a person has rewritten it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from gapreel.features.replay import spec_text, transpile
from gapreel.features.skills.document import ASSET, SKILL_FILE, Document, Provenance
from gapreel.features.skills.draft import SPEC_FILE, Draft, drafted, warned
from gapreel.features.skills.folders import HOME
from gapreel.features.skills.runs import Run
from gapreel.recording.account import FROM_FILE
from gapreel.timeline.model import read_timeline
from gapreel_sdk.errors import GapreelError


def distilled(run: Run, journal: Path, name: str | None) -> tuple[Draft, list[str]]:
    """And what its user should know of it. Blocks."""
    draft = drafted(run, name)
    notices = [run.warning] * bool(run.warning)
    if run.header.from_file:
        notices.append(f"{FROM_FILE} Read each command before an agent does.")
    acts = [step for step in run.steps if step.kind == "browser"]
    # A flow that also met the page before it was mended would not replay.
    if acts and all(step in draft.steps for step in acts):
        timeline, folder = read_timeline(journal), Path(run.header.cwd or journal.parent)
        timeline.header = run.header
        try:
            spec, _ = transpile(timeline, journal, folder, folder)
        except GapreelError as error:
            return draft, [*notices, f"The skill has no replay spec. {error.message}"]
        assets = {SPEC_FILE: HOME.sub("~", spec_text(spec))}
        inputs = [f"For the browser flow, set `GAPREEL_PARAM_{x.upper()}`." for x in spec.params]
        draft = replace(draft, assets=assets, inputs=inputs)
        reviews = enumerate((step.review for step in spec.steps), 1)
        notices += [f"Review step {n} of {SPEC_FILE}: {why}" for n, why in reviews if why]
    return draft, notices


def refined(
    document: Document, name: str | None, run: Run, journal: Path, recordings: tuple[str, ...]
) -> dict[str, str]:
    """Its files: the text, under Gapreel's own provenance, and the assets that it names. Blocks."""
    if not document.body.strip():
        message = f"{SKILL_FILE} has nothing after its front matter."
        raise GapreelError("invalid_request", message, "Begin from the draft.")
    named = dict.fromkeys(ASSET.findall(document.body))
    assets = distilled(run, journal, None)[0].files if named else {}
    if lacking := [path for path in named if path not in assets]:
        raise GapreelError(
            "invalid_request",
            f"{SKILL_FILE} names {lacking[0]}, which the draft of that recording does not have.",
            "Name the recording that the draft came from, or put that file's text in its place.",
        )
    provenance = replace(Provenance.of("refined", run), recordings=recordings)
    document = replace(document, name=name or document.name, provenance=provenance)
    return {SKILL_FILE: warned(document, run).text, **{path: assets[path] for path in named}}
