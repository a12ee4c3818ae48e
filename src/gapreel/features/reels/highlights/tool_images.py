"""The cards of the images that an agent's tools returned, and their drawing."""

from __future__ import annotations

from gapreel.features.reels.demo import look
from gapreel.features.reels.highlights import words
from gapreel.features.reels.highlights.cards import ToolImage
from gapreel.features.reels.highlights.page import LEFT, RIGHT, SMALL, STRIP_TOP, Page
from gapreel.features.reels.highlights.steps import Steps
from gapreel.media.stills import paste_fitted
from gapreel.recording.folder import Folder
from gapreel.recording.footage import stored_still
from gapreel.timeline.model import TOOL_IMAGE, Mark

_TOP, _MIDDLE = 68, 36


def last_cards(steps: Steps, most: int) -> list[ToolImage]:
    marks = [step for step in steps.all if isinstance(step, Mark) and step.is_tool_image]
    return [_card(mark, steps) for mark in marks[-most:]]


def _card(mark: Mark, steps: Steps) -> ToolImage:
    label = mark.label.removeprefix(TOOL_IMAGE)
    own = [step.id for step in steps.all if (step.end_ms, step.label) == (mark.start_ms, label)]
    is_stale = (mark.start_ms, mark.begin_offset) < (steps.last_edit_ms, steps.last_edit_offset)
    call = words.cut(words.prose(label), 32)
    return ToolImage(
        part="Image",
        heading="Image",
        note="before the last edit" * is_stale,
        caption=f"{TOOL_IMAGE}{call}",
        sayings=("A tool returned this image.", "An image."),
        step_ids=(*own, mark.id),
        still=str(mark.still),
        call=call,
    )


def draw_tool_image(page: Page, card: ToolImage, folder: Folder) -> None:
    right = page.write_before("Not masked", RIGHT, _MIDDLE, SMALL, look.DOUBTFUL) - 26
    left = page.heading(card.heading, card.note, _MIDDLE) + 26
    page.write(card.call, left, _MIDDLE, 32, look.TEXT, bold=True, right=right)
    if image := stored_still(folder, card.still):
        paste_fitted(image, page.image, (LEFT, _TOP, RIGHT, STRIP_TOP - 6))
    else:
        page.write("Its file is missing or damaged.", LEFT, STRIP_TOP / 2, 32, look.MUTED)
