"""`gapreel rec pack`."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Annotated, Any

from gapreel.cli.door import Door, tell, verb
from gapreel.cli.options import Option
from gapreel.cli.package_copy import writable
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import replacing


@verb("rec pack")
def pack(
    door: Door,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write it here, as NAME.gapreel."),
    ] = None,
    **asked: Any,
) -> None:
    """Put a recording in one file, which `rec import` opens anywhere, and print its path."""
    if output:
        output = output.expanduser().absolute()
        # Any other name may be a slip, and a file of the user's.
        if output.suffix.lower() != ".gapreel" or output.is_dir():
            raise GapreelError(
                "invalid_request",
                f"{output} is not a name for a packed recording.",
                "Give -o a file name such as run.gapreel.",
            )
        writable(output)
    data = door.call("rec_pack", **asked)
    if output:
        with replacing(output.resolve()) as partial:
            shutil.copyfile(data["path"], partial)
        data["output_path"] = str(output)
    if not door.as_json:
        tell(f"It holds {'; '.join(data['holds'])}.")
    door.answer(data, lambda _: print(output or data["path"]))
