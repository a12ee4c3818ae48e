"""`gapreel pr comment`, through the caller's own gh."""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from gapreel.cli.door import Data, Door, confirm, printable, screen, tell, verb
from gapreel.cli.options import Option
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.features.pull_requests.commenting import Plan

_FORMS = {
    "pr": "the pull request's number",
    "repo": "OWNER/NAME alone; another host goes in GH_HOST",
    "link": "an http or https address of at most 1,000 characters, with no space or password",
}


@verb("pr comment")
def comment(
    door: Door,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    **given: Any,
) -> None:
    """Post the review and the reel on this branch's pull request, or update that comment."""
    from pydantic import ValidationError

    from gapreel.features.pull_requests.commenting import Commenting
    from gapreel.features.pull_requests.gh import Gh
    from gapreel.features.pull_requests.publisher import Publisher
    from gapreel_sdk.arguments import PrComment, refusal

    try:
        # A workflow makes an empty word of an output that it does not have.
        asked = PrComment(**{name: value for name, value in given.items() if value != ""})
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        if name not in _FORMS:
            raise refusal("pr_comment", error) from None
        # The value is not repeated, since an address can hold a password.
        message = f"--{name} cannot take that value."
        raise GapreelError("invalid_request", message, f"Give {_FORMS[name]}.") from None
    gh = Gh(str(Path.cwd()), os.environ)
    commenting = Commenting(asked, gh, partial(door.call, start=True), Publisher(door.wire).call)
    asks = not yes and sys.stdin and sys.stdin.isatty()
    door.answer((commenting.run(_confirm) if asks else commenting.run()).model_dump(), _show)


def _confirm(plan: Plan) -> None:
    if screen() or sys.platform == "win32":
        return _ask(screen() or sys.stderr, plan)
    # Someone who adds `2>&1 | less` is still there to be asked.
    with Path(os.ttyname(0)).open("w", errors="replace") as terminal:
        return _ask(terminal, plan)


def _ask(terminal: TextIO, plan: Plan) -> None:
    pull, reel = plan.pull, plan.draft.reel
    lines = [*plan.preview.split("\n"), "", f"pull request: {pull.url}"]
    lines.append(f"repository:   {pull.repo}, which is {pull.visibility}")
    if plan.earlier:
        lines.append(f"replaces:     {plan.earlier.url}")
    question = "Update the comment" if plan.earlier else "Post this comment"
    if reel:
        lines.append(f"reel:         {reel.path}")
    if plan.reel == "attached":
        question += " and upload the reel, which cannot be taken back"
    elif reel:
        lines.append(f"It cannot be attached, because {plan.why_not_attached}.")
    if plan.reel == "shared":
        question += " and share the reel, its steps and the diff with anyone who has the link"
    print(*map(printable, lines), sep="\n", file=terminal)
    if not confirm(f"{question}?", terminal):
        raise GapreelError(
            "approval_denied", "Nothing was posted.", "To post it, answer y or add --yes.", "safe"
        )


def _show(done: Data) -> None:
    if not done["url"]:
        print(*map(printable, done["body"].split("\n")), sep="\n")
        return
    print(printable(done["url"]), flush=True)
    tell(f"{done['status']} the comment. {done['verdict']}: {done['reason']}")
    if done["head_differs"]:
        tell(done["head_differs"])
