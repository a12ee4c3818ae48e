"""`gapreel rec evidence`, `rec context` and `verify`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, verb
from gapreel.cli.options import Argument, Option
from gapreel.cli.review import show_verdict
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.hashes import HASHES, SHA256, Comparison, compare
from gapreel_sdk.package_files import unwrapped


@presents("rec_context")
def show_context(data: Data) -> None:
    show.lines(data["text"].splitlines())


@presents("rec_evidence")
def show_evidence(data: Data) -> None:
    show_verdict(data)
    show.lines(_lines(data))


def _lines(data: Data) -> Iterator[str]:
    yield f"{data['recording_id']}, {length(data['duration_ms'])}"
    yield from show.holes(data)
    sections = {
        "failures": [line for event in data["failures"] for line in _step(event)],
        "marks": [line for event in data["marks"] for line in _step(event)],
        "diagnostics": [
            f"{each['count']}× {each['problem']}: {each['message']} {each['url'] or ''}".rstrip()
            for each in data["diagnostics"]
        ],
        "stills": [f"{each['sha256']}  {each['path']}" for each in data["stills"]],
        "hashes": [f"{each['sha256']}  {each['path']}" for each in data["hashes"]],
        "contact sheet": list(filter(None, [data["contact_sheet_path"]])),
    }
    for name, lines in sections.items():
        if lines:
            more = data["omitted"].get(name)
            yield f"{name} ({more} more in `gapreel rec get`):" if more else f"{name}:"
            yield from (f"  {line}" for line in lines)


def _step(event: Data) -> Iterator[str]:
    if event["kind"] == "mark":
        at_ms, standing, text = event["at_ms"], event["severity"], event["note"]
    else:
        at_ms, standing, text = event["start_ms"], event["status"], event["label"]
    yield f"{event['id']} at {length(at_ms)}, {standing} ({event['source']}): {text}"
    yield from (f"    {line}" for line in (event.get("output") or "").splitlines())


@verb("verify")
def verify(
    door: Door,
    package: Annotated[Path, Argument(help="The package's folder or zip, or a file in it.")],
    digest: Annotated[
        str | None, Option(metavar="SHA256", help="The digest that its maker posted.")
    ] = None,
) -> None:
    """Check an evidence package against its hashes, and print the digest of the whole."""
    wanted = None if digest is None else digest.strip().lower().removeprefix("sha256:")
    if wanted is not None and not SHA256.fullmatch(wanted):
        raise GapreelError(
            "invalid_request",
            "--digest takes 64 hexadecimal digits.",
            "Give the whole digest, as `gapreel verify` printed it for the package's maker.",
        )
    folder = _place_of(package)
    found = compare(folder)
    data = {"path": str(folder), **found._asdict()}
    faults = {"changed": found.changed, "missing": found.missing, "added": found.added}
    counts = [f"{len(names):,} {kind}" for kind, names in faults.items() if names]
    if wanted not in (None, found.digest):
        counts.append(f"{HASHES} has the digest {found.digest}, not the one given")
    if not door.as_json:
        for line in _findings(found):
            print(line, flush=True)
    if counts:
        advice = "Do not rely on it; get the package again from whoever made it."
        if len(counts) == 1 and found.changed and set(found.changed) <= set(found.resaved):
            advice = (
                "Git or an editor has converted its text. Pass it on as a zip, or give its "
                "folder `-text` in .gitattributes."
            )
        raise GapreelError(
            "verify_failed",
            f"{folder} is not as it was made: {', '.join(counts)}.",
            advice,
            details=data,
        )
    how = "the digest given" if wanted else HASHES
    door.answer(data, lambda _: print(f"{found.files} files match {how}\ndigest {found.digest}"))


def _findings(found: Comparison) -> Iterator[str]:
    for name in found.changed:
        how = " (only its line endings or a byte order mark)" * (name in found.resaved)
        yield f"changed  {_legible(name)}{how}"
    yield from (f"missing  {_legible(name)}" for name in found.missing)
    yield from (f"added    {_legible(name)}" for name in found.added)
    yield from (f"ignored  {_legible(name)} (a file manager's)" for name in found.litter)
    if HASHES in found.resaved:
        yield f"resaved  {HASHES} (its layout does not count)"


def _place_of(given: Path) -> Path:
    """A package's files lie in it, or one folder down."""
    path = given.expanduser().absolute()
    if path.is_dir():
        return unwrapped(path)
    if not path.exists():
        raise GapreelError("not_found", f"There is no {path}.", "Give the package's folder.")
    if path.is_file() and path.suffix.lower() == ".zip":
        return path
    for folder in path.parents[:2]:
        if (folder / HASHES).exists():
            return folder
    raise GapreelError(
        "invalid_request",
        f"{path} is not a package's folder or zip, nor a file in one.",
        "If it is another kind of archive, unpack it and give the folder.",
    )


def _legible(name: str) -> str:
    """A name that could hide or pose as another is shown with escapes."""
    return name if name.isprintable() and name == name.strip() else ascii(name)
