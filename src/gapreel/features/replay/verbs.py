"""`gapreel transpile` and `replay`: recordings as specs, and specs as tests."""

from __future__ import annotations

import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from gapreel.cli import junit
from gapreel.cli.door import Data, Door, printable, tell, verb
from gapreel.cli.options import Argument, Option, bad_value
from gapreel.cli.reel import show_progress
from gapreel.cli.show import short_path
from gapreel.durations import length
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of


@verb("transpile")
def transpile(
    door: Door,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Default: print it.")
    ] = None,
    format: Annotated[
        Literal["yaml", "playwright"] | None,
        Option(help="Default: playwright for -o NAME.py, else yaml."),
    ] = None,
    schema: Annotated[
        bool, Option("--schema", help="Print the JSON Schema of specs instead.")
    ] = False,
    *,
    recording_id: str | None,
    overwrite: bool,
) -> None:
    """Turn a recording's browser steps into a spec for `gapreel replay`, or a Playwright test."""
    if schema:
        if recording_id or output or format:
            raise bad_value("transpile", "--schema", "it goes alone; save it with > FILE")
        text = Path(__file__).parent.joinpath("spec", "spec.schema.json").read_text("utf-8")
        return door.answer(json.loads(text), lambda _: _put(text))
    data = door.call(
        "rec_transpile",
        recording_id=recording_id,
        format=format or ("playwright" if (output or "").endswith(".py") else "yaml"),
        path=None if output == "-" else output,
        overwrite=overwrite,
    )
    return door.answer(data, _show)


def _put(text: str) -> None:
    """It is a file's content, so UTF-8 whatever the terminal's encoding."""
    sys.stdout.buffer.write(text.encode())


def _show(data: Data) -> None:
    if path := data.get("path"):
        print(printable(path))
    else:
        _put(data["text"])
    sys.stdout.flush()
    tell(f"Steps: {data['steps']:,}. Left out: {data['dropped']:,}.")
    for name in data.get("params", ()):
        tell(f"It needs a value for {name}: set GAPREEL_PARAM_{name.upper()}.")
    for review in data.get("reviews", ()):
        tell(f"Review step {review['step']}: {review['reason']}")


@verb("replay")
def replay(
    door: Door,
    paths: Annotated[list[Path], Argument(metavar="SPEC...", help="Specs, or folders.")],
    param: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A parameter; or set GAPREEL_PARAM_<NAME>."),
    ] = None,
    viewport: Annotated[str | None, Option(metavar="WxH", help="Such as 390x844.")] = None,
    report: Annotated[
        Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML here.")
    ] = None,
    artifacts: Annotated[
        Path | None, Option(metavar="DIR", help="Copy failures' reels and pictures here.")
    ] = None,
    *,
    update: bool,
    check: bool,
    **asked: Any,
) -> None:
    """Run specs as tests, each in a fresh browser context."""
    report = report and junit.prepare(report)
    planned: list[Data] = []
    items: list[Data] = []
    halt = junit.Fault("error", "interrupted", "The replay was interrupted.")
    try:
        values, finished = parse_params(param or []), artifacts and _Artifacts(artifacts)
        size = None if viewport is None else parse_viewport(viewport)
        call = partial(door.call, "spec_replay", start=True, viewport=size, **asked)
        named = [str(path.expanduser()) for path in paths]
        planned = call(paths=named, params=values, check=True)["items"]
        # A call for each, so that its result is shown at once and outlasts an interruption.
        for item in planned:
            if item["passed"] and not check:
                show_progress(f"replaying {len(items) + 1} of {len(planned)} (Ctrl-C ends it)")
                own = {name: values[name] for name in item["params"] if name in values}
                [item] = call(paths=[item["path"]], params=own, update=update)["items"]
                show_progress("")
            if finished:
                finished.collect(item)
            items.append(item)
            if not door.as_json:
                print(*map(printable, account(item)), sep="\n", flush=True)
    except Exception as fault:
        error = GapreelError.from_exception(fault)
        halt = junit.Fault("error", error.code, error.message, error.next)
        raise
    finally:
        show_progress("")
        if report:
            left = [_case(each)._replace(fault=halt) for each in planned[len(items) :]]
            cases = [*map(_case, items), *left] or [junit.Case("replay", "gapreel", fault=halt)]
            report.write_bytes(junit.report("gapreel replay", cases))
    passed = all(item["passed"] for item in items)
    door.answer({"passed": passed, "items": items}, lambda _: print(_tally(items, check)))
    if not passed:
        raise SystemExit(2 if any(map(_is_mistaken, items)) else 1)


def parse_params(words: list[str]) -> dict[str, str]:
    """No message repeats a word that is not a name, since it may be a secret."""
    values: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or not re.fullmatch(r"\w{1,64}", name := name.strip()):
            raise GapreelError(
                "invalid_request", "--param takes NAME=VALUE.", "Write it as in --param city=Oslo."
            )
        if name in values:
            raise GapreelError(
                "invalid_request", f"--param {name} is given twice.", "Leave one of them out."
            )
        values[name] = value
    return values


def parse_viewport(text: str) -> list[int]:
    if match := re.fullmatch(r"([0-9]{3,4}) ?[x×] ?([0-9]{3,4})", text.strip().lower()):
        sides = [int(side) for side in match.groups()]
        if all(100 <= side <= 4096 for side in sides):
            return sides
    raise GapreelError(
        "invalid_request",
        f"--viewport cannot be {text!r}.",
        "Give a width and a height from 100 to 4096, such as 1280x720.",
    )


class _Artifacts:
    """Files are named after their spec, with a number if two specs share a name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.expanduser().absolute()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._taken: set[str] = set()

    def collect(self, item: Data) -> None:
        name = stem = Path(item["path"]).stem
        for number in range(2, len(self._taken) + 2):
            name = f"{stem}-{number}" if name.lower() in self._taken else name
        self._taken.add(name.lower())
        for holder, field in ((item, "reel_path"), (item.get("failure") or {}, "frame_path")):
            if source := holder.get(field):
                copy = self._folder / f"{name}.failure{Path(source).suffix}"
                try:
                    holder[field] = str(shutil.copyfile(source, copy))
                except OSError as error:
                    item["notices"].append(f"{copy} was not written: {error.strerror}.")


def account(item: Data) -> list[str]:
    """A result as a person reads it. Its first line stands alone."""
    path, failure = short_path(item["path"]), item.get("failure")
    if not failure:
        facts = count_of(item["steps"], "step")
        if item.get("recording_id"):
            facts += f" in {length(item['replay_ms'])}"
            facts += f", recorded in {length(ms)}" if (ms := item.get("recorded_ms")) else ""
        return [f"✓ {path}  {facts}", *(f"    {line}" for line in _remarks(item))]
    place = f"{path}:{failure['line']}" if failure.get("line") else path
    lines = [*_findings(item), *_remarks(item)]
    return [f"✗ {place}  {_headline(item)}", *(f"    {line}" for line in lines)]


def _headline(item: Data) -> str:
    failure = item["failure"]
    if not failure.get("step"):
        return "did not start"
    label = failure.get("label") or ""
    is_news = label and not label.endswith(failure["expected"])
    return f"step {failure['step']} of {item['steps']}" + f": {label}" * bool(is_news)


def _findings(item: Data) -> list[str]:
    failure = item["failure"]
    if not failure.get("step"):
        return [failure["found"].removeprefix(f"{item['path']}, line {failure.get('line')}: ")]
    files = {"picture": failure.get("frame_path"), "reel": item.get("reel_path")}
    rows = {name: failure[name] for name in ("expected", "found")}
    rows |= {name: short_path(path) for name, path in files.items() if path}
    return [f"{name:<9} {text}" for name, text in rows.items()]


def _remarks(item: Data) -> list[str]:
    lines = [
        f"step {each['step']} was found by {each['found_by']}: "
        + (f"{old} is now " if (old := each.get("old_selector")) else "it is at ")
        + each["new_selector"]
        for each in item.get("fallbacks", ())
    ]
    if lines and item["passed"]:
        lines.append("written to the spec" if item["updated"] else "--update writes that back")
    return [*lines, *item.get("notices", ())]


def _tally(items: list[Data], checked: bool) -> str:
    passed, invalid = sum(item["passed"] for item in items), sum(map(_is_mistaken, items))
    counts = {
        "valid" if checked else "passed": passed,
        "failed": len(items) - passed - invalid,
        "invalid": invalid,
    }
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


def _is_mistaken(item: Data) -> bool:
    return not item["passed"] and (
        not item["steps"] or item["failure"]["code"] == "invalid_request"
    )


def _case(item: Data) -> junit.Case:
    path, failure = short_path(item["path"]), item.get("failure") or {}
    fault = None
    if failure:
        findings = _findings(item)
        cause = f"expected {failure['expected']}. {failure['found']}"
        cause = cause if failure.get("step") else findings[0]
        fault = junit.Fault(
            "failure" if failure.get("step") else "error",
            failure["code"],
            f"{_headline(item)}: {cause}",
            "\n".join(findings),
        )
    files = filter(None, (failure.get("frame_path"), item.get("reel_path")))
    return junit.Case(
        name=item["name"],
        classname=path,
        time_ms=item["replay_ms"],
        fault=fault,
        file=path,
        line=failure.get("line"),
        output=_remarks(item),
        attachments=[*map(short_path, files)],
    )
