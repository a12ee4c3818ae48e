"""What one run teaches for the next task, apart from what belonged to that task alone."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gapreel import shell
from gapreel.features.skills import habits
from gapreel.features.skills.runs import Run
from gapreel.features.skills.steps import CHANGING_KINDS, CHECKING_ROLES, Step, working
from gapreel.review import is_prose
from gapreel_sdk import results as r

_DELIVERS = re.compile(r"\b(publish|deploy|release|upload|tag)\b")
_INLINE = re.compile(r"\b(python[\d.]*|node|ruby|perl) (-\w* )*(-[ce] |-?\s*<<)")
_HOUSEKEEPING = re.compile(r"git (?!submodule|lfs)|(gh|rm|mv|touch)\b|Edit ")
_SENTENCE = re.compile(r"""["'][^"']*\w \w+ \w+ \w""")
_PROJECT_TOOL = re.compile(
    r"(p?npm|yarn|bun|make|just|cargo|go|python|node|(ba)?sh|docker|rake|mvn|dotnet|swift)\b"
)
_DEFINED = re.compile(r"\b(?:def|function|fn|func(?: \(.*?\))?|class) (\w+)|\n[+-] *\"(\w+)\":")


def is_procedure(run: Run) -> bool:
    """Whether its commands were the task itself, and not the means of checking a change."""
    lines = (step.subject for step in run.steps if step.kind == "shell")
    delivers = any(_DELIVERS.search(each.text) for x in lines for each in habits.of_line(x))
    roles = {e.role for e in run.tried if e.role == "change" or e.kind in ("shell", "note", "tool")}
    is_checked = not roles.isdisjoint((*CHECKING_ROLES, "serve"))
    return delivers or not is_checked or ("" in roles and "change" not in roles)


def attempts(run: Run) -> list[Step]:
    """Without looking around, and with each one-off edit as its place and its intent."""
    found: list[Step] = []
    for at, step in enumerate(run.tried):
        name = step.subject.rpartition("/")[2]
        if step.kind == "shell":
            found += _apart_from_edits(step, run)
        elif step.kind not in CHANGING_KINDS:
            found.append(step)
        elif step.failed:
            continue
        elif file := _changed(step.subject, run):
            found.append(_described(step, file))
        elif "content" in step.details and not is_prose(name):  # A command may need it.
            users = (e for e in run.tried[at:] if e.kind == "shell" and e.role != "look")
            if name.startswith(".env") or any(name in each.subject for each in users):
                found.append(replace(step, role="set up"))
    return [step for step in found if step.role != "look"] or found


def procedure(steps: Sequence[Step]) -> list[Step]:
    """In full, but what the run did over and over stands once."""
    worked = [step for step in steps if not step.failed]
    times = Counter(step.subject for step in worked if step.kind == "shell")
    first = {step.subject: step for step in worked[::-1]}
    return [step for step in worked if times[step.subject] < 3 or first[step.subject] is step]


def way_of_working(steps: Sequence[Step]) -> list[Step]:
    """What came before the change, the change, and what came after it, each thing once."""
    edits = [at for at, step in enumerate(steps) if step.role == "change"]
    acts = [at for at, step in enumerate(steps) if step.kind == "browser"]
    mended = max((at for at in edits if acts and at < acts[-1]), default=0)
    works, before, after = working(steps), list[Step](), list[Step]()
    for at, step in enumerate(steps):
        if step.kind == "browser" and at < mended:  # What the page showed then was still wrong.
            if step.proof or any(e.subject == step.subject for e in [*before[-50:], *after[-50:]]):
                continue
        elif not _teaches(step, steps[at + 1 : at + 3]):
            continue
        is_before = bool(edits) and at < edits[0]
        if not step.failed:
            (before if is_before else after).append(step)
        elif is_before and step.role == "test" and step.subject in works:
            before = [*(each for each in before if each.subject != step.subject), step]
    return [*_once(before), *(steps[at] for at in edits), *_once(after)]


def _once(steps: list[Step]) -> list[Step]:
    """Of a command's variants, the last and one more: a check's widest, or else the first. Each
    stands where it first worked, so all that it needs comes before it."""
    alike: dict[object, dict[str, Step]] = defaultdict(dict)
    for step in steps:
        doing = habits.of_line(step.subject)[-1:] if step.kind == "shell" else step.subject
        folder = re.findall(r"^cd (?:\./)?(\S+)", step.subject)
        key = step.id if step.kind == "browser" else (step.role, step.failed, doing, *folder)
        if step.kind in CHANGING_KINDS or step.subject not in alike[key]:
            alike[key][step.subject] = step
    chosen = [step for step in steps if step.role == "stop"][-1:]
    for group in (list(each.values()) for each in alike.values()):
        widest = min(group, key=lambda step: (not step.proof, len(step.subject)))
        chosen += [widest if widest.role in CHECKING_ROLES else group[0], group[-1]]
    ids = {step.id for step in chosen}
    return [step for step in steps if step.id in ids]


def _teaches(step: Step, following: Sequence[Step]) -> bool:
    """Any other command counts if it is the project's own, or if a check or a server came next."""
    if step.role or step.kind != "shell":
        return step.role != "change" and step.kind not in ("note", "tool")
    line, doing = step.subject, [each.text for each in habits.of_line(step.subject)]
    if _INLINE.search(line) or "~/" in line or all(map(_HOUSEKEEPING.match, doing)):
        return ".env" in line or "://localhost" in line or "://127." in line
    role = next(filter(None, (each.role for each in following)), "")
    prepares = role in (*CHECKING_ROLES, "serve", "set up") and not _SENTENCE.search(line)
    return prepares or "./" in line or any(map(_PROJECT_TOOL.match, doing))


def _changed(path: str, run: Run) -> r.ChangedFile | None:
    """By the review. A file of settings is no change, but a part of setting up."""
    path = "/" + re.sub(r"^(\.\.?/)+", "", path)
    found = (file for file in run.changed if f"/{file.path}".endswith(path))
    return None if "/.env" in path else next(found, None)


def _described(step: Step, file: r.ChangedFile) -> Step:
    names = _DEFINED.findall("".join(re.split(r"(\n[+-].*)", file.patch or "")[:2]))
    return replace(step, details={"near": "".join(names[-1])} if names else {}, role="change")


def _apart_from_edits(step: Step, run: Run) -> Iterator[Step]:
    """`sed -i … cart.js && npm test` is an edit of cart.js, and `npm test`."""
    parts = [e.commands for each in shell.parse(step.subject).statements for e in each.pipelines]
    rest = []
    for each in parts:
        text = code = step.subject[each[0].start : each[-1].end]
        edits = each[0].program != "echo" and any(e.role == "edit" for e in habits.of_line(text))
        if _INLINE.search(text):
            code += "".join(redirect.document or "" for redirect in each[0].redirects)
            edits = bool(re.search(r"write|perl -\w*i", code))
        named = re.findall(r"[\w./-]+\.\w+", code) * edits
        files = [file for path in named if (file := _changed(path, run)) and file.path[0] != "/"]
        for file in files:
            path = file.path.removeprefix(f"{run.folder}/")
            yield _described(Step(step.id, "edit", path, why=step.why), file)
        rest += [] if files else [text]
    if len(rest) == len(parts):
        yield step
    elif any(map(habits.of_line, rest)):
        yield replace(step, subject=" && ".join(rest), why="")
