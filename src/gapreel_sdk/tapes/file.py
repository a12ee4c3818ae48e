"""A tape as a file that people edit. A refusal says where and why, and repeats no value."""

from __future__ import annotations

import difflib
import json
import re
import stat
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.tapes.assertions import KINDS, AnyAssertion, Assertion, Part
from gapreel_sdk.tapes.model import FORMAT, VERSION, Tape

SUFFIX = ".tape"
FOLDER = Path("tests", "gapreel")
LARGEST = 16 * 1024 * 1024

_MOST_TOLD = 5
_CORRECT = "Correct it; `gapreel tape schema` prints the format."
_CURLY = "JSON's quotes are straight, not curly"
_SLIPS = {
    "'": "JSON's quotes are double",
    **dict.fromkeys("“”‘’", _CURLY),
    **dict.fromkeys("/#", 'JSON has no comments, so use a "note"'),
    "<": "this looks like an unresolved merge conflict",
    "`": "a code fence is not JSON",
    "\xa0": "JSON does not take a no-break space",
}


def tape_text(tape: Tape) -> str:
    """An assertion or an event to a line, so that it is easy to edit and a diff is short."""

    def laid_out(value: Any, indent: str) -> str:
        inner = f"{indent}  "
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lines = [inner + json.dumps(each, ensure_ascii=False) for each in value]
            return "[\n" + ",\n".join(lines) + f"\n{indent}]"
        if isinstance(value, dict) and value and "seq" not in value:
            lines = [f'{inner}"{name}": {laid_out(each, inner)}' for name, each in value.items()]
            return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
        return json.dumps(value, ensure_ascii=False)

    return laid_out(tape.as_json(), "") + "\n"


def read_tape(path: Path) -> Tape:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise GapreelError("invalid_request", f"{path} is not a file.", "Name a tape.")
        with path.open("rb") as file:
            content = file.read(LARGEST + 1)
    except FileNotFoundError:
        step = f"Give its path, such as {FOLDER.as_posix()}/NAME{SUFFIX}."
        raise GapreelError("not_found", f"There is no tape {path}.", step) from None
    except OSError as error:
        raise GapreelError.from_os_error(error) from None
    if len(content) > LARGEST:
        raise GapreelError("too_large", f"{path} is over 16 MiB.", "Save a shorter run.")
    fields = _parsed(content, path)
    version = _version(fields, path)
    try:
        tape = Tape.model_validate(fields | {"version": version})
    except ValidationError as error:
        raise _invalid(path, _mistakes(error)) from None
    if not tape.assertions:
        raise _invalid(path, "it has no assertions, so it would check nothing")
    _check_events(tape, path)
    return tape


def parse_assertions(given: Sequence[object]) -> list[AnyAssertion]:
    """Each is an object, or in one line."""
    try:
        return TypeAdapter(list[Assertion]).validate_python(given)
    except ValidationError as error:
        raise GapreelError(
            "invalid_request",
            f"In {_mistakes(error, 'assertions')}.",
            "Write one as in verdict=passed, min_tests_passed=7 or `tool_absent=shell:git push`.",
        ) from None


def _parsed(content: bytes, path: Path) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            [(twice, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise _invalid(path, f"{_key(twice)} is given twice in one object")
        return fields

    try:
        text = content.decode("utf-8-sig")
        return json.loads(text, object_pairs_hook=once_each)
    except UnicodeDecodeError:
        raise _invalid(path, "it is not UTF-8 text", "Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        cause = _slip(error)
        raise GapreelError(
            "invalid_request",
            f"{path}, line {error.lineno}, column {error.colno}: {cause}.",
            "Correct it; a tape is plain JSON.",
            details={"line": error.lineno},
        ) from None
    except (RecursionError, ValueError):
        raise _invalid(path, "it nests too deeply, or has an endless number") from None


def _slip(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    if "\0" in text:
        return "it is not UTF-8 text"
    if not text.strip():
        return "it is empty"
    if not text[at:].strip():
        return "it ends too early"
    if text[at] in "]}" and text[:at].rstrip().endswith(","):
        return "JSON has no comma before a closing bracket"
    return _SLIPS.get(text[at]) or f"it is not JSON ({error.msg.removesuffix(' at').lower()})"


def _version(fields: Any, path: Path) -> int:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        step = "Make one with `gapreel tape save`."
        raise _invalid(path, f'it is not a tape, which has "format": "{FORMAT}"', step)
    version = re.fullmatch(r"([1-9][0-9]{0,5})(?:\.0)?", str(fields.get("version")).strip())
    if not version:
        raise _invalid(path, f'it needs "version": {VERSION}')
    if int(version[1]) > VERSION:
        raise GapreelError(
            "unreadable",
            f"{path} has format version {version[1]}; this release reads up to {VERSION}.",
            "Upgrade Gapreel.",
        )
    return int(version[1])


def _check_events(tape: Tape, path: Path) -> None:
    for before, event in pairwise(tape.events):
        if event.seq <= before.seq:
            raise _invalid(path, f"seq must rise, and {event.seq} follows {before.seq}")
    for call in tape.calls:
        if not (call.tool and call.status):
            raise _invalid(path, f"the tool event with seq {call.seq} needs a tool and a status")


def _mistakes(error: ValidationError, *root: str) -> str:
    found = error.errors(include_input=False, include_url=False)
    told = dict.fromkeys(_mistake(each, root) for each in found[:_MOST_TOLD])
    return "; ".join(told) + f"; and {len(found) - _MOST_TOLD:,} more" * (len(found) > _MOST_TOLD)


def _mistake(fault: ErrorDetails, root: tuple[str, ...]) -> str:
    steps = [*root, *fault["loc"]]
    if steps[:1] == ["assertions"]:
        del steps[2:3]  # It is the assertion's type.
    elif steps[-1:] == ["[key]"]:
        del steps[-2:]
    if "value" in steps[:-1]:  # What follows is pydantic's name for a member of the union.
        steps, why = steps[: steps.index("value") + 1], "it is a text, a whole number or null"
    elif fault["type"] == "extra_forbidden":
        name = str(fault["loc"][-1])
        why = f"{_key(name)} is not known{_nearest(name, 'assertions' in steps[:-1])}"
        steps.pop()
    elif fault["type"] == "missing":
        why = f"{_key(str(steps.pop()))} is missing"
    elif fault["type"] == "string_pattern_mismatch" and {"covers", "checked"} & set(steps):
        why = "it is not a digest that `gapreel tape save` wrote, so restore it or take it out"
    elif fault["type"] in ("model_type", "model_attributes_type"):
        why = "an object goes here"
    else:
        why = fault["msg"].removeprefix("Value error, ")
        why = why[0].lower() + why[1:]
    place = " ".join(f"item {step + 1}" if isinstance(step, int) else step for step in steps)
    return f"{place.replace('assertions item', 'assertion')}: {why}" if place else why


def _key(name: str) -> str:
    return f'the key "{name}"' if re.fullmatch(r"[A-Za-z_ $-]{1,24}", name) else "a key"


def _nearest(name: str, in_assertion: bool) -> str:
    kinds = KINDS if in_assertion else Part.__subclasses__()
    known = {field for kind in kinds for field in kind.model_fields}
    near = difflib.get_close_matches(name[:40].lower(), sorted(known - {name}), 1, 0.75)
    return f' (is it "{near[0]}"?)' if near else ""


def _invalid(path: Path, why: str, step: str = _CORRECT) -> GapreelError:
    return GapreelError("invalid_request", f"{path}: {why}.", step)
