"""What a listener who knows nothing of the script hears at each step's time."""

import re

import pytest

from tests.features.narration.listening import RATE, record, samples, stays
from tests.support.voice import voices_folder
from tests.support.whisper import require_whisper, transcribe

STEPS = {
    "Open http://127.0.0.1:8123/welcome": {"open", "welcome", "page"},
    "Search for a yellow umbrella": {"search", "yellow", "umbrella"},
    'Click "Continue shopping"': {"click", "continue", "shopping"},
    "Fill Password with [redacted]": {"password", "hidden", "value"},
    "Confirm the order": {"confirm", "order", "failed"},
}


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.parametrize("purpose", ["evidence", "demo"])
def test_each_steps_words_are_heard_in_its_time_and_in_no_other(fresh, purpose):
    require_whisper()
    owner = fresh.start().client()
    owner.setting_set("narrate.voice_dir", str(voices_folder()))
    recording_id = record(fresh, *STEPS, failed=["Confirm the order"])
    middle = {"from_action": "evt-002", "to_action": "evt-004"}
    clips, expected = [], []
    for profile, ends in [("clips_only", None), ("padded", None), ("clips_only", middle)]:
        export = owner.narrate_timeline(recording_id, profile, purpose, ends, wait_ms=300_000)
        assert export.status == "ready", export.error
        track = samples(export.artifact.path)
        clips += [track[begin * RATE // 1000 : end * RATE // 1000] for begin, end in stays(export)]
        expected += list(STEPS.values())[slice(1, 4) if ends else slice(None)]

    texts = transcribe(clips)
    print(*texts, sep="\n")
    telling = set().union(*STEPS.values())
    heard = [set(re.findall(r"[a-z]+", text.lower())) & telling for text in texts]
    for words, own, text in zip(heard, expected, texts, strict=True):
        assert words and words <= own, text
    # So small a model mishears some words.
    found, spoken = sum(map(len, heard)), sum(map(len, expected))
    print(f"{found} of {spoken} words")
    assert found >= 0.8 * spoken
