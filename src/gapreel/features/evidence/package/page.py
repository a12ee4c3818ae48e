"""index.html: the window's player, carrying what timeline.json says."""

from __future__ import annotations

from collections.abc import Callable

from gapreel.features.evidence.package.contents import Contents
from gapreel.features.reels import plain_line
from gapreel.window.assets import offline_page


def index_html(
    contents: Contents, link: Callable[[str], str] = str, origin: str | None = None
) -> str:
    """`link` gives the URL of one of the package's files, and `origin` is where those lead.

    For a package that is served from elsewhere: `index_html(Contents.read(package), sign, origin)`.
    """
    recording = contents.model_dump(mode="json", exclude_unset=True, exclude={"reel", "frames"})
    recording["masking"] = {"modes": contents.masking}
    reels = {}
    if reel := contents.reel:
        recording["reel_ms"] = reel.duration_ms
        reels[reel.profile] = {**reel.model_dump(mode="json"), "url": link(reel.file)}
    frames = {step: [link(name) for name in names] for step, names in contents.frames.items()}
    carried = {"recording": recording, "reels": reels, "frames": frames}
    return offline_page(plain_line(contents.label), carried, origin)
