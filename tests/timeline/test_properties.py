"""Any journal, whole or damaged, through the reader and on into a cut plan."""

import io
from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapreel.timeline import events as e
from gapreel.timeline.cut import plan_cut
from gapreel.timeline.journal import Damage, read_line_at, read_lines
from gapreel.timeline.model import Action, read_timeline
from gapreel_sdk import GapreelError
from tests.support.staged import header, sealed
from tests.timeline.test_cut import kept, timelines

untimed = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow])

TIME = st.integers(0, 20_000)
ID = st.sampled_from(["evt-001", "evt-002", "evt-003"])
WORDS = st.sampled_from(["", "Step", 'é\n"\\', "\u2028\x00", "🎬" * 40])


def lines(kind, **fields):
    return st.builds(kind, at_ms=TIME, **fields)


SDK, HEX = st.just("sdk"), st.just("1")
LINES = st.lists(
    lines(e.ActionBegan, id=ID, label=WORDS, source=SDK, trace_id=HEX, span_id=HEX, input=WORDS)
    | lines(e.ActionEnded, id=ID, status=st.sampled_from(["ok", "failed"]))
    | lines(e.Marked, id=ID, note=WORDS, severity=st.just("info"), source=SDK)
    | lines(e.Missed, end_ms=TIME, reason=WORDS)
    | lines(e.PictureLost, reason=WORDS)
    | lines(e.PictureBack)
    | lines(e.Closed, interrupted=st.none() | WORDS),
    min_size=1,
    max_size=12,
)


def stored(lines):
    return sealed(*(line.model_dump_json(exclude_none=True).encode() for line in lines))


@untimed
@given(LINES, st.integers(0, 2000), st.integers(0, 300))
def test_zeros_cost_only_the_lines_they_touch_and_never_go_unseen(written, start, length):
    data = stored([header(), *written])
    offset, *sizes = map(len, data.splitlines(keepends=True))
    start = offset + start % sum(sizes)
    end = min(start + length, len(data) - 1)
    file = io.BytesIO(data[:start] + bytes(end - start) + data[end:])
    spared = []
    for line, size in zip(written, sizes, strict=True):
        # A line needs the end of the one before it, too.
        if start == end or end < offset or start >= offset + size:
            spared.append((offset, line))
        offset += size
    read = list(read_lines(file))
    assert [each for each in read if each[1] != Damage()] == spared
    assert (len(read) > len(spared)) == (start < end)
    assert all(read_line_at(file, offset) == line for offset, line in spared)


@untimed
@given(LINES, st.sampled_from(["padded", "clips_only"]))
def test_lines_in_any_order_fold_into_a_timeline_that_can_be_cut(
    tmp_path_factory, written, profile
):
    path = tmp_path_factory.getbasetemp() / "any-order.jsonl"
    path.write_bytes(stored([header(), *written]))
    timeline = read_timeline(path)
    assert len(timeline.steps) == sum(isinstance(x, e.ActionBegan | e.Marked) for x in written)
    assert all(0 <= x.start_ms <= x.end_ms <= timeline.duration_ms for x in timeline.steps)
    assert all(a.start_ms <= b.start_ms for a, b in pairwise(timeline.steps))
    assert all(hole.end_ms <= timeline.duration_ms for hole in timeline.holes)
    assert [placed.step for placed in plan_cut(timeline, profile).placed] == timeline.steps


@untimed
@given(timelines())
def test_no_cut_loses_motion_during_an_action_or_the_last_picture(timeline):
    plan = plan_cut(timeline, "clips_only")
    actions = [step for step in timeline.steps if isinstance(step, Action)]
    for first_ms, last_ms, flicker in timeline.motions:
        for action in () if flicker else actions:
            # A clip may begin on a key frame that is up to 100 ms late.
            start_ms, end_ms = max(first_ms, action.start_ms) + 100, min(last_ms, action.end_ms)
            assert start_ms > end_ms or (kept(plan, start_ms) and kept(plan, end_ms))
    assert all(motion.last_ms < plan.clips[-1].end_ms for motion in timeline.motions)


@untimed
@given(timelines().filter(lambda each: each.steps), st.data())
def test_any_range_stays_inside_its_window_and_begins_with_its_step(timeline, data):
    first, last = (data.draw(st.sampled_from(timeline.steps)) for _ in range(2))
    profile = data.draw(st.sampled_from(["padded", "clips_only"]))
    try:
        plan = plan_cut(timeline, profile, first.id, last.id)
    except GapreelError as refusal:
        assert (refusal.code, last.end_ms <= first.start_ms) == ("invalid_request", True)
        return
    assert (plan.window[0], plan.placed[0].step.id) == (first.start_ms, first.id)
    assert all(plan.window[0] <= c.start_ms <= c.end_ms <= plan.window[1] for c in plan.clips)
    assert all(a.reel_end == b.reel_at and a.end_ms <= b.start_ms for a, b in pairwise(plan.clips))
    assert all(0 <= p.reel_at <= p.reel_end <= plan.reel_length for p in plan.placed)
