import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel.features.narration.script import MOST_LINES, script_for
from gapreel.features.narration.wording import MOST_CHARACTERS, said
from gapreel.timeline.cut import plan_cut
from tests.support.refusals import refused
from tests.timeline.test_cut import timeline


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ('Click "Add to cart"', "Click Add to cart"),
        ("Shell: cd /app && CI=1 python -m pytest -q tests/", "Run pytest"),
        ("Shell: /bin/bash -lc 'npm run build | tail'", "Run npm run build"),
        ("Edit: src/shop/cart.py", "Edit cart dot py"),
        ("Open C:\\Users\\ada\\b.txt", "Open b dot txt"),
        ("Open http://127.0.0.1:8123/checkout?x=1", "Open the checkout page"),
        ("Go to https://ada:pw@www.example.com/a?token=1", "Go to example dot com"),
        ("Email ada@example.com", "Email ada at example dot com"),
        ("Fill Password with [redacted]", "Fill Password with a hidden value"),
        ("Commit 3fa9c1d22 pushed", "Commit pushed"),
        ("Step 3/5", "Step 3 of 5"),
        ("Answer Yes/No by 12/25/2026", "Answer Yes No by 12 25 2026"),
        ("Set the offset to -5", "Set the offset to minus 5"),
        ("Total < 1,299.50 €", "Total less than 1,299.50 €"),
        ("<speak>Hi</speak> [[there]]", "Hi there"),
        ("\ufeff🎉 Café  done!\r\n", "Café done"),
        ("添加到购物车", ""),
    ],
)
def test_a_label_is_said_as_a_person_would(label, words):
    assert said(label, latin_only=True) == words


def test_other_scripts_are_kept_for_a_voice_that_may_know_them():
    assert said("添加到购物车 🎉") == "添加到购物车"


PIECES = [
    "Shell: ",
    "Edit: ",
    "[[",
    "<a>",
    "://",
    "word " * 9,
    *" \n\0\x1b\\/&<>[]:@.-=5é加＜\ud800",
]


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_label_reaches_a_voice_as_markup_or_at_length(label):
    words = said(label)
    assert len(words) <= MOST_CHARACTERS
    assert not re.search(r"[\[\]<>&\\\x00-\x1f]", words)


def script(*changes):
    recording = timeline(900_000, [(n * 100, n * 100 + 50) for n in range(len(changes))])
    pairs = zip(recording.steps, changes, strict=True)
    steps = [replace(step, **{"status": "ok"} | change) for step, change in pairs]
    return script_for(plan_cut(replace(recording, steps=steps), "clips_only"))


def test_a_repeated_step_is_said_once_but_a_failure_every_time():
    failed = {"status": "failed"}
    assert script({}, {}, failed, failed, {"label": "🎉"}).lines == [
        ("evt-1", "Step."),
        ("evt-3", "Step. That failed."),
        ("evt-4", "Step. That failed."),
        ("evt-5", "Next step."),
    ]


def test_too_long_a_script_is_refused():
    steps = [{"label": f"Step {n}"} for n in range(MOST_LINES + 1)]
    script(*steps[1:]).require_short()
    refused("too_large", script(*steps).require_short)
