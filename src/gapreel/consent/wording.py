"""What a request says to the owner: what the call is for, and texts that they have to read."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

from gapreel.consent.sites import site_of
from gapreel_sdk import arguments as a
from gapreel_sdk.results import ShownText

_SUBJECTS = {
    "screen": ("your whole screen", "your whole screen ({ref})"),
    "window": ("whichever window is in front", "the window {ref}"),
    "app": ("every window of whichever app is in front", "every window of the app {ref}"),
    "browser_tab": ("its own browser tab", "its own browser tab {ref}"),
    "terminal": ("its own steps, drawn as a terminal, and nothing on your screen",) * 2,
}


def desktop_target(arguments: object) -> tuple[str, str] | None:
    """The kind and the ref, if the call names a window or an app."""
    if isinstance(arguments, a.RecStart | a.ShotTake | a.ShotText):
        target = arguments.target
        if target and target["kind"] in ("window", "app") and (ref := target.get("ref")):
            return target["kind"], ref
    return None


def purpose_of(arguments: object, title: str | None = None) -> str | None:
    """None where the operation's name says it all. `title` is that of the `desktop_target`."""
    match arguments:
        case a.RecStart(target={"kind": "none"}):
            return "Keep a timeline of its own steps, and film nothing."
        case a.RecStart(target=filmed):
            return f"Film {_subject(filmed, title)}."
        case a.ShotTake(target=target):
            return f"Take a picture of {_subject(target, title)}."
        case a.ShotText(target=target):
            return f"Read the text in {_subject(target, title)}."
        case a.BrowserNavigate(url=str(url)) | a.BrowserTabNew(url=str(url)) if site_of(url):
            return f"Open {site_of(url)} in a browser."
        case a.PrComment() | a.PrPreflight():
            return "Post the review and the reel on a pull request, as you."
        case a.AgentRun(client=client, cwd=cwd):
            return f"Start {client} in {cwd[:200]}."
    return None


def _subject(target: a.Target | a.ShotTarget | None, title: str | None) -> str:
    kind, ref = (target["kind"], target.get("ref")) if target else ("screen", None)
    unnamed, named = _SUBJECTS[kind]
    return named.format(ref=f"“{title[:200]}”" if title else ref) if ref else unnamed


def readable(texts: Mapping[str, str]) -> list[ShownText]:
    """Each as it stands, except that a character which would not show is spelled out."""

    def shown(character: str) -> str:
        code = ord(character)
        selects_variant = 0xFE00 <= code < 0xFE0F or 0xE0100 <= code <= 0xE01EF
        unseen = selects_variant or unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp")
        return f"<U+{code:04X}>" if unseen and character not in "\n\t" else character

    return [ShownText(title=title, text="".join(map(shown, text))) for title, text in texts.items()]
