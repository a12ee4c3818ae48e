"""A recording's account for an agent, and its package for a person."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.evidence.package import write_package
    from gapreel.features.evidence.package.contents import Contents, index_html
    from gapreel.features.evidence.package.places import Places
    from gapreel.features.evidence.zipping import zipped
else:
    __getattr__ = on_first_use(__name__)
