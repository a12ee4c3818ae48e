"""The free, local voice: Piper, in a process of its own.

Piper is under the GPL and takes hundreds of megabytes, so the daemon never imports it.
"""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from gapreel.features.narration.engine import LONGEST_LINE_MS, Quote
from gapreel.media.sound import read_speech
from gapreel.processes.worker import Worker, WorkerFailed
from gapreel.setup.extras import how_to_install
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import VOICE_DIR

DEFAULT_VOICE = "en_US-ljspeech-medium"

_SPEAK = f"{__package__}.piper_worker:speak"
_ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"}
_LINE_S = 180
_SELF_CONTAINED = ("espeak", "text")
"""Piper's other ways to find phonemes need more packages, and some fetch models as they run."""


def voice_named(name: str) -> str:
    return name.removesuffix(".onnx") or DEFAULT_VOICE


def model_path(home: Home, voice: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,99}", voice):
        raise GapreelError(
            "invalid_request",
            f"{voice[:100]!r} is not the name of a voice.",
            f"Give a name such as {DEFAULT_VOICE}; its folder goes in `narrate.voice_dir`.",
        )
    chosen = VOICE_DIR.read(home)
    return (home.path / Path(chosen).expanduser() if chosen else home.voices) / f"{voice}.onnx"


def config_path(model: Path) -> Path:
    return model.with_suffix(".onnx.json")


class Piper:
    kind = "piper"

    def __init__(self, home: Home, voice: str) -> None:
        self.voice = voice_named(voice)
        self.latin_only = self.voice.startswith("en_")
        self._model = model_path(home, self.voice)
        self.identity: list[object] = [self.kind, self.voice]
        with suppress(OSError):
            self.identity.append(self._model.stat().st_mtime_ns)

    def quote(self, recording_id: str, texts: Sequence[str]) -> Quote:
        return Quote()

    def require_ready(self, recording_id: str = "", texts: Sequence[str] = ()) -> None:
        if not find_spec("piper"):
            raise GapreelError(
                "not_installed",
                "The local voice needs Piper, which is not installed.",
                how_to_install("voice"),
            )
        if not (self._model.is_file() and config_path(self._model).is_file()):
            raise GapreelError(
                "not_installed",
                f"The voice {self.voice} is not in {self._model.parent}.",
                "The user can get it with `gapreel narrate download`, or put its .onnx and "
                ".onnx.json files there.",
            )
        try:
            phonemes = json.loads(config_path(self._model).read_bytes()).get("phoneme_type")
        except (ValueError, AttributeError):
            raise self._damaged() from None
        if phonemes and phonemes not in _SELF_CONTAINED:
            raise GapreelError(
                "invalid_request",
                f"The voice {self.voice} needs more than its own files to speak.",
                "Set `narrate.voice` to one whose phoneme_type is espeak.",
            )

    async def speak(
        self, recording_id: str, texts: Sequence[str], hear: Callable[[bytes], None]
    ) -> None:
        piper = Worker(_SPEAK, str(self._model), list(texts), nice=10, environment=_ENVIRONMENT)
        try:
            for _ in texts:
                wav = await asyncio.to_thread(piper.receive, _LINE_S)
                hear(read_speech(wav, LONGEST_LINE_MS))
        except (WorkerFailed, TimeoutError, ValueError):
            raise self._damaged() from None
        finally:
            await asyncio.to_thread(piper.close)

    def _damaged(self) -> GapreelError:
        return GapreelError(
            "unreadable",
            f"Piper could not speak with {self._model}.",
            "Delete the voice's two files and download it again; daemon.log may say more.",
        )
