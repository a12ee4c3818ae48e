"""Getting a reel from the daemon, and putting a copy where the user asked."""

from __future__ import annotations

import re
import shutil
import sys
import time
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from gapreel.cli.door import Door, tell, to_stderr
from gapreel.cli.options import Option
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import replacing

OutputOption = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write the reel here: MP4 or GIF."),
]

_SIZE = re.compile(r"(\d{1,15}(?:\.\d{1,9})?) ?(?:([kmg])(i?))?b?", re.IGNORECASE | re.ASCII)
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/self/fd/\d+")
_LOGGED_EVERY_S = 5


def parse_bytes(text: str) -> int:
    """A megabyte is a million bytes, the smaller reading, so that it fits either kind of limit."""
    if match := _SIZE.fullmatch(text.strip()):
        number, prefix, binary = match.groups("")
        power = "kmg".index(prefix.lower()) + 1 if prefix else 0
        if size := int(Decimal(number) * (1024 if binary else 1000) ** power):
            return size
    raise GapreelError(
        "invalid_request",
        f"--max-bytes cannot be {text!r}.",
        "Give a size such as 10MB, 2.5MiB, 800kB or 500000.",
    )


def prepare_destination(path: Path, format: str | None = None) -> Path:
    """Find out now, not after an hour's run, that the reel cannot go there."""
    from gapreel.cli.package_copy import writable

    path = path.expanduser().absolute()
    format = format or _format_of(path)
    is_stream = _OPEN_STREAM.fullmatch(str(path)) or (path.exists() and not path.is_file())
    # Any other name may be a slip, and a file of the user's.
    misnamed = path.suffix.lower() != f".{format}" and not is_stream
    if path.is_dir() or misnamed:
        raise GapreelError(
            "invalid_request",
            f"{path} is {'a folder' if path.is_dir() else f'not a name for the format {format}'}.",
            f"Give -o a file name such as reel.{format}.",
        )
    return writable(path)


def fetch_reel(door: Door, destination: Path | None, *, start: bool = False, **options: Any) -> Any:
    """Wait for an export, showing its progress on stderr. Ctrl-C cancels it."""
    if destination and not options.get("package"):
        options["format"] = options.get("format") or _format_of(destination)
    # Without waiting, so that there is an id to cancel from the first moment.
    export = door.call("rec_export", start=start, wait_ms=0, **options)
    logged_s = time.monotonic()
    try:
        while export["status"] == "rendering":
            export = door.call("export_get", export_id=export["export_id"], wait_ms=300)
            show_progress(f"exporting: {export['progress']:.0%} (Ctrl-C cancels)")
            is_due = (
                export["status"] == "rendering" and time.monotonic() >= logged_s + _LOGGED_EVERY_S
            )
            if is_due and not _is_on_terminal():
                tell(f"exporting: {export['progress']:.0%}")
                logged_s = time.monotonic()
    except KeyboardInterrupt:
        door.call("export_cancel", export_id=export["export_id"])
        raise
    finally:
        show_progress("")
    if export["status"] != "ready":
        raise failure_of(export)
    if destination:
        if export["package_path"]:
            from gapreel.cli.package_copy import copy_package

            copy_package(Path(export["package_path"]), destination)
        else:
            _copy(Path(export["artifact"]["path"]), destination)
        export["output_path"] = str(destination)
    return export


def reel_path(export: Any) -> str:
    """Where the thing that was asked for is: the package, if there is one."""
    return str(export.get("output_path") or export["package_path"] or export["artifact"]["path"])


def tell_reel(reel: Any) -> None:
    tell(f"{reel_path(reel)} ({length(reel['artifact']['duration_ms'])})")


def offer_reel(recording_id: str) -> None:
    tell(f"To make the reel: gapreel rec export {recording_id} -o reel.mp4")


def _format_of(path: Path) -> str:
    return "gif" if path.suffix.lower() == ".gif" else "mp4"


def failure_of(export: Any) -> GapreelError:
    code = export.get("error_code") or "export_failed"
    cause = export.get("error") or f"The export was {export['status']}."
    again = f"The recording is kept: `gapreel rec export {export['recording_id']}` exports it."
    if code == "not_found":
        again = "`gapreel rec list` names those that are left."
    return GapreelError(code, cause.removesuffix(f" [{code}]"), again)


def _copy(reel: Path, destination: Path) -> None:
    """An earlier file is replaced only by a whole one. A device or a pipe is written as it is."""
    try:
        if destination.exists() and not destination.is_file():
            with reel.open("rb") as source, destination.open("wb") as sink:
                shutil.copyfileobj(source, sink)
        else:
            with replacing(destination.resolve()) as partial:
                shutil.copyfile(reel, partial)
    except OSError as error:
        raise GapreelError(
            GapreelError.from_os_error(error).code,
            f"The reel could not be copied to {destination}: {error.strerror}.",
            f"It is kept at {reel}.",
        ) from None


def show_progress(text: str) -> None:
    if _is_on_terminal():
        to_stderr(f"\r\x1b[K{text}")


def _is_on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
