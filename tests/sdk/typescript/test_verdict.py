"""Python and TypeScript must give the same verdict, to the last bit, on the same reports."""

import json
import random
from collections import Counter

from gapreel_sdk.cdp.document import Document
from gapreel_sdk.cdp.verdict import Screen, judge, locate
from tests.sdk.typescript.project import run

CASES = 2000
BEGAN = 1_700_000_000_000


def wander(rng, places, new):
    """The next state's places, in the sampler's order: some stay, move, go or come."""
    after = {}
    for name in "123":
        if name in places and rng.random() < 0.93:
            x, y = rng.choice([(0, 0), (0, 0), (0, rng.randint(-90, 90)), (rng.randint(-9, 9), 5)])
            left, top, right, bottom, *scales = places[name]
            after[name] = [left + x, top + y, right + x + rng.choice([0, 0, 0, 7]), bottom + y]
            after[name] += scales if rng.random() < 0.95 else [0] * len(scales)
        elif new and rng.random() < 0.25:
            after[name] = new(rng)
    return after


def box(rng):
    left, top = rng.randint(-60, 660), rng.randint(-60, 420)
    return [left, top, left + rng.randint(1, 300), top + rng.randint(1, 200)]


def portal(rng):
    return box(rng) + rng.choice([[1, 1], [1, 1], [0.7, 1.25], [0, 0]])


def document(rng, at, frame, frames):
    """What one document says, and when it is over. Round times land on the rules' very edges."""
    from_birth, has_fields = rng.random() < 0.8, rng.random() < 0.7
    has_portals = frame.count("/") < 2 and rng.random() < 0.5
    began, reports, boxes, portals = at, [], {}, {}
    for _ in range(rng.choice([0, 1, 2, 5, 8, 12])):
        since = at + rng.choice([0, 0, 0, 50, 400])
        at = since + rng.choice([10, 10, 20, 20, 50, 80, 150, 160])
        boxes = wander(rng, boxes, has_fields and box)
        portals = wander(rng, portals, has_portals and portal)
        reports.append(
            {
                "type": "sample",
                "since": since,
                "at": at,
                "fromBirth": from_birth,
                "boxes": boxes,
                "portals": portals,
                "width": rng.choice([640] * 60 + [610, 609, 642, 643, 426, 0]),
                "height": rng.choice([400] * 60 + [385, 266, 900]),
                "ratio": rng.choice([1] * 30 + [1.5, 1.5, 2]),
                "ghosts": rng.random() < 0.02,
                "unswept": rng.random() < 0.1,
                "scroll": rng.choice([0] * 12 + [3, 4, 200, None]),
            }
        )
        if rng.random() < 0.2:
            reports[-1] |= {"early": since - rng.choice([20, 50, 300]), "lost": rng.random() < 0.2}
        if rng.random() < 0.25:
            asked = at - rng.choice([41, 50, 70, 70, 100, 110, 300, 4850, 5000, 6000])
            for until in rng.choice([[at], [at], [at - 10, at]]):
                reports.append({"type": "stall", "since": asked, "at": until})
    for kind in ("painted", "painted", "parsed", "left"):
        if rng.random() < 0.4:
            at = began + rng.randrange(0, 700, 10)
            reports.append({"type": kind, "at": at, "blank": at % 20 == 0})
    inner = {}
    for name in sorted({name for report in reports for name in report.get("portals", ())}):
        if (chance := rng.random()) < 0.75:
            inner[name] = f"{frame}@{began}/{name}"
            fill(rng, began, inner[name], frames)
        elif chance < 0.9:
            inner[name] = None

    def sometimes():
        return began + rng.randrange(0, 900, 10) if rng.random() < 0.1 else None

    return at, {
        "reports": reports,
        "confirmed": at + rng.choice([-50, 0, 140, 150, 300, 5000, 5000]),
        "swept": rng.random() < 0.85,
        "revealed": sometimes(),
        "forgotten": sometimes(),
        "frames": inner,
    }


def fill(rng, at, frame, frames):
    frames[frame] = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, told = document(rng, at, frame, frames)
        frames[frame].append(told)
        at += 10
    return at


def case(seed):
    rng, frames = random.Random(seed), {}
    ended = fill(rng, BEGAN, "top", frames)
    times = [rng.randrange(BEGAN - 100, ended + 400, 10) for _ in range(12)]
    return {
        "frames": frames,
        "screen": [640, rng.choice([400, 400.5]), [[1, 1], [1.5, rng.choice([1, 1.5])]]],
        "times": [
            (
                at + rng.choice([0, 0, rng.random()]),
                rng.choice([0] * 8 + [3, 100.5]),
                rng.choice([0] * 8 + [90, 400.5]),
            )
            for at in times
        ],
        "box": box(rng),
    }


def history_of(frame, told):
    document = Document(None, 0, frame, "test")
    history = document.history
    for report in told["reports"]:
        document.hear(report)
    history.confirmed, history.frames = told["confirmed"], told["frames"]
    if told["swept"]:
        history.unswept = False
    if told["revealed"]:
        history.trusted_from = told["revealed"]
    if told["forgotten"]:
        history.forget_before(told["forgotten"])
    return history


def pythons_answer(case):
    width, height, zooms = case["screen"]
    screen = Screen(width, height, dict(zooms))
    documents = {
        frame: [history_of(frame, each) for each in told] for frame, told in case["frames"].items()
    }
    verdicts = (
        judge(documents, "top", at, screen._replace(scroll=scroll), age)
        for at, scroll, age in case["times"]
    )
    answer = {
        "verdicts": [verdict and verdict._asdict() for verdict in verdicts],
        "places": [locate(documents, "top", frame, case["box"], screen) for frame in documents],
    }
    return json.loads(json.dumps(answer))


def outcome(verdict):
    if verdict is None:
        return "withheld"
    if verdict["blind"]:
        return "blind"
    return ("boxed" if verdict["boxes"] else "clear") + ("" if verdict["settled"] else " in motion")


def test_both_recorders_judge_random_histories_alike(project):
    cases = [case(seed) for seed in range(CASES)]
    done = run(project.node, "judge.mjs", input=json.dumps(cases), cwd=project.path)
    outcomes = Counter()
    for seed, (asked, answer) in enumerate(zip(cases, json.loads(done.stdout), strict=True)):
        assert answer == pythons_answer(asked), f"seed {seed}"
        outcomes.update(map(outcome, answer["verdicts"]))
    print(outcomes)
    for kind in ("withheld", "blind", "boxed", "boxed in motion", "clear"):
        assert outcomes[kind] >= 500, outcomes
