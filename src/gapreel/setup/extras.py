"""How to add one of Gapreel's optional parts."""

from __future__ import annotations

import sys
from typing import Literal


def how_to_install(extra: Literal["ocr", "s3", "voice"]) -> str:
    """Gapreel is not on PyPI, so installing it by name could fetch a stranger's package."""
    return (
        f"In your clone of Gapreel, run `pip install '.[{extra}]'` with the pip of "
        f"{sys.prefix}, where Gapreel is installed."
    )
