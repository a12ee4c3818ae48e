"""Reviews of every shape, and the plans that are made of them."""

from hypothesis import strategies as st

from gapreel.features.reels.highlights.verdict import FLAG_NAMES
from gapreel.timeline.model import Hole, read_timeline
from gapreel_sdk import results as r
from tests.review.journals import FAIL, PASS, Written

AWKWARD = [
    "修正购物车的总价", "תקן את הסכום בעגלה", "أصلح المجموع", "👩‍👩‍👧", "✅", "[redacted]",
    "e\u0301" * 9,
    "\x1b[32m", "\x00\x07", "\u202e", "\n", "\t", "x" * 300, "**", "`", "“", "”", "/", "::", ". ",
]  # fmt: skip
_WORDS = ["the", "basket", "shipping", "is", "free", "total(items)", "test_cart.py", "return"]
texts = st.lists(st.sampled_from(_WORDS * 6 + AWKWARD), max_size=45).map(" ".join)
_names = st.lists(st.sampled_from(_WORDS * 3 + AWKWARD), max_size=12).map(
    lambda words: " ".join(["named", *words])
)
_counts = st.none() | st.sampled_from([0, 1, 7, 123_456])
_lines = st.lists(
    st.tuples(st.sampled_from(["+", "-", " ", "@@ -7 +123456 @@"]), texts), max_size=14
)

_files = st.builds(
    r.ChangedFile,
    path=st.builds("{}/{}".format, _names, st.sampled_from(["a.py", "a.test.js", "a.md", "a"])),
    status=st.sampled_from(["added", "modified", "deleted", "renamed"]),
    added=st.sampled_from([0, 3, 50_000]),
    removed=st.sampled_from([0, 1, 50_000]),
    patch=st.none() | _lines.map(lambda lines: "\n".join(map("".join, lines))),
    withheld=st.sampled_from([None, None, "secrets", "binary", "too_large"]),
)
_checks = st.builds(
    r.Check,
    action_id=st.sampled_from(["evt-001", "evt-002", "evt-004", "evt-999"]),
    command=_names,
    kind=st.sampled_from(["test", "lint", "browser"]),
    result=st.sampled_from(["passed", "failed", "unknown"]),
    passed=_counts,
    failed=_counts,
    skipped=_counts,
    current=st.booleans(),
    run_by=st.sampled_from(["agent", "gapreel"]),
    summary=st.none() | texts,
    failing=st.lists(_names, max_size=5),
)
KINDS = [kind for kind in FLAG_NAMES if kind != "head_differs"]
"""Those of any reel. Only a pull request's has the other, and it may always last 30 s."""
_flags = st.builds(r.Flag, kind=st.sampled_from(KINDS), message=_names)
_turns = st.builds(r.Turn, turn=st.integers(1, 999), asked=texts, verdict=st.just("passed"))
reviews = st.builds(
    r.Review,
    recording_id=st.just("rec_1"),
    verdict=st.sampled_from(["passed", "doubtful", "unchecked", "incomplete", "failed"]),
    reason=texts,
    asked=st.none() | texts,
    answer=st.none() | texts,
    changes=st.builds(
        r.Changes,
        basis=st.sampled_from(["git", "tools"]),
        files=st.lists(_files, max_size=10, unique_by=lambda file: file.path),
    ),
    checks=st.lists(_checks, max_size=7),
    flags=st.lists(_flags, max_size=20),
    turns=st.lists(_turns, min_size=1, max_size=5),
    usage=st.none(),
)
holes = st.lists(st.builds(Hole, st.just(5), st.just(9), _names), max_size=12)
seconds = st.sampled_from([10, 10, 30, 30, 300]) | st.integers(10, 300)


def small_run(folder):
    """Red, an edit, green, and forty looks."""
    run = Written(folder).shell("pytest", FAIL, 1).shell("make").edit().shell("pytest", PASS)
    for number in range(40):
        run.shell(f"cat src/part_{number // 4}.py" if number % 2 else f"rg word{number}")
    run.close()
    return read_timeline(run.path)
