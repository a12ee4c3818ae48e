"""`gapreel rec redact`."""

from __future__ import annotations

from gapreel.cli.door import Data, Door, printable, verb
from gapreel.cli.secret_input import read_secret
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of


@verb("rec redact", takes_extra_words=True)
def redact(door: Door, *, recording_id: str) -> None:
    """Remove a value from a recording for good. It is asked for, or read from stdin."""
    if door.extra_words:  # The usual refusal would print them.
        raise GapreelError(
            "invalid_request",
            "The value cannot be an argument, since other programs can see those.",
            "Leave it out to be asked for it, and clear it from your shell's history.",
        )
    door.answer(door.call("rec_redact", recording_id=recording_id, value=read_secret()), _redacted)


def _redacted(data: Data) -> None:
    recording_id, exports = data["recording_id"], len(data["deleted_exports"])
    if data["found"]:
        print(f"Removed the value from the text of {recording_id}.")
    else:
        print(f"The text of {recording_id} does not hold the value.")
    if exports:
        print(f"Deleted {count_of(exports, 'stored export')}.")
    for path in data["cleaned_files"]:
        print(f"Cleaned {printable(path)}.")
    if data["uncleaned_video"] or data["uncleaned_stills"]:
        print("\nThese pictures could not be cleaned, and show the value if it was in view:")
        for each in data["uncleaned_video"]:
            times = f"from {length(each['start_ms'])} to {length(each['end_ms'])}"
            print(f"  video of the {each['target'].replace('_', ' ')}, {times}")
        for each in data["uncleaned_stills"]:
            print(f"  still at {length(each['at_ms'])}, {printable(each['path'])}")
        print(f"If they do, run `gapreel rec delete {recording_id}`.")
    if data["remaining"]:
        print("\nThe value may remain here:")
    for each in data["remaining"]:
        print(printable(f"  {each['kind']} {each['name']}: {each['next']}"))
