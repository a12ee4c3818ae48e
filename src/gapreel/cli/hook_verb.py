"""`gapreel hook`, as help and the reference show it. `entry` runs it without coming here."""

from __future__ import annotations

from typing import Annotated

import typer

from gapreel.cli.door import Door, verb
from gapreel.harnesses import names_with


@verb("hook", allow_extra_args=True, ignore_unknown_options=True)
def hook(
    door: Door,
    client: Annotated[str, typer.Argument(help=" or ".join(names_with("hooks")) + ".")] = "",
    always: Annotated[
        bool, typer.Option("--always", help="Keep a timeline of every session of the agent.")
    ] = False,
) -> None:
    """Record an agent's hook event from stdin. It prints nothing and always exits 0."""
    from gapreel.cli.hook import run_hook

    run_hook([client, *["--always"] * always])
