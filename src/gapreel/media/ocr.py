"""Reading the text in a picture, with Tesseract.

The engine runs in a process of its own, fed through pipes: its memory goes back to the system,
its crash is only an error, and neither the picture nor the unscrubbed text touches the disk.
"""

from __future__ import annotations

import os
import sys
import threading
from contextlib import closing
from functools import reduce
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageChops, ImageFilter

from gapreel.processes.worker import Worker, WorkerFailed
from gapreel.setup.extras import how_to_install
from gapreel_sdk.errors import GapreelError

_READ = f"{__name__}:_read_in_worker"
_ONE_THREAD = {"OMP_THREAD_LIMIT": "1"}
"""Its threads spin while they wait, which is slower on a busy machine."""
_PATIENCE_S = 90
_MOST_ENLARGED_PIXELS = 2560 * 1600
_SYSTEM_DATA = (
    "usr/share/tesseract-ocr/*/tessdata",
    "usr/share/tesseract/tessdata",
    "usr/share/tessdata",
    "usr/local/share/tessdata",
    "opt/homebrew/share/tessdata",
)
_turns = threading.BoundedSemaphore(2)


def read_text(image: Image.Image, language: str) -> str:
    """Blocks. `language` is one of Tesseract's names, or several joined by `+`."""
    data = _language_data(language)
    try:
        with (
            _turns,
            closing(Worker(_READ, image, data, language, environment=_ONE_THREAD)) as engine,
        ):
            lines = engine.receive(_PATIENCE_S).splitlines()
    except TimeoutError:
        raise GapreelError(
            "too_large", f"The text was not read within {_PATIENCE_S} s.", "Read one window."
        ) from None
    except WorkerFailed as failure:
        raise GapreelError(
            "not_installed",
            f"Tesseract {failure.cause}.",
            f"Install the language data in {data} again. {how_to_install('ocr')}",
        ) from None
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _language_data(language: str) -> Path:
    if not find_spec("tesserocr"):
        raise GapreelError(
            "not_installed",
            "Reading text needs Gapreel's extra `ocr`.",
            how_to_install("ocr"),
        )
    if chosen := os.environ.get("TESSDATA_PREFIX"):
        folders = [Path(chosen)]
    else:
        folders = [Path(sys.prefix, "share", "tessdata")]
        folders += [found for place in _SYSTEM_DATA for found in Path("/").glob(place)]
    names = language.split("+")
    for folder in folders:
        if all((folder / f"{name}.traineddata").is_file() for name in names):
            return folder
    packages = " ".join(f"tesseract-ocr-{name.replace('_', '-')}" for name in names)
    raise GapreelError(
        "not_installed",
        f"Tesseract's language data for {language} is not in {chosen or 'any usual place'}.",
        f"Install it (on Debian, `apt install {packages}`; on macOS, `brew install "
        "tesseract-lang`), or start the daemon with TESSDATA_PREFIX set to its folder.",
    )


def _as_print(image: Image.Image) -> Image.Image:
    """Dark on white wherever a pixel differs from its surroundings.

    Tesseract takes one threshold for a page, which loses red on black beside a white window.
    """
    coarse = image.resize((-(-image.width // 3), -(-image.height // 3)), Image.Resampling.NEAREST)
    paper = coarse.filter(ImageFilter.MedianFilter(11)).resize(image.size, Image.Resampling.NEAREST)
    ink = reduce(ImageChops.lighter, ImageChops.difference(image, paper).split())
    return ink.point(lambda level: max(0, 255 - level * 3 // 2))


def _read_in_worker(image: Image.Image, data: Path, language: str, _send: object) -> str:
    import tesserocr  # type: ignore[import-untyped]

    image = _as_print(image.convert("RGB"))
    # Tesseract is trained on print, whose letters are larger than those of an ordinary screen.
    if image.width * image.height <= _MOST_ENLARGED_PIXELS:
        image = image.resize((2 * image.width, 2 * image.height), Image.Resampling.BICUBIC)
    # As one block, a row stays a line, so the scrubber sees a secret beside its name.
    with tesserocr.PyTessBaseAPI(str(data), language, tesserocr.PSM.SINGLE_BLOCK) as engine:
        engine.SetImageBytes(image.tobytes(), image.width, image.height, 1, image.width)
        return str(engine.GetUTF8Text())
