"""`gapreel skill diff`, `parametrize` and `suggest`."""

from __future__ import annotations

from typing import Annotated

import typer

from gapreel.cli import show
from gapreel.cli.door import Door, printable, tell, verb
from gapreel.cli.show import Data
from gapreel.cli.skills import show_made

verbs = typer.Typer()

_Run = Annotated[str, typer.Argument(help="A recording's id or `last`; ID:FROM..TO for a part.")]
_LOOKS = {
    "constant": ("=", ""),
    "varies": ("~", "yellow"),
    "only_a": ("A", "dim"),
    "only_b": ("B", "dim"),
}
_WIDEST_VALUE = 40
_MOST_STEPS = 15


@verb(verbs)
def diff(door: Door, a: _Run, b: _Run) -> None:
    """Align two runs of one task into constants and parameters."""
    door.answer(door.call("skill_diff", **_run("a", a), **_run("b", b)), _show_diff)


@verb(verbs)
def parametrize(
    door: Door,
    a: _Run,
    b: _Run,
    name: Annotated[str | None, typer.Option(help="Default: from the first run's task.")] = None,
    rename: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Give an input another name.")
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Print it, and install nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier one.")] = False,
) -> None:
    """Make a skill of the steps that two runs share, with an input for each difference."""
    names = {old: new for old, _, new in (each.partition("=") for each in rename or ())}
    if not all([*names, *names.values()]):
        raise typer.BadParameter("write it as in file=changelog", param_hint="--rename")
    runs = _run("a", a) | _run("b", b)
    data = door.call(
        "skill_parametrize", **runs, name=name, rename=names, draft=draft, overwrite=force
    )
    door.answer(data, _show_skill)


@verb(verbs)
def suggest(
    door: Door,
    project: Annotated[str | None, typer.Option(help="Only its recordings.")] = None,
    min_runs: Annotated[int, typer.Option(help="In how many runs it must recur.")] = 2,
    limit: Annotated[int, typer.Option(help="How many to show.")] = 10,
) -> None:
    """Find step sequences that recur across recordings and have no skill yet."""
    data = door.call("skill_suggest", project=project, min_runs=min_runs, limit=limit)
    door.answer(data, _show_suggestions)


def _run(side: str, given: str) -> Data:
    recording_id, colon, part = given.partition(":")
    first, dots, last = part.partition("..")
    if colon and not dots:
        example = f"{recording_id}:evt-003..evt-009"
        raise typer.BadParameter(f"write a part as in {example}", param_hint=side.upper())
    ends = {"from_action": first or None, "to_action": last or None}
    return {side: recording_id, f"range_{side}": ends if first or last else None}


def _show_diff(data: Data) -> None:
    def row(number: int, step: Data) -> tuple[list[object], str]:
        sign, style = _LOOKS.get(step["status"], ("?", ""))
        inside = [
            f"{{{{{each['name']}}}}}" for each in data["parameters"] if number in each["steps"]
        ]
        hidden = ", ".join(mark for mark in inside if mark not in step["text"])
        text = f"{step['text']}  (with {hidden})" if hidden else step["text"]
        return [number, sign, step["a"] or "", step["b"] or "", step["kind"], text], style

    print(f"A {data['a']}, B {data['b']}: {data['similarity']:.0%} of their steps match.\n")
    rows = [row(number, step) for number, step in enumerate(data["steps"], 1)]
    show.table(("", "", "A", "B", "kind", "step"), rows)
    print()
    if data["parameters"]:
        show.table(
            ("parameter", "A", "B", "steps"),
            [
                ((p["name"], _short(p["a"]), _short(p["b"]), ", ".join(map(str, p["steps"]))), "")
                for p in data["parameters"]
            ],
        )
    else:
        print("No parameters.")


def _short(value: str) -> str:
    return value[: _WIDEST_VALUE - 1] + "…" if len(value) > _WIDEST_VALUE else value or "(nothing)"


def _show_skill(data: Data) -> None:
    show_made(data)
    tell(f"Inputs: {', '.join(each['name'] for each in data['parameters']) or 'none'}.")


def _show_suggestions(data: Data) -> None:
    for item in data["items"]:
        print(printable(f"{item['name']}: {item['times']:,} times in {item['runs']:,} runs"))
        steps = item["steps"]
        more = [f"and {len(steps) - _MOST_STEPS:,} more"] * (len(steps) > _MOST_STEPS)
        print(printable(f"  {' → '.join([*steps[:_MOST_STEPS], *more])}"))
        print(printable(f"  {item['command']}"), end="\n\n")
    if not data["items"]:
        searched = f"{data['recordings']:,} recording{'s' * (data['recordings'] != 1)}"
        print(f"Nothing to suggest in {searched}.")
    elif data["total"] > len(data["items"]):
        print(f"There are {data['total']:,} in all: raise --limit.")
    if data["covered_by"]:
        print(printable(f"Already a skill: {', '.join(data['covered_by'])}."))
