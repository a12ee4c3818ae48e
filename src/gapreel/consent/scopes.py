"""The scopes, in the words that the owner is asked in."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import ScopeTerms

_MODEL = "To the agent, and so to its model's provider."
_HERE = "Stays on this machine."
_SITES = "To the sites that it visits."

# fmt: off
_TERMS = (
    ("rec:read", False,
     "Read and export every recording, with its prompts and diff, and list window titles.", _MODEL),
    ("rec:write", False, "Film the screen, a window, a tab or its own steps.", _HERE),
    ("rec:delete", True, "Delete recordings. You confirm each one.", _HERE),
    ("rec:send", True, "Send recordings' traces.", "To the trace collector that you have set."),
    ("shot:take", False, "Take unmasked pictures of the screen, and read their text.", _MODEL),
    ("clip:read", True, "Read the clipboard and its history.", _MODEL),
    ("clip:write", True, "Replace what is on the clipboard.", _HERE),
    ("browser:browse", False, "Open tabs and pages in Gapreel's own browser.", _SITES),
    ("browser:act", False, "Click, type and scroll in its tabs.", _SITES),
    ("browser:observe", False, "Read its tabs' pages, console and requests.", _MODEL),
    ("browser:user_tabs", True, "Ask for your own tabs, where you are signed in.", _MODEL),
    ("browser:js", True, "Run any JavaScript in its tabs, which can read secure fields.", _MODEL),
    ("browser:cdp", True, "Control one of its tabs in full, over the DevTools protocol.", _MODEL),
    ("narrate:spend", True, "Spend money on narration.", "To the speech service you have set."),
    ("share:create", True,
     "Publish recordings, with your prompts, the diff of your code and the checks' output.",
     "To your bucket and anyone with the link, or to a pull request under your name."),
    ("agent:run", True, "Start a coding agent. This amounts to a shell, as you.",
     "To that agent's model provider, and wherever its commands send it."),
    ("files:write", True, "Make new files inside its project.", _HERE),
)
# fmt: on

SCOPES = {
    scope: ScopeTerms(scope=scope, allows=allows, data=data, dangerous=dangerous)
    for scope, dangerous, allows, data in _TERMS
}


def expand(patterns: Iterable[str], *, to_revoke: bool = False) -> list[str]:
    """The scopes that these name, each by itself, as a family such as `rec:*`, or with commas.

    A dangerous scope is given only by its own name, but is taken away with its family.
    """
    found: set[str] = set()
    for pattern in ",".join(patterns).lower().replace(",", " ").split() or [""]:
        matching = {scope for scope in SCOPES if fnmatchcase(scope, pattern)}
        if not matching:
            raise GapreelError(
                "invalid_request",
                f"There is no scope {pattern!r}.",
                f"Use {', '.join(SCOPES)}, or a family such as 'rec:*'.",
            )
        meant = {s for s in matching if to_revoke or s == pattern or not SCOPES[s].dangerous}
        if not meant:
            raise GapreelError(
                "invalid_request",
                f"A family leaves out dangerous scopes, and {pattern!r} has no others.",
                f"Name those that you mean: {', '.join(sorted(matching))}.",
            )
        found |= meant
    return [scope for scope in SCOPES if scope in found]
