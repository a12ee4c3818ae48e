"""Narration: a script from a reel's steps, a voice to speak it, and the sound track."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.narration.speaker import Voices
    from gapreel.features.narration.speech import Speaker, Speech
else:
    __getattr__ = on_first_use(__name__)
