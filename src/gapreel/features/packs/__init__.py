"""A recording as one file: writing it, and opening one without trusting it."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.packs.archive import pack_at
    from gapreel.features.packs.unpacking import unpack
else:
    __getattr__ = on_first_use(__name__)
