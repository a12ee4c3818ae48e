"""Narration: a script from a reel's steps, a voice to speak it, and the sound track."""

from gapreel.features.narration.speech import Speaker, Speech

__all__ = ["Speaker", "Speech"]
