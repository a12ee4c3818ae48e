"""The quickest way to run `gapreel hook`, which an agent waits for around each tool call."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
"""The folder that has this install's `gapreel` package."""

# Not a script: Python exits with 2 if that is gone, which an agent takes as a refusal of its call.
_START = "import sys; sys.path.append(sys.argv.pop(1)); from gapreel.cli.entry import main; main()"


def lean_gapreel() -> list[str]:
    """The words that run Gapreel without `site`, and so with only the standard library.

    `site` is a quarter of Python's start, and more for each `.pth` file of another package.
    """
    # Under one name, whichever of `python`, `python3` and `python3.11` is running.
    python = Path(sys.executable).with_name(f"python{sys.version_info[0]}.{sys.version_info[1]}")
    is_same = python.exists() and python.samefile(sys.executable)
    return [str(python) if is_same else sys.executable, "-I", "-S", "-c", _START, str(ROOT)]
