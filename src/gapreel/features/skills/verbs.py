"""`gapreel skill`: making skills, comparing runs, and following how skills fare."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from gapreel.cli import show
from gapreel.cli.door import Data, Door, presents, printable, tell, verb
from gapreel.cli.options import Argument, Option, bad_value
from gapreel.cli.setup import conclude, own_user
from gapreel_sdk import skill_wording as words
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.review_wording import count_of

_LARGEST = 256 * 1024
_LOOKS = {
    "constant": ("=", ""),
    "varies": ("~", "yellow"),
    "only_a": ("A", "dim"),
    "only_b": ("B", "dim"),
}
_WIDEST_VALUE = 40
_MOST_STEPS = 15
Row = tuple[Sequence[object], str]


@verb("skill distill")
def distill(
    door: Door,
    source: Annotated[
        str | None, Option("--from", metavar="FILE", help="A refined draft; - is stdin.")
    ] = None,
    **asked: Any,
) -> None:
    """Turn a good run into a skill in ~/.agents/skills."""
    text = None if source is None else _read(source)
    door.answer(door.call("skill_distill", text=text, **asked), show_made)


@verb("skill link")
def link(
    door: Door,
    names: Annotated[list[str] | None, Argument(help="Default: every skill.")] = None,
) -> None:
    """Link the skills in ~/.agents/skills into each installed agent's own folder."""
    from gapreel.setup import skill_links

    links, failure = skill_links.link(own_user(), names or ()), None
    if left := [each.path for each in links if each.state in ("foreign", "failed")]:
        failure = GapreelError(
            "setup_refused",
            f"Not linked, and left as it is: {', '.join(left)}.",
            "Move away what is in the way, or give the skill another name, and run this again.",
        )
    conclude(door, {"links": [asdict(each) for each in links]}, _show_links, failure)


def show_made(data: Data) -> None:
    """A skill's path once it is installed, and else its text."""
    from gapreel.setup import skill_links

    for notice in data.pop("notices", ()):  # A run that did not pass is the first thing to know.
        tell(notice)
    if not data["installed"]:
        # It is a file's content, so UTF-8 whatever the terminal's encoding.
        sys.stdout.buffer.write(data["text"].encode())
        sys.stdout.flush()
        for each in data.get("findings", ()):
            tell(f"{each['file']}, line {each['line']}: {each['what']} would block it.")
        return
    print(printable(data["path"]), flush=True)
    user, blind = own_user(), []
    with suppress(GapreelError, OSError):  # The skill is installed, whatever this finds.
        for harness in skill_links.harnesses(user):
            unseen = skill_links.unseen(user, harness) if harness.installed else []
            blind += [harness.label for each in unseen if each.skill == data["name"]]
    if blind:
        tell(f"Run `gapreel skill link` to give it to {' and '.join(blind)}.")


def _read(source: str) -> str:
    path = Path(source, "SKILL.md") if Path(source).is_dir() else Path(source)
    try:
        with sys.stdin.buffer if source == "-" else path.open("rb") as file:
            content = file.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise GapreelError("too_large", f"{path} is over 256 KiB.", "Shorten it.")
        return content.decode("utf-8-sig")
    except FileNotFoundError:
        raise GapreelError("not_found", f"There is no file {path}.", "Check the path.") from None
    except UnicodeDecodeError as error:
        message = f"{path} is not UTF-8 text (byte {error.start})."
        raise GapreelError("invalid_request", message, "Save the file as UTF-8.") from None


def _show_links(data: Data) -> None:
    rows = [(each["path"], each["state"], each["detail"] or "") for each in data["links"]]
    none = "There is no skill to link. `gapreel skill distill` makes one."
    show.rows(("link", "state", "detail"), rows, none)


@verb("skill diff")
def diff(door: Door, *, a: str, b: str) -> None:
    """Align two runs of one task into constants and parameters."""
    door.answer(door.call("skill_diff", **_run("a", a), **_run("b", b)), _show_diff)


@verb("skill parametrize")
def parametrize(
    door: Door,
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Give an input another name.")
    ] = None,
    *,
    a: str,
    b: str,
    **asked: Any,
) -> None:
    """Make a skill of the steps that two runs share, with an input for each difference."""
    names = {old: new for old, _, new in (each.partition("=") for each in rename or ())}
    if not all([*names, *names.values()]):
        raise bad_value("skill parametrize", "--rename", "write it as in file=changelog")
    runs = _run("a", a) | _run("b", b)
    door.answer(door.call("skill_parametrize", **runs, rename=names, **asked), _show_skill)


def _run(side: str, given: str) -> Data:
    recording_id, colon, part = given.partition(":")
    first, dots, last = part.partition("..")
    if colon and not dots:
        example = f"{recording_id}:evt-003..evt-009"
        raise bad_value("skill", side.upper(), f"write a part as in {example}")
    ends = {"from_action": first or None, "to_action": last or None}
    return {side: recording_id, f"range_{side}": ends if first or last else None}


def _show_diff(data: Data) -> None:
    def row(number: int, step: Data) -> Row:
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
    parameters = [
        (each["name"], _short(each["a"]), _short(each["b"]), ", ".join(map(str, each["steps"])))
        for each in data["parameters"]
    ]
    show.rows(("parameter", "A", "B", "steps"), parameters, "No parameters.")


def _short(value: str) -> str:
    return show.cut(value, _WIDEST_VALUE) or "(nothing)"


def _show_skill(data: Data) -> None:
    show_made(data)
    tell(f"Inputs: {', '.join(each['name'] for each in data['parameters']) or 'none'}.")


@presents("skill_suggest")
def _show_suggestions(data: Data) -> None:
    for item in data["items"]:
        print(printable(f"{item['name']}: {item['times']:,} times in {item['runs']:,} runs"))
        steps = item["steps"]
        more = [f"and {len(steps) - _MOST_STEPS:,} more"] * (len(steps) > _MOST_STEPS)
        print(printable(f"  {' → '.join([*steps[:_MOST_STEPS], *more])}"))
        print(printable(f"  {item['command']}"), end="\n\n")
    if not data["items"]:
        print(f"Nothing to suggest in {count_of(data['recordings'], 'recording')}.")
    elif data["total"] > len(data["items"]):
        print(f"There are {data['total']:,} in all: raise --limit.")
    if data["covered_by"]:
        print(printable(f"Already a skill: {', '.join(data['covered_by'])}."))


@verb("skill list")
def list_skills(door: Door, *, name: str | None) -> None:
    """List the installed skills, each with its origin, status and readiness."""
    door.answer(door.call("skill_list", name=name), _explanation if name else _listing)


@verb("skill outcome")
def log_outcome(
    door: Door,
    outcome: Annotated[
        Literal["success", "partial", "failure"] | None,
        Argument(help="How one use went."),
    ] = None,
    **asked: Any,
) -> None:
    """Log how one use of a skill went, or label the skill."""
    door.answer(door.call("skill_outcome", start=True, outcome=outcome, **asked), _logged)


@verb("skill bench")
def show_hit_rates(door: Door, *, name: str | None) -> None:
    """Give each skill's hit rate over its logged uses, with the sample size."""
    door.answer(door.call("skill_bench", name=name), _history if name else _rates)


def _listing(data: Data) -> None:
    if not data["items"]:
        print(words.NONE_YET)
        return

    def row(item: Data) -> Row:
        readiness = item["readiness"]
        change = readiness["last_change"]
        moved = f"{change['delta']:+} on {show.moment(change['at']).split()[0]}" if change else "-"
        short = [check for check in readiness["checks"] if check["points"] < check["out_of"]]
        lost = [f"{check['name']} {check['points']}/{check['out_of']}" for check in short]
        why = ", ".join(lost[:1] if item["status"] == "invalid" else lost) or "-"
        facts = (item["name"], words.origin(item), item["status"], readiness["score"], moved, why)
        return (*facts, *[", ".join(item["labels"])] * labelled), words.STATUS_COLOURS.get(
            item["status"], ""
        )

    labelled = any(item["labels"] for item in data["items"])
    headings = ("skill", "origin", "status", "readiness", "last change", "short in")
    show.table((*headings, *["labels"] * labelled), map(row, data["items"]))
    print("`gapreel skill list NAME` explains a score.")


def _explanation(data: Data) -> None:
    (item,) = data["items"]
    readiness, moved = item["readiness"], "none since it was first seen"
    if change := readiness["last_change"]:
        when = show.moment(change["at"])
        moved = f"{change['delta']:+} on {when} ({', '.join(change['reasons'])})"
    facts = {
        "folder": item["path"],
        "origin": " from ".join(
            filter(None, [words.origin(item), ", ".join(item["recording_ids"])])
        ),
        "labels": ", ".join(item["labels"]),
        "readiness": f"{readiness['score']} of 100, {item['status']}",
        "last change": moved,
    }
    print(printable(f"{item['name']}: {item['description']}"))
    show.lines([*(f"{name:<12} {text}" for name, text in facts.items() if text), ""])
    # Not a table, which would cut the advice short.
    for check in readiness["checks"]:
        points = f"{check['points']}/{check['out_of']}"
        print(printable(f"{check['name']:<12} {points:>5}  {check['detail']}"))


def _logged(data: Data) -> None:
    use, undone, item = data["use"], data["undone"], data["skill"]
    if use:
        instead = f", in place of that recording's {undone['outcome']}" if undone else ""
        print(f"Logged: {use['outcome']}{instead}.")
    elif undone:
        print(f"Taken back: {undone['outcome']}, of {show.moment(undone['at'])}.")
    _summary(item)


def _rates(data: Data) -> None:
    if not data["items"]:
        print(words.NONE_YET)
        return

    def row(item: Data) -> Row:
        name = item["name"] + " (removed)" * (not item["installed"])
        if not item["uses"]:
            return (name, "-", 0, *"------"), "dim"
        counts = (item[each] for each in ("clean_hits", "retries", "interventions"))
        current = f"{item['current']['hits']} of {item['current']['uses']}"
        facts = (words.percent(item["hit_rate"]), item["uses"], item["hits"], words.interval(item))
        return (name, *facts, *counts, current), ""

    headings = ("skill", "hit rate", "uses", "hits", "95% interval", "clean", "retries")
    show.table((*headings, "interventions", "this text"), map(row, data["items"]))
    if not any(item["uses"] for item in data["items"]):
        print("No use is logged yet. Log one with `gapreel skill outcome NAME success`.")


def _history(data: Data) -> None:
    (item,) = data["items"]
    _summary(item)

    def row(use: Data) -> Row:
        facts = (use["outcome"], use["retries"], use["interventions"], use["recording_id"] or "-")
        return (show.moment(use["at"]), *facts, use["note"] or ""), ""

    if item["latest"]:
        print()
        headings = ("latest uses", "outcome", "retries", "interventions", "recording", "note")
        show.table(headings, map(row, item["latest"]))


def _summary(item: Data) -> None:
    print(printable(f"{item['name']}: {words.rate_facts(item)}"))
    if item["installed"] and item["current"]["uses"] != item["uses"]:
        print(f"As its text is now: {words.rate_facts(item['current'])}")
    if item["labels"]:
        print(printable(f"Labels: {', '.join(item['labels'])}"))
