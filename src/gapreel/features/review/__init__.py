"""The review, through every door."""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from gapreel.features.lazy import on_first_use

if TYPE_CHECKING:
    from gapreel.features.review.comment import comment_md
    from gapreel.features.review.markdown import FOR_A_READER, Room, review_md
    from gapreel.features.review.patch import patch_of
    from gapreel.features.review.quoting import code, folded, plain
    from gapreel.features.review.steps import as_checked, failed_checks, grouped, with_failed_checks
else:
    __getattr__ = on_first_use(__name__)
