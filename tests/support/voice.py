"""Piper's default voice, fetched as the product fetches it: `python -m tests.support.voice`."""

import asyncio
from importlib.util import find_spec

from gapreel.features.narration.download import download
from gapreel.features.narration.local import DEFAULT_VOICE
from tests.support.agents import agents_folder
from tests.support.components import require

MODEL = agents_folder().with_name("voices") / f"{DEFAULT_VOICE}.onnx"


def voices_folder():
    require(find_spec("piper"), "Piper", "pip install -e '.[voice]'")
    require(MODEL.exists(), "The voice", "python -m tests.support.voice")
    return MODEL.parent


if __name__ == "__main__" and not MODEL.exists():
    asyncio.run(download(MODEL))
