"""timeline.json, a package's account of its recording, and the page that carries it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import BaseModel

from gapreel.features.reels import Order, plain_line, scenes_of
from gapreel.recording import account
from gapreel.recording.folder import Folder
from gapreel.timeline.cut import Plan
from gapreel.timeline.excerpt import holes_within
from gapreel.timeline.model import Hole, Timeline
from gapreel.window.assets import offline_page
from gapreel_sdk import results as r
from gapreel_sdk.version import __version__

TIMELINE = "timeline.json"
VIDEO = "reel.mp4"


class Range(BaseModel):
    start_ms: int
    end_ms: int


class Git(BaseModel):
    commit: str | None
    dirty: bool | None


class Reel(BaseModel):
    file: str
    sha256: str
    profile: str
    purpose: str
    narrated: bool
    duration_ms: int
    clips: list[r.ReelClip]
    placements: list[r.Placement]
    scenes: list[r.ReelScene] = []
    """Only highlights have them."""
    poster: str | None = None


class Contents(BaseModel):
    """Each field is named here, so that nothing gets in by being added to another model."""

    format: str
    version: int
    gapreel_version: str
    recording_id: str
    label: str
    project: str | None
    agent: str | None
    target: str
    state: str
    outcome: str
    started_at: str
    duration_ms: int
    """Of the range, if there is one."""
    range: Range | None
    git: dict[str, Git]
    health: r.Health
    masking: list[str]
    details: bool
    notices: list[str]
    review: r.Review | None = None
    """With each file's patch. A package of version 1 has none."""
    turn_reviews: list[r.Review] = []
    """Of each turn by itself, unless there is only one, or too many."""
    events: list[r.Event]
    """Even without details, an edit has its `patch`, and a check its `output` and `findings`."""
    reel: Reel | None
    frames: dict[str, list[str]]
    """By step: its picture before, and its picture after."""

    @classmethod
    def read(cls, package: Path) -> Contents:
        return cls.model_validate_json((package / TIMELINE).read_bytes())


def contents_of(
    folder: Folder, part: Timeline, plan: Plan, review: r.Review, order: Order, export: r.Export,
    frames: Mapping[str, list[str]],
) -> Contents:  # fmt: skip
    """Without its events, clips and placements. `part` is the excerpt that the plan covers."""
    header, (start_ms, end_ms) = part.header, plan.window
    holes = (Hole(h.start_ms, h.end_ms, h.reason) for h in account.health(folder, part).missing)
    missing = [r.Missing(**hole._asdict()) for hole in holes_within(holes, plan.window)]
    return Contents(
        format="gapreel-timeline",
        version=2,
        gapreel_version=__version__,
        recording_id=folder.id,
        label=header.label,
        project=header.project,
        agent=part.agent if header.creator == "owner" else header.creator,
        target=header.target,
        state=part.state,
        outcome=account.outcome(part),
        started_at=account.rfc3339(header.started_at),
        duration_ms=part.duration_ms - start_ms,
        range=Range(start_ms=start_ms, end_ms=end_ms) if order.is_range or order.turn else None,
        git={
            moment: Git(commit=seen.commit, dirty=seen.dirty) for moment, seen in part.git.items()
        },
        health=r.Health(complete=not missing, missing=missing),
        masking=part.masking,
        details=order.details,
        notices=export.notices,
        review=review,
        events=[],
        reel=_reel(plan, order, export),
        frames=dict(frames),
    )


def _reel(plan: Plan, order: Order, export: r.Export) -> Reel | None:
    if not export.artifact:
        return None
    return Reel(
        file=VIDEO,
        sha256=export.artifact.sha256,
        profile=order.profile,
        purpose=order.purpose,
        narrated=order.speaker is not None,
        duration_ms=export.artifact.duration_ms,
        clips=[],
        placements=[],
        scenes=scenes_of(plan),
        poster=export.poster_path and Path(export.poster_path).name,
    )


def index_html(
    contents: Contents, link: Callable[[str], str] = str, origin: str | None = None
) -> str:
    """index.html: the window's player, carrying what timeline.json says.

    `link` gives the URL of one of the package's files, and `origin` is where those lead.
    For a package that is served from elsewhere: `index_html(Contents.read(package), sign, origin)`.
    """
    recording = contents.model_dump(mode="json", exclude_unset=True, exclude={"reel", "frames"})
    recording["masking"] = {"modes": contents.masking}
    reels = {}
    if reel := contents.reel:
        recording["reel_ms"] = reel.duration_ms
        reels[reel.profile] = {**reel.model_dump(mode="json"), "url": link(reel.file)}
        reels[reel.profile]["poster"] = reel.poster and link(reel.poster)
    frames = {step: [link(name) for name in names] for step, names in contents.frames.items()}
    carried = {"recording": recording, "reels": reels, "frames": frames}
    return offline_page(plain_line(contents.label), carried, origin)
