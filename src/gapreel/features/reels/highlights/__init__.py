"""The highlights reel: what was asked, what changed and whether it worked, in a few scenes.

`story` chooses the cards and `planning` gives them their times, from the journal alone. `drawing`
makes the pictures.
"""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.reels.highlights.drawing import page_of, write_highlights
    from gapreel.features.reels.highlights.plan import Highlights, Scene
    from gapreel.features.reels.highlights.planning import plan_highlights
else:
    __getattr__ = on_first_use(__name__)
