"""Speaking with Piper. Only a worker process imports this."""

import io
import json
import wave
from collections.abc import Callable
from pathlib import Path

import onnxruntime  # type: ignore[import-untyped]
from piper import PiperConfig, PiperVoice, SynthesisConfig


def speak(model: str, texts: list[str], send: Callable[[bytes], None]) -> None:
    """Sends each text as a WAV file."""
    onnxruntime.disable_telemetry_events()
    # The model draws noise. Seeded, a script sounds the same and lasts as long each time.
    onnxruntime.set_seed(0)
    options = onnxruntime.SessionOptions()
    # `PiperVoice.load` would take every core, also from a live recording.
    options.intra_op_num_threads = 1
    voice = PiperVoice(
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
        PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes())),
    )
    for text in texts:
        wav = io.BytesIO()
        with wave.open(wav, "wb") as file:
            file.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
            # Piper scales speech to the full range, which AAC would overshoot.
            for sentence in voice.synthesize(text, SynthesisConfig(volume=0.8)):
                file.writeframes(
                    sentence.audio_int16_bytes + bytes(voice.config.sample_rate // 8 * 2)
                )
        send(wav.getvalue())
