"""The cut plan when steps must stay in view for given times, as under narration."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.features.reels.titles import subtitles
from gapreel.timeline.cut import CLOSING_MS, SHORTEST_REEL_MS, plan_cut
from tests.timeline.test_cut import timeline, timelines

any_case = settings(deadline=None, max_examples=50)


@st.composite
def cases(draw):
    """The arguments of `plan_cut`, and holds."""
    recording = draw(timelines().filter(lambda each: each.steps))
    ids = [step.id for step in recording.steps]
    first, last = sorted(draw(st.tuples(*[st.integers(0, len(ids) - 1)] * 2)))
    ends = [draw(st.sampled_from([None, ids[position]])) for position in (first, last)]
    profile = draw(st.sampled_from(["clips_only", "padded"]))
    holds = draw(st.dictionaries(st.sampled_from(ids), st.integers(0, 30_000)))
    return (recording, profile, *ends), holds


def stays(plan):
    times = [*(placed.reel_at for placed in plan.placed), plan.reel_length]
    return {p.step.id: b - a for p, (a, b) in zip(plan.placed, pairwise(times), strict=True)}


def played(plan):
    """The stretches of the recording that are shown, whatever freezes divide them."""
    spans = []
    for start_ms, end_ms, *_ in plan.clips:
        joins = spans and spans[-1][1] == start_ms
        spans.append((spans.pop()[0] if joins else start_ms, end_ms))
    return spans


@any_case
@given(cases())
def test_a_step_stays_for_its_hold_and_no_longer_than_that_takes(case):
    asked, holds = case
    held = stays(plan_cut(*asked, holds))
    needed = {key: max(ms, holds.get(key, 0)) for key, ms in stays(plan_cut(*asked)).items()}
    (last, last_ms), (_, needed_ms) = held.popitem(), needed.popitem()
    assert held == needed
    # The last step also fills out the reel and its last clip, which have least lengths.
    assert max(holds.get(last, 0), needed_ms - SHORTEST_REEL_MS) <= last_ms
    assert last_ms <= max(needed_ms, CLOSING_MS)


@any_case
@given(cases())
def test_holds_only_add_freezes_and_each_step_still_begins_on_its_own_moment(case):
    asked, holds = case
    plain, held = plan_cut(*asked), plan_cut(*asked, holds)
    assert (played(held), held.window) == (played(plain), plain.window)
    assert held.clips[0].reel_at == 0
    assert all(clip.reel_end == following.reel_at for clip, following in pairwise(held.clips))

    def moments(plan):
        return [
            next(c.start_ms + min(at - c.reel_at, c.end_ms - c.start_ms) for c in clips)
            for _, at, _ in plan.placed
            for clips in [[c for c in plan.clips if c.reel_at <= at < c.reel_end]]
        ]

    assert moments(held) == moments(plain)


def test_a_subtitle_stays_until_its_line_has_been_spoken():
    steps = timeline(20_000, [(1000, 1100), (9000, 9100)])
    first, _ = subtitles(plan_cut(steps, "padded", holds={"evt-1": 5000}))
    assert (first.reel_at, first.reel_end) == (1000, 6000)


def test_padded_keeps_the_clock_until_a_step_has_to_wait():
    steps = timeline(9000, [(1000, 1100), (4000, 4100), (4500, 4600)])
    plan = plan_cut(steps, "padded", holds={"evt-1": 2000, "evt-2": 2000, "evt-3": 2000})
    assert [placed.reel_at for placed in plan.placed] == [1000, 4000, 6000]
    assert plan.reel_length == 9001 + 1500
