"""The JavaScript functions that tell what a page's elements are."""

from pathlib import Path


def _script(name: str, *needs: str) -> str:
    source = Path(__file__).with_name(f"{name}.js").read_text(encoding="utf-8")
    return f"({source})({', '.join(needs)})" if needs else source


FACE = _script("face")
DESCRIBE = _script("describe", FACE)
CAPTIONS = _script("captions", FACE)
NEAR = _script("near", CAPTIONS)
LABEL_SPOT = _script("label-spot")
