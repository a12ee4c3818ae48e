"""Which specs a call names, and the values of their parameters. All of it blocks."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gapreel.features.replay.spec.model import Spec
from gapreel.features.replay.spec.reader import SpecFile, read_spec
from gapreel.recording.caller import Caller
from gapreel.recording.project import place
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.wire import PARAM_PREFIX

MOST_SPECS = 1000
_SUFFIXES = (".yaml", ".yml")


def read_suite(caller: Caller, paths: Sequence[str]) -> list[SpecFile | r.Replayed]:
    """A spec that cannot be read is its own failed result, so that it hides no other's."""
    found: dict[Path, None] = {}
    for given in paths:
        for path in _specs_at(place(caller, given), given):
            found[path] = None
            if len(found) > MOST_SPECS:
                raise GapreelError(
                    "too_large",
                    f"One call replays at most {MOST_SPECS:,} specs.",
                    "Name a smaller folder.",
                )
    read = [_read(caller, path) for path in found]
    # Two links can lead to one spec.
    return list({str(each.path): each for each in read}.values())


def values_for(spec: Spec, asked: a.SpecReplay) -> dict[str, str]:
    """Those that have one: given, else from the caller's environment, else the default."""
    given, variables = asked.params or {}, asked.env_params or {}
    values = {
        name: given.get(name, variables.get(name.upper(), param.default))
        for name, param in spec.params.items()
    }
    return {name: value for name, value in values.items() if value is not None}


def check_params(suite: Sequence[SpecFile | r.Replayed], asked: a.SpecReplay) -> None:
    files = [each for each in suite if isinstance(each, SpecFile)]
    known = sorted({name for file in files for name in file.spec.params})
    # A name may belong to a spec that could not be read, whose mistake is the one to report.
    if (unknown := sorted((asked.params or {}).keys() - known)) and len(files) == len(suite):
        raise GapreelError(
            "invalid_request",
            f"No spec takes the parameter {', '.join(map(repr, unknown))}.",
            f"Use one of: {', '.join(known)}." if known else "Leave it out: they take none.",
        )
    missing: dict[str, str] = {}
    for file in files:
        for name in file.spec.params.keys() - values_for(file.spec, asked).keys():
            missing.setdefault(name, file.path.name)
    if names := sorted(missing):
        takers = ", ".join(sorted(set(missing.values())))
        raise GapreelError(
            "invalid_request",
            f"No value was given for {', '.join(names)} ({takers}).",
            f"Set {', '.join(PARAM_PREFIX + name.upper() for name in names)}, or give "
            f"--param {names[0]}=VALUE (`params` in a call).",
            details={"missing": names},
        )


def _specs_at(path: Path, given: str) -> Iterator[Path]:
    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise GapreelError(
            "invalid_request",
            f"{given} is neither a spec nor a folder.",
            "Check the path. rec_transpile (`gapreel transpile`) makes a spec.",
        )
    is_empty = True
    for folder, inner, names in os.walk(path, onerror=_raise):
        inner[:] = sorted(each for each in inner if each[0] != "." and each != "node_modules")
        for name in sorted(names):
            if name[0] != "." and name.lower().endswith(_SUFFIXES):
                is_empty = False
                yield Path(folder, name)
    if is_empty:
        raise GapreelError(
            "invalid_request",
            f"{given} holds no spec.",
            "Name a folder with .yaml or .yml files. Hidden ones are passed over.",
        )


def _raise(error: OSError) -> None:
    """A folder that cannot be listed must not pass for one whose specs all passed."""
    raise error


def _read(caller: Caller, path: Path) -> SpecFile | r.Replayed:
    shown = Path(str(path).encode(errors="replace").decode())
    try:
        if shown != path:
            raise GapreelError("invalid_request", "Its name is not UTF-8.", "Rename it.")
        return read_spec(place(caller, path))
    except (GapreelError, OSError) as fault:
        error = GapreelError.from_exception(fault)
    return r.Replayed(
        path=str(shown),
        name=shown.stem,
        passed=False,
        steps=0,
        steps_done=0,
        replay_ms=0,
        failure=r.ReplayFailure(
            step=None,
            line=error.details.get("line"),
            code=error.code,
            expected="a valid spec",
            found=f"{error.message} {error.next}",
        ),
    )
