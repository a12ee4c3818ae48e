"""Running a spec, and what comes of it."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.replay.spec.doubts import only_reads
    from gapreel.features.replay.spec.nodes import Mistake, Node, parse
    from gapreel.features.replay.spec.transpile import transpile
    from gapreel.features.replay.spec.writer import spec_text
else:
    __getattr__ = on_first_use(__name__)
