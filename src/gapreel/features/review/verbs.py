"""`gapreel review`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from gapreel.cli.door import Data, Door, verb
from gapreel.cli.options import Option
from gapreel.cli.review import show_review


@verb("review")
def review(
    door: Door,
    markdown: Annotated[
        bool, Option("--markdown", help="Print Markdown, to paste into a pull request.")
    ] = False,
    require: Annotated[
        Literal["passed"] | None, Option(help="Exit with 1 on any other verdict.")
    ] = None,
    *,
    recording_id: str | None,
    patch: bool,
    **asked: Any,
) -> None:
    """Say what was asked, what changed, and whether checks passed after it."""
    # An empty id, as from an unset variable, is refused: it must not pass on another recording.
    named = "last" if recording_id is None else recording_id
    data = door.call("rec_review", recording_id=named, patch=patch or markdown, **asked)
    door.answer(data, _print_markdown if markdown else show_review)
    if require and data["verdict"] != require:
        raise SystemExit(1)


def _print_markdown(data: Data) -> None:
    from gapreel.features.review.markdown import review_md
    from gapreel_sdk.results import Review

    print(review_md(Review.model_validate(data)))
