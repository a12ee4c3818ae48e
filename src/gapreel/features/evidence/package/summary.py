"""summary.md: the run in a form to paste into a pull request."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gapreel.durations import fine_length
from gapreel.features.evidence.package.contents import Contents, Git
from gapreel.features.reels import clock
from gapreel.features.review import FOR_A_READER, code, folded, grouped, review_md
from gapreel.recording.account import IMPORTED
from gapreel.timeline.cut import Plan
from gapreel.timeline.model import Action, Step, Timeline, witness
from gapreel_sdk.results import Review
from gapreel_sdk.review_wording import count_of

MOST_STEPS = 40
MOST_PROBLEMS = 8
_ROOM = FOR_A_READER._replace(rest_in="`index.html`")
_UNMASKED = "> **Not masked:** any secret that was in view is in the pictures."
_RESULTS = {
    "ok": "ok",
    "failed": "❌ **failed**",
    "unfinished": "⚠️ unfinished",
    "info": "mark",
    "warning": "⚠️ warning",
    "critical": "❌ **critical**",
}


def summary_md(
    contents: Contents, review: Review, part: Timeline, plan: Plan, asides: Collection[str | None]
) -> str:
    """`asides` are the ids of the steps that only looked or took notes."""
    steps = part.steps
    table = "\n".join(_table(contents, steps, plan, asides))
    caveats = ["a part of the run"] * bool(contents.range and not review.turn)
    caveats += ["Damaged recording"] * (contents.outcome == "damaged")
    blocks = [
        [review_md(review, _ROOM, caveats)],
        [f"**Recording:** {code(contents.label)}"],
        _facts(contents, steps),
        [_UNMASKED] if "none" in contents.masking else [],
        _holes(contents),
        _diagnostics(part),
        [folded("Steps", table)] if table else [],
        [_footer(contents, steps)],
    ]
    return "\n\n".join(text for lines in blocks if (text := "\n".join(lines))) + "\n"


def _facts(contents: Contents, steps: Sequence[Step]) -> Iterator[str]:
    counts = Counter(map(_result, steps))
    amiss = [f"{counts[word]:,} {word}" for word in _RESULTS if counts[word] and _is_amiss(word)]
    tally = count_of(len(steps), "step")
    tally += f" ({', '.join(amiss)})" if amiss else ""
    reel = f"a reel of {fine_length(contents.reel.duration_ms)}" if contents.reel else "no pictures"
    who = f" by {code(contents.agent)}" if contents.agent else ""
    yield f"- **Run:** {tally} in {fine_length(contents.duration_ms)}{who}; {reel}"
    if span := contents.range:
        yield f"- **Range:** only {clock(span.start_ms)} to {clock(span.end_ms)} of the recording"
    states = {moment: _tree(git) for moment, git in contents.git.items()}
    start, stop = states.get("start"), states.get("stop")
    if start and start == stop:
        yield f"- **Commit:** {start}, at the start and at the stop"
    else:
        told = [start and f"{start} at the start", stop and f"{stop} at the stop"]
        yield f"- **Commit:** {'; '.join(filter(None, told)) or 'not recorded'}"
    holes = len(contents.health.missing)
    yield f"- **Holes:** {f'{holes:,}, listed below' if holes else 'none'}"


def _tree(git: Git) -> str:
    state = {True: "dirty", False: "clean", None: "not known to be clean"}[git.dirty]
    return f"{code(git.commit[:12]) if git.commit else 'none yet'}, {state}"


def _result(step: Step) -> str:
    return step.status if isinstance(step, Action) else step.severity


def _is_amiss(word: str) -> bool:
    return word not in ("ok", "info")


def _table(
    contents: Contents, steps: Sequence[Step], plan: Plan, asides: Collection[str | None]
) -> Iterator[str]:
    if not steps:
        return
    # Highlights have no time for most steps.
    reel = contents.reel if contents.reel and not contents.reel.scenes else None
    yield f"| {'Reel' if reel else 'Time'} | Step | Result | Took | Source |"
    yield "| --: | --- | --- | --: | --- |"
    rows = grouped(step.id in asides and _result(step) == "ok" for step in steps)
    rows, following = [rows[at] for at in _shown([steps[row[0]] for row in rows])], 0
    ids = {steps[row[0]].id for row in rows}
    placed = {step.id: at for step, at, _ in plan.placed if step.id in ids} if reel else {}
    for row in rows:
        if row[0] > following:
            yield f"| | *{row[0] - following:,} more in `timeline.json`* | | | |"
        following, step = row[-1] + 1, steps[row[0]]
        word, start_ms = _result(step), step.start_ms
        has_ended = isinstance(step, Action) and word != "unfinished"
        label = code(step.label, in_cell=True)
        cells = [
            clock(placed.get(step.id, start_ms)),
            f"*{len(row):,} looks and notes, from* {label}" if len(row) > 1 else label,
            _RESULTS.get(word) or code(word, in_cell=True),
            fine_length(max(steps[at].end_ms for at in row) - start_ms) if has_ended else "",
            witness(step).replace("claimed", "*claimed*"),
        ]
        yield f"| {' | '.join(cells)} |"


def _shown(steps: Sequence[Step]) -> list[int]:
    """The first and last few, then what went wrong, then others from both ends."""

    def rank(position: int) -> tuple[bool, bool, int]:
        step, from_end = steps[position], min(position, len(steps) - 1 - position)
        return from_end >= 3, not _is_amiss(_result(step)), from_end

    return sorted(heapq.nsmallest(MOST_STEPS, range(len(steps)), key=rank))


def _holes(contents: Contents) -> Iterator[str]:
    lines = [
        f"{clock(hole.start_ms)} to {clock(hole.end_ms)}: {code(hole.reason)}"
        for hole in contents.health.missing
    ]
    return _listed("**Not recorded**, in recording time:", lines, "timeline.json")


def _diagnostics(part: Timeline) -> Iterator[str]:
    alike = Counter(
        ": ".join(filter(None, [line.problem, line.message, line.url])) for line in part.diagnostics
    )
    lines = [code(text) + f", {times:,} times" * (times > 1) for text, times in alike.items()]
    return _listed("**Page errors:**", lines, "diagnostics.json")


def _listed(title: str, lines: Sequence[str], file: str) -> Iterator[str]:
    if lines:
        yield f"{title}\n"
        yield from (f"- {line}" for line in lines[:MOST_PROBLEMS])
    if len(lines) > MOST_PROBLEMS:
        yield f"- *{len(lines) - MOST_PROBLEMS:,} more in `{file}`*"


def _footer(contents: Contents, steps: Sequence[Step]) -> str:
    is_brief = contents.reel and contents.reel.scenes
    drawn = contents.reel and contents.reel.purpose == "demo" and not is_brief
    known = "Observed: Gapreel saw it. Claimed: an agent or a script said so."
    if any(witness(step) == "imported" for step in steps):
        known = IMPORTED
    return (
        f"<sub>{known} "
        + ("Captions and a pointer were drawn into the reel. " if drawn else "")
        + ("The reel is highlights, drawn from the record. " if is_brief else "")
        + f"`{contents.recording_id}`, {contents.started_at[:16].replace('T', ' ')} UTC. "
        "Open `index.html` to watch; `gapreel verify` checks the package.</sub>"
    )
