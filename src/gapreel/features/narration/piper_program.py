"""A program, never imported. Reads a JSON list of texts; writes each as a size and a WAV file."""

import io
import json
import os
import sys
import threading
import wave
from pathlib import Path


def end_with_the_daemon() -> None:
    os.read(0, 1)
    os._exit(1)


def main(model: str) -> None:
    texts = json.loads(sys.stdin.buffer.readline())
    if sys.platform != "win32":  # There a read that waits can block the loading of a library.
        threading.Thread(target=end_with_the_daemon, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    import onnxruntime  # type: ignore[import-untyped]
    from piper import PiperConfig, PiperVoice, SynthesisConfig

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
        sys.stdout.buffer.write(wav.tell().to_bytes(4) + wav.getvalue())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1])
